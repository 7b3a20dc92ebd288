"""Any PyTorch network with its schedule, and the library's overlapping tiles (purifiers/tiles.hpp) for large images."""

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

Restore = Callable[[torch.Tensor, Randomness], torch.Tensor]
LONGEST_WHOLE, OVERLAP = 512, 32


def cut_axis(length: int, stride: int, device: torch.device) -> list[tuple[slice, torch.Tensor]]:
    """Each tile's extent, and its weights. Those of neighbours sum to 1."""
    overlap = stride * math.ceil(OVERLAP / stride)
    if length <= max(LONGEST_WHOLE, 2 * overlap):
        return [(slice(0, length), torch.ones(length, device=device))]
    span, usual_step = length - overlap, 320 if length > 2048 else 480
    step = stride * math.ceil(math.ceil(span / math.ceil(span / usual_step)) / stride)
    extents = []
    for start in range(0, span, step):
        end = min(start + step + overlap, length)
        share = ((torch.arange(end - start, device=device) + 0.5) / overlap).clamp_max(1)
        ramp, ones = share**2 * (3 - 2 * share), torch.ones_like(share)
        extents.append((slice(start, end), (ramp if start else ones) * (ramp.flip(0) if end < length else ones)))
    return extents


def in_tiles(restore: Restore, images: torch.Tensor, random: Randomness, stride: int) -> torch.Tensor:
    tiles = list(product(*(cut_axis(int(length), stride, images.device) for length in images.shape[2:])))
    if len(tiles) == 1:
        return restore(images, random)
    result = images.new_zeros(images.shape)
    for (rows, down), (columns, across) in tiles:
        tile = restore(
            images[..., rows, columns], replace(random, tile=(rows.start, columns.start, int(images.shape[3])))
        )
        result[..., rows, columns] += down[:, None] * across * tile
    return result


def mirrored(length: int, multiple: int, device: torch.device) -> torch.Tensor:
    """The indices that grow an axis to a multiple."""
    index = torch.arange(multiple * math.ceil(length / multiple), device=device) % (2 * length)
    return torch.minimum(index, 2 * length - 1 - index)


def resampling(old: int, new: int, like: torch.Tensor) -> torch.Tensor:
    """The new x old weights of a bilinear, antialiased resize."""
    pixels, centres = (torch.arange(length).to(like) + 0.5 for length in (old, new))
    weights = (1 - (pixels - centres[:, None] * (old / new)).abs() / max(old / new, 1)).clamp_min(0)
    return weights / weights.sum(1, keepdim=True)


def resized(images: torch.Tensor, size: tuple[int, ...]) -> torch.Tensor:
    if images.shape[2:] == size:
        return images
    if torch.onnx.is_in_onnx_export():  # OpenVINO ignores the antialiasing of a Resize
        down, across = (resampling(int(images.shape[2 + axis]), int(size[axis]), images) for axis in (0, 1))
        return down @ images @ across.T
    return F.interpolate(images, size, mode="bilinear", antialias=True)


def to_image_range(x: torch.Tensor) -> torch.Tensor:
    """From the network's. The library clamps here, before it resizes, makes grey or blends tiles."""
    return ((x + 1) / 2).clamp(0, 1)


class ScoreNetwork(torch.nn.Module):
    """Wraps `model(x, timesteps)`, which returns a tensor or diffusers' `.sample`, as the native `info` describes it.

    Images are resized to its `size` if it has one. Else they are mirrored out to its `size_multiple`, and large ones
    are cut into tiles. The prediction is the "noise", the "clean" image, the "velocity" or the "score".
    """

    def __init__(self, model: Callable[[torch.Tensor, torch.Tensor], Any], info: Any, prediction: str) -> None:
        super().__init__()
        self.model, self.prediction = model, prediction
        self.size, self.size_multiple, self.channels = info.size, info.size_multiple, info.channels
        # In plain numbers, which a compiler takes for constants.
        betas = np.array(info.betas)
        alpha_bars = np.cumprod(1 - betas)
        self.betas, self.alpha_bars = tuple(betas.tolist()), tuple(alpha_bars.tolist())
        self.sigmas = tuple(np.sqrt(1 / alpha_bars - 1).tolist())

    def predict(self, x: torch.Tensor, timestep: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The noise, and the variance, which has no channels unless it is learned."""
        channels, height, width = x.shape[1:]
        padded = x.to(next(self.parameters(), x).dtype)
        for axis in (2, 3):
            if x.shape[axis] % self.size_multiple:
                padded = padded.index_select(axis, mirrored(int(x.shape[axis]), self.size_multiple, x.device))
        timesteps = torch.full((x.shape[0],), timestep, device=x.device)
        output = self.model(padded.contiguous(memory_format=torch.channels_last), timesteps)
        output = getattr(output, "sample", output)
        if output.shape not in (padded.shape, (x.shape[0], 2 * channels, *padded.shape[2:])):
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
        return self.alpha_bars[timestep] if timestep >= 0 else 1

    def denoised(self, state: torch.Tensor, timestep: int) -> torch.Tensor:
        """The clean estimate from `clean + sigma * noise`."""
        return state - self.sigmas[timestep] * self(state * math.sqrt(self.alpha_bars[timestep]), timestep)

    @torch.compiler.assume_constant_result
    def first_timestep_with(self, noise: float) -> int:
        return int(np.searchsorted(self.sigmas, noise))

    def fitted(self, images: torch.Tensor) -> torch.Tensor:
        if self.channels and (self.channels, images.shape[1]) not in ((3, 1), (images.shape[1],) * 2):
            raise InputError(f"the network takes {self.channels} channels, but the image has {images.shape[1]}")
        images = resized(images, self.size) if self.size else images
        return images.expand(-1, 3, -1, -1) if self.channels == 3 else images

    def restored(self, images: torch.Tensor, random: Randomness, restore: Restore) -> torch.Tensor:
        """Fits the images to the network, runs `restore` on each tile, and fits the result back."""
        fitted = self.fitted(images)
        result = restore(fitted, random) if self.size else in_tiles(restore, fitted, random, self.size_multiple)
        result = resized(result, images.shape[2:])
        return (result.mean(1, keepdim=True) if images.shape[1] == 1 else result).clamp(0, 1)
