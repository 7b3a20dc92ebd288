"""Muon (Jordan et al., 2024): momentum whose update is orthogonalised, layer by layer."""

import torch


def orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    """Moves every singular value near 1, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
    return x.T if tall else x


class Muon:
    """Unlike torch.optim.Muon, this takes convolutions, as matrices with one row an output channel."""

    def __init__(self, weights: list[torch.nn.Parameter]) -> None:
        self.weights = weights
        self.momenta = [torch.zeros_like(weight) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float, decay: float = 0.05) -> None:
        for weight, momentum in zip(self.weights, self.momenta, strict=True):
            if weight.grad is None:
                continue
            momentum.lerp_(weight.grad, 0.05)
            matrix = weight.grad.lerp(momentum, 0.95).flatten(1)
            # This scale gives the update the size of Adam's, so that both share one rate.
            update = orthogonalise(matrix) * 0.2 * max(matrix.shape) ** 0.5
            weight.mul_(1 - rate * decay).sub_(update.reshape(weight.shape), alpha=rate)
