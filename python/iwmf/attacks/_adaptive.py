"""Adaptive attacks (Athalye et al., 2018): PGD through the defence, with EOT and perhaps BPDA."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from ._attack import Attack
from ._budget import unit
from ._pgd import Function, gaussian_blur

WINDOW, FLAT, HALVINGS = 2, 0.03, 2
MUCH = 0.15  # of the rise of the loss
STEADY_LOSSES, WIDEST_WINDOW = 40, 6  # a mean of fewer losses is too noisy to call flat, so the window grows
SLACK = 4  # a pixel's push is counted this far past the bound, so that one noisy gradient does not undo it
SURE_SAMPLES = 5

# From the presented images, what the defence makes of them, and their cases: the loss to raise, and the margin.
Objective = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], tuple[torch.Tensor, ...]]
Margins = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # of the real defence: over 0 where the attacker wins


def is_flat(curve: list[float], since: int, window: int = WINDOW) -> bool:
    """Whether the last few steps, all of the present size, added under 3% to the rise of the loss."""
    if len(curve) - since <= window:
        return False
    return max(curve[-window:]) - max(curve[:-window]) < FLAT * (max(curve) - curve[0])


def gained(curve: list[float], since: int) -> bool:
    """Whether the present size of step added much to the larger ones, so that a smaller one may add more."""
    return max(curve[since:]) - max(curve[:since]) > MUCH * (max(curve) - curve[0])


def bpda(defence: Function) -> Function:
    """The defence, with the identity for its gradient."""
    return lambda images: defence(images) + (images - images.detach())


@dataclass
class Eot:
    """Expectation over transformation: an objective behind a defence, over `repeats` samples of it."""

    defended: Function
    objective: Objective
    repeats: int
    batch: int
    low_pass: float = 0  # blurs the gradient: a purifier keeps low frequencies (Kassis et al., 2024)

    def __call__(self, images: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """For each image: the gradient, the mean loss, and the least margin."""
        gradient, losses, margins = torch.zeros_like(images), [], []
        for places in torch.arange(len(images)).repeat(self.repeats).split(self.batch):
            x = images[places].requires_grad_()
            loss, margin = self.objective(x, self.defended(x), cases[places])
            gradient.index_add_(0, places, torch.autograd.grad(loss.sum(), x)[0])
            losses.append(loss.detach())
            margins.append(margin.detach())
        gradient = gaussian_blur(gradient, self.low_pass) if self.low_pass else gradient
        shape = (self.repeats, len(images))
        return gradient, torch.cat(losses).view(shape).mean(0), torch.cat(margins).view(shape).amin(0)


class Successes:
    """The images that win in every sample, and so need no more steps. Other samples are scored."""

    def __init__(self, margins: Margins, is_random: bool, count: int) -> None:
        self.margins, self.samples = margins, SURE_SAMPLES if is_random else 1
        self.sure, self.bar = torch.zeros(count, dtype=torch.bool), torch.zeros(count)

    def consider(self, images: torch.Tensor, cases: torch.Tensor, hints: torch.Tensor) -> None:
        """The worst of five margins must be more than their range, which puts a loss about 3.5 deviations away."""
        least, most = torch.full((len(cases),), math.inf), torch.full((len(cases),), -math.inf)
        hopeful = hints > self.bar[cases]
        for _ in range(self.samples):
            if not hopeful.any():
                return
            found = self.margins(images[hopeful], cases[hopeful])
            least[hopeful], most[hopeful] = least[hopeful].minimum(found), most[hopeful].maximum(found)
            self.bar[cases[hopeful]] = 1.5 * (most - least)[hopeful]
            hopeful &= least > most - least
        self.sure[cases[hopeful]] = True


@dataclass
class AdaptivePgd:
    """PGD with momentum, whose step halves when the loss is flat. With `successes`, it leaves an image that wins."""

    attack: Attack
    images: torch.Tensor
    eot: Eot
    successes: Successes | None = None
    longest_step: float = 8 / 255  # under L-infinity

    def changed(self, change: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        return self.attack.in_8_bits(self.images[cases] + change, self.images[cases])

    def open_cases(self) -> torch.Tensor:
        return torch.arange(len(self.images)) if self.successes is None else (~self.successes.sure).nonzero()[:, 0]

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
            gradient, losses[cases], margins = self.eot(attacked[cases], cases)
            history.append(losses.clone())
            if self.successes:
                self.successes.consider(attacked[cases], cases, margins)
                gradient, cases = gradient[~self.successes.sure[cases]], self.open_cases()
                if len(cases) == 0:
                    break
            window = math.ceil(STEADY_LOSSES / (len(cases) * self.eot.repeats))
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

    def with_restarts(self, plain: torch.Tensor) -> tuple[torch.Tensor, list[float]]:
        """Goes on from the plain attack with twice the patience, and then from random starts. Keeps each one's best."""
        best, best_losses = plain.clone(), self.losses(plain)
        curve: list[float] = []
        for restart in range(1 + (self.attack.restarts or 0)):
            noise = self.attack.random_perturbation(plain)
            start = self.attack.in_8_bits(self.images + noise, self.images) if restart else plain
            tried = self.open_cases()
            attacked, steps = self.run(start, is_warm=not restart, patience=1 if restart else 2)
            losses = self.losses(attacked)
            better = tried[losses[tried] >= best_losses[tried]]
            best[better], best_losses[better], curve = attacked[better], losses[better], curve + steps
        return best, curve

    def losses(self, attacked: torch.Tensor) -> torch.Tensor:
        """Over a few samples. Nothing beats an image that has won."""
        losses, cases = torch.full((len(attacked),), math.inf), self.open_cases()
        if len(cases):
            calls = math.ceil(3 / self.eot.repeats)
            losses[cases] = torch.stack([self.eot(attacked[cases], cases)[1] for _ in range(calls)]).mean(0)
        return losses
