"""The objective that makes a denoiser a better purifier: from an attacked, filtered and noised image, restore the
clean one, both in its pixels and as the surrogate models see it."""

import math
import random
from pathlib import Path

import torch
import torch.nn.functional as F
from diffusers import DDPMScheduler, UNet2DModel

from ..torch._randomness import Randomness
from ..torch._windows import window_filter
from ._crops import vary_colours
from ._perturbations import leaks, varied
from ._surrogates import FaceSurrogate, PhotoSurrogate

# (kind, size, count). Small crops teach more for their cost; only a whole face has an identity.
BATCH_SHAPES = [("faces", 112, 2), ("faces", 112, 2), ("faces", 64, 6), ("photos", 64, 5), ("photos", 96, 2)]
LOWEST_SIGMA, HIGHEST_SIGMA = 0.04, 0.15  # in [0, 1] units
SOFTENED_SHARES = {"faces": 0.8, "photos": 0.15}  # cameras give softer faces than portraits are
STRENGTHS = {"faces": (0.5, 1.4), "photos": (0.3, 1.0)}  # of the stored attacks
FEATURE_WEIGHTS = {"faces": 1.0, "photos": 3.0}
LEAK_WEIGHTS = {"faces": (2.0, 8.0, 2.0), "photos": (1.0, 1.0, 0.2)}  # by band


def relative_error(features: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
    return torch.stack(
        [F.mse_loss(own, target) / target.var() for own, target in zip(features, targets, strict=True)]
    ).mean()


class Hardening:
    def __init__(self, attacks: Path, scheduler: DDPMScheduler, device: str) -> None:
        self.attacks, self.device = torch.load(attacks), device
        self.sigmas = (1 / scheduler.alphas_cumprod - 1).sqrt().to(device)
        self.surrogates = {"faces": FaceSurrogate().to(device), "photos": PhotoSurrogate().to(device)}

    def example(self, kind: str, size: int) -> torch.Tensor:
        """A clean crop; the same, mostly after an attack; and what the purifier's filter leaves of that."""
        images, perturbations = self.attacks[kind]["images"], self.attacks[kind]["perturbations"]
        index = random.randrange(len(images))
        clean = vary_colours(images[index : index + 1] / 255)
        if random.random() < SOFTENED_SHARES[kind]:
            small = F.interpolate(clean, random.randint(56, 104), mode="bilinear", antialias=True)
            clean = F.interpolate(small, clean.shape[2:], mode="bicubic").clamp(0, 1)
        # Another image's perturbation, mostly, so that the pairs cannot be learned by heart.
        others = random.choice(list(self.attacks.values()))["perturbations"]
        change = perturbations[index] / 255 if random.random() < 0.3 else varied(random.choice(others) / 255)
        strength = 0 if random.random() < 0.4 else random.uniform(*STRENGTHS[kind])
        pair = torch.cat([clean, (clean + strength * change).clamp(0, 1)])
        top, left = (random.randint(0, length - size) for length in pair.shape[2:])
        pair = pair[:, :, top : top + size, left : left + size].flip([3] if random.random() < 0.5 else [])
        lambda_ = random.uniform(0, 0.15) if random.random() < 0.5 else 0
        randomness = Randomness.settled(1, random.getrandbits(64))
        return torch.cat([pair, window_filter(pair[1:], lambda_, 3, False, randomness)])

    def loss(self, network: UNet2DModel) -> torch.Tensor:
        kind, size, count = random.choice(BATCH_SHAPES)
        clean, attacked, given = torch.stack([self.example(kind, size) for _ in range(count)], 1).to(self.device)
        wanted = torch.empty(count, device=self.device).uniform_(math.log(LOWEST_SIGMA), math.log(HIGHEST_SIGMA)).exp()
        timesteps = torch.searchsorted(self.sigmas, 2 * wanted)
        sigma = self.sigmas[timesteps].view(-1, 1, 1, 1)
        state = 2 * given - 1 + sigma * torch.randn_like(given)
        noise = network((state / (1 + sigma**2).sqrt()).contiguous(memory_format=torch.channels_last), timesteps).sample
        restored = (state - sigma * noise.float() + 1) / 2
        # As the error of the noise would be, if the attack and the filter were noise too.
        loss = (4 * (restored - clean).square() / (sigma**2 + 0.1**2)).mean()
        loss = loss + (loss.new_tensor(LEAK_WEIGHTS[kind]) * leaks(restored - clean, attacked - clean)).sum()
        if kind == "photos" or size == 112:
            surrogate = self.surrogates[kind]
            loss = loss + FEATURE_WEIGHTS[kind] * relative_error(surrogate(restored), surrogate(clean))
        return loss
