"""Every method that has gradients, behind one module."""

import json
import operator
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .. import _native
from .. import _purifier as native
from .._arguments import Ids, image_ids, setting_text, whole
from .._errors import InputError, SettingError
from .._images import is_near_range, needs_clipping
from ..models._devices import full_precision
from ._methods import METHODS, across_scales, mean_of, student
from ._models import check_options, open_network, open_student
from ._operators import is_recorded, purify_natively
from ._randomness import Branch, OnnxRandomness, Randomness, as_int64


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
    if images.ndim == 3 and images.shape[0] in (2, 4):  # the last plane would be alpha, and unpurified
        raise InputError(
            f"the layout of {tuple(images.shape)} is ambiguous: pass images[:, None] for grey images, "
            "or images[None] for one image with alpha"
        )


def randomness(batch: torch.Tensor, seed: int | torch.Tensor | None, ids: Ids) -> Randomness:
    count, device = batch.shape[0], batch.device
    numbers = torch.arange(count, device=device) if ids is None else as_int64(image_ids(ids, count), device)
    if torch.onnx.is_in_onnx_export():
        if torch.jit.is_tracing():
            raise SettingError("TorchScript's exporter lacks operators that iwmf.torch needs: pass dynamo=True")
        if not (seed is None or torch.is_tensor(seed)):
            raise SettingError("a seed would be frozen into the ONNX file: leave it out, or see iwmf-export")
        return OnnxRandomness(batch.new_zeros(count, 1, dtype=torch.int32) if seed is None else seed, numbers)
    if seed is None:
        return Randomness(torch.randint(2**63 - 1, (1,), device=device), numbers)
    if isinstance(seed, torch.Tensor) and seed.dtype == torch.int64 and seed.numel() == 1:
        return Randomness(seed.reshape(1).to(device), numbers)
    return Randomness(as_int64([whole("seed", seed, high=2**64 - 1)], device), numbers)


def widened(x: torch.Tensor) -> torch.Tensor:
    """To float32 or more. `torch.promote_types` would leave a node in an exported graph that no compiler takes."""
    return x if x.dtype == torch.float64 else x.float()


def clipped(batch: torch.Tensor) -> torch.Tensor:
    """Clipped pixels keep their gradients."""
    return batch.detach().clamp(0, 1) + (batch - batch.detach())


@torch.compiler.assume_constant_result
def scales_for(height: int, width: int, size: int | None, multiscale: bool) -> tuple[tuple[int, int], ...]:
    return tuple(_native.scales_for((height, width), size, multiscale))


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
        self._network = self._student = None
        if opened := checked._model:
            check_options(opened)
            if any(name != "iwmf" and not stage.get("distilled") for name, stage in self._stages):
                self._network = open_network(opened)
            if distilled := [stage for _, stage in self._stages if stage.get("distilled")]:
                self._student, self._student_timestep = open_student(opened, distilled[0]["draws"])
        self._request: str | None = None  # with which the native library does the same
        if not checked._model or (checked._model.source == "builtin" and not checked._model.given):
            texts = {name: setting_text(value) for name, value in settings.items() if value is not None}
            self._request = json.dumps({"method": method, "preset": preset} | texts)

    @property
    def method(self) -> str:
        """The method's name."""
        return self._method

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force, as `iwmf.Purifier` gives them."""
        return dict(self._settings)

    def forward(self, images: torch.Tensor, seed: int | torch.Tensor | None = None, ids: Ids = None) -> torch.Tensor:
        """Takes C x H x W or N x C x H x W, from 0 to 1, and returns the same shape and dtype. Alpha stays as it is.

        Without a `seed`, each call takes one from PyTorch's generator, and so follows `torch.manual_seed`.
        """
        check_images(images)
        batch = widened(images if images.ndim == 4 else images[None])
        for length in batch.shape[1:]:
            operator.index(length)  # a graph is for one size of image, and any batch
        random = randomness(batch, seed, ids)
        if self._request is not None and self._suits_native(batch):
            clean = purify_natively(batch, random.seed, random.image_ids, self._request)
        elif is_recorded() or batch.is_meta:
            # A graph cannot raise an error, so an image in another range becomes NaN.
            clean = self._purified(clipped(batch), random)
            clean = clean + torch.where(is_near_range(batch.detach(), (1, 2, 3)), 0, torch.nan)[:, None, None, None]
        elif len(batch) == 0:
            clean = batch.clone()
        else:
            clean = self._purified(clipped(batch) if needs_clipping(batch.detach()) else batch, random)
        return (clean if images.ndim == 4 else clean[0]).to(images.dtype).contiguous()

    @staticmethod
    def _suits_native(batch: torch.Tensor) -> bool:
        """Its Winograd convolutions are three times as fast as PyTorch's, but cannot go into a file."""
        exports = torch.compiler.is_exporting() or torch.jit.is_tracing() or torch.onnx.is_in_onnx_export()
        needs_gradient = batch.requires_grad and torch.is_grad_enabled()
        return batch.is_cpu and batch.dtype == torch.float32 and not (exports or needs_gradient)

    def _purified(self, batch: torch.Tensor, random: Randomness) -> torch.Tensor:
        colours = 1 if batch.shape[1] < 3 else 3
        # The backward pass must replay the same steps, so neither autocast nor TF32 applies.
        with torch.autocast("cpu" if batch.is_meta else batch.device.type, enabled=False), full_precision(batch):
            clean = mean_of(self._draws, partial(self._chain, len(self._stages)), batch[:, :colours], random)
        return clean if colours == batch.shape[1] else torch.cat([clean, batch[:, colours:]], 1)

    def _chain(self, stages: int, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        """Runs this many of the stages. The registry nests them in pairs, which gives each its stream."""
        if stages > 1:
            images = self._chain(stages - 1, images, random.branch(Branch.STAGE, 0))
            random = random.branch(Branch.STAGE, 1)
        name, settings = self._stages[stages - 1]
        purify = partial(METHODS[name], self._network, settings)
        if self._student is not None and settings.get("distilled"):
            purify = partial(student, self._student, self._student_timestep)
        fixed_size = name != "iwmf" and self._network is not None and self._network.size is not None
        multiscale = settings.get("multiscale", False) and not fixed_size
        sizes = scales_for(int(images.shape[2]), int(images.shape[3]), settings.get("size"), multiscale)
        return across_scales(purify, sizes, images, random)

    def train(self, mode: bool = True) -> "Purifier":
        """The network never leaves evaluation mode: dropout would make each replay of a step differ."""
        super().train(False).training = mode
        return self

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        """The native library has only its own weights."""
        for name, own in self.state_dict(prefix=prefix).items():
            if name in state and not own.is_meta and not torch.equal(state[name].to(own), own):
                self._request = None
        super()._load_from_state_dict(state, prefix, *others)

    def __prepare_scriptable__(self) -> None:
        raise SettingError("torch.jit.script cannot read iwmf.torch: use torch.export, or torch.jit.trace")

    def __repr__(self) -> str:
        return f"iwmf.torch.Purifier({self._method!r}, **{self._settings!r})"
