"""A U-Net as a denoiser and as a purifier, and its losses. Images are from 0 to 1."""

import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import torch

from .. import Purifier
from ..attacks import FreePgd
from ..torch._network import mirrored
from ..torch._patch_unet import PatchUnet, builtin_unet, holds_patch_unet, load_patch_unet
from ..torch._purifier import randomness
from ..torch._windows import window_filter

if TYPE_CHECKING:
    from ._pixel_unet import PixelUnet

Unet: TypeAlias = "PatchUnet | PixelUnet"  # from the noisy image and its timesteps to the clean one
Distance = Callable[..., torch.Tensor]  # of purified images from their targets, as a model sees them

SIGMAS = (
    (1 / (1 - torch.linspace(1e-4, 0.02, 1000, dtype=torch.double)).cumprod(0) - 1).sqrt().float()
)  # in the network's units, twice an image's
FILTERED_SHARE = 0.3
# Much noise is used with many draws. Trained on one, the network blurs what their mean would keep.
HIGH_SIGMAS, HIGH_SIGMA_DRAWS = (0.2, 0.55), 3
SMALL_BUDGETS, LARGE_BUDGETS = (2, 8), (4, 8)  # in levels of 255


def open_unet(start: str | Path) -> Unet:
    """The weights that training starts from: "builtin", or a folder."""
    if start == "builtin":
        return builtin_unet()
    Purifier(model=Path(start))  # says what is wrong with a damaged one
    if holds_patch_unet(Path(start)):
        return load_patch_unet(Path(start))
    from ._pixel_unet import load_pixel_unet

    return load_pixel_unet(Path(start))


def timesteps_of(sigmas: torch.Tensor) -> torch.Tensor:
    return torch.searchsorted(SIGMAS, 2 * sigmas).clamp_max(len(SIGMAS) - 1)


def restored(network: Unet, images: torch.Tensor, timesteps: torch.Tensor) -> torch.Tensor:
    """Adds the noise of these timesteps, and returns the network's estimate of the images."""
    sigma = SIGMAS[timesteps].view(-1, 1, 1, 1).to(images.device)
    state = (2 * images - 1 + sigma * torch.randn_like(images)) / (1 + sigma**2).sqrt()
    for axis in (2, 3):
        if state.shape[axis] % network.size_multiple:
            state = state.index_select(axis, mirrored(state.shape[axis], network.size_multiple, state.device))
    return (network(state, timesteps.to(images.device))[..., : images.shape[2], : images.shape[3]] + 1) / 2


def purified(
    network: Unet, images: torch.Tensor, clean: torch.Tensor, sigmas: tuple[float, float], draws: int = 1
) -> tuple[torch.Tensor, torch.Tensor]:
    """IWMF-Diff at random settings, and its error in pixels, which weighs every sigma about alike."""
    images = images.repeat(draws, 1, 1, 1)
    if random.random() < FILTERED_SHARE:
        stream = randomness(images, random.getrandbits(64), None)
        images = window_filter(images, random.uniform(0, 0.1), 3, False, stream)
    timesteps = timesteps_of(torch.empty(len(clean)).uniform_(*map(math.log, sigmas)).exp())
    result = restored(network, images, timesteps.repeat(draws)).unflatten(0, (draws, -1)).mean(0)
    return result, (4 * (result - clean).square().mean((1, 2, 3)) / (SIGMAS[timesteps] ** 2 + 0.01).to(clean)).mean()


def denoising_loss(network: Unet, clean: torch.Tensor) -> torch.Tensor:
    count = len(clean)
    # Mostly the noise that purifiers add; the rest keeps it a score network for every sampler.
    usual = timesteps_of((math.log(0.05) + 0.9 * torch.randn(count)).exp())
    timesteps = torch.where(torch.rand(count) < 0.12, torch.randint(len(SIGMAS), (count,)), usual)
    # The logarithm weighs every level of noise alike.
    return ((restored(network, clean, timesteps) - clean).square().mean((1, 2, 3)) + 1e-4).log().mean()


def adversarial_loss(
    network: Unet,
    attack: FreePgd,
    distance: Distance,
    sigmas: tuple[float, float],
    weight: float,
    pixel_weight: float = 1,
    draws: int = 1,
) -> torch.Tensor:
    """Under a white-box attack, which raises the same loss through the network."""
    attacked, clean, *targets = attack.batch()
    result, pixels = purified(network, attacked, clean, sigmas, draws)
    return pixel_weight * pixels + weight * distance(result, *targets)
