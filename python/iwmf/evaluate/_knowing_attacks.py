"""Attackers who know the defence: PGD on the mean gradient of fresh draws."""

import math

import torch

from ._attack import Attack
from ._filters import Defence
from ._tasks import Task

WINDOW, FLAT, HALVINGS = 2, 0.03, 2


def is_flat(curve: list[float], since: int) -> bool:
    """Whether the last few steps, all of the present size, added under 3% to the rise of the loss."""
    if len(curve) - since <= WINDOW:
        return False
    return max(curve[-WINDOW:]) - max(curve[:-WINDOW]) < FLAT * (max(curve) - curve[0])


def attack_knowingly(
    attack: Attack, task: Task, count: int, defence: Defence, draws: int
) -> tuple[torch.Tensor, list[float]]:
    """Returns the images, and the mean loss at each step. `bpda` takes the defence's gradient to be the identity."""
    images = task.images[:count]
    exact, own_draws = defence.differentiable(images[:1]) if attack.kind == "exact" else (None, 1)
    repeats = math.ceil(draws / own_draws) if defence.is_random else 1
    cases = torch.arange(len(images)).repeat(repeats)
    step = min(attack.epsilon / 2, 8 / 255 if attack.norm == "linf" else math.inf)
    attacked, momentum, curve = images, torch.zeros_like(images), []
    halvings = since = 0
    for _ in range(attack.steps):
        inputs = attacked[cases] if exact else defence(attacked[cases])
        gradient, total = torch.zeros_like(images), 0.0
        batch = max(1, task.model.batch // (3 * own_draws)) if exact and defence.is_random else task.model.batch
        for x, these in zip(inputs.split(batch), cases.split(batch), strict=True):
            x = x.detach().requires_grad_()
            loss = task.loss(exact(x) if exact else x, these).sum()
            gradient.index_add_(0, these, torch.autograd.grad(loss, x)[0])
            total += float(loss.detach())
        curve.append(total / len(cases))
        if is_flat(curve, since):
            if halvings == HALVINGS:
                break
            step, halvings, since = step / 2, halvings + 1, len(curve)
        momentum = momentum / 2 + unit(gradient)
        attacked = attack.projected(
            attacked + step * (momentum.sign() if attack.norm == "linf" else unit(momentum)), images
        )
    return attack.in_8_bits(attacked, images), curve


def unit(batch: torch.Tensor) -> torch.Tensor:
    return batch / torch.linalg.vector_norm(batch, dim=(1, 2, 3), keepdim=True).clamp_min(1e-30)
