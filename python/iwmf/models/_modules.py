"""PyTorch modules as people give them: exported, in half precision, weight-normed, or partly in training mode."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any

import torch

from .._errors import ModelError
from .._images import Array
from ._batches import scores_in
from ._devices import full_precision, script_constants


def _graph_trains(graph: torch.fx.Graph) -> bool:
    for node in graph.nodes:
        names = (argument.name for argument in getattr(getattr(node.target, "_schema", None), "arguments", ()))
        given = dict(zip(names, node.args, strict=False)) | node.kwargs
        if given.get("train") is True or given.get("training") is True:
            return True
    return False


def _is_exported(module: torch.nn.Module) -> bool:
    """Its mode is fixed in its graph, its flag means nothing, and its own eval() raises."""
    return isinstance(module, torch.fx.GraphModule) and "eval" in vars(module)


def training_parts(module: Any, name: str = "the module") -> Iterator[str]:
    if _is_exported(module):
        yield from [f"{name}, as it was exported,"] * _graph_trains(module.graph)
        return
    yield from [name] * getattr(module, "training", False)
    for part, child in module.named_children():
        yield from training_parts(child, f"the layer {part}" if name == "the module" else f"{name}.{part}")


def refuse_training(module: torch.nn.Module) -> None:
    """Dropout would be random, and batch norm would mix the images and overwrite its statistics."""
    if part := next(training_parts(module), None):
        raise ModelError(f"{part} is in training mode: call the model's eval() first, and before any export")


def first_weight(module: torch.nn.Module) -> torch.Tensor:
    """It has the dtype and the device that the module's input must have."""
    constants = (node.t("value") for node in script_constants(module) if node.kindOf("value") == "t")
    tensors = itertools.chain(module.parameters(), module.buffers(), constants)
    return next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0, dtype=torch.float32))


@torch.no_grad()
def outputs_of(module: torch.nn.Module, images: Array) -> torch.Tensor:
    refuse_training(module)
    x = torch.from_numpy(images).to(first_weight(module))
    with full_precision(x):
        return scores_in(module(x), len(images))


@torch.no_grad()
def frozen_copy(module: torch.nn.Module) -> torch.nn.Module:
    """In evaluation mode. One with only some layers in training mode is refused: eval() would make it another model."""
    if not getattr(module, "training", False):
        refuse_training(module)
    # weight_norm and spectral_norm keep a computed weight, which deepcopy refuses.
    kept = (value for layer in module.modules() for value in vars(layer).values() if isinstance(value, torch.Tensor))
    copied = copy.deepcopy(module, {id(value): value.detach() for value in kept if not value.is_leaf})
    for original, layer in zip(module.modules(), copied.modules(), strict=True):
        if _is_exported(original):
            refuse_training(original)
            layer.train = layer.eval = lambda mode=False: None  # type: ignore[assignment, method-assign, misc]
    copied.eval()
    for weight in copied.parameters():
        weight.requires_grad_(False)
    return copied
