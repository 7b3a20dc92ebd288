"""The usual objective of a diffusion model: predict the noise that was added."""

import math
import random

import torch
from diffusers import DDPMScheduler, UNet2DModel
from PIL import Image

from ._crops import random_batch

# Group normalisation sees the whole input, so the network must meet several sizes. (size, count):
BATCH_SHAPES = [(32, 24), (48, 12), (48, 12), (64, 6), (64, 6), (112, 2)]


class Denoising:
    def __init__(self, folders: list[list[Image.Image]], scheduler: DDPMScheduler, device: str) -> None:
        self.folders, self.scheduler, self.device = folders, scheduler, device
        self.sigmas = (1 / scheduler.alphas_cumprod - 1).sqrt().to(device)

    def random_timesteps(self, count: int) -> torch.Tensor:
        """A quarter uniform, for the samplers; the rest log-normal around the noise that purifiers add."""
        focused = torch.searchsorted(self.sigmas, (math.log(0.25) + 0.8 * torch.randn(count, device=self.device)).exp())
        uniform = torch.randint_like(focused, len(self.sigmas))
        return torch.where(torch.rand(count, device=self.device) < 0.25, uniform, focused).clamp_max(
            len(self.sigmas) - 1
        )

    def loss(self, network: UNet2DModel) -> torch.Tensor:
        size, count = random.choice(BATCH_SHAPES)
        clean = random_batch(self.folders, count, size).to(self.device)
        timesteps, noise = self.random_timesteps(count), torch.randn_like(clean)
        noisy = self.scheduler.add_noise(clean, noise, timesteps).contiguous(memory_format=torch.channels_last)
        errors = (network(noisy, timesteps).sample.float() - noise).square().mean((1, 2, 3))
        # The error of the noise falls steeply with the level, so high levels are weighted back up.
        return ((1 + 3 * self.sigmas[timesteps]).clamp_max(10) * errors).mean()
