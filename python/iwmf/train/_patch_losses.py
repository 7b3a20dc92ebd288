"""What a patch U-Net learns: to remove noise, and then to remove attacks with it."""

import math
import random
from collections.abc import Iterator
from functools import partial

import torch
import torch.nn.functional as F

from ..torch._models import betas_of
from ..torch._patch_unet import PatchUnet
from ..torch._randomness import Randomness
from ..torch._windows import window_filter
from ._attack import perturbations
from ._hardening import FEATURE_WEIGHTS, LEAK_WEIGHTS, STRENGTHS, relative_error
from ._perturbations import leaks, varied
from ._pictures import SIDE, Pictures
from ._surrogates import FaceSurrogate, PhotoSurrogate

SIGMAS = (1 / (1 - betas_of("linear")).cumprod(0) - 1).sqrt().float()  # in the network's units, twice an image's
DENOISING_SHAPES = [(32, 48), (48, 24), (64, 14), (112, 6)]  # size, count: normalisation must meet several sizes
# (kind, size, count, whether a surrogate judges it), and how often. Only a whole face has an identity.
HARDENING_SHAPES = {
    ("faces", SIDE, 4, True): 40,
    ("faces", 64, 12, False): 17,
    ("photos", 64, 10, False): 18,
    ("photos", 64, 6, True): 10,
}
Attacks = dict[str, tuple[torch.Tensor, torch.Tensor]]  # images and their perturbations, by kind


def timesteps_of(sigmas: torch.Tensor) -> torch.Tensor:
    return torch.searchsorted(SIGMAS, 2 * sigmas).clamp_max(len(SIGMAS) - 1)


def restored(network: PatchUnet, images: torch.Tensor, timesteps: torch.Tensor) -> torch.Tensor:
    """Adds the noise of these timesteps, and returns the network's estimate. Both are in [0, 1] units."""
    sigma = SIGMAS[timesteps].view(-1, 1, 1, 1).to(images.device)
    state = (2 * images - 1 + sigma * torch.randn_like(images)) / (1 + sigma**2).sqrt()
    return (network(state, timesteps.to(images.device)) + 1) / 2


def start_as_linear_filter(network: PatchUnet, pictures: Pictures) -> None:
    """Makes a new network the best linear denoiser at a typical noise, so that it need learn only what that misses."""
    clean = 2 * torch.cat([pictures.batch("faces", 150), pictures.batch("photos", 100)]) - 1
    noisy = F.unfold(F.pixel_unshuffle(clean + 0.12 * torch.randn_like(clean), network.patch), 3, padding=1)
    inputs, outputs = (x.mT.flatten(0, 1).double() for x in (noisy, F.pixel_unshuffle(clean, network.patch).flatten(2)))
    with torch.no_grad():
        weight = network.conv_skip.weight
        weight.copy_(torch.linalg.solve(inputs.T @ inputs, inputs.T @ outputs).T.reshape(weight.shape))
        for name, parameter in network.named_parameters():
            parameter *= 0 if name.startswith(("conv_out", "conv_skip.bias")) else 0.1 if "conv2.weight" in name else 1


def denoising_loss(network: PatchUnet, pictures: Pictures, device: str) -> torch.Tensor:
    size, count = random.choice(DENOISING_SHAPES)
    clean = torch.cat([pictures.batch(kind, count // 2, size) for kind in ("faces", "photos")]).to(device)
    # Mostly the noise that purifiers add; the rest keeps it a score network for every sampler.
    usual = timesteps_of((math.log(0.07) + 0.8 * torch.randn(count)).exp())
    timesteps = torch.where(torch.rand(count) < 0.12, torch.randint(len(SIGMAS), (count,)), usual)
    # The logarithm weighs every level of noise alike.
    return ((restored(network, clean, timesteps) - clean).square().mean((1, 2, 3)) + 1e-4).log().mean()


class Attacker:
    """Stored attacks that ignore the purifier, and steps of one through it and a surrogate."""

    def __init__(self, pictures: Pictures, device: str) -> None:
        self.pictures, self.device = pictures, device
        self.surrogates = {"faces": FaceSurrogate().to(device), "photos": PhotoSurrogate().to(device)}
        self.attacks: Attacks = {}

    def make_attacks(self, batches: int) -> Attacks:
        matcher = self.surrogates["faces"]
        plans = {
            "faces": ([partial(matcher, whole=True), matcher], 10, batches),
            "photos": ([self.surrogates["photos"]], 5, math.ceil(batches / 3)),
        }
        attacks = {}
        for kind, (views, steps, count) in plans.items():
            images = self.pictures.batch(kind, 8 * count)
            changes = [perturbations(batch.to(self.device), views, steps).cpu() for batch in images.split(8)]
            attacks[kind] = images, torch.cat(changes)
        return attacks

    def example(self, kind: str, size: int) -> torch.Tensor:
        """A clean crop and a perturbation: mostly another image's, so that pairs cannot be learned by heart."""
        images, changes = self.attacks[kind]
        index = random.randrange(len(images))
        clean, change = images[index], changes[index]
        if random.random() > 0.15:
            others = self.attacks[kind if random.random() < 0.7 else random.choice(list(self.attacks))][1]
            clean, change = self.pictures.batch(kind, 1)[0], random.choice([-1, 1]) * varied(random.choice(others))
        strength = 0 if random.random() < 0.35 else random.uniform(*STRENGTHS[kind])
        top, left = (random.randint(0, SIDE - size) for _ in range(2))
        return torch.stack([clean, strength * change])[..., top : top + size, left : left + size]

    def losses(self, network: PatchUnet, replays: int) -> Iterator[torch.Tensor]:
        """Of one batch. The caller's backward pass also moves the attack for the next replay (Shafahi et al., 2019)."""
        [(kind, size, count, judged)] = random.choices(list(HARDENING_SHAPES), list(HARDENING_SHAPES.values()))
        clean, stored = torch.stack([self.example(kind, size) for _ in range(count)], 1).to(self.device)
        targets, replays = (self.surrogates[kind](clean), replays) if judged else ([], 1)
        bound = clean.new_empty(count, 1, 1, 1).uniform_(2 / 255, 6 / 255) * stored.flatten(1).any(1).view(-1, 1, 1, 1)
        knowing = torch.zeros_like(clean)
        for replay in range(replays):
            knowing.requires_grad_(replay + 1 < replays)
            given = attacked = (clean + stored * (1 - replay / replays) + knowing).clamp(0, 1)
            if random.random() < 0.3:
                randomness = Randomness.settled(count, random.getrandbits(64))
                given = window_filter(attacked, random.uniform(0, 0.1), 3, False, randomness)
            timesteps = timesteps_of(torch.empty(count).uniform_(math.log(0.045), math.log(0.13)).exp())
            result = restored(network, given, timesteps)
            loss = (4 * (result - clean).square().mean((1, 2, 3)) / (SIGMAS[timesteps] ** 2 + 0.01).to(clean)).mean()
            loss = loss + (loss.new_tensor(LEAK_WEIGHTS[kind]) * leaks(result - clean, attacked.detach() - clean)).sum()
            if judged:
                loss = loss + FEATURE_WEIGHTS[kind] * relative_error(self.surrogates[kind](result), targets)
            yield loss
            if knowing.grad is not None:
                step = (0.6 if replay else 1) * bound * knowing.grad.sign()
                knowing = (knowing.detach() + step).clamp(-bound, bound)
