"""Varies stored attacks, and measures how much of one a purifier lets through."""

import random
from itertools import pairwise

import torch
import torch.nn.functional as F

BAND_EDGES = (1, 2, 4)  # the widths of Gaussian blurs, in pixels
PATCH = 16


def varied(perturbation: torch.Tensor) -> torch.Tensor:
    """Other models' attacks are coarser, in other colours, or gathered in other places."""
    bound, size = perturbation.abs().max(), perturbation.shape[-1]
    if random.random() < 0.6:
        side = round(size * random.uniform(1, 1.7))
        top, left = (random.randint(0, side - size) for _ in range(2))
        perturbation = F.interpolate(perturbation[None], side, mode="bicubic")[0, :, top:, left:][:, :size, :size]
    if random.random() < 0.5:
        perturbation = perturbation[torch.randperm(3)]
    if random.random() < 0.7:
        gain = (0.5 * torch.randn(1, 1, 5, 5) + random.uniform(0, 0.5)).exp()
        perturbation = (perturbation * F.interpolate(gain, size, mode="bilinear")[0]).clamp(-bound, bound)
    return perturbation


def bands(squares: torch.Tensor) -> list[torch.Tensor]:
    """From fine to coarse."""
    index = torch.arange(squares.shape[-1], device=squares.device)
    blurs = [(-((index[:, None] - index) / width).square() / 2).softmax(1) for width in BAND_EDGES]
    return [fine - coarse for fine, coarse in pairwise([squares, *(blur @ squares @ blur.T for blur in blurs)])]


def leaks(errors: torch.Tensor, perturbations: torch.Tensor) -> torch.Tensor:
    """For each band, the share of the perturbations' energy that is left in the errors.

    It is taken by band and by patch. Over a whole image, a network makes up for what it leaves at the eyes by
    removing too much from the background.
    """

    def by_patch(values: torch.Tensor) -> torch.Tensor:
        return F.avg_pool2d(values.sum(1, keepdim=True), PATCH).flatten(1)

    shares = []
    with torch.autocast(errors.device.type, enabled=False):
        for error, change in zip(bands(errors), bands(perturbations), strict=True):
            energy = by_patch(change.square()) + 1e-10
            shares.append(((by_patch(error * change).relu().square() / energy).sum(1) / energy.sum(1)).mean())
    return torch.stack(shares)
