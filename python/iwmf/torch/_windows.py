"""The iterative window mean filter, as a fixed number of tensor operations, which compile and export.

A window's mean is that of its pixels, each as the last earlier window over it left it. So the means solve a sparse
triangular system, and a few of Jacobi's iterations do the work of thousands of steps. Windows are numbered from 1.
"""

import math
from functools import reduce

import torch
import torch.nn.functional as F

from ._randomness import Branch, Randomness


def at_most(count: int, chance: float, negligible: float) -> int:
    """How many of `count` events may happen, but for a negligible chance. Poisson's tail bounds the binomial's."""
    rate, most = count * chance, math.ceil(count * chance)
    while most < count and (most + 1) * math.log(rate) - rate - math.lgamma(most + 2) > math.log(negligible):
        most += 1
    return most


def sliding_max(grid: torch.Tensor, rows: int, columns: int) -> torch.Tensor:
    """Over axes 2 and 3. PyTorch's pooling takes no integers."""
    for axis, length in ((2, rows), (3, columns)):
        parts = [grid.narrow(axis, start, grid.shape[axis] - length + 1) for start in range(length)]
        grid = reduce(torch.maximum, parts)
    return grid


def blocks_at(corners: torch.Tensor, rows: int, columns: int, width: int) -> torch.Tensor:
    """The flat indices of a block at each corner, in the order of row, column and corner."""
    down, across = (torch.arange(length, device=corners.device) for length in (rows, columns))
    return (corners[:, :, None] + (width * down[:, None] + across).reshape(-1, 1)).flatten(2)


def covering_windows(
    tops: torch.Tensor, lefts: torch.Tensor, height: int, width: int, rows: int, columns: int, layers: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The last earlier window over each pixel of each window, and the last of all over each pixel; or 0 for none."""
    count, grid_rows, grid_columns = int(tops.shape[2]), height + rows - 1, width + columns - 1
    # The windows' numbers go on a grid of their corners, which has a margin, so that all have the same neighbours.
    first_neighbours = tops * grid_columns + lefts
    corners = first_neighbours + ((rows - 1) * grid_columns + columns - 1)
    neighbours = blocks_at(first_neighbours, 2 * rows - 1, 2 * columns - 1, grid_columns)
    numbers = torch.arange(1, count + 1, dtype=torch.int32, device=tops.device)
    empty, waiting = numbers.new_zeros(*tops.shape[:2], grid_rows * grid_columns), numbers.expand_as(tops)
    for layer in range(layers):  # each takes the last of the windows that wait at a corner
        grid = empty.scatter_reduce(2, corners, waiting, "amax")
        near = grid.gather(2, neighbours).unflatten(2, (2 * rows - 1, 2 * columns - 1, count))
        near, waiting = near * (near < numbers), waiting * (waiting < grid.gather(2, corners))
        if layer == 0:
            earlier, last = near, grid.unflatten(2, (grid_rows, grid_columns))
        else:
            earlier = torch.maximum(earlier, near)
    return sliding_max(earlier, rows, columns).flatten(2).long(), sliding_max(last, rows, columns).flatten(2).long()


def window_filter(images: torch.Tensor, lambda_: float, window: int, shared: bool, random: Randomness) -> torch.Tensor:
    channels, height, width = map(int, images.shape[1:])
    rows, columns, count = min(window, height), min(window, width), int(lambda_ * (height * width) * (1 + 1e-14))
    if count == 0:
        return images
    choices = (height - rows + 1, width - columns + 1)
    tops, lefts = random.branch(Branch.WINDOWS).points(range(1 if shared else channels), count, *choices)
    layers = at_most(count, 1 / math.prod(choices), random.negligible)
    found = (
        blocks_at(tops * width + lefts, rows, columns, width),
        *covering_windows(tops, lefts, height, width, rows, columns, layers),
    )
    places, earlier, last = [indices.expand(-1, channels, -1) for indices in found]

    def mean_of_each(values: torch.Tensor) -> torch.Tensor:
        return values.unflatten(2, (rows * columns, count)).mean(2)

    pixels = images.flatten(2)
    originals = pixels.gather(2, places)
    means, untouched = mean_of_each(originals), mean_of_each(originals * (earlier == 0))
    # An iteration follows each value back through one more window, and a value meets few.
    for _ in range(at_most(count, min(rows / choices[0], 1) * min(columns / choices[1], 1), random.negligible)):
        means = untouched + mean_of_each(F.pad(means, (1, 0)).gather(2, earlier))
    return (pixels * (last == 0) + F.pad(means, (1, 0)).gather(2, last)).unflatten(2, (height, width))
