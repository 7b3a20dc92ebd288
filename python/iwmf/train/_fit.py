"""Fits the built-in network to the model that it will guard, and writes a folder for `purify --model`.

    iwmf-fit --model matcher.onnx --mean 0.5 --std 0.5 --images faces/ -o mine --minutes 60

It needs clean images only, with no labels. An interrupted run goes on when started again.
"""

import argparse
import os
import random
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .._errors import InputError, ModelError
from .._images import Images
from .._pictures import read_pictures
from ..models import add_model_flags, model_options, open_differentiable
from ._command import BFLOAT16_HELP
from ._fit_figures import Figures, held_out_figures, table
from ._fit_objective import fit_objective
from ._images import files_in
from ._run import Run
from ._unet_training import batch_scale, train_unet
from ._unets import open_unet

FEWEST_IMAGES, MOST_PIXELS = 20, 1_000_000_000
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 40


def read_sample(folder: Path, size: tuple[int, int]) -> torch.Tensor:
    """N x 3 x H x W bytes. Of a folder that would fill the memory, a fixed sample."""
    paths = files_in(folder)
    paths = random.Random(0).sample(paths, min(len(paths), MOST_PIXELS // (size[0] * size[1])))
    return torch.from_numpy(read_pictures(paths, size)).permute(0, 3, 1, 2)


def as_bytes(images: Any) -> torch.Tensor:
    """N x 3 x H x W bytes, in a fixed random order."""
    shape = list(getattr(images, "shape", []))
    if len(shape) != 4 or 0 in shape or 3 not in (shape[1], shape[3]):
        raise InputError("images must be a folder, or a tensor or array of N x 3 x H x W or N x H x W x 3")
    layout = "nchw" if shape[1] == 3 else "nhwc"
    parts = (Images(images[at : at + 256], layout).batch for at in range(0, len(images), 256))
    pixels = np.concatenate([part if part.dtype == np.uint8 else np.rint(255 * part).astype("u1") for part in parts])
    np.random.default_rng(0).shuffle(pixels)
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)


def fit(
    model: Any,
    images: Any,
    output: str | os.PathLike[str],
    *,
    minutes: float = 30,
    classifier: bool = False,
    start: str | os.PathLike[str] = "builtin",
    seed: int = 0,
    bfloat16: bool = False,
    **options: Any,
) -> dict[str, Figures]:
    """Trains a purifier's network to keep `model`'s output under attack, and writes a folder for `Purifier(model=)`.

    Args:
        model: A module, a file or a name, as `iwmf.models.open_model` takes them. It is not changed.
        images: A tensor or array of clean images, or a folder of them. No labels are used.
        minutes: Of training in all. A second call with the same folder goes on where the first stopped.
        classifier: The model returns a score for each class, and not an embedding.
        start: A network's folder to train further, in place of the built-in network.
        bfloat16: Trains faster with AVX-512 BF16 or a GPU, and far slower without. `model` stays in float32.
        **options: `mean`, `std`, `size`, `device` and the other `iwmf.models.ModelOptions`.

    Returns:
        "before" and "after", each with "clean", "non-adaptive" and "adaptive": on held-out images, the mean cosine to
        the clean embedding, or the share of answers kept.
    """
    pixels = None if isinstance(images, str | os.PathLike) else as_bytes(images)
    model = open_differentiable(model, None if pixels is None else (pixels.shape[2], pixels.shape[3]), **options)
    pixels = read_sample(Path(images), model.size) if pixels is None else pixels
    if len(pixels) < FEWEST_IMAGES:
        raise InputError(f"fitting needs at least {FEWEST_IMAGES} images, and thousands are best; got {len(pixels)}")
    count = min(round(HELD_OUT_SHARE * len(pixels)), MOST_HELD_OUT)
    held_out, training = (pixels[:count] / 255).to(model.device), pixels[count:]
    model = model.as_classifier(held_out) if classifier else model
    if model.outputs(held_out).shape[1] < 2:
        raise ModelError("the model returns one number, which is no embedding: say if it is a classifier")

    start, state = os.fspath(start), random.getstate()
    try:
        with torch.random.fork_rng(), torch.enable_grad():
            network = open_unet(start).to(model.device)
            run = Run(Path(output), seed, model=model.digest, images=pixels, task=classifier, start=network)
            if "before" not in run.state:
                run.state["before"] = held_out_figures(start, model, held_out, classifier)
            objective = fit_objective(network, model, training, classifier, batch_scale(model.device, bfloat16))
            train_unet(run, network, objective, minutes, "minutes", bfloat16)
            return {"before": run.state["before"], "after": held_out_figures(run.folder, model, held_out, classifier)}
    finally:
        random.setstate(state)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", required=True, help="a file in ONNX, TorchScript or torch.export, or a timm or transformers name")
    add("--images", type=Path, required=True, help="a folder of clean images, aligned as the model needs them")
    add("--classifier", action="store_true", help="the model returns a score for each class, not an embedding")
    add_model_flags(parser)
    add("--minutes", type=float, default=30, help="of training in all (30)")
    add("--start", default="builtin", help="a network's folder to train further, in place of the built-in network")
    add("--bfloat16", action="store_true", help=BFLOAT16_HELP)


def train(args: argparse.Namespace) -> None:
    own = {name: getattr(args, name) for name in ("minutes", "classifier", "start", "seed", "bfloat16")}
    print(table(fit(args.model, args.images, args.output, **own, **model_options(args)), args.classifier))
