"""The user's model, as a differentiable function of RGB images in [0, 1]."""

import copy
import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import torch

from ..torch._network import resized
from ._errors import EvaluationError

OUTPUT_NAMES = ("logits", "image_embeds", "pooler_output")  # of transformers' models


def checked_device(name: str | torch.device | None) -> torch.device:
    """By default the GPU, if there is one."""
    try:
        return torch.empty(0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise EvaluationError(f"the device `{name}`: {str(error).splitlines()[0]}") from error


def scores_in(output: Any) -> torch.Tensor:
    if isinstance(output, Mapping):
        output = [output[name] for name in OUTPUT_NAMES if name in output] or list(output.values())
    output = output[0] if isinstance(output, tuple | list) else output
    if not isinstance(output, torch.Tensor) or output.ndim < 2:
        found = tuple(output.shape) if isinstance(output, torch.Tensor) else type(output).__name__
        raise EvaluationError(f"the model must return N x D scores or embeddings, but returned {found}")
    return output.flatten(1)


class Model(torch.nn.Module):
    """Images of another size than `size` are resized, inside the gradient.

    `channels_last` is faster, but breaks a network that calls `view` on its feature maps.
    """

    def __init__(
        self,
        network: torch.nn.Module,
        size: tuple[int, int],
        mean: Sequence[float],
        std: Sequence[float],
        bgr: bool,
        channels_last: bool = True,
    ) -> None:
        super().__init__()
        self.network, self.size, self.bgr = network, size, bgr
        self.layout = torch.channels_last if channels_last else torch.contiguous_format
        self.class_names: Sequence[str] = ()
        self.file_digest = ""  # a frozen script shows no weights
        self.centre: torch.Tensor | float = 0
        self.without_gradient: Callable[[torch.Tensor], torch.Tensor] | None = None  # the network, but faster
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std).view(-1, 1, 1))
        self.eval().requires_grad_(False).to(memory_format=self.layout)

    @property
    def batch(self) -> int:
        return max(1, 150_000 // (self.size[0] * self.size[1])) * (1 if self.mean.is_cpu else 32)

    @cached_property
    def digest(self) -> str:
        """Of the layers, the weights and the normalisation."""
        layers = self.file_digest or [type(layer).__name__ for layer in self.modules()]
        digest = hashlib.sha256(repr((layers, tuple(self.size), self.bgr)).encode())
        for weights in self.state_dict().values():
            if isinstance(weights, torch.Tensor):
                digest.update(weights.detach().cpu().float().contiguous().numpy().tobytes())
        return digest.hexdigest()[:16]

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = (resized(images.to(self.mean.device), tuple(self.size)) - self.mean) / self.std
        x = (x.flip(1) if self.bgr else x).contiguous(memory_format=self.layout)
        faster = self.without_gradient if x.is_cpu and not x.requires_grad else None
        return scores_in((faster or self.network)(x)).float().to(images.device) - self.centre

    @torch.no_grad()
    def outputs(self, images: torch.Tensor) -> torch.Tensor:
        try:
            outputs = torch.cat([self(batch) for batch in images.split(self.batch)])
        except (RuntimeError, AssertionError, ValueError) as error:
            reason = str(error).strip().splitlines()[-1:] or [type(error).__name__]
            raise EvaluationError(f"the model fails on images of size {tuple(self.size)}: {reason[0]}") from error
        if not outputs.isfinite().all():
            raise EvaluationError("the model returned NaN or infinity")
        return outputs

    def centred_on(self, images: torch.Tensor) -> "Model":
        centred = copy.copy(self)
        centred.centre = self.centre + self.outputs(images).mean(0)
        return centred


class AnyBatch(torch.nn.Module):
    """A graph that was exported for a fixed batch may have that number in its reshapes."""

    def __init__(self, network: torch.nn.Module, batch: int) -> None:
        super().__init__()
        self.network, self.batch = network, batch

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        padded = torch.cat([x, x.new_zeros(-len(x) % self.batch, *x.shape[1:])])
        padded = padded.contiguous(memory_format=torch.channels_last).unflatten(0, (-1, self.batch))
        return torch.vmap(lambda batch: scores_in(self.network(batch)))(padded).flatten(0, 1)[: len(x)]
