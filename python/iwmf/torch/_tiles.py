"""The library's overlapping tiles (purifiers/tiles.hpp), which a large image is purified in."""

import math
from dataclasses import dataclass

import torch

LONGEST_WHOLE, USUAL_STEP, OVERLAP = 512, 480, 32


@dataclass(frozen=True)
class Extent:
    """A tile's extent along one axis, and its overlaps with its neighbours."""

    start: int
    end: int
    fade_in: int = 0
    fade_out: int = 0

    def weights(self, like: torch.Tensor) -> torch.Tensor:
        """Neighbours' weights sum to 1. Without an overlap the share is infinite, and so 1."""

        def ramp(overlap: int) -> torch.Tensor:
            share = ((torch.arange(self.end - self.start, device=like.device) + 0.5) / overlap).clamp_max(1)
            return (share**2 * (3 - 2 * share)).to(like.dtype)

        return ramp(self.fade_in) * ramp(self.fade_out).flip(0)


def cut_axis(length: int, stride: int) -> list[Extent]:
    overlap = stride * math.ceil(OVERLAP / stride)
    if length <= max(LONGEST_WHOLE, 2 * overlap):
        return [Extent(0, length)]
    span = length - overlap
    step = stride * math.ceil(math.ceil(span / math.ceil(span / USUAL_STEP)) / stride)
    return [
        Extent(start, min(start + step + overlap, length), overlap * (start > 0), overlap * (start + step < span))
        for start in range(0, span, step)
    ]
