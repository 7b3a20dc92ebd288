"""Points the attacks at a task's model, or at a defence in front of it."""

import math

import torch

from ..attacks import Attack, Eot, Objective, auto_attack, bpda, non_adaptive_attack
from ..models._devices import batch_that_fits
from ._filters import Defence, Differentiable
from ._tasks import Task

LOW_PASS = 1.5  # of the attack `smooth`, in pixels


def attack_cases(attack: Attack, task: Task, cases: torch.Tensor, earlier: torch.Tensor | None = None) -> torch.Tensor:
    images, labels = task.images[cases], task.labels[cases]
    return non_adaptive_attack(attack, lambda x: task.logits(task.model(x), cases, 0), images, labels, earlier)


def attack_undefended(attack: Attack, task: Task, count: int) -> torch.Tensor:
    batches = torch.arange(len(task.images[:count])).split(task.model.batch)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return torch.cat([attack_cases(attack, task, cases) for cases in batches])


def with_gradient(task: Task, defence: Defence) -> tuple[Differentiable, int, int]:
    """The defence, the samples that one result of it averages, and the batch that then fits in memory."""
    defended, samples = defence.differentiable(task.images[:1])
    batch = max(1, task.model.batch // (3 * samples)) if defence.is_random else task.model.batch
    if defence.is_random and task.model.device.type != "cpu":  # a score network may be far larger than the model
        batch = min(batch, batch_that_fits(defended, task.images[:1], task.model.device))
    return defended, samples, batch


def eot_of(kind: str, task: Task, defence: Defence, objective: Objective, samples: int) -> Eot:
    defended, own, batch = (bpda(defence), 1, task.model.batch) if kind == "bpda" else with_gradient(task, defence)
    return Eot(
        defended, objective, math.ceil(samples / own) if defence.is_random else 1, batch, LOW_PASS * (kind == "smooth")
    )


def auto_attack_on(attack: Attack, task: Task, count: int, defence: Defence) -> tuple[torch.Tensor, torch.Tensor]:
    images, labels = task.images[:count], task.labels[:count]
    classes = task.logits(task.model.outputs(images[:1]), torch.arange(1), 0).shape[1]
    defended, _, batch = with_gradient(task, defence)
    return auto_attack(lambda x: task.model(defended(x)), images, labels, attack, classes, batch)
