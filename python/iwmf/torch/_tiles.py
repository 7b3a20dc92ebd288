"""The library's overlapping tiles (purifiers/tiles.hpp), which a large image is purified in."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import torch

from ._randomness import Randomness

Restore = Callable[[torch.Tensor, Randomness], torch.Tensor]
LONGEST_WHOLE, USUAL_STEP, OVERLAP = 512, 480, 32


def cut_axis(length: int, stride: int) -> list[tuple[slice, torch.Tensor]]:
    """Each tile's extent, and its weights. Those of neighbours sum to 1."""
    overlap = stride * math.ceil(OVERLAP / stride)
    if length <= max(LONGEST_WHOLE, 2 * overlap):
        return [(slice(0, length), torch.ones(length))]
    span = length - overlap
    step = stride * math.ceil(math.ceil(span / math.ceil(span / USUAL_STEP)) / stride)
    extents = []
    for start in range(0, span, step):
        end = min(start + step + overlap, length)
        share = ((torch.arange(end - start, dtype=torch.double) + 0.5) / overlap).clamp_max(1)
        ramp, ones = share**2 * (3 - 2 * share), torch.ones_like(share)
        extents.append((slice(start, end), (ramp if start else ones) * (ramp.flip(0) if end < length else ones)))
    return extents


def in_tiles(restore: Restore, images: torch.Tensor, random: Randomness, stride: int) -> torch.Tensor:
    tiles = list(product(*(cut_axis(length, stride) for length in images.shape[2:])))
    if len(tiles) == 1:
        return restore(images, random)
    result = images.new_zeros(images.shape)
    for (rows, down), (columns, across) in tiles:
        tile = restore(images[..., rows, columns], replace(random, tile=(rows.start, columns.start, images.shape[3])))
        result[..., rows, columns] += down.to(tile)[:, None] * across.to(tile) * tile
    return result
