"""Every method that has gradients, behind one module."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .. import _native
from .. import _purifier as native
from .._arguments import Ids, image_ids, whole
from .._errors import InputError, SettingError
from .._images import needs_clipping
from ._methods import METHODS, across_scales, mean_of
from ._models import open_network
from ._randomness import Branch, Randomness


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
        if missing := set(str(method).split(",")).intersection(native.methods()) - METHODS.keys():
            raise SettingError(f"{min(missing)} is not in iwmf.torch, which has {', '.join(METHODS)}")
        # The registry fills in and checks the settings. It never calls a function that is given for the model.
        checked = native.Purifier(method, preset, model=model, **settings)  # type: ignore[arg-type]
        self._method, self._settings = checked.method, checked.settings
        self._stages = list(zip(self._method.split(","), self._settings.get("stages", [self._settings]), strict=True))
        self._draws = 1 if self._method == "iwmf-diff" else self._settings.get("draws", 1)  # that averages its own
        self._network = open_network(checked._model) if checked._model else None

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
            sample = partial(self._chain, len(self._stages), batch[:, :colours])
            clean = mean_of(self._draws, Randomness(seed, tuple(numbers)), sample)
        return torch.cat([clean, batch[:, colours:]], 1).to(images.dtype).reshape(images.shape).contiguous()

    def _chain(self, stages: int, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        """Runs this many of the stages. The registry nests them in pairs, which gives each its stream."""
        if stages > 1:
            images = self._chain(stages - 1, images, random.branch(Branch.STAGE, 0))
            random = random.branch(Branch.STAGE, 1)
        name, settings = self._stages[stages - 1]
        fixed_size = name != "iwmf" and self._network is not None and self._network.size is not None
        multiscale = settings.get("multiscale", False) and not fixed_size
        sizes = _native.scales_for(tuple(images.shape[2:]), settings.get("size"), multiscale)
        return across_scales(partial(METHODS[name], self._network, settings), sizes, images, random)

    def train(self, mode: bool = True) -> "Purifier":
        """The network never leaves evaluation mode: dropout would make each replay of a step differ."""
        super().train(False).training = mode
        return self

    def __repr__(self) -> str:
        return f"iwmf.torch.Purifier({self._method!r}, **{self._settings!r})"
