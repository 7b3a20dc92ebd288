"""People of 4 x 4 blocks of colour, and a matcher that a checkerboard fools, as in tests/guard/toy_faces.hpp."""

from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).parents[2] / "fixtures/guard"
SIDE, BLOCK, GAIN = 32, 8, 4
CHECKERBOARD = 1 - 2 * (np.add.outer(np.arange(SIDE), np.arange(SIDE)) % 2)


def _scrambled(numbers):
    x = numbers.astype(np.uint32) * np.uint32(0x9E3779B1)
    x = (x ^ (x >> 15)) * np.uint32(0x85EBCA6B)
    return (x ^ (x >> 13)).astype(np.int64)


def _spread(blocks):
    return blocks.reshape(-1, 3, 4, 4).transpose(0, 2, 3, 1).repeat(BLOCK, 1).repeat(BLOCK, 2)


def photos(people, shot):
    """Bytes. The photos of one person differ a little between shots."""
    places = 48 * np.asarray(people)[:, None] + np.arange(48)
    return _spread(48 + _scrambled(places) % 129 + _scrambled(places + 1_000_000 * (shot + 1)) % 33).astype(np.uint8)


def embed(images):
    weighted = (2 * images.astype(np.float64) - 1) * (1 + GAIN * CHECKERBOARD)[..., None]
    return weighted.reshape(-1, 4, BLOCK, 4, BLOCK, 3).mean((2, 4)).transpose(0, 3, 1, 2).reshape(-1, 48)


def attacked(images, targets):
    """Floats that `embed` takes for the targets."""
    shift = _spread(embed(targets / 255) - embed(images / 255)) / (2 * GAIN)
    return (images / 255 + shift * CHECKERBOARD[..., None]).astype(np.float32)
