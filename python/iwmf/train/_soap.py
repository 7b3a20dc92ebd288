"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of Shampoo's preconditioner. Neither PyTorch nor timm has it."""

from typing import Any

import torch

BETAS, REFRESH_STEPS = (0.9, 0.99), 30
LONGEST = 600  # a longer axis keeps its basis, since its covariance would cost more than it gains


def rotated(matrix: torch.Tensor, state: dict[str, Any], back: bool = False) -> torch.Tensor:
    if (rows := state.get("basis 0")) is not None:
        matrix = (rows if back else rows.T) @ matrix
    if (columns := state.get("basis 1")) is not None:
        matrix = matrix @ (columns.T if back else columns)
    return matrix


def track_basis(state: dict[str, Any], gradient: torch.Tensor, axis: int) -> None:
    """The eigenvectors of the gradients' covariance along an axis: exact at first, and then by power iteration."""
    vectors = gradient.T if axis else gradient
    if (name := f"covariance {axis}") not in state:
        state[name] = gradient.new_zeros(len(vectors), len(vectors))
    covariance = state[name].addmm_(vectors, vectors.T, beta=BETAS[1], alpha=1 - BETAS[1])
    if state["step"] >= 10 and state["step"] % REFRESH_STEPS:
        return
    covariance = covariance / covariance.trace().clamp_min(1e-30)
    if (basis := state.get(f"basis {axis}")) is None:
        state[f"basis {axis}"] = torch.linalg.eigh(covariance.cpu().double())[1].flip(1).to(gradient)
        return
    product = covariance @ basis
    order = (basis * product).sum(0).argsort(descending=True)
    state["square"] = state["square"].index_select(axis, order)
    state[f"basis {axis}"] = torch.linalg.qr(product[:, order])[0]


class Soap(torch.optim.Optimizer):
    """A tensor is a matrix of its first axis by the rest; for a vector it is Adam. Groups `share` the rate."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"share": 1.0, "decay": 0.0})

    @torch.no_grad()
    def descend(self, rate: float) -> None:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                gradient, state = weight.grad.reshape(len(weight) if weight.ndim else 1, -1), self.state[weight]
                if state:
                    state["step"] += 1
                    update = self.direction(state, gradient)
                else:  # there is no basis yet, and this is Adam's first step
                    state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
                    update = gradient.sign()
                weight.mul_(1 - rate * group["decay"]).sub_(update.reshape(weight.shape), alpha=rate * group["share"])
                for axis in (0, 1):
                    if min(gradient.shape) > 1 and gradient.shape[axis] <= LONGEST:
                        track_basis(state, gradient, axis)

    @staticmethod
    def direction(state: dict[str, Any], gradient: torch.Tensor) -> torch.Tensor:
        mean = rotated(state["mean"].lerp_(gradient, 1 - BETAS[0]), state)
        square = state["square"].lerp_(rotated(gradient, state).square(), 1 - BETAS[1])
        unbiased = (1 - BETAS[1] ** state["step"]) ** 0.5 / (1 - BETAS[0] ** state["step"])
        return rotated(unbiased * mean / (square.sqrt() + 1e-12), state, back=True)
