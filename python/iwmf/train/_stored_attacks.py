"""Training against attackers who ignore the purifier, whose perturbations can be made once and stored."""

import random
from functools import partial

import torch

from ..torch._patch_unet import PatchUnet
from ._attack import View, perturbations
from ._hardening import STRENGTHS, relative_error
from ._patch_losses import purified
from ._perturbations import leaks, varied
from ._pictures import SIDE, Pictures

Attacks = dict[str, tuple[torch.Tensor, torch.Tensor]]  # images and their perturbations, by kind
LEAK_WEIGHTS = {"faces": (3.0, 12.0, 4.0), "photos": (1.0, 1.0, 0.2)}  # by band
SIGMAS = {"faces": (0.045, 0.13), "photos": (0.04, 0.11)}


def make_attacks(pictures: Pictures, surrogates: dict[str, torch.nn.Module], batches: int, device: str) -> Attacks:
    matcher = surrogates["dlib"]
    plans: dict[str, list[tuple[list[View], int, int]]] = {  # views, steps and batches
        "faces": [([partial(matcher, whole=True), matcher], 10, 2 * batches), ([surrogates["mobile"]], 8, batches)],
        "photos": [([surrogates["detr"]], 5, batches), ([surrogates["mobile"]], 6, batches)],
    }
    attacks = {}
    for kind, parts in plans.items():
        pairs = [
            (images := pictures.batch(kind, 8), perturbations(images.to(device), views, steps).cpu())
            for views, steps, count in parts
            for _ in range(count)
        ]
        attacks[kind] = torch.cat([images for images, _ in pairs]), torch.cat([changes for _, changes in pairs])
    return attacks


class StoredAttacks:
    def __init__(self, pictures: Pictures, attacks: Attacks, device: str) -> None:
        self.pictures, self.attacks, self.device = pictures, attacks, device

    def example(self, kind: str, size: int) -> torch.Tensor:
        """A clean crop and a perturbation: mostly another image's, so that pairs cannot be learned by heart."""
        images, changes = self.attacks[kind]
        index = random.randrange(len(images))
        clean, change = images[index], changes[index]
        if random.random() > 0.08:
            others = self.attacks[kind if random.random() < 0.7 else random.choice(list(self.attacks))][1]
            clean, change = self.pictures.batch(kind, 1)[0], random.choice([-1, 1]) * varied(random.choice(others))
        strength = 0 if random.random() < 0.35 else random.uniform(*STRENGTHS[kind])
        top, left = (random.randint(0, SIDE - size) for _ in range(2))
        return torch.stack([clean, strength * change])[..., top : top + size, left : left + size]

    def loss(
        self, network: PatchUnet, kind: str, size: int, count: int, surrogate: View | None = None, weight: float = 0
    ) -> torch.Tensor:
        """The error in pixels, the share of the attacks that is left, and the error of a surrogate's features."""
        clean, change = torch.stack([self.example(kind, size) for _ in range(count)], 1).to(self.device)
        attacked = (clean + change).clamp(0, 1)
        result, loss = purified(network, attacked, clean, SIGMAS[kind])
        loss = loss + (loss.new_tensor(LEAK_WEIGHTS[kind]) * leaks(result - clean, attacked - clean)).sum()
        return loss + weight * relative_error(surrogate(result), surrogate(clean)) if surrogate else loss
