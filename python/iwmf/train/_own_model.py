"""The user's model and images, as `harden` takes them."""

import argparse
import os
import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .._errors import InputError, ModelError
from .._images import Images
from .._pictures import read_pictures
from ..models import DifferentiableModel, add_model_flags, open_differentiable
from ._images import files_in

FEWEST_IMAGES, MOST_PIXELS = 20, 1_000_000_000
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 40


@dataclass
class OwnModel:
    """`pixels` are N x 3 x H x W bytes, in a fixed random order. The first few are held out, as floats."""

    model: DifferentiableModel
    pixels: torch.Tensor
    classifier: bool

    def __post_init__(self) -> None:
        count = min(round(HELD_OUT_SHARE * len(self.pixels)), MOST_HELD_OUT)
        self.held_out, self.training = (self.pixels[:count] / 255).to(self.model.device), self.pixels[count:]

    def as_task(self, model: DifferentiableModel) -> DifferentiableModel:
        """With logits for outputs, if it is a classifier."""
        return model.as_classifier(self.held_out) if self.classifier else model

    @cached_property
    def task(self) -> DifferentiableModel:
        return self.as_task(self.model)


def read_sample(folder: Path, size: tuple[int, int]) -> torch.Tensor:
    """Of a folder that would fill the memory, a fixed sample."""
    paths = files_in(folder)
    paths = random.Random(0).sample(paths, min(len(paths), MOST_PIXELS // (size[0] * size[1])))
    return torch.from_numpy(read_pictures(paths, size)).permute(0, 3, 1, 2)


def as_bytes(images: Any) -> torch.Tensor:
    shape = list(getattr(images, "shape", []))
    if len(shape) != 4 or 0 in shape or 3 not in (shape[1], shape[3]):
        raise InputError("images must be a folder, or a tensor or array of N x 3 x H x W or N x H x W x 3")
    layout = "nchw" if shape[1] == 3 else "nhwc"
    parts = (Images(images[at : at + 256], layout).batch for at in range(0, len(images), 256))
    pixels = np.concatenate([part if part.dtype == np.uint8 else np.rint(255 * part).astype("u1") for part in parts])
    np.random.default_rng(0).shuffle(pixels)
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)


def open_own_model(source: Any, images: Any, classifier: bool, options: dict[str, Any]) -> OwnModel:
    pixels = None if isinstance(images, str | os.PathLike) else as_bytes(images)
    model = open_differentiable(source, None if pixels is None else (pixels.shape[2], pixels.shape[3]), **options)
    pixels = read_sample(Path(images), model.size) if pixels is None else pixels
    if len(pixels) < FEWEST_IMAGES:
        raise InputError(f"training needs at least {FEWEST_IMAGES} images, and thousands are best; got {len(pixels)}")
    own = OwnModel(model, pixels, classifier)
    if own.task.outputs(own.held_out).shape[1] < 2:
        raise ModelError("the model returns one number, which is no embedding: say if it is a classifier")
    return own


def add_own_model_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", required=True, help="a file in ONNX, TorchScript or torch.export, or a timm or transformers name")
    add("--images", type=Path, required=True, help="a folder of clean images, aligned as the model needs them")
    add("--classifier", action="store_true", help="the model returns a score for each class, not an embedding")
    add_model_flags(parser)
    add("--minutes", type=float, default=30, help="of training in all (30)")
