"""The library's pyramid of scales (core/multiscale.hpp)."""

import torch
import torch.nn.functional as F

from ._network import resized
from ._randomness import Branch, Randomness
from ._tiles import Restore


def carried_up(coarse: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
    """The images, corrected so that they shrink to `coarse`."""
    change = coarse - resized(images, coarse.shape[2:])
    weights = coarse.new_tensor([(-0.268) ** abs(distance) for distance in range(-3, 4)])
    inverse_blur, planes = torch.outer(weights, weights)[None, None], change.flatten(0, 1)[:, None]
    sums = F.conv2d(torch.ones_like(planes[:1]), inverse_blur, padding=3)
    change = (F.conv2d(planes, inverse_blur, padding=3) / sums).reshape(change.shape)
    return (images + resized(change, images.shape[2:])).clamp(0, 1)


def across_scales(
    purify: Restore, sizes: list[tuple[int, int]], images: torch.Tensor, random: Randomness
) -> torch.Tensor:
    def purify_from(level: int, images: torch.Tensor) -> torch.Tensor:
        own = images.shape[2:] == sizes[level]
        fine = purify(images, random.branch(Branch.SCALE, level)) if own else images
        if (coarser := level + own) == len(sizes):
            return fine
        return carried_up(purify_from(coarser, resized(images, sizes[coarser])), fine)

    return purify(images, random) if sizes[-1] == images.shape[2:] else purify_from(0, images)
