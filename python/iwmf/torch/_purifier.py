"""Every method that has a twin, behind one module."""

import os
from collections.abc import Callable
from typing import Any

import torch

from .. import _purifier as native
from .._arguments import Ids, image_ids, whole
from .._errors import InputError
from .._images import needs_clipping
from ._twins import check_twins, twin_of


def next_seed() -> int:
    return int(torch.randint(2**63 - 1, (), device="cpu"))


def check_images(images: torch.Tensor) -> None:
    if not isinstance(images, torch.Tensor):
        raise InputError(f"the images must be a tensor, but got {type(images).__name__}; iwmf.Purifier takes others")
    if not images.is_floating_point():
        raise InputError(f"the images must be floating, from 0 to 1, but are {images.dtype}: divide by 255")
    if images.ndim not in (3, 4) or images.shape[-3] > 4:
        raise InputError(f"expected an image or a batch with at most 4 channels first, but got {tuple(images.shape)}")
    if 0 in images.shape[-3:]:
        raise InputError(f"the image is empty: its shape is {tuple(images.shape)}")
    if images.ndim == 3 and len(images) in (2, 4):  # the last plane would be alpha, and unpurified
        raise InputError(
            f"the layout of {tuple(images.shape)} is ambiguous: pass images[:, None] for grey images, "
            "or images[None] for one image with alpha"
        )


class Purifier(torch.nn.Module):
    """`iwmf.Purifier` in PyTorch, with the same arguments. With one seed and ids, both give the same image.

    `model` is "builtin", a diffusers folder, a Hugging Face name, or a module or function `(x, timesteps)` that
    predicts the noise in an N x C x H x W tensor. It stays in evaluation mode, and is not for training through.
    """

    def __init__(
        self,
        method: str | None = None,
        preset: str | None = None,
        *,
        model: str | os.PathLike[str] | Callable[[torch.Tensor, torch.Tensor], Any] = "builtin",
        **settings: Any,
    ) -> None:
        super().__init__()
        check_twins(method)
        # The registry fills in and checks the settings. It never calls a function that is given for the model.
        checked = native.Purifier(method, preset, model=model, **settings)  # type: ignore[arg-type]
        self._method, self._settings = checked.method, checked.settings
        self._twin = twin_of(self._method, self._settings).eval()

    @property
    def method(self) -> str:
        """The method's name."""
        return self._method

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force, as `iwmf.Purifier` gives them."""
        return dict(self._settings)

    def forward(self, images: torch.Tensor, seed: int | None = None, ids: Ids = None) -> torch.Tensor:
        """Takes C x H x W or N x C x H x W, from 0 to 1, and returns the same shape and dtype. Alpha stays as it is.

        Without a `seed`, each call takes one from PyTorch's generator, and so follows `torch.manual_seed`.
        """
        check_images(images)
        batch = images.reshape(-1, *images.shape[-3:]).to(torch.promote_types(images.dtype, torch.float32))
        numbers = image_ids(ids, len(batch))
        seed = next_seed() if seed is None else whole("seed", seed, high=2**64 - 1)
        if len(batch) == 0:
            return images.clone()
        if needs_clipping(batch.detach()):
            batch = batch.detach().clamp(0, 1) + (batch - batch.detach())  # clipped pixels keep their gradients
        colours = 1 if batch.shape[1] < 3 else 3
        with torch.autocast(images.device.type, enabled=False):  # the backward pass must replay the same steps
            clean = self._twin(batch[:, :colours], seed, numbers)
        return torch.cat([clean, batch[:, colours:]], 1).to(images.dtype).reshape(images.shape).contiguous()

    def train(self, mode: bool = True) -> "Purifier":
        """The network never leaves evaluation mode: dropout would make each replay of a step differ."""
        super().train(False).training = mode
        return self

    def __repr__(self) -> str:
        return f"iwmf.torch.Purifier({self._method!r}, **{self._settings!r})"
