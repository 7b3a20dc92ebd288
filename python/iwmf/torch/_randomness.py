"""The library's counter-based random numbers (core/random.hpp), so that one seed gives one result in both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import torch

Words: TypeAlias = npt.NDArray[np.uint64]
WORD, LOW = np.uint64(32), np.uint64(0xFFFFFFFF)


class Branch(IntEnum):
    WINDOWS = 0
    MEASUREMENT = 1
    STAGE = 2
    ROUND = 3
    DRAW = 4
    SCALE = 6


def philox(key: npt.ArrayLike, counter: Sequence[npt.ArrayLike]) -> Words:
    """Philox4x32-10 on arrays that broadcast. The four words come on a new last axis."""
    key, a, b, c, d = (np.asarray(part, np.uint64) for part in (key, *counter))
    key0, key1 = key & LOW, key >> WORD
    for _ in range(10):
        first, second = np.uint64(0xD2511F53) * a, np.uint64(0xCD9E8D57) * c
        a, b, c, d = (second >> WORD) ^ b ^ key0, second & LOW, (first >> WORD) ^ d ^ key1, first & LOW
        key0, key1 = (key0 + np.uint64(0x9E3779B9)) & LOW, (key1 + np.uint64(0xBB67AE85)) & LOW
    return np.stack([a, b, c, d], -1)


def derive(key: int, first: int, second: int) -> int:
    words = philox(key, [first % 2**32, first >> 32, second % 2**32, second >> 32])
    return int(words[0]) | int(words[1]) << 32


@dataclass(frozen=True)
class Randomness:
    """One stream of random numbers for each image of a batch. Drawing changes nothing, so every sample replays."""

    seed: int
    image_ids: tuple[int, ...]
    stream: int = 0
    tile: tuple[int, int, int] | None = None  # its top and left, and the whole image's width

    def branch(self, branch: Branch, index: int = 0) -> "Randomness":
        return replace(self, stream=derive(self.stream, branch, index))

    def words(self, step: int, count: int, first: int = 0) -> Words:
        """Image x count uniform 32-bit words, from a multiple of four on."""
        keys = np.array([derive(self.seed, image_id, self.stream) for image_id in self.image_ids], np.uint64)
        indices = np.arange(first // 4, math.ceil((first + count) / 4))
        return philox(keys[:, None], [indices, 0, step, 0]).reshape(len(keys), -1)[:, :count]

    def normals(self, step: int, like: torch.Tensor) -> torch.Tensor:
        """Box-Muller in blocks of 32 pairs, laid out channels-last. A tile gets its part of the whole image's."""
        images, channels, height, width = like.shape
        top, left, whole_width = self.tile or (0, 0, width)
        block, skipped = divmod(top * whole_width * channels, 64)
        end = skipped + height * whole_width * channels
        words = torch.from_numpy(self.words(step, 64 * math.ceil(end / 64), 64 * block).astype(np.float32))
        radius, angle = ((words + 0.5) * 2.0**-32).view(images, -1, 2, 32).unbind(2)
        radius, angle = (-2 * radius.log()).abs().sqrt(), 2 * math.pi * angle
        values = torch.stack([radius * angle.cos(), radius * angle.sin()], 2).view(images, -1)[:, skipped:end]
        return (
            values.view(images, height, whole_width, channels)[:, :, left : left + width].permute(0, 3, 1, 2).to(like)
        )
