"""Training against an attacker who has the network and follows its gradient.

The attack is free (Shafahi et al., 2019): the backward pass that trains the network also moves the perturbations.
An image comes back several times, each time in other company, so that its attack grows but no batch repeats.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

import torch

from ..torch._patch_unet import PatchUnet
from ._patch_losses import purified

STEPS = (1.0, 0.7, 0.5, 0.4)  # after each visit but the last, as shares of the bound
POOL = 8  # batches
LARGE_BOUNDS, HIGH_SIGMAS = (4 / 255, 8 / 255), (0.2, 0.55)
# Much noise is used with many draws. Taught on one, the network blurs what their mean would keep.
HIGH_SIGMA_DRAWS = 3

Distance = Callable[[list[torch.Tensor], list[torch.Tensor]], torch.Tensor]


@dataclass(eq=False)
class Bout:
    """One image under attack."""

    clean: torch.Tensor
    targets: list[torch.Tensor]
    bound: float
    change: torch.Tensor
    momentum: torch.Tensor
    visits: int = 0

    def follow(self, gradient: torch.Tensor) -> None:
        self.momentum = 0.6 * self.momentum + gradient / gradient.abs().mean().clamp_min(1e-30)
        step = STEPS[self.visits] * self.bound * self.momentum.sign()
        self.change = (self.change + step).clamp(-self.bound, self.bound)
        self.visits += 1


class Sparring:
    """`draw()` gives a batch of clean images. The attacker raises `distance` between the model's outputs and targets.

    The targets are the clean images' outputs, unless `targets` makes others of those images.
    """

    def __init__(
        self,
        draw: Callable[[], torch.Tensor],
        model: Callable[[torch.Tensor], list[torch.Tensor]],
        distance: Distance,
        bounds: tuple[float, float],
        sigmas: tuple[float, float],
        targets: Callable[[torch.Tensor], list[torch.Tensor]] | None = None,
    ) -> None:
        self.draw, self.model, self.distance, self.bounds, self.sigmas = draw, model, distance, bounds, sigmas
        self.targets = targets or model
        self.bouts: list[Bout] = []
        self.batch = 1

    def fill(self) -> None:
        while len(self.bouts) < POOL * self.batch:
            images = self.draw()
            with torch.no_grad():
                outputs = self.targets(images)
            self.batch = len(images)
            for clean, *targets in zip(images, *outputs, strict=True):
                nothing = torch.zeros_like(clean)
                self.bouts.append(Bout(clean, targets, random.uniform(*self.bounds), nothing, nothing))

    def backward(self, network: PatchUnet, weight: float, pixel_weight: float = 1, draws: int = 1) -> float:
        """Leaves one batch's gradient in the network, and returns its distance."""
        self.fill()
        bouts = random.sample(self.bouts, self.batch)
        clean = torch.stack([bout.clean for bout in bouts])
        attacked = torch.stack([bout.clean + bout.change for bout in bouts]).clamp(0, 1).requires_grad_()
        result, pixels = purified(network, attacked, clean, self.sigmas, draws)
        targets = [torch.stack(layer) for layer in zip(*(bout.targets for bout in bouts), strict=True)]
        distance = self.distance(self.model(result), targets)
        (pixel_weight * pixels + weight * distance).backward()
        assert attacked.grad is not None
        for bout, gradient in zip(bouts, attacked.grad, strict=True):
            if bout.visits < len(STEPS):
                bout.follow(gradient)
            else:
                self.bouts.remove(bout)
        return distance.item()
