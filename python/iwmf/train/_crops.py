"""Random augmented crops from folders of images."""

import random
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from .._errors import InputError
from .._pictures import picture_files, read_picture

LARGEST_SIDE = 1024  # larger photos are shrunk on loading, to bound memory


def read_folder(folder: Path) -> list[Image.Image]:
    """Every image under the folder, upright and in RGB."""
    images = []
    for path in picture_files(folder):
        images.append(read_picture(path))
        images[-1].thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    if not images:
        raise InputError(f"{folder}: no images found")
    return images


def random_crop(image: Image.Image, size: int) -> Image.Image:
    """A square of the given size, from a region up to twice as large."""
    side = min(min(image.size), size * random.choice([1.0, 2 ** random.random()]))
    left, top = (random.randint(0, int(length - side)) for length in image.size)
    return image.resize((size, size), Image.Resampling.BICUBIC, box=(left, top, left + side, top + side))


def vary_colours(batch: torch.Tensor) -> torch.Tensor:
    """Changes exposure, contrast, white balance and saturation, down to grey."""

    def uniform(low: float, high: float, channels: int = 1) -> torch.Tensor:
        return torch.empty(len(batch), channels, 1, 1).uniform_(low, high)

    grey = batch.mean(1, keepdim=True)
    batch = grey + (batch - grey) * uniform(0.6, 1.3) * (uniform(0, 1) > 0.05)
    batch = (batch - 0.5) * uniform(0.7, 1.15) + 0.5
    return (batch * uniform(0.7, 1.15) * uniform(0.94, 1.06, 3)).clamp(0, 1)


def random_batch(folders: list[list[Image.Image]], count: int, size: int) -> torch.Tensor:
    """N x 3 x size x size in [-1, 1]. Each folder is drawn equally often, whatever its size."""
    crops = [np.asarray(random_crop(random.choice(random.choice(folders)), size)) for _ in range(count)]
    crops = [crop[:, ::-1] if random.random() < 0.5 else crop for crop in crops]
    return 2 * vary_colours(torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2) / 255) - 1
