"""Keeps an attack under the guard's limit of colour noise.

The noise is known exactly and costs no call of the model, so it is a constraint on each step, and not one more loss.
"""

import torch
import torch.nn.functional as F

from ._budget import Budget

FEWEST_ROUNDS, USUAL_ROUNDS, MOST_ROUNDS = 4, 15, 150
NEAR = 0.96  # of the limit
STEP = 1 / 12  # one over the squared norm of `roughness`


def laplacian(planes: torch.Tensor) -> torch.Tensor:
    around = planes[..., 2:, 1:-1] + planes[..., :-2, 1:-1] + planes[..., 1:-1, 2:] + planes[..., 1:-1, :-2]
    return planes[..., 1:-1, 1:-1] - around / 4


def roughness(images: torch.Tensor) -> torch.Tensor:
    """Of red and blue, less green. The guard's noise is its mean size."""
    return laplacian(images[:, ::2] - images[:, 1:2])


def transposed_roughness(values: torch.Tensor) -> torch.Tensor:
    red, blue = laplacian(F.pad(values, (2, 2, 2, 2))).unbind(1)
    return torch.stack([red, -red - blue, blue], 1)


def colour_noise(images: torch.Tensor) -> torch.Tensor:
    return roughness(images).abs().mean((1, 2, 3))


class ColourNoiseProjection:
    """The nearest image to a wanted one that is within the budget, in 8 bits, and under the `limit`.

    It ascends the dual of `distance² / 2 + weight * noise`, while the weight seeks the limit. Each case goes on from
    its last solution, since an attack's steps are close together.
    """

    def __init__(self, budget: Budget, images: torch.Tensor, limit: float) -> None:
        self.budget, self.images, self.limit = budget, images, 0.999 * limit
        self.dual = torch.zeros_like(roughness(images))
        self.weight = torch.full((len(images), 1, 1, 1), min(budget.epsilon, 8 / 255))

    def rounded(self, attacked: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        """Green's error is added to the others before they are rounded, so that grey stays grey."""
        green = 255 * (attacked - images)[:, 1:2]
        return self.budget.in_8_bits(attacked + (green.round() - green) / 255, images)

    def nearest(self, wanted: torch.Tensor, case: int) -> torch.Tensor:
        image, dual, weight = self.images[case, None], self.dual[case, None], self.weight[case]
        ahead, best, best_share = dual, None, -1.0
        for turn in range(1, MOST_ROUNDS + 1):
            for _ in range(2):
                attacked = self.budget.projected(wanted - transposed_roughness(ahead), image)
                dual, last = (ahead + STEP * roughness(attacked)).clamp(-weight, weight), dual
                ahead = dual + 0.7 * (dual - last)
            share = float(colour_noise(attacked := self.rounded(attacked, image))) / self.limit
            best, best_share = (attacked, share) if best_share < share <= 1 else (best, best_share)
            weight.mul_(min(max(share + 0.02, 0.8), 1.25)).clamp_(1e-4, 1)
            if best is not None and turn >= (FEWEST_ROUNDS if best_share > NEAR else USUAL_ROUNDS):
                break
        self.dual[case] = dual[0]
        return attacked if best is None else best

    def __call__(self, perturbation: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        return torch.cat(list(map(self.nearest, (self.images[cases] + perturbation).split(1), cases.tolist())))
