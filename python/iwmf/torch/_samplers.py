"""The methods that noise an image and walk back. The registry has checked their settings."""

import math

import numpy as np
import torch

from ._network import ScoreNetwork, to_image_range
from ._randomness import Branch, Randomness
from ._stages import Stage
from ._walk import walk

Gaussian = tuple[torch.Tensor, torch.Tensor | float]  # a mean and a variance


def length_of(network: ScoreNetwork, strength: float) -> int:
    return max(1, math.floor(strength * len(network.betas) + 0.5))


def purifying_timesteps(network: ScoreNetwork, strength: float, steps: int) -> list[int]:
    return [k * length_of(network, strength) // steps - 1 for k in range(steps, 0, -1)]


class Sampler(Stage):
    def __init__(self, network: ScoreNetwork, timesteps: list[int], rounds: int, clip: bool) -> None:
        super().__init__()
        self.network, self.timesteps, self.rounds, self.clip = network, timesteps, rounds, clip

    def step(self, x: torch.Tensor, k: int) -> Gaussian:
        """Where x goes from the k-th timestep."""
        raise NotImplementedError

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return self.network.restored(images, random, self.restore)

    def restore(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        steps, alpha_bar = len(self.timesteps), self.network.alpha_bars[self.timesteps[0]]

        def step(x: torch.Tensor, index: int) -> torch.Tensor:
            turn, k = divmod(index, steps)
            stream = random.branch(Branch.ROUND, turn) if turn else random
            if k == 0:
                x = math.sqrt(alpha_bar) * x + math.sqrt(1 - alpha_bar) * stream.normals(0, x)
            mean, variance = self.step(x, k)
            return mean + variance**0.5 * stream.normals(k + 1, x)

        return to_image_range(walk(step, 2 * images - 1, self.rounds * steps))

    def alpha_bars(self, k: int) -> tuple[float, float]:
        """Before and after step k."""
        after = self.network.alpha_bars[self.timesteps[k + 1]] if k + 1 < len(self.timesteps) else 1
        return float(self.network.alpha_bars[self.timesteps[k]]), float(after)

    def clean_estimate(self, x: torch.Tensor, noise: torch.Tensor, alpha_bar: float) -> torch.Tensor:
        clean = (x - math.sqrt(1 - alpha_bar) * noise) / math.sqrt(alpha_bar)
        return clean.clamp(-1, 1) if self.clip else clean


class Ddim(Sampler):
    def __init__(self, network: ScoreNetwork, timesteps: list[int], rounds: int, clip: bool, eta: float) -> None:
        super().__init__(network, timesteps, rounds, clip)
        self.eta = eta

    def step(self, x: torch.Tensor, k: int) -> Gaussian:
        at, ap = self.alpha_bars(k)
        clean = self.clean_estimate(x, self.network(x, self.timesteps[k]), at)
        noise = (x - math.sqrt(at) * clean) / math.sqrt(1 - at)
        variance = self.eta**2 * (1 - ap) / (1 - at) * (1 - at / ap)
        return math.sqrt(ap) * clean + math.sqrt(max(0, 1 - ap - variance)) * noise, variance


class Ddpm(Sampler):
    def __init__(self, network: ScoreNetwork, timesteps: list[int], rounds: int, clip: bool, variance: str) -> None:
        super().__init__(network, timesteps, rounds, clip)
        self.variance = variance

    def step(self, x: torch.Tensor, k: int) -> Gaussian:
        at, ap = self.alpha_bars(k)
        noise, learned = self.network.predict(x, self.timesteps[k])
        large = 1 - at / ap
        small = large * (1 - ap) / (1 - at)
        clean = self.clean_estimate(x, noise, at)
        mean = (math.sqrt(ap) * large * clean + math.sqrt(1 - large) * (1 - ap) * x) / (1 - at)
        if self.variance == "fixed_small" or k + 1 == len(self.timesteps):  # the last step's is 0
            return mean, small
        return mean, large if self.variance == "fixed_large" else small * (large / small) ** ((learned + 1) / 2)


class DiffPure(Ddpm):
    def __init__(self, network: ScoreNetwork, timesteps: list[int], rounds: int, variant: str) -> None:
        super().__init__(network, timesteps, rounds, clip=False, variance="fixed_small")
        self.variant = variant

    def step(self, x: torch.Tensor, k: int) -> Gaussian:
        return self.ddpm_step(x, k) if self.variant == "ddpm" else self.euler_step(x, k)

    def ddpm_step(self, x: torch.Tensor, k: int) -> Gaussian:
        return super().step(x, k)

    def euler_step(self, x: torch.Tensor, k: int) -> Gaussian:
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
