"""Rates in percent, each with its 95% interval."""

import numpy as np
import numpy.typing as npt
import torch
from scipy.special import betaincinv

Figure = tuple[float, float, float]  # the value, and its interval


def bounds(share: npt.ArrayLike, images: int) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's interval. Wilson's is narrower, but covers a rate near 0 as little as 84% of the time."""
    hits = images * np.asarray(share, float)
    low = np.where(hits > 0, betaincinv(hits, images - hits + 1, 0.025), 0)
    return low, np.where(hits < images, betaincinv(hits + 1, images - hits, 0.975), 1)


def rate(outcomes: torch.Tensor) -> Figure:
    """The images are the last axis. Samples of one image are not independent, so the interval counts images."""
    share = float(outcomes.double().mean())
    low, high = bounds(share, outcomes.shape[-1])
    return 100 * share, 100 * float(low), 100 * float(high)


def error_curves(accept: np.ndarray, reject: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of false rejects and false accepts, with the threshold at each score to accept, and just over it."""
    accept, reject = np.sort(accept, None), np.sort(reject, None)
    thresholds = np.concatenate([accept, np.nextafter(accept, np.inf)])
    return np.searchsorted(accept, thresholds) / accept.size, 1 - np.searchsorted(reject, thresholds) / reject.size


def lowest_error(accept: np.ndarray, reject: np.ndarray) -> float:
    return 100 * float(np.maximum(*error_curves(accept, reject)).min())


def equal_error_rate(accept: torch.Tensor, reject: torch.Tensor) -> Figure:
    """The lowest max(false rejects, false accepts) of any threshold. The people are the last axes.

    At every threshold the true value lies between the two rates, so their own intervals bound it. A bootstrap does
    not: among a few people the scores often do not overlap, and then every resample says 0.
    """
    sides = accept.numpy(), reject.numpy()
    lows, highs = zip(*map(bounds, error_curves(*sides), (side.shape[-1] for side in sides)), strict=True)
    return lowest_error(*sides), 100 * float(np.minimum(*lows).max()), 100 * float(np.maximum(*highs).min())
