"""The Square attack under L-infinity (Andriushchenko et al., 2020): a random search that needs no gradient."""

import bisect
import math

import numpy as np
import torch

from ..torch._purifier import next_seed
from ._attack import Attack
from ._pgd import Function

FIRST_AREA, HALVES_AT = 0.8, (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)  # by the share of queries spent
RESUMES_AT = 0.1  # larger squares would only undo an earlier search
QUERIES_A_SEED = 25


def square_attack(
    margins: Function,
    images: torch.Tensor,
    attack: Attack,
    earlier: torch.Tensor | None = None,
    is_random: bool = False,
    grey: bool = False,
) -> torch.Tensor:
    """Raises `margins` with every query: a search that stopped at the first success would be undone by any change.

    It goes on from the `earlier` images, of a smaller budget. The noise of random margins would drown what one square
    adds, so their seed is held for a while, which a real attacker cannot do. `grey` squares add no blotches of colour.
    """
    (count, _, height, width), channels = images.shape, 1 if grey else 3
    random = np.random.default_rng(next_seed())

    def coins(*shape: int) -> torch.Tensor:
        return torch.from_numpy(2 * random.integers(2, size=shape, dtype=np.int8) - 1)

    def ask(signs: torch.Tensor, seed: int) -> torch.Tensor:
        torch.default_generator.manual_seed(seed)
        return margins(attack.in_8_bits(images + attack.epsilon * signs, images))

    signs = coins(count, channels, 1, width).repeat(1, 1, height, 1)
    if earlier is not None:
        levels = (255 * (earlier - images)).round()
        signs = torch.where(levels == 0, torch.where(images < 0.5, -1, 1), levels.sign()).to(signs)  # 0: clipped
        signs = signs[:, :channels]
    first = 0 if earlier is None else RESUMES_AT
    for query in range(attack.steps):
        if query == 0 or (is_random and query % QUERIES_A_SEED == 0):
            best = ask(signs, seed := int(random.integers(2**63)))
        area = FIRST_AREA / 2 ** bisect.bisect_left(HALVES_AT, first + (1 - first) * query / attack.steps)
        side, trial = min(max(round(math.sqrt(area * height * width)), 1), height, width), signs.clone()
        for image, colour in zip(trial, coins(count, channels, 1, 1), strict=True):
            top, left = random.integers([height - side + 1, width - side + 1])
            window = image[:, top : top + side, left : left + side]
            window[:] = -colour if (window == colour).all() else colour
        better = (found := ask(trial, seed)) > best
        signs[better], best[better] = trial[better], found[better]
    return attack.in_8_bits(images + attack.epsilon * signs, images)
