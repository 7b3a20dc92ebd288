"""The methods that filter and denoise, and ways to combine methods. The registry has checked their settings."""

import math
from collections.abc import Sequence

import torch

from ._network import ScoreNetwork, to_image_range
from ._randomness import Branch, Randomness
from ._walk import walk
from ._windows import window_filter


class Stage(torch.nn.Module):
    def forward(
        self, images: torch.Tensor, seed: int | None = None, image_ids: Sequence[int] | None = None
    ) -> torch.Tensor:
        """N x C x H x W in [0, 1], without alpha. Without a seed, each call is a fresh draw."""
        if images.ndim != 4 or not images.is_floating_point():
            raise ValueError(f"expected N x C x H x W floats, but got {images.dtype} of {tuple(images.shape)}")
        return self.purify(images, Randomness.settled(len(images), seed, image_ids))

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        raise NotImplementedError


class Chain(Stage):
    def __init__(self, *stages: Stage) -> None:
        super().__init__()
        self.stages = torch.nn.ModuleList(stages)

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        for index, stage in enumerate(self.stages):
            images = stage.purify(images, random.branch(Branch.STAGE, index))
        return images


def streams_of(draws: int, random: Randomness) -> list[Randomness]:
    return [random] if draws == 1 else [random.branch(Branch.DRAW, index) for index in range(draws)]


class MeanOfDraws(Stage):
    def __init__(self, purifier: Stage, draws: int) -> None:
        super().__init__()
        self.purifier, self.draws = purifier, draws

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return sum(self.purifier.purify(images, stream) for stream in streams_of(self.draws, random)) / self.draws


class Iwmf(Stage):
    def __init__(self, lambda_: float, window: int, positions: str) -> None:
        super().__init__()
        self.lambda_, self.window, self.shared = lambda_, window, positions == "shared"

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return window_filter(images, self.lambda_, self.window, self.shared, random)


class Ddrm(Stage):
    """DDRM for H = I."""

    def __init__(
        self, network: ScoreNetwork, sigma: float, convention: str, steps: int, eta: float, eta_b: float
    ) -> None:
        super().__init__()
        self.network, self.described = network, convention == "described"
        self.sigma, self.eta, self.eta_b = sigma, eta, eta_b
        self.noise = 2 * sigma if self.described else sigma  # as the network sees it
        start, size = network.first_timestep_with(math.nextafter(self.noise, 100)), len(network.betas)
        self.timesteps = [start] if steps == 1 else [k * size // steps for k in reversed(range(steps))]
        if self.timesteps[0] < start:
            raise ValueError(f"a sigma of {sigma} is more than {steps} steps can remove")
        self.dead_steps = sum(t >= start for t in self.timesteps[1:]) if eta_b == 1 else 0

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return self.network.restored(images, random, self.restore) if self.sigma else images

    def restore(self, y: torch.Tensor, random: Randomness) -> torch.Tensor:
        if self.described:
            y = 2 * (y + self.sigma * random.branch(Branch.MEASUREMENT).normals(0, y)) - 1

        def step(pair: torch.Tensor, index: int) -> torch.Tensor:
            """The measurement travels beside the estimate, so that it gets its gradient."""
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
        return to_image_range(restored) if self.described else restored


class IwmfDiff(Ddrm):
    def __init__(
        self,
        network: ScoreNetwork,
        lambda_: float,
        window: int,
        sigma: float,
        positions: str,
        convention: str,
        steps: int,
        eta: float,
        eta_b: float,
        draws: int,
    ) -> None:
        super().__init__(network, sigma, convention, steps, eta, eta_b)
        self.filter, self.draws = Iwmf(lambda_, window, positions), draws

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return sum(self.one_draw(images, stream) for stream in streams_of(self.draws, random)) / self.draws

    def one_draw(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        return super().purify(self.filter.purify(images, random), random)


class OneShot(Stage):
    def __init__(self, network: ScoreNetwork, sigma: float) -> None:
        super().__init__()
        self.network, self.sigma = network, sigma

    def purify(self, images: torch.Tensor, random: Randomness) -> torch.Tensor:
        if self.sigma == 0:
            return images
        # Spread over more values, or averaged into fewer, the noise looks like white noise of another level.
        spread = self.network.fitted(images[:1]).numel() / images[0].numel()
        timestep = self.network.first_timestep_with(min(2 * self.sigma * math.sqrt(spread), self.network.sigmas[-1]))
        noisy = images + self.sigma * random.normals(0, images)
        return self.network.restored(
            noisy, random, lambda x, _: to_image_range(self.network.denoised(2 * x - 1, timestep))
        )
