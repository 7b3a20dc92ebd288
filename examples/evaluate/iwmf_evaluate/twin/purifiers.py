"""The purifiers. Their settings, defaults and random numbers are the library's."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from .network import ScoreNetwork
from .randomness import Branch, Randomness
from .walk import walk
from .windows import window_filter


def one_of(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, but is {value!r}")
    return value


def within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} must be between {least} and {most}, but is {value}")


class Purifier(torch.nn.Module):
    def forward(
        self, images: torch.Tensor, seed: int | None = None, image_ids: Sequence[int] | None = None
    ) -> torch.Tensor:
        """N x C x H x W in [0, 1], without alpha. Without a seed, each call is a fresh draw."""
        if images.ndim != 4 or not images.is_floating_point():
            raise ValueError(f"expected N x C x H x W floats, but got {images.dtype} of {tuple(images.shape)}")
        return self.purify(images, Randomness.settled(len(images), seed, image_ids))

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        raise NotImplementedError


class Chain(Purifier):
    def __init__(self, *stages: Purifier) -> None:
        super().__init__()
        self.stages = torch.nn.ModuleList(stages)

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        for index, stage in enumerate(self.stages):
            images = stage.purify(images, random.branch(Branch.STAGE, index))
        return images


def streams_of(draws: int, random: Randomness) -> list[Randomness]:
    return [random] if draws == 1 else [random.branch(Branch.DRAW, index) for index in range(draws)]


class MeanOfDraws(Purifier):
    def __init__(self, purifier: Purifier, draws: int) -> None:
        super().__init__()
        within("draws", draws, 1, 10_000_000)
        self.purifier, self.draws = purifier, draws

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return sum(self.purifier.purify(images, stream) for stream in streams_of(self.draws, random)) / self.draws


class Iwmf(Purifier):
    def __init__(self, lambda_: float = 0.4, window: int = 3, positions: str = "per-channel") -> None:
        super().__init__()
        within("lambda", lambda_, 0, 100)
        within("window", window, 1, 1024)
        self.lambda_, self.window = lambda_, window
        self.shared = one_of("positions", positions, "per-channel", "shared") == "shared"

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return window_filter(images, self.lambda_, self.window, self.shared, random)


class IwmfDiff(Purifier):
    def __init__(
        self,
        network: ScoreNetwork,
        lambda_: float = 0.08,
        window: int = 3,
        sigma: float = 0.06,
        positions: str = "per-channel",
        convention: str = "described",
        steps: int = 1,
        eta: float = 0.85,
        eta_b: float = 1,
        draws: int = 3,
    ) -> None:
        super().__init__()
        size = len(network.betas)
        for setting in (("sigma", sigma, 0, 2), ("steps", steps, 1, size), ("eta", eta, 0, 1), ("eta_b", eta_b, 0, 1)):
            within(*setting)
        within("draws", draws, 1, 10_000_000)
        self.network, self.filter = network, Iwmf(lambda_, window, positions)
        self.described = one_of("convention", convention, "described", "released") == "described"
        self.sigma, self.eta, self.eta_b, self.draws = sigma, eta, eta_b, draws
        self.noise = 2 * sigma if self.described else sigma  # as the network sees it
        start = network.first_timestep_with(math.nextafter(self.noise, 100))
        self.timesteps = [start] if steps == 1 else [k * size // steps for k in reversed(range(steps))]
        if self.timesteps[0] < start:
            raise ValueError(f"a sigma of {sigma} is more than {steps} steps can remove")
        self.dead_steps = sum(t >= start for t in self.timesteps[1:]) if eta_b == 1 else 0

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return sum(self.one_draw(images, stream) for stream in streams_of(self.draws, random)) / self.draws

    def one_draw(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        y = self.network.fitted(self.filter.purify(images, random))
        if self.described:
            y = 2 * (y + self.sigma * random.branch(Branch.MEASUREMENT).normals(0, y)) - 1

        def step(pair: torch.Tensor, index: int) -> torch.Tensor:
            """DDRM for H = I. The measurement travels beside the estimate, so that it gets its gradient."""
            (clean, y), k = pair, self.dead_steps + index
            sigma_p = float(self.network.sigmas[self.timesteps[k]])
            if sigma_p < self.noise:
                trust, fresh = math.sqrt(1 - self.eta**2) * sigma_p / self.noise, self.eta * sigma_p
            else:
                trust = self.eta_b if k else 1
                fresh = math.sqrt(sigma_p**2 - (trust * self.noise) ** 2)
            state = torch.lerp(clean, y, trust) + fresh * random.normals(k, y)
            return torch.stack([self.network.denoised(state, self.timesteps[k]), y])

        restored = walk(step, torch.stack([y, y]), len(self.timesteps) - self.dead_steps)[0]
        return self.network.unfitted((restored + 1) / 2 if self.described else restored, images)


class OneShot(Purifier):
    def __init__(self, network: ScoreNetwork, sigma: float = 0.15) -> None:
        super().__init__()
        within("sigma", sigma, 0, network.sigmas[-1] / 2)
        self.network, self.sigma = network, sigma

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        noisy = self.network.fitted(images + self.sigma * random.normals(0, images))
        noise = min(2 * self.sigma * math.sqrt(noisy.numel() / images.numel()), self.network.sigmas[-1])
        restored = self.network.denoised(2 * noisy - 1, self.network.first_timestep_with(noise))
        return self.network.unfitted((restored + 1) / 2, images)


class DiffPure(Purifier):
    """By default as published for CIFAR-10: a tenth of the schedule, one timestep at a time."""

    def __init__(
        self,
        network: ScoreNetwork,
        strength: float = 0.1,
        steps: int | None = None,
        variant: str = "sde",
        rounds: int = 1,
    ) -> None:
        super().__init__()
        within("strength", strength, math.ulp(0), 1)
        within("rounds", rounds, 1, 1000)
        length = max(1, math.floor(strength * len(network.betas) + 0.5))
        steps = length if steps is None else steps
        within("steps", steps, 1, length)
        self.network, self.rounds, self.variant = network, rounds, one_of("variant", variant, "sde", "ode", "ddpm")
        self.timesteps = [k * length // steps - 1 for k in range(steps, 0, -1)]

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        steps, alpha_bar = len(self.timesteps), self.network.alpha_bars[self.timesteps[0]]

        def step(x: torch.Tensor, index: int) -> torch.Tensor:
            turn, k = divmod(index, steps)
            stream = random.branch(Branch.ROUND, turn) if turn else random
            if k == 0:
                x = math.sqrt(alpha_bar) * x + math.sqrt(1 - alpha_bar) * stream.normals(0, x)
            mean, variance = self.ddpm_step(x, k) if self.variant == "ddpm" else self.euler_step(x, k)
            return mean + math.sqrt(variance) * stream.normals(k + 1, x)

        restored = walk(step, 2 * self.network.fitted(images) - 1, self.rounds * steps)
        return self.network.unfitted((restored + 1) / 2, images)

    def ddpm_step(self, x: torch.Tensor, k: int) -> tuple[torch.Tensor, float]:
        at = self.network.alpha_bars[self.timesteps[k]]
        ap = self.network.alpha_bars[self.timesteps[k + 1]] if k + 1 < len(self.timesteps) else 1.0
        b = 1 - at / ap
        clean = self.network.denoised(x / math.sqrt(at), self.timesteps[k])
        return (math.sqrt(ap) * b * clean + math.sqrt(1 - b) * (1 - ap) * x) / (1 - at), b * (1 - ap) / (1 - at)

    def euler_step(self, x: torch.Tensor, k: int) -> tuple[torch.Tensor, float]:
        size = len(self.network.betas)
        time = (self.timesteps[k] + 1) / size
        length = time - (self.timesteps[k + 1] + 1 if k + 1 < len(self.timesteps) else 0.01) / size
        # Beta joins the schedule's betas by straight lines, so the trapezoid rule integrates it exactly.
        knots = np.linspace(0, 1, size)
        times = np.append(knots[knots < time], time)
        betas = np.interp(times, knots, size * self.network.betas)
        deviation = math.sqrt(-math.expm1(-np.sum(np.diff(times) * (betas[1:] + betas[:-1]) / 2)))
        score = -self.network(x, min(self.timesteps[k] + 1, size - 1)) / deviation
        ode, beta = self.variant == "ode", float(betas[-1])
        return x + beta * length * (x / 2 + (0.5 if ode else 1) * score), 0 if ode else beta * length
