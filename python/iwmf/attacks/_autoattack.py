"""AutoAttack (Croce and Hein, 2020) and its parts, from its authors' package. Training does without it."""

import torch

from ..torch._purifier import next_seed
from ._attack import Attack
from ._pgd import Function


@torch.no_grad()
def apgd(logits: Function, images: torch.Tensor, labels: torch.Tensor, attack: Attack) -> torch.Tensor:
    """On cross-entropy, at its highest loss. In this mode it keeps the batch in order."""
    from pyautoattack.autopgd_base import APGDAttack

    attacker = APGDAttack(logits, attack.steps, attack.norm.capitalize(), eps=attack.epsilon)
    return attacker.perturb(images.contiguous(), labels, best_loss=True)


def square_attack_in_l2(margins: Function, images: torch.Tensor, labels: torch.Tensor, attack: Attack) -> torch.Tensor:
    """It is told that it has never succeeded, so that it spends every query and keeps the batch in order."""
    from pyautoattack.square import SquareAttack

    attacker = SquareAttack(None, "L2", attack.steps, attack.epsilon)
    attacker.margin_and_loss = lambda x, _: (torch.ones(len(x)), -margins(x))
    attacker.init_hyperparam(images)
    return attacker.attack_single_run(images.contiguous(), labels)[1]


def auto_attack(
    logits: Function, images: torch.Tensor, labels: torch.Tensor, attack: Attack, classes: int, batch: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns the images, and AutoAttack's own verdicts, in which one lucky sample of a random defence is a success."""
    from pyautoattack import AutoAttack

    if classes < 4:
        raise NotImplementedError("AutoAttack's losses need a classifier of four classes or more")

    def rounded(x: torch.Tensor) -> torch.Tensor:
        """Of the image as a file holds it: many of AutoAttack's only just succeed, and rounding would undo them."""
        return logits((255 * x.detach()).round() / 255 + (x - x.detach()))

    version = "standard" if attack.kind == "auto" else "rand"
    seed = next_seed() % 2**32
    attacker = AutoAttack(rounded, eps=attack.epsilon, norm=attack.norm.capitalize(), seed=seed, version=version)
    attacker.apgd.n_iter = attacker.apgd_targeted.n_iter = attacker.fab.n_iter = attack.steps
    attacker.apgd_targeted.n_target_classes = attacker.fab.n_target_classes = min(9, classes - 1)
    attacker.square.n_queries = 50 * attack.steps
    attacked, answers = attacker.run_standard_evaluation(images.contiguous(), labels, batch_size=batch)
    return attack.in_8_bits(attacked, images), answers != labels
