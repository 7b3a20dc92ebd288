"""The library's purifiers as PyTorch modules, with replayable noise and exact gradients.

purify = IwmfDiff(builtin_network()).to(device)
clean = purify(images, seed=7)  # N x C x H x W, in [0, 1]
"""

from .network import ScoreNetwork, builtin_network, load_network
from .purifiers import Chain, DiffPure, Iwmf, IwmfDiff, MeanOfDraws, OneShot, Purifier

__all__ = [
    "Chain",
    "DiffPure",
    "Iwmf",
    "IwmfDiff",
    "MeanOfDraws",
    "OneShot",
    "Purifier",
    "ScoreNetwork",
    "builtin_network",
    "load_network",
]
