"""The optimisers of a U-Net, its checkpoints, and training within a budget of time."""

import argparse
import copy
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch

from ..torch._patch_unet import PatchUnet
from ._muon import Muon

CHECKPOINT = "checkpoint.pt"
CHECKPOINT_SECONDS = 60
LARGEST_SCALE = 16
SLOW_LAYERS = {"conv_out.weight": 0.1, "conv_skip.weight": 0.05, "conv_skip.bias": 0.05}  # each moves pixels directly
Network = TypeVar("Network", bound=torch.nn.Module)


def positive(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise argparse.ArgumentTypeError(f"it must be above 0, but is {text}")
    return float(text)


def save_whole(value: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(value, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def batch_scale(device: str, bfloat16: bool) -> int:
    """Multiplies the size of each batch, so that the optimiser's own work stays a small share of a step."""
    return min(torch.get_num_threads() * (2 if bfloat16 else 1), LARGEST_SCALE) if device == "cpu" else LARGEST_SCALE


def falling(progress: float) -> float:
    """The share of the peak learning rate: a plateau, and a linear fall over the last 70%."""
    return min(1, (1 - progress) / 0.7)


class Learner(Generic[Network]):
    """A network, its optimisers, and the moving average of its weights, which is the result."""

    def __init__(self, network: Network, device: str, seed: int) -> None:
        self.network = network.to(device, memory_format=torch.channels_last).requires_grad_()  # type: ignore[call-overload]
        self.average = copy.deepcopy(network).requires_grad_(False)
        self.device, self.seed, self.steps, self.seconds = device, seed, 0, 0.0
        weights = dict(network.named_parameters())
        hidden = {name: weight for name, weight in weights.items() if weight.ndim == 4 and "block" in name}
        slow = SLOW_LAYERS if isinstance(network, PatchUnet) else {}
        groups = [{"params": [weights[name]]} for name in slow]
        rest = [weight for name, weight in weights.items() if name not in hidden and name not in slow]
        self.shares = [*slow.values(), 1]
        self.muon = Muon(list(hidden.values()))
        self.adam = torch.optim.Adam([*groups, {"params": rest}], betas=(0.9, 0.99), fused=True)

    def step(self, rate: float) -> None:
        """Follows the gradient that a backward pass has left in the network."""
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        warmed = rate * min((self.steps + 1) / 50, 1)
        for group, share in zip(self.adam.param_groups, self.shares, strict=True):
            group["lr"] = warmed * share
        self.adam.step()
        self.muon.step(warmed)
        self.network.zero_grad()
        for mean, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weight.detach(), max(0.005, 1 / (1 + self.steps / 10)))
        self.steps += 1

    def save(self, folder: Path) -> None:
        state = {name: getattr(self, name).state_dict() for name in ("network", "average", "adam")}
        progress = {"momenta": self.muon.momenta, "step": self.steps, "seconds": self.seconds}
        save_whole(state | progress, folder / CHECKPOINT)

    def resume(self, folder: Path) -> None:
        """Goes on from the folder's checkpoint if it has one, and with other random numbers than before it."""
        if (folder / CHECKPOINT).exists():
            state = torch.load(folder / CHECKPOINT, map_location=self.device)
            for name in ("network", "average", "adam"):
                getattr(self, name).load_state_dict(state[name])
            self.muon.momenta, self.steps, self.seconds = state["momenta"], state["step"], state.get("seconds", 0.0)
        random.seed(self.seed + self.steps)
        torch.manual_seed(self.seed + self.steps)


def train_for(
    learner: Learner[PatchUnet],
    lesson: Callable[[float], float],
    folder: Path,
    minutes: float,
    pause_after: float | None = None,
    say: Callable[[str], None] = lambda line: print(line, flush=True),
) -> None:
    """`lesson(progress)` makes one backward pass, and returns the learning rate. Progress runs from 0 to 1."""
    total, saved = 60 * minutes, learner.seconds
    end = min(total, learner.seconds + 60 * pause_after) if pause_after else total
    while learner.seconds < end:
        began = time.monotonic()
        learner.step(lesson(learner.seconds / total))
        learner.seconds += time.monotonic() - began
        if learner.seconds >= min(end, saved + CHECKPOINT_SECONDS):
            learner.save(folder)
            learner.average.save(folder)
            saved = learner.seconds
            say(f"step {learner.steps}, {learner.seconds / 60:.1f} of {minutes:g} minutes")
