"""What differs on a GPU: where a module's constants are, how precise float32 is, and how much fits."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from .._errors import SettingError

MEMORY_SHARE = 0.25  # of a GPU, for the tensors that a gradient keeps; the backward pass needs more beside them
OTHER_MEMORY = 16e9  # assumed of a device that is not CUDA's


def checked_device(name: str | torch.device | None) -> torch.device:
    """By default the GPU, if there is one."""
    try:
        return torch.empty(0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(f"the device `{name}`: {str(error).splitlines()[0]}") from error


def _script_nodes(module: torch.nn.Module, kind: str) -> Iterator[tuple[Any, Any]]:
    for script in (layer._c for layer in module.modules() if isinstance(layer, torch.jit.ScriptModule)):
        for name in script._method_names():
            graph = script._get_method(name).graph
            yield from ((graph, node) for node in graph.findAllNodes(kind))


def script_constants(module: torch.nn.Module) -> Iterator[Any]:
    """The nodes of TorchScript that hold a device, or an array of weights, as those of a frozen module do."""
    for _, node in _script_nodes(module, "prim::Constant"):
        value = node.output().toIValue()
        if isinstance(value, torch.device) or (torch.is_tensor(value) and value.ndim):
            yield node


def _moved_script(module: torch.jit.ScriptModule, device: torch.device) -> torch.nn.Module:
    torch.jit.save(module, saved := io.BytesIO())  # a plain copy would share its code with the original
    loaded = torch.jit.load(io.BytesIO(saved.getvalue()), "cpu")
    for node in script_constants(loaded):
        if node.kindOf("value") == "t":
            node.t_("value", node.t("value").to(device))
        else:
            node.s_("value", str(device))
    for graph, node in _script_nodes(loaded, "aten::_convolution"):  # a trace has TF32's switch as its last argument
        if node.inputsSize() == 13:  # since PyTorch 1.7
            with graph.insert_point_guard(node):
                node.replaceInput(12, graph.insertConstant(False))
    return loaded


def _move_graph(module: torch.fx.GraphModule, device: torch.device) -> None:
    def there(value: Any) -> Any:
        return device if isinstance(value, torch.device) else value

    for node in module.graph.nodes:
        node.args, node.kwargs = torch.fx.node.map_aggregate((node.args, node.kwargs), there)  # type: ignore[misc]
    for layer in module.modules():
        vars(layer).update({name: value.to(device) for name, value in vars(layer).items() if torch.is_tensor(value)})
    module.recompile()


def moved(module: torch.nn.Module, device: torch.device) -> torch.nn.Module:
    """As `to`, which leaves behind the constants and the devices in frozen, traced and exported code."""

    def with_code(layer: torch.nn.Module) -> torch.nn.Module:
        if isinstance(layer, torch.jit.ScriptModule):
            return _moved_script(layer, device)
        if isinstance(layer, torch.fx.GraphModule):
            _move_graph(layer, device)
        for name, child in list(layer.named_children()):
            setattr(layer, name, with_code(child))
        return layer

    return with_code(module).to(device)


class _WithoutTf32:
    """cuDNN's convolutions keep ten bits of a float32 by default. Its switch is the process's, so users are counted."""

    def __init__(self) -> None:
        self._lock, self._users, self._was_on = threading.Lock(), 0, False

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if torch.backends.cudnn.conv.fp32_precision == "tf32":
                self._was_on, torch.backends.cudnn.allow_tf32 = True, False

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._was_on and not self._users:
                self._was_on, torch.backends.cudnn.allow_tf32 = False, True


_WITHOUT_TF32 = _WithoutTf32()


def full_precision(like: torch.Tensor) -> AbstractContextManager[None]:
    """For the work on this tensor's device. A compiled graph follows the process's own setting."""
    return nullcontext() if like.is_cpu or torch.compiler.is_compiling() else _WITHOUT_TF32


def batch_that_fits(function: Callable[[torch.Tensor], torch.Tensor], image: torch.Tensor, device: torch.device) -> int:
    """How many images' gradients a GPU can hold, by the most that autograd keeps for a batch of one and of two."""
    held: list[int] = [0]

    class Kept:
        def __init__(self, tensor: torch.Tensor) -> None:
            self.tensor = tensor.detach()
            held.append(held[-1] + tensor.nbytes)

        def __del__(self) -> None:
            held.append(held[-1] - self.tensor.nbytes)

    def peak(count: int) -> int:
        start, images = len(held), image.detach().repeat(count, 1, 1, 1).requires_grad_()
        with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(Kept, lambda kept: kept.tensor):
            if (total := function(images).sum()).requires_grad:
                torch.autograd.grad(total, images)  # a sampler keeps its steps only on the way back
        return max(held[start:], default=0)

    memory = torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else OTHER_MEMORY
    one, two = peak(1), peak(2)  # the difference leaves out the weights
    return max(1, int(MEMORY_SHARE * memory / (two - one if two > one else max(one, 1))))
