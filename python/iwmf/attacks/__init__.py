"""Every attack, for the evaluator, the trainers and the benchmarks. These names may change between releases.

Images are N x 3 x H x W from 0 to 1. A model is any function of them, so no attack knows a task or a defence.
"""

from ._adaptive import AdaptivePgd, Eot, Objective, Successes, bpda
from ._attack import ADAPTIVE, NON_ADAPTIVE, Attack, parse_attacks
from ._autoattack import auto_attack
from ._budget import Budget
from ._free import FreePgd
from ._non_adaptive import margins_of, non_adaptive_attack
from ._pgd import gaussian_blur, grey_step, pgd, random_warp
from ._square import square_attack

__all__ = [
    "ADAPTIVE",
    "NON_ADAPTIVE",
    "AdaptivePgd",
    "Attack",
    "Budget",
    "Eot",
    "FreePgd",
    "Objective",
    "Successes",
    "auto_attack",
    "bpda",
    "gaussian_blur",
    "grey_step",
    "margins_of",
    "non_adaptive_attack",
    "parse_attacks",
    "pgd",
    "random_warp",
    "square_attack",
]
