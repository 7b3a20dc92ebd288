"""The purifiers as PyTorch modules, under the names of release 0.1.0. `iwmf.torch` is the way in today.

purify = IwmfDiff(builtin_network()).to(device)
clean = purify(images, seed=7)  # N x C x H x W, in [0, 1]
"""

from iwmf.torch._diffusers import builtin_network, load_network
from iwmf.torch._network import ScoreNetwork

from . import network, randomness, walk, windows  # noqa: F401  (importing the twin has always brought them)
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
