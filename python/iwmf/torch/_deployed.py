"""What an exported ONNX file computes. Each takes the model's own input, and a seed for each image."""

import torch

from .._images import is_near_range
from ..models import ModelOptions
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

    def answer(self, name: str, pixels: torch.Tensor) -> torch.Tensor:
        """A ReLU can turn NaN into an ordinary answer, so that of an image in another range is set here."""
        scores = run_model(name, self.feeding.fed(pixels), self.width)
        return torch.where(is_near_range(pixels, (1, 2, 3))[:, None], scores, torch.nan)

    def forward(self, images: torch.Tensor, seed: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return (self.answer("purified", self.purifier(self.feeding.pixels_of(images), seed)),)
