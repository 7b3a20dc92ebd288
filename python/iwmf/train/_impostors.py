"""Sparring with an attacker who wants to pass as someone else, where the others only want to change the output."""

from collections.abc import Callable

import torch
import torch.nn.functional as F

from ._sparring import LARGE_BOUNDS, Sparring

SIGMAS = (0.28, 0.5)  # around the strong preset's


def impostors_of_matcher(
    draw: Callable[[], torch.Tensor], matcher: Callable[[torch.Tensor], torch.Tensor], crowd: torch.Tensor
) -> Sparring:
    """The network keeps each image's embedding, and stays away from a victim's, which is one of the `crowd`."""

    def directions(images: torch.Tensor) -> list[torch.Tensor]:
        return [F.normalize(matcher(images))]

    def targets(images: torch.Tensor) -> list[torch.Tensor]:
        return [directions(images)[0] - F.normalize(crowd[torch.randint(len(crowd), (len(images),))])]

    def distance(own: list[torch.Tensor], aims: list[torch.Tensor]) -> torch.Tensor:
        return 1 - (own[0] * aims[0]).sum(1).mean()

    return Sparring(draw, directions, distance, LARGE_BOUNDS, SIGMAS, targets)
