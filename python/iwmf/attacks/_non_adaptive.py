"""Non-adaptive attacks: they have the model, but ignore any defence in front of it."""

import torch
import torch.nn.functional as F

from ._attack import Attack
from ._autoattack import apgd, square_attack_in_l2
from ._pgd import Function, grey_step, pgd
from ._square import square_attack


def margins_of(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """By how much the best wrong answer leads the right one."""
    return logits.scatter(1, labels[:, None], -torch.inf).amax(1) - logits.gather(1, labels[:, None])[:, 0]


def non_adaptive_attack(
    attack: Attack, logits: Function, images: torch.Tensor, labels: torch.Tensor, earlier: torch.Tensor | None = None
) -> torch.Tensor:
    """One batch, in 8 bits. `logits` always gets it whole and in order. Square goes on from the `earlier` images."""

    def loss(x: torch.Tensor) -> torch.Tensor:
        return F.cross_entropy(logits(x), labels, reduction="none")

    @torch.no_grad()
    def margins(x: torch.Tensor) -> torch.Tensor:
        return margins_of(logits(x), labels)

    match attack.kind, attack.norm:
        case "square", "linf":
            attacked = square_attack(margins, images, attack, earlier)
        case "square", _:
            attacked = square_attack_in_l2(margins, images, labels, attack)
        case "grey", _:
            attacked = grey_step(loss, images, attack, attack.smoothness)
        case "apgd", _:
            attacked = apgd(logits, images, labels, attack)
        case "fgsm", _:
            attacked = pgd(loss, images, attack, [1])
        case _:
            attacked = pgd(loss, images, attack, [max(2.5 / attack.steps, 0.01)] * attack.steps)
    return attack.in_8_bits(attacked, images)
