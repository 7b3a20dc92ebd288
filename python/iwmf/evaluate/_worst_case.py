"""For each image, the worst of all attacks within a budget, as a curve over the budget."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch

from ..attacks import ADAPTIVE, NON_ADAPTIVE, Attack
from ._figures import Figure, rate
from ._results import Result

# Each attacker has the attacks of those below too. Its curve has a point where one of its own was made.
ATTACKERS = {
    "white-box": {"exact", "smooth", "bpda", "auto", "auto-rand"},
    "transfer": {"transfer"},
    "non-adaptive": set(NON_ADAPTIVE),
}
ALL_KINDS = {*NON_ADAPTIVE, *ADAPTIVE}
ANY = next(iter(ATTACKERS))


@dataclass(frozen=True)
class Point:
    size: float
    success: Figure
    images: int
    strongest: str


@dataclass(frozen=True)
class Curve:
    defence: str
    attacker: str
    norm: str
    points: list[Point]


def attacks_in(results: Iterable[Result]) -> list[tuple[Attack, Result]]:
    """The first release did not record each image's outcome."""
    return [(Attack.parse(result["attack"]), result) for result in results if "wins" in result]


def lead(result: Result, over: Result) -> float:
    """In points, on the images that both tried. 0 unless it is more than one image and two points."""
    images = min(result["images"], over["images"])
    points = 100 * float(np.mean(result["wins"][:images]) - np.mean(over["wins"][:images]))
    return points if points > max(2, 100.1 / images) else 0


def worst_of(results: list[Result], kinds: set[str], size: float) -> Point:
    """Over the most images that an unbeaten attack of these kinds tried. More would flatter the defence."""
    strongest = max(results, key=lambda result: np.mean(result["wins"]))
    own = [result for result in results if result["attack"].partition(":")[0] in kinds]
    unbeaten = [result["images"] for result in own if not any(lead(other, result) for other in results)]
    worst = torch.zeros(max(unbeaten, default=strongest["images"]), dtype=torch.double)
    for result in results:
        wins = torch.tensor(result["wins"][: len(worst)], dtype=torch.double)
        worst[: len(wins)] = worst[: len(wins)].maximum(wins)
    return Point(size, rate(worst), len(worst), strongest["attack"])


def curves_of(results: Iterable[Result]) -> list[Curve]:
    groups: dict[tuple[str, str], list[tuple[Attack, Result]]] = {}
    for attack, result in attacks_in(results):
        if not attack.is_unbounded:
            groups.setdefault((result["row"], attack.norm), []).append((attack, result))
    curves = []
    for (defence, norm), made in groups.items():
        # With no defence, there is nothing that an attacker does not know.
        for attacker, own in ({ANY: ALL_KINDS - {"transfer"}} if defence == "none" else ATTACKERS).items():
            kinds = ALL_KINDS if attacker == ANY else own | set(NON_ADAPTIVE)
            points = [
                worst_of([result for attack, result in made if attack.kind in kinds and attack.size <= size], own, size)
                for size in sorted({attack.size for attack, _ in made if attack.kind in own})
            ]
            curves += [Curve(defence, attacker, norm, points)] if points else []
    return curves


def half_budget(points: list[Point]) -> Figure:
    """The budget at which half succeed, by a straight line. It is infinite, either way, outside the points.

    Between two points the curve is unknown, so the interval ends at the nearest that are surely under and over half.
    """
    sizes, rates = [point.size for point in points], [point.success[0] for point in points]
    over = next((index for index, value in enumerate(rates) if value >= 50), len(rates))
    low = max((point.size for point in points[:over] if point.success[2] < 50), default=-math.inf)
    high = min((point.size for point in points[over:] if point.success[1] >= 50), default=math.inf)
    if over in (0, len(rates)):
        return math.inf if over else -math.inf, low, high
    return float(np.interp(50, rates[over - 1 : over + 1], sizes[over - 1 : over + 1])), low, high
