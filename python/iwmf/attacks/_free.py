"""Free adversarial training (Shafahi et al., 2019): the backward pass that trains a network also attacks it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from ._budget import Budget

STEPS = (1.0, 0.7, 0.5, 0.4)  # after each visit but the last, as shares of the budget
POOL = 8  # batches


@dataclass(eq=False)
class Example:
    tensors: Sequence[torch.Tensor]  # the clean image, and its targets
    budget: Budget
    perturbation: torch.Tensor
    momentum: torch.Tensor
    visits: int = 0


class FreePgd:
    """An image comes back several times, each time in other company, so that its attack grows but no batch repeats.

    `sample()` gives a batch of clean images, and any targets for them. Each gets an L-infinity size between `sizes`.
    """

    def __init__(self, sample: Callable[[], Sequence[torch.Tensor]], sizes: tuple[float, float]) -> None:
        self.sample, self.sizes, self.count = sample, sizes, 1
        self.pool: list[Example] = []

    @torch.no_grad()
    def batch(self) -> list[torch.Tensor]:
        """The attacked images, the clean ones, and their targets. A backward pass to the first takes a step of PGD."""
        while len(self.pool) < POOL * self.count:
            self.count = len((tensors := self.sample())[0])
            for own in zip(*tensors, strict=True):
                zeros = torch.zeros_like(own[0])
                self.pool.append(Example(own, Budget("linf", random.uniform(*self.sizes)), zeros, zeros))
        examples = random.sample(self.pool, self.count)
        clean, *targets = map(torch.stack, zip(*(example.tensors for example in examples), strict=True))
        attacked = (clean + torch.stack([example.perturbation for example in examples])).clamp(0, 1).requires_grad_()
        attacked.register_hook(lambda gradients: self.ascend(examples, gradients))
        return [attacked, clean, *targets]

    def ascend(self, examples: list[Example], gradients: torch.Tensor) -> None:
        for example, gradient in zip(examples, gradients, strict=True):
            if example.visits == len(STEPS):
                self.pool.remove(example)
                continue
            example.momentum = 0.6 * example.momentum + gradient / gradient.abs().mean().clamp_min(1e-30)
            step = STEPS[example.visits] * example.budget.epsilon * example.momentum.sign()
            example.perturbation = example.budget.bounded(example.perturbation + step)
            example.visits += 1
