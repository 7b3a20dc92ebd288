"""No defence, and the three cheap filters that purifiers are compared with. All give 8-bit images."""

import io
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from ..attacks import gaussian_blur

Differentiable = Callable[[torch.Tensor], torch.Tensor]


def to_bytes(images: torch.Tensor) -> np.ndarray:
    return (255 * images.detach().clamp(0, 1)).round().byte().permute(0, 2, 3, 1).contiguous().numpy()


def from_bytes(pixels: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255


class Defence:
    """By itself, no defence."""

    is_random = False
    digest = ""  # of what its name does not say

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        return from_bytes(to_bytes(self.differentiable(images)[0](images)))

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        """The defence with its exact gradient, and how many random samples one result averages."""
        return (lambda images: images), 1


class Jpeg(Defence):
    SETTINGS = (5, 10, 15, 20, 30, 50, 75)

    def __init__(self, quality: float) -> None:
        self.quality = int(quality)

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        def recoded(pixels: np.ndarray) -> np.ndarray:
            Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=self.quality)
            return np.asarray(Image.open(file))

        return from_bytes(np.stack([recoded(pixels) for pixels in to_bytes(images)]))

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        raise NotImplementedError("JPEG has no useful gradient")


class Blur(Defence):
    SETTINGS = (0.75, 1, 1.25, 1.5, 2, 2.5, 3)

    def __init__(self, sigma: float) -> None:
        self.sigma = sigma

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        return (lambda images: gaussian_blur(images, self.sigma)), 1


class Median(Defence):
    SETTINGS = (3, 5, 7, 9)

    def __init__(self, side: float) -> None:
        self.side = int(side) | 1

    def filtered(self, images: torch.Tensor) -> torch.Tensor:
        padded = F.pad(images, (self.side // 2,) * 4, mode="replicate")
        return torch.stack([x.unfold(1, self.side, 1).unfold(2, self.side, 1).flatten(3).median(3)[0] for x in padded])

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        return self.filtered, 1


FILTERS: dict[str, type[Jpeg | Blur | Median]] = {"jpeg": Jpeg, "blur": Blur, "median": Median}
