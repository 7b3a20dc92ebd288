"""Rates in percent, each with its 95% interval."""

import numpy as np
import torch
from scipy.stats import binomtest

Figure = tuple[float, float, float]  # the value, and its interval


def rate(outcomes: torch.Tensor) -> Figure:
    """The images are the last axis. Draws of one image are not independent, so Wilson's interval counts images."""
    share, images = float(outcomes.float().mean()), outcomes.shape[-1]
    interval = binomtest(round(share * images), images).proportion_ci(method="wilson")
    return 100 * share, 100 * min(interval.low, share), 100 * max(interval.high, share)


def lowest_error(accept: np.ndarray, reject: np.ndarray) -> float:
    thresholds, reject = np.sort(accept, None), np.sort(reject, None)
    false_rejects = np.arange(accept.size) / accept.size
    false_accepts = 1 - np.searchsorted(reject, thresholds) / reject.size
    return 100 * float(np.maximum(false_rejects, false_accepts).min())


def equal_error_rate(accept: torch.Tensor, reject: torch.Tensor) -> Figure:
    """The lowest max(false rejects, false accepts) of any threshold, with a bootstrap over the last axes."""
    random, sides = np.random.default_rng(0), (accept.numpy(), reject.numpy())
    samples = [
        lowest_error(*(side[..., random.integers(side.shape[-1], size=side.shape[-1])] for side in sides))
        for _ in range(400)
    ]
    value, (low, high) = lowest_error(*sides), np.percentile(samples, [2.5, 97.5])
    return value, min(float(low), value), max(float(high), value)
