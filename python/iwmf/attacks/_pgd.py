"""Projected gradient descent (Madry et al., 2018), and the attacks of one step."""

import math
from collections.abc import Callable, Iterable

import torch
import torch.nn.functional as F

from ._budget import Budget, unit

Function = Callable[[torch.Tensor], torch.Tensor]  # of a batch of images


def gradient_of(loss: Function, images: torch.Tensor) -> torch.Tensor:
    images = images.detach().requires_grad_()
    return torch.autograd.grad(loss(images).sum(), images)[0]


def pgd(
    loss: Function,
    images: torch.Tensor,
    budget: Budget,
    steps: Iterable[float],
    start: torch.Tensor | None = None,
    momentum: float = 0,
) -> torch.Tensor:
    """The images within the budget that raise `loss`. Each of `steps` is a share of the budget, so FGSM is `[1]`.

    `momentum` (Dong et al., 2018) averages the gradients, which steadies those of a random defence.
    """
    attacked = images if start is None else budget.projected(start, images)
    direction = torch.zeros_like(images)
    for step in steps:
        gradient = gradient_of(loss, attacked)
        direction = momentum * direction + unit(gradient, 1) if momentum else gradient
        attacked = budget.projected(attacked + step * budget.epsilon * budget.steepest(direction), images)
    return attacked


def gaussian_blur(images: torch.Tensor, sigma: float) -> torch.Tensor:
    radius, channels = math.ceil(3 * sigma), images.shape[1]
    taps = (-((torch.arange(-radius, radius + 1) / sigma) ** 2) / 2).softmax(0).to(images).expand(channels, 1, 1, -1)
    padded = F.pad(images, (radius,) * 4, mode="replicate")
    return F.conv2d(F.conv2d(padded, taps, groups=channels), taps.transpose(2, 3), groups=channels)


def random_warp(images: torch.Tensor, most: float) -> torch.Tensor:
    """A grid for `grid_sample`: for each image, an affine map whose entries are within `most` of the identity's."""
    maps = torch.eye(2, 3) + most * (2 * torch.rand(len(images), 2, 3) - 1)
    return F.affine_grid(maps, list(images.shape), align_corners=False)


def grey_step(loss: Function, images: torch.Tensor, budget: Budget, sigma: float = 1) -> torch.Tensor:
    """FGSM in brightness alone, on a blurred gradient. Purifiers keep such a change, and it has no colour noise."""
    smooth = gaussian_blur(gradient_of(loss, images).sum(1, keepdim=True).expand_as(images), sigma)
    return budget.projected(images + budget.epsilon * budget.steepest(smooth), images)
