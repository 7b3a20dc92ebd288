"""diffusers' U-Net, with the interface of a `PatchUnet`."""

from pathlib import Path
from typing import Any

import torch
from diffusers import DDPMScheduler, UNet2DModel

from .._errors import ModelError
from ..torch import Purifier
from ._unets import SIGMAS


def load_pixel_unet(folder: Path) -> "PixelUnet":
    network: Any = Purifier(model=folder)._network
    sigmas = torch.tensor(network.sigmas).float()
    is_linear = sigmas.shape == SIGMAS.shape and torch.allclose(sigmas, SIGMAS, rtol=1e-3)
    if not (is_linear and network.prediction == "noise" and network.model.config.out_channels == 3):
        raise ModelError(f"{folder}: training needs a network that predicts RGB noise alone, on the linear schedule")
    return PixelUnet(network.model)


class PixelUnet(torch.nn.Module):
    def __init__(self, unet: UNet2DModel) -> None:
        super().__init__()
        self.unet = unet.eval()  # there is no dropout, and diffusers then keeps the faster channels-last layout
        self.size_multiple = 2 ** (len(unet.config.block_out_channels) - 1)

    def forward(self, x: torch.Tensor, timesteps: torch.Tensor) -> torch.Tensor:
        """The clean image, from the noise that the network predicts."""
        noise = self.unet(x.contiguous(memory_format=torch.channels_last), timesteps).sample.float()
        sigma = SIGMAS.to(x.device)[timesteps].view(-1, 1, 1, 1)
        return x * (1 + sigma**2).sqrt() - sigma * noise

    def save(self, folder: Path) -> None:
        self.unet.save_pretrained(folder)
        DDPMScheduler().save_pretrained(folder)


def small_unet(widths: list[int]) -> UNet2DModel:
    """No attention and no fixed size: the cost is linear in the pixels."""
    return UNet2DModel(
        sample_size=None,
        block_out_channels=tuple(widths),
        down_block_types=("DownBlock2D",) * len(widths),
        up_block_types=("UpBlock2D",) * len(widths),
        layers_per_block=1,
        norm_num_groups=8,
        add_attention=False,
    )
