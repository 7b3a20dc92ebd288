"""A U-Net as a denoiser. Images are from 0 to 1."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import torch

from .. import Purifier
from ..torch._network import mirrored
from ..torch._patch_unet import PatchUnet, builtin_unet, holds_patch_unet, load_patch_unet

if TYPE_CHECKING:
    from ._pixel_unet import PixelUnet

Unet: TypeAlias = "PatchUnet | PixelUnet"  # from the noisy image and its timesteps to the clean one

SIGMAS = (
    (1 / (1 - torch.linspace(1e-4, 0.02, 1000, dtype=torch.double)).cumprod(0) - 1).sqrt().float()
)  # in the network's units, twice an image's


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
