"""Training images, and their augmentation."""

import random
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from .._errors import InputError
from .._pictures import picture_files, read_picture

LARGEST_SIDE = 1024  # larger photos are shrunk on loading, to bound memory


def files_in(folder: Path) -> list[Path]:
    if not (paths := picture_files(folder)):
        raise InputError(f"{folder}: no images found")
    return paths


def read_folder(folder: Path) -> list[Image.Image]:
    images = []
    for image in map(read_picture, files_in(folder)):
        image.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        images.append(image)
    return images


def as_tensor(image: Image.Image) -> torch.Tensor:
    return torch.tensor(np.asarray(image)).permute(2, 0, 1) / 255


def read_faces(folder: Path, side: int) -> torch.Tensor:
    """N x 3 x side x side, in 8 bits, with each face's mirror image. They are resized as the purifiers resize them."""
    faces = (as_tensor(read_picture(path))[None] for path in files_in(folder))
    batch = torch.cat([(255 * F.interpolate(x, side, mode="bilinear", antialias=True)).round().byte() for x in faces])
    return torch.cat([batch, batch.flip(3)])


def random_crop(image: Image.Image, size: int) -> torch.Tensor:
    """A square of the given size, from a region up to twice as large."""
    side = min(min(image.size), size * random.choice([1.0, 2 ** random.random()]))
    left, top = (random.randint(0, int(length - side)) for length in image.size)
    return as_tensor(image.resize((size, size), Image.Resampling.BICUBIC, box=(left, top, left + side, top + side)))


def random_crops(images: torch.Tensor, size: int) -> torch.Tensor:
    """From each image a square of the given size, at about its own scale."""
    crops = []
    for image in images:
        side = round(size * random.uniform(0.9, 1.4))
        top, left = (random.randint(0, length - side) for length in image.shape[1:])
        crop = image[None, :, top : top + side, left : left + side]
        crops.append(F.interpolate(crop, size, mode="bilinear", antialias=True))
    return torch.cat(crops)


def shifted(images: torch.Tensor, most: int) -> torch.Tensor:
    """Each by up to `most` pixels each way, as a landmark detector errs."""
    padded, side = F.pad(images, (most,) * 4, mode="replicate"), images.shape[2]
    corners = torch.randint(2 * most + 1, (len(images), 2)).tolist()
    return torch.stack([x[:, y : y + side, at : at + side] for x, (y, at) in zip(padded, corners, strict=True)])


def augmented(batch: torch.Tensor) -> torch.Tensor:
    """Mirrors half the images, and changes exposure, contrast, white balance and saturation, down to grey."""

    def uniform(low: float, high: float, channels: int = 1) -> torch.Tensor:
        return torch.empty(len(batch), channels, 1, 1).uniform_(low, high)

    batch = torch.where(uniform(0, 1) < 0.5, batch.flip(3), batch)
    grey = batch.mean(1, keepdim=True)
    batch = grey + (batch - grey) * uniform(0.6, 1.3) * (uniform(0, 1) > 0.05)
    batch = (batch - 0.5) * uniform(0.7, 1.15) + 0.5
    return (batch * uniform(0.7, 1.15) * uniform(0.94, 1.06, 3)).clamp(0, 1)
