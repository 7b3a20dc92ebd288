"""Any PyTorch network with its schedule, and the tiling of images for it."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from .._errors import InputError, ModelError
from ._randomness import Randomness
from ._tiles import cut_axis

Restore = Callable[[torch.Tensor, Randomness], torch.Tensor]


def mirrored(length: int, multiple: int, device: torch.device) -> torch.Tensor:
    """The indices that grow an axis to a multiple."""
    index = torch.arange(multiple * math.ceil(length / multiple), device=device) % (2 * length)
    return torch.minimum(index, 2 * length - 1 - index)


def resized(images: torch.Tensor, size: tuple[int, ...]) -> torch.Tensor:
    return images if images.shape[2:] == size else F.interpolate(images, size, mode="bilinear", antialias=True)


def to_image_range(x: torch.Tensor) -> torch.Tensor:
    """From the network's. The library clamps here, before it resizes, makes grey or blends tiles."""
    return ((x + 1) / 2).clamp(0, 1)


class ScoreNetwork(torch.nn.Module):
    """Wraps `model(x, timesteps)`, which predicts the noise in x, as a tensor or as diffusers' `.sample`.

    `betas` is its schedule, by default the usual linear one. Images are resized to `size` if it has one. Else they
    are mirrored out to a `size_multiple`, and large ones are cut into tiles. A model may also predict the
    "clean" image, the "velocity" or the "score".
    """

    def __init__(
        self,
        model: Callable[[torch.Tensor, torch.Tensor], Any],
        betas: torch.Tensor | None = None,
        size: tuple[int, int] | None = None,
        size_multiple: int = 1,
        channels: int | None = None,
        prediction: str = "noise",
    ) -> None:
        super().__init__()
        self.model, self.size, self.size_multiple, self.channels = model, size, size_multiple, channels
        self.prediction = prediction
        self.betas = np.linspace(1e-4, 0.02, 1000) if betas is None else betas.double().cpu().numpy()
        self.alpha_bars = np.cumprod(1 - self.betas)
        self.sigmas = np.sqrt(1 / self.alpha_bars - 1)

    def predict(self, x: torch.Tensor, timestep: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The noise, and the variance, which has no channels unless it is learned."""
        channels, height, width = x.shape[1:]
        padded = x.to(next(self.parameters(), x).dtype)
        for axis in (2, 3):
            if x.shape[axis] % self.size_multiple:
                padded = padded.index_select(axis, mirrored(x.shape[axis], self.size_multiple, x.device))
        timesteps = torch.full((len(x),), timestep, device=x.device)
        output = self.model(padded.contiguous(memory_format=torch.channels_last), timesteps)
        output = getattr(output, "sample", output)
        if output.shape not in (padded.shape, (len(x), 2 * channels, *padded.shape[2:])):
            raise ModelError(f"the network returned {tuple(output.shape)} for an input of {tuple(padded.shape)}")
        output = output[:, :, :height, :width].to(x.dtype)
        signal, noise = math.sqrt(self.alpha_bars[timestep]), math.sqrt(1 - self.alpha_bars[timestep])
        mixes = {
            "noise": (0, 1),
            "clean": (1 / noise, -signal / noise),
            "velocity": (noise, signal),
            "score": (0, -noise),
        }
        of_x, of_output = mixes[self.prediction]
        return of_x * x + of_output * output[:, :channels], output[:, channels:]

    def forward(self, x: torch.Tensor, timestep: int) -> torch.Tensor:
        return self.predict(x, timestep)[0]

    def alpha_bar(self, timestep: int) -> float:
        """-1 is the clean state."""
        return float(self.alpha_bars[timestep]) if timestep >= 0 else 1

    def denoised(self, state: torch.Tensor, timestep: int) -> torch.Tensor:
        """The clean estimate from `clean + sigma * noise`."""
        return state - self.sigmas[timestep] * self(state * math.sqrt(self.alpha_bars[timestep]), timestep)

    def first_timestep_with(self, noise: float) -> int:
        return int(np.searchsorted(self.sigmas, noise))

    def fitted(self, images: torch.Tensor) -> torch.Tensor:
        if self.channels is not None and (self.channels, images.shape[1]) not in ((3, 1), (images.shape[1],) * 2):
            raise InputError(f"the network takes {self.channels} channels, but the image has {images.shape[1]}")
        images = resized(images, self.size) if self.size else images
        return images.expand(-1, 3, -1, -1) if self.channels == 3 else images

    @staticmethod
    def unfitted(result: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        result = resized(result, images.shape[2:])
        return (result.mean(1, keepdim=True) if images.shape[1] == 1 else result).clamp(0, 1)

    def restored(self, images: torch.Tensor, random: Randomness, restore: Restore) -> torch.Tensor:
        """Fits the images to the network, runs `restore` on each tile, and fits the result back."""
        fitted = self.fitted(images)
        rows, columns = (cut_axis(length, self.size_multiple) for length in fitted.shape[2:])
        if self.size or len(rows) == len(columns) == 1:
            return self.unfitted(restore(fitted, random), images)
        result = fitted.new_zeros(fitted.shape)
        for down, across in product(rows, columns):
            place = (..., slice(down.start, down.end), slice(across.start, across.end))
            tile = restore(fitted[place], replace(random, tile=(down.start, across.start, fitted.shape[3])))
            result[place] += down.weights(tile)[:, None] * across.weights(tile) * tile
        return self.unfitted(result, images)
