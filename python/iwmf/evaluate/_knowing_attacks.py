"""Attackers who know the defence: PGD on the mean gradient of fresh draws."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from ._attack import Attack
from ._filters import Defence
from ._tasks import Task

WINDOW, FLAT, HALVINGS = 2, 0.03, 2
MUCH = 0.15  # of the rise of the loss
STEADY_LOSSES, WIDEST_WINDOW = 40, 6  # a mean of fewer losses is too noisy to call flat, so the window grows
SLACK = 4  # a pixel's push is counted this far past the bound, so that one noisy gradient does not undo it
SURE_DRAWS = 5

# From the presented images, what the defence makes of them, and their cases: the loss to raise, and the margin.
Judge = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], tuple[torch.Tensor, ...]]
Margins = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # of the real defence: over 0 where the attacker wins


def is_flat(curve: list[float], since: int, window: int = WINDOW) -> bool:
    """Whether the last few steps, all of the present size, added under 3% to the rise of the loss."""
    if len(curve) - since <= window:
        return False
    return max(curve[-window:]) - max(curve[:-window]) < FLAT * (max(curve) - curve[0])


def gained(curve: list[float], since: int) -> bool:
    """Whether the present size of step added much to the larger ones, so that a smaller one may add more."""
    return max(curve[since:]) - max(curve[:since]) > MUCH * (max(curve) - curve[0])


def unit(batch: torch.Tensor, order: int = 2) -> torch.Tensor:
    return batch / torch.linalg.vector_norm(batch, order, dim=(1, 2, 3), keepdim=True).clamp_min(1e-30)


class Objective:
    """A judge's loss behind a defence, over `draws` of it. `bpda` takes the defence's gradient to be the identity."""

    def __init__(self, kind: str, task: Task, defence: Defence, judge: Judge, draws: int) -> None:
        self.judge, self.batch, own_draws = judge, task.model.batch, 1
        if kind == "bpda":
            self.defended = lambda x: defence(x) + (x - x.detach())
        else:
            self.defended, own_draws = defence.differentiable(task.images[:1])
            self.batch = max(1, self.batch // (3 * own_draws)) if defence.is_random else self.batch
        self.repeats = math.ceil(draws / own_draws) if defence.is_random else 1

    def __call__(self, images: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """For each image: the gradient, the mean loss, and the least margin."""
        gradient, losses, margins = torch.zeros_like(images), [], []
        for places in torch.arange(len(images)).repeat(self.repeats).split(self.batch):
            x = images[places].requires_grad_()
            loss, margin = self.judge(x, self.defended(x), cases[places])
            gradient.index_add_(0, places, torch.autograd.grad(loss.sum(), x)[0])
            losses.append(loss.detach())
            margins.append(margin.detach())
        shape = (self.repeats, len(images))
        return gradient, torch.cat(losses).view(shape).mean(0), torch.cat(margins).view(shape).amin(0)


class Winners:
    """The images that win in every draw, and so need no more steps. Those draws are not the ones that are scored."""

    def __init__(self, margins: Margins, is_random: bool, count: int) -> None:
        self.margins, self.draws = margins, SURE_DRAWS if is_random else 1
        self.sure, self.bar = torch.zeros(count, dtype=torch.bool), torch.zeros(count)

    def consider(self, images: torch.Tensor, cases: torch.Tensor, hints: torch.Tensor) -> None:
        """The worst of five margins must be more than their range, which puts a loss about 3.5 deviations away."""
        least, most = torch.full((len(cases),), math.inf), torch.full((len(cases),), -math.inf)
        hopeful = hints > self.bar[cases]
        for _ in range(self.draws):
            if not hopeful.any():
                return
            found = self.margins(images[hopeful], cases[hopeful])
            least[hopeful], most[hopeful] = least[hopeful].minimum(found), most[hopeful].maximum(found)
            self.bar[cases[hopeful]] = 1.5 * (most - least)[hopeful]
            hopeful &= least > most - least
        self.sure[cases[hopeful]] = True


@dataclass
class Climb:
    """An attack on the first images of a task. With `winners`, it leaves each image once that wins."""

    attack: Attack
    images: torch.Tensor
    objective: Objective
    winners: Winners | None = None
    allowed: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] | None = None  # the image for a change to some cases
    longest_step: float = 8 / 255  # under L-infinity

    def changed(self, change: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        images = self.images[cases]
        return self.allowed(change, cases) if self.allowed else self.attack.in_8_bits(images + change, images)

    def open_cases(self) -> torch.Tensor:
        return torch.arange(len(self.images)) if self.winners is None else (~self.winners.sure).nonzero()[:, 0]

    def run(self, start: torch.Tensor, is_warm: bool = False, patience: int = 1) -> tuple[torch.Tensor, list[float]]:
        """Returns the images, and the mean loss at each step. A warm start needs only the smaller steps."""
        attack, images, is_linf = self.attack, self.images, self.attack.norm == "linf"
        attacked, change, momentum = start.clone(), start - images, torch.zeros_like(images)
        change[change.abs() > attack.epsilon - 0.5 / 255] *= 2 if is_linf and is_warm else 1
        step = min(attack.epsilon, self.longest_step) if is_linf else attack.epsilon / 2
        losses, halvings, since = torch.zeros(len(images)), int(is_warm), 0
        history: list[torch.Tensor] = []
        if len(first := self.open_cases()):
            attacked[first] = self.changed(change[first], first)
        while len(history) < attack.steps and len(cases := self.open_cases()):
            gradient, losses[cases], margins = self.objective(attacked[cases], cases)
            history.append(losses.clone())
            if self.winners:
                self.winners.consider(attacked[cases], cases, margins)
                gradient, cases = gradient[~self.winners.sure[cases]], self.open_cases()
                if len(cases) == 0:
                    break
            window = math.ceil(STEADY_LOSSES / (len(cases) * self.objective.repeats))
            curve = torch.stack(history)[:, cases].mean(1).tolist()
            if is_flat(curve, since, patience * min(max(WINDOW, window), WIDEST_WINDOW)):
                if halvings >= HALVINGS and not gained(curve, since):
                    break
                halvings, since = halvings + 1, len(history)
            momentum[cases] = momentum[cases] / 2 + unit(gradient)
            direction = unit(momentum[cases], 1) * images[0].numel() if is_linf else unit(momentum[cases])
            slack = SLACK if is_linf and not attack.is_unbounded else 1
            change[cases] = attack.bounded(change[cases] + step / 2**halvings * direction, slack)
            if slack == 1:
                change = (images + change).clamp(0, 1) - images
            attacked[cases] = self.changed(change[cases], cases)
        return attacked, [float(losses[first].mean()) for losses in history]

    def harder(self, plain: torch.Tensor) -> tuple[torch.Tensor, list[float]]:
        """Goes on from the plain attack with twice the patience, and then from random starts. Keeps each one's best."""
        best, best_losses = plain.clone(), self.losses(plain)
        curve: list[float] = []
        for restart in range(1 + (self.attack.restarts or 0)):
            noise = 2 * torch.rand_like(plain) - 1
            noise = self.attack.epsilon * (noise if self.attack.norm == "linf" else unit(noise) / 2)
            start = self.attack.in_8_bits(self.images + noise, self.images) if restart else plain
            tried = self.open_cases()
            attacked, steps = self.run(start, is_warm=not restart, patience=1 if restart else 2)
            losses = self.losses(attacked)
            better = tried[losses[tried] >= best_losses[tried]]
            best[better], best_losses[better], curve = attacked[better], losses[better], curve + steps
        return best, curve

    def losses(self, attacked: torch.Tensor) -> torch.Tensor:
        """Over a few draws. Nothing beats an image that has won."""
        losses, cases = torch.full((len(attacked),), math.inf), self.open_cases()
        if len(cases):
            calls = math.ceil(3 / self.objective.repeats)
            losses[cases] = torch.stack([self.objective(attacked[cases], cases)[1] for _ in range(calls)]).mean(0)
        return losses


def attack_knowingly(
    attack: Attack, task: Task, count: int, defence: Defence, draws: int
) -> tuple[torch.Tensor, list[float]]:
    """`bpda` or `exact` on every image until the loss is flat. Returns the images, and the mean loss at each step."""
    objective = Objective(attack.kind, task, defence, lambda _, x, cases: (task.loss(x, cases),) * 2, draws)
    return Climb(attack, task.images[:count], objective).run(task.images[:count])
