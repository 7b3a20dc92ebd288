"""The rows of the table: a filter, or one of the library's purifiers, in this process or in the purify program."""

import json
import shlex
import shutil
import subprocess
import tempfile
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import Error, Purifier, _native
from ..models import checked_device
from ..torch import _twins
from ..torch._purifier import next_seed
from ..torch._randomness import derive
from ..torch._stages import Stage
from ._errors import EvaluationError
from ._filters import FILTERS, Defence, Differentiable, from_bytes, to_bytes

PROGRAM_ONLY = ("--device", "--batch", "--provider", "--max-")
NUMBERS = {"seed", "threads", "model_size", "model_groups", "model_head_width", "model_heads", "model_up_heads"}
SWITCHES = {"any_size", "model_new_attention_order"}


def twin_of(methods: list[str], record: dict[str, Any]) -> tuple[Stage, int]:
    """From the settings that `purify --json` prints. Also says how many draws a result averages."""
    # A lower precision approximates the same network, so it is attacked with the gradients of float32.
    settings = {name: value for name, value in record.items() if name != "precision"}
    try:
        twin = _twins.twin_of(",".join(methods), settings)
    except (OSError, ValueError) as error:
        raise NotImplementedError(error) from error
    return twin, twin.draws


class Library(Defence):
    """One of the library's purifiers, on fresh seeds from PyTorch's generator."""

    is_random = True
    INPUT = "in.npy"

    def run(self, images: torch.Tensor) -> tuple[torch.Tensor, dict[str, Any]]:
        """The result, and a record with its "method", "settings" and "seed"."""
        raise NotImplementedError

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        return self.run(images)[0]

    def image_ids(self, count: int) -> list[int]:
        """As purify makes them: from the FNV-1a hash of the file's name, and the place in the array."""
        name = reduce(lambda h, byte: (h ^ byte) * 0x100000001B3 % 2**64, self.INPUT.encode(), 0xCBF29CE484222325)
        return [derive(name, index, 0) for index in range(count)]

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        expected, record = self.run(sample)
        device = checked_device(self.device)
        module, draws = twin_of(record["method"].split(","), record["settings"])
        module.to(device)
        # An attack on a twin that differs would be weak, and flatter the defence.
        difference = (module(sample.to(device), record["seed"], self.image_ids(len(sample))).cpu() - expected).abs()
        if difference.mean() > 0.4 / 255:  # rounding to 8 bits makes a quarter of a level
            raise NotImplementedError("the twin's output is not the purifier's; install both from one version")
        return (lambda images: module(images.to(device), next_seed()).cpu()), draws


class Program(Library):
    """Runs purify with these arguments."""

    def __init__(self, program: str, arguments: list[str]) -> None:
        self.command = [program, *arguments]

    def run(self, images: torch.Tensor) -> tuple[torch.Tensor, dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, self.INPUT), Path(folder, "out.npy")
            np.save(source, to_bytes(images))
            seed = [] if any(word.startswith("--seed") for word in self.command) else ["--seed", str(next_seed())]
            command = [*self.command, *seed, "--layout", "nhwc", "--json", "-o", str(result), "--", str(source)]
            try:
                done = subprocess.run(command, capture_output=True, text=True, check=False)
            except OSError as error:
                raise EvaluationError(
                    f"cannot run {command[0]}: {error.strerror}; give its path in --purify"
                ) from error
            if done.returncode != 0:
                raise EvaluationError(f"{shlex.join(self.command)}: {done.stderr.strip()}")
            return from_bytes(np.load(result)), json.loads(done.stdout)


def keywords_of(arguments: list[str]) -> dict[str, Any]:
    """purify's options, as `iwmf.Purifier` takes them. A method's settings stay text, which the registry reads."""
    given: dict[str, list[str]] = {}
    for word in arguments:  # the first is a flag
        if word.startswith("--"):
            flag, *inline = word[2:].replace("=", " ", 1).split(" ", 1)
            (values := given.setdefault(flag.replace("-", "_"), [])).extend(inline)
        else:
            values.append(word)
    keywords: dict[str, Any] = {}
    for name, values in given.items():
        text = ",".join(values)
        if name in NUMBERS and text.isdecimal():
            keywords[name] = int(text)
        else:
            keywords[name] = True if name in SWITCHES and text in ("", "true") else text
    return keywords


class Native(Library):
    """Does in this process what purify does with these arguments."""

    def __init__(self, arguments: list[str]) -> None:
        keywords = keywords_of(arguments)
        self.seed, self.threads = keywords.pop("seed", None), keywords.pop("threads", None)
        self.purifier = Purifier(**keywords)

    def run(self, images: torch.Tensor) -> tuple[torch.Tensor, dict[str, Any]]:
        seed, ids = next_seed() if self.seed is None else self.seed, self.image_ids(len(images))
        result = self.purifier(to_bytes(images), seed=seed, ids=ids, threads=self.threads, layout="nhwc")
        return from_bytes(result), {"method": self.purifier.method, "settings": self.purifier.settings, "seed": seed}


def make_defence(row: str, program: str | None) -> Defence:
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
    arguments = ["--preset" if first in _native.preset_names else "--method", first, *options]
    if program is not None:
        return Program(program, arguments)
    try:
        return Native(arguments)
    except Error as error:
        if shutil.which("purify"):  # it has more options, and release 0.1.0 ran it by default
            return Program("purify", arguments)
        needs_program = [word for word in options if word.startswith(PROGRAM_ONLY)]
        reason = f"{needs_program[0]} needs the purify program; give its path in --purify" if needs_program else error
        raise EvaluationError(f"the row `{row}`: {reason}") from error
