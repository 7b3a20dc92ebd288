"""What the guard measures of N x 3 x H x W images, as in guard/measures.hpp, but with gradients."""

import torch
import torch.nn.functional as F


def colour_noise(images: torch.Tensor) -> torch.Tensor:
    if min(images.shape[2:]) < 3:
        return images.new_zeros(images.shape[0])
    planes = images[:, ::2] - images[:, 1:2]
    around = planes[..., 2:, 1:-1] + planes[..., :-2, 1:-1] + planes[..., 1:-1, 2:] + planes[..., 1:-1, :-2]
    return (planes[..., 1:-1, 1:-1] - around / 4).abs().mean((1, 2, 3))


def blotches(images: torch.Tensor) -> torch.Tensor:
    fine = colour_noise(images)
    return (colour_noise(F.avg_pool2d(images, 2)) - fine / 2).relu().minimum(fine / 3)


def gain_for(images: torch.Tensor, exposure: float) -> torch.Tensor:
    """N x 1 x 1 x 1: what brings each ninth decile up to `exposure`, from 1 to 4."""
    values = images.flatten(1)
    decile = values.topk(values.shape[1] - 9 * values.shape[1] // 10).values[:, -1]
    return (exposure / decile.clamp_min(1e-6)).clamp(1, 4).view(-1, 1, 1, 1)
