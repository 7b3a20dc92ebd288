"""A patch U-Net as a denoiser and as a purifier, in training."""

import math
import random

import torch
import torch.nn.functional as F

from ..torch._models import betas_of
from ..torch._network import mirrored
from ..torch._patch_unet import PatchUnet
from ..torch._randomness import Randomness
from ..torch._windows import window_filter
from ._pictures import Pictures

SIGMAS = (1 / (1 - betas_of("linear")).cumprod(0) - 1).sqrt().float()  # in the network's units, twice an image's
FILTERED_SHARE = 0.3


def timesteps_of(sigmas: torch.Tensor) -> torch.Tensor:
    return torch.searchsorted(SIGMAS, 2 * sigmas).clamp_max(len(SIGMAS) - 1)


def restored(network: PatchUnet, images: torch.Tensor, timesteps: torch.Tensor) -> torch.Tensor:
    """Adds the noise of these timesteps, and returns the network's estimate. Both are in [0, 1] units."""
    sigma = SIGMAS[timesteps].view(-1, 1, 1, 1).to(images.device)
    state = (2 * images - 1 + sigma * torch.randn_like(images)) / (1 + sigma**2).sqrt()
    for axis in (2, 3):
        if state.shape[axis] % network.size_multiple:
            state = state.index_select(axis, mirrored(state.shape[axis], network.size_multiple, state.device))
    return (network(state, timesteps.to(images.device))[..., : images.shape[2], : images.shape[3]] + 1) / 2


def purified(
    network: PatchUnet, images: torch.Tensor, clean: torch.Tensor, sigmas: tuple[float, float], draws: int = 1
) -> tuple[torch.Tensor, torch.Tensor]:
    """IWMF-Diff at random settings, and its error in pixels, which weighs every sigma about alike."""
    images = images.repeat(draws, 1, 1, 1)
    if random.random() < FILTERED_SHARE:
        randomness = Randomness.settled(len(images), random.getrandbits(64))
        images = window_filter(images, random.uniform(0, 0.1), 3, False, randomness)
    timesteps = timesteps_of(torch.empty(len(clean)).uniform_(*map(math.log, sigmas)).exp())
    result = restored(network, images, timesteps.repeat(draws)).unflatten(0, (draws, -1)).mean(0)
    return result, (4 * (result - clean).square().mean((1, 2, 3)) / (SIGMAS[timesteps] ** 2 + 0.01).to(clean)).mean()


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


def denoising_loss(network: PatchUnet, clean: torch.Tensor) -> torch.Tensor:
    count = len(clean)
    # Mostly the noise that purifiers add; the rest keeps it a score network for every sampler.
    usual = timesteps_of((math.log(0.05) + 0.9 * torch.randn(count)).exp())
    timesteps = torch.where(torch.rand(count) < 0.12, torch.randint(len(SIGMAS), (count,)), usual)
    # The logarithm weighs every level of noise alike.
    return ((restored(network, clean, timesteps) - clean).square().mean((1, 2, 3)) + 1e-4).log().mean()
