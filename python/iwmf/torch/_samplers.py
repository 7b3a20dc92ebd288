"""The methods that noise an image and walk back. A step goes from timestep t to p, which is -1 for the clean state."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import torch

from ._network import ScoreNetwork, to_image_range
from ._randomness import Branch, Randomness
from ._walk import walk

Settings: TypeAlias = Mapping[str, Any]
Gaussian: TypeAlias = "tuple[torch.Tensor, torch.Tensor | float]"  # a mean and a variance


def noise_and_walk(
    step: Callable[..., Gaussian], network: ScoreNetwork, settings: Settings, images: torch.Tensor, random: Randomness
) -> torch.Tensor:
    if not (timesteps := settings.get("timesteps")):
        length = max(1, math.floor(settings["strength"] * len(network.betas) + 0.5))
        timesteps = [k * length // settings["steps"] - 1 for k in range(settings["steps"], 0, -1)]
    alpha_bar, arrivals = network.alpha_bar(timesteps[0]), [*timesteps[1:], -1]

    def restore(tile: torch.Tensor, random: Randomness) -> torch.Tensor:
        def sample(x: torch.Tensor, index: int) -> torch.Tensor:
            turn, k = divmod(index, len(timesteps))
            stream = random.branch(Branch.ROUND, turn) if turn else random
            if k == 0:
                x = math.sqrt(alpha_bar) * x + math.sqrt(1 - alpha_bar) * stream.normals(0, x)
            mean, variance = step(network, settings, x, timesteps[k], arrivals[k])
            return mean + variance**0.5 * stream.normals(k + 1, x)

        return to_image_range(walk(sample, 2 * tile - 1, settings["rounds"] * len(timesteps)))

    return network.restored(images, random, restore)


def clean_estimate(x: torch.Tensor, noise: torch.Tensor, alpha_bar: float, clip: bool) -> torch.Tensor:
    clean = (x - math.sqrt(1 - alpha_bar) * noise) / math.sqrt(alpha_bar)
    return clean.clamp(-1, 1) if clip else clean


def ddim_step(network: ScoreNetwork, settings: Settings, x: torch.Tensor, t: int, p: int) -> Gaussian:
    at, ap = network.alpha_bar(t), network.alpha_bar(p)
    clean = clean_estimate(x, network(x, t), at, settings["clip"])
    noise = (x - math.sqrt(at) * clean) / math.sqrt(1 - at)
    variance = settings["eta"] ** 2 * (1 - ap) / (1 - at) * (1 - at / ap)
    return math.sqrt(ap) * clean + math.sqrt(max(0, 1 - ap - variance)) * noise, variance


def ddpm_step(network: ScoreNetwork, settings: Settings, x: torch.Tensor, t: int, p: int) -> Gaussian:
    at, ap = network.alpha_bar(t), network.alpha_bar(p)
    noise, learned = network.predict(x, t)
    large = 1 - at / ap
    small = large * (1 - ap) / (1 - at)
    clean = clean_estimate(x, noise, at, settings["clip"])
    mean = (math.sqrt(ap) * large * clean + math.sqrt(1 - large) * (1 - ap) * x) / (1 - at)
    if settings["variance"] == "fixed_small" or p < 0:  # the last step's is 0
        return mean, small
    return mean, large if settings["variance"] == "fixed_large" else small * (large / small) ** ((learned + 1) / 2)


@torch.compiler.assume_constant_result
def continuous_schedule(network: ScoreNetwork, time: float) -> tuple[float, float]:
    """Beta, and the noise's deviation. Beta joins the betas by straight lines, so the trapezoid rule is exact."""
    knots = np.linspace(0, 1, len(network.betas))
    times = np.append(knots[knots < time], time)
    betas = len(knots) * np.interp(times, knots, network.betas)
    return float(betas[-1]), math.sqrt(-math.expm1(-np.sum(np.diff(times) * (betas[1:] + betas[:-1]) / 2)))


def diffpure_step(network: ScoreNetwork, settings: Settings, x: torch.Tensor, t: int, p: int) -> Gaussian:
    if settings["variant"] == "ddpm":
        return ddpm_step(network, {"clip": False, "variance": "fixed_small"}, x, t, p)
    size = len(network.betas)
    time = (t + 1) / size
    length = time - max(p + 1, 0.01) / size
    beta, deviation = continuous_schedule(network, time)
    score = -network(x, min(t + 1, size - 1)) / deviation
    ode = settings["variant"] == "ode"
    return x + beta * length * (x / 2 + (0.5 if ode else 1) * score), 0 if ode else beta * length
