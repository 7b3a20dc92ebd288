"""Exact gradients through any number of steps, in constant memory: binomial checkpointing (Griewank, 1992)."""

import math
from collections.abc import Callable
from typing import Any

import torch

from ..models._devices import full_precision
from ._operators import is_recorded

Step = Callable[[torch.Tensor, int], torch.Tensor]
STORED_STATES = 16  # with these, 150 steps are each recomputed at most twice
FEW_STEPS, FEW_VALUES = 4, 2**20  # a walk within both keeps its graphs, which halves the time


def advance(step: Step, state: torch.Tensor, steps: range) -> torch.Tensor:
    for index in steps:
        state = step(state, index)
    return state


def pull_back(step: Step, state: torch.Tensor, steps: range, gradient: torch.Tensor, slots: int) -> torch.Tensor:
    """The gradient before `steps`, from the one after them. It holds one step's graph and `slots` more states."""
    while len(steps) > 1:
        repeats = 1
        while slots and math.comb(slots + repeats, slots) < len(steps):
            repeats += 1
        split = math.comb(slots + repeats - 1, slots) if slots else len(steps) - 1
        gradient = pull_back(step, advance(step, state, steps[:split]), steps[split:], gradient, slots - 1)
        steps = steps[:split]
    with torch.enable_grad():
        state = state.detach().requires_grad_()
        return torch.autograd.grad(step(state, steps[0]), state, gradient)[0]


class Walk(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, state: torch.Tensor, step: Step, count: int) -> torch.Tensor:
        context.save_for_backward(state)
        context.step, context.count = step, count
        return advance(step, state, range(count))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        (state,) = context.saved_tensors
        with full_precision(state):
            return pull_back(context.step, state, range(context.count), gradient, STORED_STATES), None, None


def walk(step: Step, state: torch.Tensor, count: int) -> torch.Tensor:
    """Applies `step(state, index)`, which must replay exactly, `count` times."""
    if count == 1 or is_recorded() or (count <= FEW_STEPS and count * state.numel() <= FEW_VALUES):
        return advance(step, state, range(count))
    return Walk.apply(state, step, count)
