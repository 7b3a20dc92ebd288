"""Attackers who do not know the defence."""

import torch

from ._attack import Attack
from ._filters import Blur
from ._knowing_attacks import unit
from ._square import search_squares
from ._tasks import Task


def square_in_l2(attack: Attack, task: Task, cases: torch.Tensor) -> torch.Tensor:
    """Its authors' code, told that it has never succeeded, so that it spends every query and keeps the order."""
    from pyautoattack.square import SquareAttack

    images, attacker = task.images[cases].contiguous(), SquareAttack(None, "L2", attack.steps, attack.epsilon)
    attacker.margin_and_loss = lambda x, _: (torch.ones(len(x)), -task.margins(task.model.outputs(x), cases, 0))
    attacker.init_hyperparam(images)
    return attacker.attack_single_run(images, task.labels[cases])[1]


def projected_gradients(attack: Attack, task: Task, cases: torch.Tensor) -> torch.Tensor:
    """PGD from the clean image. FGSM is its one step of the whole budget."""
    attacked = images = task.images[cases]
    steps, step = (1, 1.0) if attack.kind == "fgsm" else (attack.steps, max(2.5 / attack.steps, 0.01))
    for _ in range(steps):
        x = attacked.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(task.loss(x, cases).sum(), x)
        direction = gradient.sign() if attack.norm == "linf" else unit(gradient)
        attacked = attack.projected(attacked + step * attack.epsilon * direction, images)
    return attacked


def grey_step(attack: Attack, task: Task, cases: torch.Tensor) -> torch.Tensor:
    """FGSM in brightness alone, on a blurred gradient. Purifiers keep such a change, and it has no colour noise."""
    x = task.images[cases].requires_grad_()
    (gradient,) = torch.autograd.grad(task.loss(x, cases).sum(), x)
    smooth = Blur(1).differentiable(x)[0](gradient.sum(1, keepdim=True).expand_as(x))
    return attack.projected(x + attack.epsilon * (smooth.sign() if attack.norm == "linf" else unit(smooth)), x).detach()


def auto_projected_gradients(attack: Attack, task: Task, cases: torch.Tensor) -> torch.Tensor:
    """AutoAttack's APGD on cross-entropy, at its highest loss. In this mode it keeps the batch in order."""
    from pyautoattack.autopgd_base import APGDAttack

    norm = attack.norm.capitalize()
    attacker = APGDAttack(lambda x: task.logits(task.model(x), cases, 0), attack.steps, norm, eps=attack.epsilon)
    with torch.no_grad():
        return attacker.perturb(task.images[cases].contiguous(), task.labels[cases], best_loss=True)


def attack_cases(attack: Attack, task: Task, cases: torch.Tensor, earlier: torch.Tensor | None = None) -> torch.Tensor:
    """One batch. Square goes on from the `earlier` images."""
    images = task.images[cases]
    match attack.kind, attack.norm:
        case "square", "linf":
            attacked = search_squares(attack, images, lambda x: task.margins(task.model.outputs(x), cases, 0), earlier)
        case "square", _:
            attacked = square_in_l2(attack, task, cases)
        case "grey", _:
            attacked = grey_step(attack, task, cases)
        case "apgd", _:
            attacked = auto_projected_gradients(attack, task, cases)
        case _:
            attacked = projected_gradients(attack, task, cases)
    return attack.in_8_bits(attacked, images)


def attack_blindly(attack: Attack, task: Task, count: int, threshold: float) -> torch.Tensor:
    """No attack stops at the `threshold`, so none needs it. Release 0.1.0 has it in this signature."""
    batches = torch.arange(len(task.images[:count])).split(task.model.batch)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return torch.cat([attack_cases(attack, task, cases) for cases in batches])
