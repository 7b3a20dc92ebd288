"""Purification as a preprocessor of the Adversarial Robustness Toolbox.

classifier = PyTorchClassifier(..., clip_values=(0, 1), preprocessing_defences=[iwmf.art.Purifier("iwmf-diff")])
"""

from typing import Any

import numpy as np
import numpy.typing as npt

from ._errors import InputError, SettingError, needing_extra
from ._images import needs_clipping

with needing_extra("art", "iwmf.art"):
    import torch
    from art.defences.preprocessor.preprocessor import PreprocessorPyTorch

from .torch import Purifier as TorchPurifier
from .torch._purifier import next_seed

__all__ = ["Purifier"]

# Estimators preprocess a whole array before they cut it into batches, so it is purified this many values at a time.
_VALUES_AT_ONCE = {"cpu": 2**19, "cuda": 2**24}


class Purifier(PreprocessorPyTorch):
    """`iwmf.torch.Purifier`, for any of the toolbox's estimators. Gradients are exact.

    `clip_values` are black and white, as numbers or as arrays that broadcast over an image. Without
    `channels_first`, the shape decides. Without a `seed`, each call is a fresh sample, and `estimate_gradient` is of
    the latest one. The other arguments are those of `iwmf.torch.Purifier`.
    """

    params = ["clip_values", "channels_first", "seed"]

    def __init__(
        self,
        method: str | None = None,
        preset: str | None = None,
        *,
        clip_values: tuple[npt.ArrayLike, npt.ArrayLike] = (0, 1),
        channels_first: bool | None = None,
        seed: int | None = None,
        apply_fit: bool = False,
        apply_predict: bool = True,
        device_type: str = "gpu",
        **settings: Any,
    ) -> None:
        super().__init__(device_type, is_fitted=True, apply_fit=apply_fit, apply_predict=apply_predict)
        self.clip_values, self.channels_first, self.seed = clip_values, channels_first, seed
        self._check_params()
        self._module = TorchPurifier(method, preset, **settings).to(self.device)
        self._latest_seed: int | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force."""
        return self._module.settings

    def forward(self, x: torch.Tensor, y: Any = None) -> tuple[torch.Tensor, Any]:
        self._latest_seed = next_seed()
        return self.estimate_forward(x), y

    def estimate_forward(self, x: torch.Tensor, y: Any = None) -> torch.Tensor:
        """Replays the latest sample: estimators that are not in PyTorch ask for the gradient in a second call."""
        if x.ndim != 4:
            raise InputError(f"expected a batch of images with four axes, but got {tuple(x.shape)}")
        result = torch.empty(x.shape, dtype=x.dtype if x.is_floating_point() else torch.float32, device=x.device)
        count = max(1, _VALUES_AT_ONCE[self.device.type] // max(1, x.shape[1:].numel()))
        for first in range(0, len(x), count):
            result[first : first + count] = self._purified(x[first : first + count], first)
        return result

    def _purified(self, x: torch.Tensor, first_id: int) -> torch.Tensor:
        images = x.to(self.device, torch.promote_types(x.dtype, torch.float32))
        black, white = (images.new_tensor(np.asarray(value)) for value in self.clip_values)
        images = (images - black) / (white - black)
        needs_clipping(
            images.detach(), f"that is after scaling by clip_values={self.clip_values}; give the estimator's"
        )
        axis, seed = self._channel_axis(x.shape), self._latest_seed if self.seed is None else self.seed
        clean = self._module(images.movedim(axis, 1), seed=seed, ids=range(first_id, first_id + len(x)))
        return torch.lerp(black, white, clean.movedim(1, axis))

    def _channel_axis(self, shape: torch.Size) -> int:
        if self.channels_first is not None:
            return 1 if self.channels_first else 3
        axes = [axis for axis in (1, 3) if shape[axis] <= 4]
        if len(axes) != 1:
            raise InputError(f"cannot tell the channels of a batch of {tuple(shape)}; give channels_first")
        return axes[0]

    def _check_params(self) -> None:
        if len(self.clip_values) != 2 or not np.all(np.less(*self.clip_values)):
            raise SettingError(f"clip_values must be black and then a greater white, but are {self.clip_values}")
