"""Any PyTorch network with its schedule, and the fitting of images to it."""

import base64
import math
import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from diffusers import DDPMScheduler, UNet2DModel


def mirrored(length: int, multiple: int, device: torch.device) -> torch.Tensor:
    """The indices that grow an axis to a multiple."""
    index = torch.arange(multiple * math.ceil(length / multiple), device=device) % (2 * length)
    return torch.minimum(index, 2 * length - 1 - index)


def resized(images: torch.Tensor, size: tuple[int, ...]) -> torch.Tensor:
    return images if images.shape[2:] == size else F.interpolate(images, size, mode="bilinear", antialias=True)


class ScoreNetwork(torch.nn.Module):
    """Wraps `model(x, timesteps)`, which predicts the noise in x, as a tensor or as diffusers' `.sample`.

    `betas` is its schedule, by default the usual linear one. Images are resized to `size` if it has one, and else
    mirrored out to a `size_multiple`. Unlike in the library, large images are not cut into tiles.
    """

    def __init__(
        self,
        model: Callable[[torch.Tensor, torch.Tensor], Any],
        betas: torch.Tensor | None = None,
        size: tuple[int, int] | None = None,
        size_multiple: int = 1,
        channels: int | None = None,
    ) -> None:
        super().__init__()
        self.model, self.size, self.size_multiple, self.channels = model, size, size_multiple, channels
        self.betas = np.linspace(1e-4, 0.02, 1000) if betas is None else betas.double().cpu().numpy()
        self.alpha_bars = np.cumprod(1 - self.betas)
        self.sigmas = np.sqrt(1 / self.alpha_bars - 1)

    def forward(self, x: torch.Tensor, timestep: int) -> torch.Tensor:
        channels, height, width = x.shape[1:]
        for axis in (2, 3):
            if x.shape[axis] % self.size_multiple:
                x = x.index_select(axis, mirrored(x.shape[axis], self.size_multiple, x.device))
        timesteps = torch.full((len(x),), timestep, device=x.device)
        output = self.model(x.contiguous(memory_format=torch.channels_last), timesteps)
        return getattr(output, "sample", output)[:, :channels, :height, :width]  # without a learned variance

    def denoised(self, state: torch.Tensor, timestep: int) -> torch.Tensor:
        """The clean estimate from `clean + sigma * noise`."""
        return state - self.sigmas[timestep] * self(state * math.sqrt(self.alpha_bars[timestep]), timestep)

    def first_timestep_with(self, noise: float) -> int:
        if noise > self.sigmas[-1]:
            raise ValueError(f"a noise level of {noise} is past the end of the schedule")
        return int(np.searchsorted(self.sigmas, noise))

    def fitted(self, images: torch.Tensor) -> torch.Tensor:
        images = resized(images, self.size) if self.size else images
        return images.expand(-1, 3, -1, -1) if self.channels == 3 else images

    @staticmethod
    def unfitted(result: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        result = resized(result, images.shape[2:])
        return (result.mean(1, keepdim=True) if images.shape[1] == 1 else result).clamp(0, 1)


def wrapped(model: UNet2DModel, betas: torch.Tensor | None = None) -> ScoreNetwork:
    config, model = model.config, model.eval().requires_grad_(False).to(memory_format=torch.channels_last)
    side = config.sample_size
    size = None if side is None else (side, side) if isinstance(side, int) else (side[0], side[1])
    return ScoreNetwork(model, betas, size, 2 ** (len(config.block_out_channels) - 1), config.in_channels)


def load_network(name: str | Path) -> ScoreNetwork:
    """A diffusers folder or a Hugging Face name, with the network and its scheduler's config at the top."""
    scheduler = DDPMScheduler.from_pretrained(name)
    if scheduler.config.prediction_type != "epsilon":
        raise ValueError(f"{name} does not predict the noise: convert its output, and wrap it in ScoreNetwork")
    return wrapped(UNet2DModel.from_pretrained(name), scheduler.betas)


def builtin_network() -> ScoreNetwork:
    """From the library's own header."""
    header = (files(__package__) / "builtin_weights.hpp").read_text()
    values = np.frombuffer(base64.b64decode("".join(re.findall(r'^"(.+)",$', header, re.M))), ">f2").astype("f4")
    widths = [int(width) for width in re.findall(r"widths\[\] = \{(.+)\}", header)[0].split(",")]
    model = small_unet(widths)
    state = model.state_dict()
    for name, first, size in re.findall(r'\{"(.+)", (\d+), (\d+)\}', header):
        state[name].view(-1).copy_(torch.from_numpy(values[int(first) : int(first) + int(size)]))
    return wrapped(model)


def small_unet(widths: list[int]) -> UNet2DModel:
    """The built-in architecture. No attention and no fixed size: the cost is linear in the pixels, at any size."""
    return UNet2DModel(
        sample_size=None,
        block_out_channels=tuple(widths),
        down_block_types=("DownBlock2D",) * len(widths),
        up_block_types=("UpBlock2D",) * len(widths),
        layers_per_block=1,
        norm_num_groups=8,
        add_attention=False,
    )
