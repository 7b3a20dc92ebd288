"""Certified accuracy, from the library's own `certify`."""

from functools import partial

import torch

from .._certify import certify
from ..torch._purifier import next_seed
from ._tasks import Task


def certified_radii(
    task: Task, count: int, threshold: float, purify: str | None, sigma: float, draws: int
) -> list[float]:
    """For each image, the L2 radius within which the smoothed answer is right, or 0.

    `purify` is not used: the program does not certify. Release 0.1.0 has it in this signature.
    """

    def decide(case: int, draw: torch.Tensor) -> int:
        return int(task.logits(task.model.outputs(draw[None]), torch.tensor([case]), threshold).argmax())

    radii, selection = [], min(max(draws // 10, 1), 100)
    for case, image in enumerate(task.images[:count]):
        certificate = certify(
            image, partial(decide, case), sigma=sigma, draws=draws, selection_draws=selection, seed=next_seed()
        )
        radii.append(certificate.radius if certificate.answer == int(task.labels[case]) else 0)
    return radii
