"""The iterative window mean filter, with its exact adjoint."""

from typing import Any

import numpy as np
import torch

from ._randomness import WORD, Branch, Randomness


def window_pixels(shape: torch.Size, lambda_: float, window: int, shared: bool, random: Randomness) -> torch.Tensor:
    """One row of flat NCHW indices for each window of each channel, in the order that they are averaged."""
    images, channels, height, width = shape
    rows, columns = min(window, height), min(window, width)
    count = int(lambda_ * (height * width) * (1 + 1e-14))
    random = random.branch(Branch.WINDOWS)
    words = np.stack([random.words(channel, 2 * count) for channel in range(1 if shared else channels)], 1)
    tops = (words[..., 0::2] * np.uint64(height - rows + 1)) >> WORD
    lefts = (words[..., 1::2] * np.uint64(width - columns + 1)) >> WORD
    planes = height * width * torch.arange(images * channels).view(images, channels, 1)
    corners = planes + torch.from_numpy(tops.astype(np.int64) * width + lefts.astype(np.int64))
    return corners.view(-1, 1) + (width * torch.arange(rows)[:, None] + torch.arange(columns)).view(-1)


def in_waves(windows: torch.Tensor, values: int) -> list[torch.Tensor]:
    """Windows that do not overlap commute, so thousands of steps become a few dozen that each run at once."""
    waves, earliest = [], torch.empty(values, dtype=torch.int64)
    while len(windows):
        places = torch.arange(len(windows))[:, None].expand_as(windows)
        earliest.fill_(len(windows)).scatter_reduce_(0, windows.reshape(-1), places.reshape(-1), "amin")
        ready = (earliest[windows] == places).all(1)
        waves.append(windows[ready])
        windows = windows[~ready]
    return waves


class AverageWindows(torch.autograd.Function):
    """Each wave is a symmetric projection, so the gradient is the same waves in reverse."""

    @staticmethod
    def forward(context: Any, images: torch.Tensor, waves: list[torch.Tensor]) -> torch.Tensor:
        context.waves = waves
        result = images.clone(memory_format=torch.contiguous_format)
        values = result.view(-1)
        for wave in waves:
            values[wave] = values[wave].mean(1, keepdim=True)
        return result

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return AverageWindows.apply(gradient, context.waves[::-1]), None


def window_filter(images: torch.Tensor, lambda_: float, window: int, shared: bool, random: Randomness) -> torch.Tensor:
    waves = in_waves(window_pixels(images.shape, lambda_, window, shared, random), images.numel())
    return AverageWindows.apply(images, [wave.to(images.device) for wave in waves])
