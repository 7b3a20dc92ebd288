"""Sparring with an attacker who wants to pass as someone else, where the others only want to change the features."""

from collections.abc import Callable

import torch
import torch.nn.functional as F

from ._attack import View
from ._sparring import LARGE_BOUNDS, Sparring

SIGMAS = (0.28, 0.5)  # around the strong preset's
CROWD = 192
LIT_CONTRAST, LIT_MEAN = 0.16, 0.5


def well_lit(faces: torch.Tensor) -> torch.Tensor:
    """Raises the contrast of dim faces. Under much noise, too little of them is left to learn from."""
    mean = faces.mean((1, 2, 3), keepdim=True)
    contrast = faces[..., 30:100, 20:92].mean(1).std((1, 2)).view_as(mean)
    gain = 1.1 * (LIT_CONTRAST / contrast).sqrt().clamp(1, 2)
    return (gain * (faces - mean) + (gain * mean).clamp_max(LIT_MEAN).maximum(mean)).clamp(0, 1)


def shortfall(directions: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return 1 - (directions * targets).sum(1).mean()


class Likeness:
    """Compares faces by the cosines of a model's layers, less the crowd's mean. `shares` weigh the layers.

    A squared error would reward a faded image, which takes nothing from an attack on a matcher.
    """

    def __init__(self, model: View, crowd: torch.Tensor, shares: list[float]) -> None:
        with torch.no_grad():
            layers = [torch.cat(parts) for parts in zip(*map(model, crowd.split(16)), strict=True)]
        self.model, self.shares = model, shares
        self.centres = [layer.mean(0) for layer in layers]
        spreads = [layer.var(0).mean((1, 2), keepdim=True).sqrt() for layer in layers]
        self.spreads = [spread + 0.3 * spread.mean() for spread in spreads]  # some channels hardly vary

    def directions(self, faces: torch.Tensor) -> list[torch.Tensor]:
        layers = zip(self.model(faces), self.centres, self.spreads, strict=True)
        return [F.normalize(((layer - centre) / spread).flatten(1)) for layer, centre, spread in layers]

    def targets(self, faces: torch.Tensor) -> list[torch.Tensor]:
        """Towards each face, and away from the one before it, which is its attacker's victim."""
        return [own - own.roll(1, 0) for own in self.directions(faces)]

    def distance(self, directions: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
        layers = zip(self.shares, directions, targets, strict=True)
        return torch.stack([share * shortfall(own, target) for share, own, target in layers]).sum()


def impostors_of_matcher(
    draw: Callable[[], torch.Tensor], matcher: Callable[[torch.Tensor], torch.Tensor], crowd: torch.Tensor
) -> Sparring:
    """For the very model that will judge, so by its own cosine. Each victim is one of the `crowd` of embeddings."""

    def directions(images: torch.Tensor) -> list[torch.Tensor]:
        return [F.normalize(matcher(images))]

    def targets(images: torch.Tensor) -> list[torch.Tensor]:
        return [directions(images)[0] - F.normalize(crowd[torch.randint(len(crowd), (len(images),))])]

    return Sparring(draw, directions, lambda own, aims: shortfall(own[0], aims[0]), LARGE_BOUNDS, SIGMAS, targets)


def impostors(draw: Callable[[int], torch.Tensor], count: int, model: View, shares: list[float]) -> Sparring:
    """`draw(count)` gives that many faces."""
    likeness = Likeness(model, well_lit(draw(CROWD)), shares)
    return Sparring(
        lambda: well_lit(draw(count)), likeness.directions, likeness.distance, LARGE_BOUNDS, SIGMAS, likeness.targets
    )
