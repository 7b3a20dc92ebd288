"""AutoAttack (Croce and Hein, 2020) on the defended classifier, from the package of its authors' code."""

import torch

from ..torch._purifier import next_seed
from ._attack import Attack
from ._filters import Defence
from ._tasks import Task


def auto_attack(attack: Attack, task: Task, count: int, defence: Defence) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns the images, and AutoAttack's own verdicts, in which one lucky draw counts as a success."""
    from pyautoattack import AutoAttack

    images, labels = task.images[:count].contiguous(), task.labels[:count]
    classes = task.logits(task.model.outputs(images[:1]), torch.arange(1), 0).shape[1]
    if classes < 4:
        raise NotImplementedError("AutoAttack's losses need a classifier of four classes or more")
    defended, own_draws = defence.differentiable(images[:1])

    def logits(x: torch.Tensor) -> torch.Tensor:
        """Of the image as a file holds it: many of AutoAttack's only just succeed, and rounding would undo them."""
        return task.model(defended((255 * x.detach()).round() / 255 + (x - x.detach())))

    version = "standard" if attack.kind == "auto" else "rand"
    seed = next_seed() % 2**32
    attacker = AutoAttack(logits, eps=attack.epsilon, norm=attack.norm.capitalize(), seed=seed, version=version)
    attacker.apgd.n_iter = attacker.apgd_targeted.n_iter = attacker.fab.n_iter = attack.steps
    attacker.apgd_targeted.n_target_classes = attacker.fab.n_target_classes = min(9, classes - 1)
    attacker.square.n_queries = 50 * attack.steps
    batch = max(1, task.model.batch // (3 * own_draws)) if defence.is_random else task.model.batch
    attacked, answers = attacker.run_standard_evaluation(images, labels, batch_size=batch)
    return attack.in_8_bits(attacked, images), answers != labels
