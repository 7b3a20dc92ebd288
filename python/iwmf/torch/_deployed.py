"""What an exported ONNX file computes. Each takes the model's own input, and a seed for each image."""

from typing import Any

import torch

from .._images import is_near_range
from ..models import ModelOptions
from . import _measures as measures
from ._graphs import run_model
from ._protect import Normalisation
from ._purifier import Purifier


class Feeding:
    """Between N x 3 x H x W pixels and a model's input, in its own type and layout."""

    def __init__(self, options: ModelOptions, dtype: torch.dtype = torch.float32, channels_last: bool = False) -> None:
        self.normalisation, self.dtype, self.channels_last = Normalisation(options), dtype, channels_last

    def pixels_of(self, x: torch.Tensor) -> torch.Tensor:
        return self.normalisation.undone((x.permute(0, 3, 1, 2) if self.channels_last else x).float())

    def fed(self, pixels: torch.Tensor) -> torch.Tensor:
        x = self.normalisation.applied(pixels)
        x = x.permute(0, 2, 3, 1) if self.channels_last else x
        return (x if self.dtype.is_floating_point else x.round()).to(self.dtype)


class PurifierAlone(torch.nn.Module):
    def __init__(self, purifier: Purifier, feeding: Feeding) -> None:
        super().__init__()
        self.purifier, self.feeding = purifier, feeding

    def forward(self, images: torch.Tensor, seed: torch.Tensor) -> torch.Tensor:
        return self.feeding.fed(self.purifier(self.feeding.pixels_of(images), seed))


class PurifierAndModel(torch.nn.Module):
    outputs: tuple[str, ...] = ("purified",)

    def __init__(self, purifier: Purifier, feeding: Feeding, width: int) -> None:
        super().__init__()
        self.purifier, self.feeding, self.width = purifier, feeding, width

    def answer(self, name: str, pixels: torch.Tensor, valid: torch.Tensor) -> torch.Tensor:
        """A ReLU can turn NaN into an ordinary answer, so that for an image in another range is set here."""
        return torch.where(valid[:, None], run_model(name, self.feeding.fed(pixels), self.width), torch.nan)

    def forward(self, images: torch.Tensor, seed: torch.Tensor) -> tuple[torch.Tensor, ...]:
        pixels = self.feeding.pixels_of(images)
        return (self.answer("purified", self.purifier(pixels, seed), is_near_range(pixels, (1, 2, 3))),)


class Screened(PurifierAndModel):
    """With the screening of guard/rule.hpp, by a calibration's file. Each test is written so that NaN fails it."""

    def __init__(self, purifier: Purifier, feeding: Feeding, calibration: dict[str, Any]) -> None:
        super().__init__(purifier, feeding, calibration["model"]["width"])
        self.calibration, self.verification = calibration, calibration["verification"]
        self.outputs += ("suspected", "retake", *(("raw", "score_threshold") if self.verification else ()))

    def is_usable(self, pixels: torch.Tensor, raw: torch.Tensor) -> torch.Tensor:
        limits, (contrast, sharpness) = self.verification["usability"], measures.contrast_and_sharpness(pixels)
        crowds = torch.tensor([*limits["crowds"], [0.0] * self.width])  # there may be none
        likeness = (measures.unit(raw) @ crowds.T).amax(1)
        is_clear = (contrast >= limits["least_contrast"]) & (sharpness >= limits["least_sharpness"])
        return is_clear & (likeness <= limits["most_likeness"])

    def forward(self, images: torch.Tensor, seed: torch.Tensor) -> tuple[torch.Tensor, ...]:
        calibration, verification, pixels = self.calibration, self.verification, self.feeding.pixels_of(images)
        valid, pixels = is_near_range(pixels, (1, 2, 3)), pixels.clamp(0, 1)
        bright = measures.brightened(pixels, verification["exposure"]) if verification else pixels
        raw, purified = self.answer("raw", pixels, valid), self.answer("purified", self.purifier(bright, seed), valid)
        passes = (
            measures.agreement(raw, purified, calibration["model"]["outputs"]) >= calibration["agreement_threshold"]
        )
        passes = passes & valid & ~(raw + purified).sum(1).isnan()  # a runtime's maximum may skip a NaN
        if calibration["noise_threshold"] is not None:
            passes = passes & (measures.colour_noise(pixels) <= calibration["noise_threshold"])
        # A column each, since Triton wants an axis beside the batch.
        if not verification:
            return purified, ~passes[:, None], torch.zeros_like(passes)[:, None]
        thresholds = measures.score_thresholds(pixels, verification)
        return purified, ~passes[:, None], ~self.is_usable(pixels, raw)[:, None], raw, thresholds[:, None]
