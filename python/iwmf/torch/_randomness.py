"""The library's counter-based random numbers (core/random.hpp), so that one seed gives one result in both.

All are tensor operations on the images' device. A 32-bit word is held in an int64, since PyTorch has no unsigned sums.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, ClassVar

import torch

LOW = 0xFFFFFFFF
BLOCK = 64  # normal numbers are made in blocks of this many


class Branch(IntEnum):
    WINDOWS = 0
    MEASUREMENT = 1
    STAGE = 2
    ROUND = 3
    DRAW = 4
    SCALE = 6


def halves(number: Any) -> tuple[Any, Any]:
    return number & LOW, (number >> 32) & LOW


def philox(key: Sequence[Any], counter: Sequence[Any]) -> tuple[Any, Any, Any, Any]:
    """Philox4x32-10, on integers or on tensors that broadcast."""
    (key0, key1), (a, b, c, d) = key, counter
    for turn in range(10):
        # Less 2^32, a multiplier overflows no int64. Adding the word to the product's high half makes up for that.
        first, second = a * (0xD2511F53 - 2**32), c * (0xCD9E8D57 - 2**32)
        high0, high1 = (first >> 32) + a, (second >> 32) + c
        a, c = (high1 ^ b ^ (key0 + turn * 0x9E3779B9)) & LOW, (high0 ^ d ^ (key1 + turn * 0xBB67AE85)) & LOW
        b, d = second, first
    return a, b & LOW, c, d & LOW


def derive(key: Any, first: Any, second: Any) -> tuple[Any, Any]:
    return philox(halves(key), halves(first) + halves(second))[:2]


def as_int64(numbers: Sequence[int], device: torch.device) -> torch.Tensor:
    """With the bits of these unsigned ones."""
    return torch.tensor([(number + 2**63) % 2**64 - 2**63 for number in numbers], device=device)


def box_muller(uniforms: torch.Tensor) -> torch.Tensor:
    """The first half of the last axis gives the radii, and the second the angles."""
    radius, angle = uniforms.chunk(2, -1)
    radius, angle = (-2 * radius.log()).abs().sqrt(), 2 * math.pi * angle
    return torch.cat([radius * angle.cos(), radius * angle.sin()], -1)


@dataclass(frozen=True)
class Randomness:
    """Random numbers for each of `streams` and, within it, each image. Drawing changes nothing, so a sample replays."""

    seed: torch.Tensor
    image_ids: torch.Tensor
    streams: tuple[int, ...] = (0,)
    tile: tuple[int, int, int] | None = None  # its top and left, and the whole image's width
    negligible: ClassVar[float] = 1e-9  # the chance of a pile of windows too deep for the filter to follow exactly

    def branch(self, branch: Branch, index: int = 0, count: int = 1) -> "Randomness":
        """With a `count`, that many branches at once, for as many copies of the batch."""
        keys = [derive(stream, int(branch), index + copy) for copy in range(count) for stream in self.streams]
        return replace(self, streams=tuple([low | high << 32 for low, high in keys]))

    def _words(self, steps: range, count: int, first: int = 0) -> torch.Tensor:
        """Image x step x count uniform words, from a multiple of four on."""
        device = self.seed.device
        # A compiler would multiply a plain range in its own type of index, which may have 32 bits.
        zero = (self.seed & LOW) >> 32
        key = derive(self.seed, self.image_ids + zero, as_int64(self.streams, device)[:, None] + zero)
        indices = torch.arange(first // 4, (first + count + 3) // 4, device=device) + zero
        counter = (indices, 0, torch.arange(steps.start, steps.stop, device=device)[:, None] + zero, 0)
        return torch.stack(philox([half.reshape(-1, 1, 1) for half in key], counter), 3).flatten(2)[:, :, :count]

    def points(self, steps: range, count: int, rows: int, columns: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The row and the column of image x step x count uniform points."""
        words = self._words(steps, 2 * count)
        return (words[:, :, 0::2] * rows) >> 32, (words[:, :, 1::2] * columns) >> 32

    def normals(self, step: int, like: torch.Tensor) -> torch.Tensor:
        """Box-Muller in blocks of 32 pairs, laid out channels-last. A tile gets its part of the whole image's."""
        channels, height, width = map(int, like.shape[1:])
        top, left, whole_width = self.tile or (0, 0, width)
        block, skipped = divmod(top * whole_width * channels, BLOCK)
        end = skipped + height * whole_width * channels
        blocks = math.ceil(end / BLOCK)
        words = self._words(range(step, step + 1), BLOCK * blocks, BLOCK * block).reshape(-1, blocks, BLOCK)
        values = box_muller((words.float() + 0.5) * 2.0**-32).flatten(1)[:, skipped:end]
        values = values.reshape(-1, height, whole_width, channels)[:, :, left : left + width]
        return values.permute(0, 3, 1, 2).to(like.dtype)


class OnnxRandomness(Randomness):
    """The runtime's own numbers, since Philox needs 64-bit integers, which OpenVINO cuts to 32.

    They are fresh at each call, but ONNX Runtime starts every session of a process from one seed (random_seed.cc), and
    OpenVINO's is the clock's second (random_uniform.cpp). So `seed`, an int32 for each image, shifts them modulo 1.
    """

    negligible = 1e-4  # there is no native result to equal

    def _uniforms(self, step: int, count: int) -> torch.Tensor:
        """Over 0, and at most 1."""
        device, constants = self.seed.device, random.Random(repr((self.streams, step, self.tile)))
        masks = torch.tensor([-(2**31), *(2**bit for bit in range(31))], dtype=torch.int32, device=device)
        shares = [[constants.random() - 0.5 for _ in range(BLOCK)] for _ in range(len(masks))]
        shifts = torch.where((self.seed & masks) == 0, -1.0, 1.0) @ torch.tensor(shares, device=device)
        shifts = shifts.repeat(len(self.streams), 1)[:, None]
        values = torch.rand(shifts.shape[0], math.ceil(count / BLOCK), BLOCK, device=device) + shifts
        return ((values.floor() + 1) - values).flatten(1)[:, :count].clamp_min(2**-24)

    def points(self, steps: range, count: int, rows: int, columns: int) -> tuple[torch.Tensor, torch.Tensor]:
        values = self._uniforms(steps.start, len(steps) * 2 * count).reshape(-1, len(steps), 2 * count)
        down, across = (values[:, :, 0::2] * rows).floor(), (values[:, :, 1::2] * columns).floor()
        return down.long().clamp_max(rows - 1), across.long().clamp_max(columns - 1)

    def normals(self, step: int, like: torch.Tensor) -> torch.Tensor:
        count = int(math.prod(like.shape[1:]))
        return box_muller(self._uniforms(step, count + count % 2))[:, :count].reshape(like.shape).to(like.dtype)
