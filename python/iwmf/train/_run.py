"""The one training loop: a number of steps or minutes, with progress, and a checkpoint to go on from after a stop."""

import math
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import torch
from tqdm import tqdm

from .._errors import ModelError, SettingError
from ..models import digest

CHECKPOINT, CHECKPOINT_SECONDS = "checkpoint.pt", 60
Part: TypeAlias = torch.nn.Module | torch.optim.Optimizer


class Run:
    """Training in a folder that is new, or that holds an earlier part of the same run. It seeds the random numbers.

    `setup` is what makes it the same run: the images, the weights at the start and so on, as `digest` takes them.
    `state` goes into the checkpoint, with whatever tensors and plain values a trainer adds.
    """

    def __init__(self, folder: Path, seed: int, **setup: Any) -> None:
        self.folder, digests = folder, {name: digest(value) for name, value in setup.items()}
        self.state: dict[str, Any] = {"setup": digests, "step": 0, "seconds": 0.0}
        if (folder / CHECKPOINT).exists():
            try:
                self.state = torch.load(folder / CHECKPOINT, map_location="cpu", weights_only=True)
                others = " and ".join(name for name in digests if self.state["setup"][name] != digests[name])
            except (RuntimeError, EOFError, pickle.UnpicklingError, LookupError, TypeError) as error:
                cause = "is damaged, or is of another trainer or release"
                raise ModelError(f"{folder / CHECKPOINT} {cause}; choose a new folder") from error
            if others:
                raise SettingError(f"{folder} holds a run that differs in its {others}; choose a new folder")
        elif folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
            raise SettingError(f"{folder} is not empty, and holds no earlier run; choose a new folder")
        random.seed(seed + self.step)  # other numbers than before a stop
        torch.manual_seed(seed + self.step)

    @property
    def step(self) -> int:
        """How many are done."""
        return self.state["step"]

    def train(
        self,
        take_step: Callable[[float], torch.Tensor],
        parts: Sequence[Part],
        length: float,
        unit: str,
        export: Callable[[], object] = lambda: None,
    ) -> None:
        """Trains for `length` "steps" or "minutes" in all, and calls `export` after each checkpoint.

        `take_step(progress)` updates the `parts`, and returns the loss. Progress runs from 0 to 1.
        """
        if not 0 < length < 1e9:
            raise SettingError(f"{unit} must be above 0, but is {length}")
        for part, state in zip(parts, self.state.pop("parts", []), strict=False):
            part.load_state_dict(state)
        counted, total = ("step", length) if unit == "steps" else ("seconds", 60 * length)
        saved, interval = self.state["seconds"], 1 if sys.stderr.isatty() else 60
        style = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        with tqdm(total=total, initial=min(self.state[counted], total), bar_format=style, mininterval=interval) as bar:
            while self.state[counted] < total:
                began = time.monotonic()
                loss = take_step(self.state[counted] / total).item()
                self.check(math.isfinite(loss))
                self.state["seconds"] += time.monotonic() - began
                self.state["step"] += 1
                bar.set_postfix_str(f"step {self.step}, loss {loss:.4f}", refresh=False)
                bar.update(min(self.state[counted], total) - bar.n)
                if self.state["seconds"] >= saved + CHECKPOINT_SECONDS:
                    saved = self.state["seconds"]
                    self.save(parts, export)
        self.save(parts, export)

    def check(self, is_finite: bool) -> None:
        if not is_finite:
            raise ModelError(f"training diverged at step {self.step}, which was not saved; lower the learning rate")

    def save(self, parts: Sequence[Part], export: Callable[[], object]) -> None:
        networks = [part for part in parts if isinstance(part, torch.nn.Module)]
        self.check(all(weight.isfinite().all() for network in networks for weight in network.parameters()))
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f".{CHECKPOINT}"
        torch.save(self.state | {"parts": [part.state_dict() for part in parts]}, partial)
        partial.replace(self.folder / CHECKPOINT)
        export()


@contextmanager
def own_randomness() -> Iterator[None]:
    """For a trainer that the user's program calls: it leaves their generators as they were, and has gradients."""
    state = random.getstate()
    try:
        with torch.random.fork_rng(), torch.enable_grad():
            yield
    finally:
        random.setstate(state)


def falling(progress: float) -> float:
    """The share of the peak learning rate: a plateau, and a linear fall over the last 70%."""
    return min(1, (1 - progress) / 0.7)


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor, rate: float) -> torch.Tensor:
    """One step, which returns the loss. `rate` is for the first group of parameters."""
    optimiser.param_groups[0]["lr"] = rate
    optimiser.zero_grad()
    loss.backward(inputs=[weight for group in optimiser.param_groups for weight in group["params"]])
    optimiser.step()
    return loss


@torch.no_grad()
def update_average(average: torch.nn.Module, network: torch.nn.Module, share: float) -> None:
    """Of the exponential moving average of the weights."""
    for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
        mean.lerp_(weight.detach(), share)
