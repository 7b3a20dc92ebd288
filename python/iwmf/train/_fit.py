"""Fits the built-in network to the model that it will guard."""

import hashlib
import json
import os
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .._errors import InputError, ModelError, SettingError
from .._pictures import picture_files, read_pictures
from ..evaluate._data import as_images
from ..models import DifferentiableModel as Model
from ..models import open_differentiable
from ._bfloat16 import compute_in_bfloat16
from ._fit_figures import Figures, held_out_figures
from ._fit_lesson import FitLesson
from ._learner import CHECKPOINT, Learner, batch_scale, train_for
from ._patch_folders import open_patch_unet

RECORD = "fit.json"
FEWEST_IMAGES, MOST_PIXELS = 20, 1_000_000_000
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 40


def images_of(source: Any, size: tuple[int, int]) -> torch.Tensor:
    """As bytes. Of a folder that would fill the memory, a fixed sample."""
    if not isinstance(source, str | os.PathLike):
        return torch.cat(
            [(255 * as_images(source[at : at + 256], "images")).round().byte() for at in range(0, len(source), 256)]
        )
    paths = picture_files(Path(source))
    if not paths:
        raise InputError(f"{source}: no images found")
    paths = random.Random(0).sample(paths, min(len(paths), MOST_PIXELS // (size[0] * size[1])))
    return torch.from_numpy(read_pictures(paths, size)).permute(0, 3, 1, 2)


def record_in(output: Path, setup: dict[str, Any]) -> dict[str, Any]:
    """That of an earlier run in this folder, or a new one. Other images would spoil the held-out figures."""
    if not (output / RECORD).exists():
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise SettingError(f"{output} is not empty, and holds no earlier fit; choose a new folder")
        return {"setup": setup}
    try:
        record = json.loads((output / RECORD).read_bytes())
        others = [name for name, value in setup.items() if record["setup"][name] != value]
    except (ValueError, LookupError, TypeError) as error:
        raise ModelError(f"{output / RECORD} is damaged; choose a new folder") from error
    if others:
        raise SettingError(f"{output} holds a fit that differs in its {' and '.join(others)}; choose a new folder")
    return record


def write_record(output: Path, record: dict[str, Any]) -> None:
    output.mkdir(parents=True, exist_ok=True)
    (output / "fit.part").write_text(json.dumps(record, indent=2) + "\n")
    (output / "fit.part").replace(output / RECORD)


def fit_model(
    model: Model,
    source: Any,
    output: Path,
    minutes: float,
    classifier: bool,
    start: str | Path,
    seed: int,
    bfloat16: bool,
    say: Callable[[str], None],
) -> dict[str, Figures]:
    images, device = images_of(source, model.size), model.mean.device
    if len(images) < FEWEST_IMAGES:
        raise InputError(
            f"fitting needs at least {FEWEST_IMAGES} images, and thousands are best, but got {len(images)}"
        )
    images = images[random.Random(seed).sample(range(len(images)), len(images))]
    count = min(round(HELD_OUT_SHARE * len(images)), MOST_HELD_OUT)
    held_out, training = (images[:count] / 255).to(device), images[count:]
    if model.outputs(held_out).shape[1] < 2:
        raise ModelError("the model must return an embedding, or a score for each of two or more classes")
    if not model(held_out[:2].clone().requires_grad_()).requires_grad:
        raise ModelError("the model gives no gradient: take torch.no_grad() and detach() out of its forward")

    setup = {"model": model.digest, "images": hashlib.sha256(images.contiguous().numpy().data).hexdigest()[:16]}
    record = record_in(output, setup | {"task": "classes" if classifier else "embeddings", "start": str(start)})
    network = open_patch_unet(output if (output / CHECKPOINT).exists() and (output / "config.json").exists() else start)
    learner = Learner(network, str(device), seed)
    if "before" not in record:
        say(f"measuring {count} held-out images, before training on the other {len(training)}")
        record["before"] = held_out_figures(learner.average, model, held_out, classifier)
        write_record(output, record)
    learner.resume(output)
    if bfloat16:
        compute_in_bfloat16(network)
    lesson = FitLesson(network, model, training, classifier, batch_scale(device.type, bfloat16))
    train_for(learner, lesson, output, minutes, say=say)
    say("measuring the held-out images again")
    record["after"] = held_out_figures(learner.average, model, held_out, classifier)
    write_record(output, record)
    return {"before": record["before"], "after": record["after"]}


def fit(
    model: torch.nn.Module,
    images: Any,
    output: str | os.PathLike[str],
    *,
    minutes: float = 30,
    classifier: bool = False,
    size: tuple[int, int] | None = None,
    mean: float | Sequence[float] = 0,
    std: float | Sequence[float] = 1,
    start: str | os.PathLike[str] = "builtin",
    device: str | torch.device | None = None,
    seed: int = 0,
    bfloat16: bool = False,
    progress: Callable[[str], None] = print,
) -> dict[str, Figures]:
    """Trains a purifier's network to keep `model`'s output under attack, and writes a folder for `Purifier(model=)`.

    Args:
        model: Takes N x 3 x H x W, after `mean` and `std`, and returns embeddings, or logits if `classifier` is set.
        images: A tensor or array of clean images, or a folder of them, which needs `size`. No labels are used.
        minutes: Of training in all. A second call with the same folder goes on where the first stopped.
        bfloat16: Trains faster with AVX-512 BF16 or a GPU, and far slower without. `model` stays in float32.

    Returns:
        The figures on held-out images, under "before" and "after". docs/training.md says what they mean.
    """
    if not isinstance(model, torch.nn.Module):
        raise SettingError(f"the model must be a torch.nn.Module, but is a {type(model).__name__}")
    means, deviations = (np.ravel(values).astype(float).tolist() for values in (mean, std))
    if not ({len(means), len(deviations)} <= {1, 3} and min(deviations) > 0 and 0 < minutes < 1e9):
        raise SettingError("mean and std take one value or three, and std and minutes must be above 0")
    if isinstance(images, torch.Tensor | np.ndarray):
        height, width = size or as_images(images[:1], "images").shape[2:]
    elif isinstance(images, str | os.PathLike) and size:
        height, width = size
    else:
        raise InputError("images must be a tensor, an array, or a folder together with size=(height, width)")
    wrapped = open_differentiable(model, (height, width), mean=means, std=deviations, device=device)
    state = random.getstate()
    try:
        with torch.random.fork_rng(), torch.enable_grad():
            return fit_model(
                wrapped, images, Path(output), minutes, classifier, os.fspath(start), seed, bfloat16, progress
            )
    finally:
        random.setstate(state)
