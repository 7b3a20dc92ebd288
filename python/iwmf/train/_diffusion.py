"""Trains a small diffusion model on folders of images, and writes a folder for `purify --model`.

    iwmf-train diffusion my-faces/ my-photos/ -o my-model

An interrupted run goes on when started again.
"""

import argparse
import math
import random
from pathlib import Path

import torch

from .._errors import SettingError
from ..models import checked_device
from ._command import BFLOAT16_HELP, positive
from ._images import augmented, random_crop, read_folder
from ._pixel_unet import PixelUnet, small_unet
from ._run import Run, falling
from ._unet_training import train_unet
from ._unets import SIGMAS, Unet, open_unet, restored, timesteps_of

# Group normalisation sees the whole input, so the network must meet several sizes. (size, count):
BATCH_SHAPES = [(32, 24), (48, 12), (48, 12), (64, 6), (64, 6), (112, 2)]


def noise_loss(network: Unet, clean: torch.Tensor) -> torch.Tensor:
    """A quarter of the timesteps are uniform, for the samplers. The rest are round the noise that purifiers add."""
    usual = timesteps_of((math.log(0.125) + 0.8 * torch.randn(len(clean))).exp())
    timesteps = torch.where(torch.rand(len(clean)) < 0.25, torch.randint_like(usual, len(SIGMAS)), usual)
    sigmas = SIGMAS[timesteps].to(clean.device)
    errors = 4 * (restored(network, clean, timesteps) - clean).square().mean((1, 2, 3)) / sigmas**2
    # The error of the noise falls steeply with the level, so high levels are weighted back up.
    return ((1 + 3 * sigmas).clamp_max(10) * errors).mean()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", help="images; each folder is sampled equally often")
    parser.add_argument("--start", help="builtin, or a model folder, to go on from")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--widths", type=positive, nargs="+", default=[32, 48, 64, 64], help="multiples of 8")
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--bfloat16", action="store_true", help=BFLOAT16_HELP)


def train(args: argparse.Namespace) -> None:
    if any(width % 8 for width in args.widths):
        raise SettingError(f"--widths must be multiples of 8, but are {args.widths}")
    folders, device = [read_folder(folder) for folder in args.folders], checked_device(None)
    start = open_unet(args.start) if args.start else None
    run = Run(args.output, args.seed, images=folders, network=start or args.widths)
    network = (start or PixelUnet(small_unet(args.widths))).to(device)

    def objective(progress: float) -> tuple[torch.Tensor, float]:
        size, count = random.choice(BATCH_SHAPES)
        crops = torch.stack([random_crop(random.choice(random.choice(folders)), size) for _ in range(count)])
        return noise_loss(network, augmented(crops).to(device)), args.rate * falling(progress)

    train_unet(run, network, objective, args.steps, "steps", args.bfloat16)
