"""The threat model: how large a perturbation may be."""

from dataclasses import dataclass

import torch


def unit(batch: torch.Tensor, order: int = 2) -> torch.Tensor:
    return batch / torch.linalg.vector_norm(batch, order, dim=(1, 2, 3), keepdim=True).clamp_min(1e-30)


@dataclass(frozen=True)
class Budget:
    """A ball round each image. Its size is in levels of 255 for `linf`, and in [0, 1] units for `l2`."""

    norm: str
    size: float

    @property
    def epsilon(self) -> float:
        return self.size / 255 if self.norm == "linf" else self.size

    @property
    def is_unbounded(self) -> bool:
        return self.norm == "linf" and self.size >= 255

    def steepest(self, gradient: torch.Tensor) -> torch.Tensor:
        """The step of length 1, in this norm, that gains the most."""
        return gradient.sign() if self.norm == "linf" else unit(gradient)

    def random_perturbation(self, images: torch.Tensor) -> torch.Tensor:
        noise = 2 * torch.rand_like(images) - 1
        return self.epsilon * (noise if self.norm == "linf" else unit(noise) / 2)

    def bounded(self, perturbation: torch.Tensor, times: float = 1) -> torch.Tensor:
        most = times * self.epsilon
        return perturbation.clamp(-most, most) if self.norm == "linf" else perturbation.renorm(2, 0, most)

    def projected(self, attacked: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        return (images + self.bounded(attacked - images)).clamp(0, 1)

    def in_8_bits(self, attacked: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        """Rounds to what a file can hold, within the budget."""
        levels = 255 * (self.projected(attacked, images) - images)
        if self.norm == "linf":
            return images + levels.round().clamp(-int(self.size), int(self.size)) / 255
        while (over := levels.round().flatten(1).norm(dim=1) > 255 * self.epsilon).any():
            levels[over] *= 0.99
        return images + levels.round() / 255
