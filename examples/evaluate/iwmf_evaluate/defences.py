"""The rows of the table: no defence, three cheap filters, and the real purify program. All give 8-bit images."""

import io
import json
import math
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from . import twin
from .errors import EvaluationError
from .twin.randomness import derive

Differentiable = Callable[[torch.Tensor], torch.Tensor]


def to_bytes(images: torch.Tensor) -> np.ndarray:
    return (255 * images.detach().clamp(0, 1)).round().byte().permute(0, 2, 3, 1).contiguous().numpy()


def from_bytes(pixels: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255


class Defence:
    """By itself, no defence."""

    is_random = False

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        return from_bytes(to_bytes(self.differentiable(images)[0](images)))

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        """The defence with its exact gradient, and how many random draws one result averages."""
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
        self.radius = math.ceil(3 * sigma)
        self.kernel = (-((torch.arange(-self.radius, self.radius + 1) / sigma) ** 2) / 2).softmax(0).expand(3, 1, 1, -1)

    def blurred(self, images: torch.Tensor) -> torch.Tensor:
        padded = F.pad(images, (self.radius,) * 4, mode="replicate")
        return F.conv2d(F.conv2d(padded, self.kernel, groups=3), self.kernel.transpose(2, 3), groups=3)

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        return self.blurred, 1


class Median(Defence):
    SETTINGS = (3, 5, 7, 9)

    def __init__(self, side: float) -> None:
        self.side = int(side) | 1

    def filtered(self, images: torch.Tensor) -> torch.Tensor:
        padded = F.pad(images, (self.side // 2,) * 4, mode="replicate")
        return torch.stack([x.unfold(1, self.side, 1).unfold(2, self.side, 1).flatten(3).median(3)[0] for x in padded])

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        return self.filtered, 1


TWINS: dict[str, Callable[..., twin.Purifier]] = {
    "iwmf": lambda _, **settings: twin.Iwmf(**settings),
    "iwmf-diff": partial(twin.IwmfDiff, draws=1),
    "ddrm": partial(twin.IwmfDiff, lambda_=0, draws=1),
    "one-shot": twin.OneShot,
    "diffpure": twin.DiffPure,
}


def twin_of(methods: list[str], record: dict[str, Any]) -> tuple[twin.Purifier, int]:
    """From the settings that `purify --json` prints."""
    if missing := set(methods) - TWINS.keys():
        raise NotImplementedError(f"{', '.join(sorted(missing))} has no twin")
    name = record.get("model", "builtin")
    network = twin.builtin_network() if name == "builtin" else twin.load_network(name)

    def stage(method: str, settings: dict[str, Any]) -> twin.Purifier:
        return TWINS[method](network, **{key.replace("lambda", "lambda_"): value for key, value in settings.items()})

    stages = record.get("stages") or [
        {key: record[key] for key in record.keys() - {"model", "draws", "device", "precision"}}
    ]
    chain = reduce(twin.Chain, map(stage, methods, stages))
    draws = record.get("draws", 1)
    return twin.MeanOfDraws(chain, draws), draws


class Program(Defence):
    """Runs purify with these arguments, on fresh seeds."""

    is_random = True
    INPUT = "in.npy"

    def __init__(self, program: str, arguments: list[str]) -> None:
        self.command = [program, *arguments]

    def run(self, images: torch.Tensor) -> tuple[torch.Tensor, dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, self.INPUT), Path(folder, "out.npy")
            np.save(source, to_bytes(images))
            command = [*self.command, "--layout", "nhwc", "--json", "-o", str(result), "--", str(source)]
            try:
                done = subprocess.run(command, capture_output=True, text=True, check=False)
            except OSError as error:
                raise EvaluationError(
                    f"cannot run {command[0]}: {error.strerror}; give its path in --purify"
                ) from error
            if done.returncode != 0:
                raise EvaluationError(f"{shlex.join(self.command)}: {done.stderr.strip()}")
            return from_bytes(np.load(result)), json.loads(done.stdout)

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        return self.run(images)[0]

    def image_ids(self, count: int) -> list[int]:
        """As purify makes them: from the FNV-1a hash of the file's name, and the place in the array."""
        name = reduce(lambda h, byte: (h ^ byte) * 0x100000001B3 % 2**64, self.INPUT.encode(), 0xCBF29CE484222325)
        return [derive(name, index, 0) for index in range(count)]

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        expected, record = self.run(sample)
        device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            module, draws = twin_of(record["method"].split(","), record["settings"])
        except (OSError, ValueError) as error:
            raise NotImplementedError(f"the twin cannot load its model: {error}") from error
        module.to(device)
        # An attack on a twin that differs would be weak, and flatter the defence.
        difference = (module(sample.to(device), record["seed"], self.image_ids(len(sample))).cpu() - expected).abs()
        if difference.mean() > 0.4 / 255:  # rounding to 8 bits makes a quarter of a level
            raise NotImplementedError("the twin's output is not the program's; install both from one version")
        return (lambda images: module(images.to(device)).cpu()), draws


FILTERS: dict[str, type[Jpeg | Blur | Median]] = {"jpeg": Jpeg, "blur": Blur, "median": Median}


def make_defence(row: str, program: str) -> Defence:
    """`none`, a filter such as `blur:2`, a preset, or a method with any of purify's options."""
    name, _, setting = row.partition(":")
    try:
        if name in FILTERS:
            if not 0 < float(setting) <= 100:
                raise ValueError("the setting must be above 0 and at most 100")
            return FILTERS[name](float(setting))
        first, *options = shlex.split(row)
    except ValueError as error:
        raise EvaluationError(f"the row `{row}`: {error}") from error
    if row == "none":
        return Defence()
    return Program(program, ["--preset" if first in ("balanced", "strong", "paper") else "--method", first, *options])
