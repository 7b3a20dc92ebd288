"""Trains A-VAE on a folder of aligned faces, and writes a folder for `purify --method avae --model`.

    iwmf-train avae faces/ -o my-avae
    iwmf-train avae faces/ -o full-size --thinning 1 --pixel-steps 0 --pixel-weight 0 --steps 144000 --batch 16

The defaults suit two cores; the second line is the published recipe. An interrupted run goes on when started again.
That has 43 million parameters, and only WGAN-GP and the KL term. A short run needs squared error to keep an identity.
"""

import argparse
import copy
from pathlib import Path

import torch
import torch.nn.functional as F

from ..models import checked_device
from ._avae_networks import SHRINK, SIDE, Generator, critic
from ._command import positive
from ._images import augmented, read_faces, shifted
from ._onnx_folder import export, write_config
from ._run import Run, descend, update_average

PIXEL_RATE, STYLE_RATE = 0.03, 1e-5


def critic_loss(judge: torch.nn.Module, real: torch.Tensor, fake: torch.Tensor) -> torch.Tensor:
    """WGAN-GP, with a small pull of the real scores towards 0."""
    between = torch.lerp(real, fake, torch.rand(len(real), 1, 1, 1, device=real.device)).requires_grad_()
    (slope,) = torch.autograd.grad(judge(between).sum(), between, create_graph=True)
    score = judge(real)
    return (judge(fake) - score + 0.001 * score**2).mean() + 10 * (slope.flatten(1).norm(dim=1) - 1).square().mean()


def save(generator: Generator, folder: Path) -> None:
    small = torch.zeros(1, 3, SIDE // SHRINK, SIDE // SHRINK)
    export(generator.encoder, {"small": small}, folder / "encoder.onnx")
    mean, _, skip = generator.encoder(small)
    export(generator.decoder, {"codes": mean, "skip": skip}, folder / "decoder.onnx", batched="codes")
    write_config(folder, "avae")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="aligned faces")
    parser.add_argument("--thinning", type=int, choices=[2**k for k in range(8)], default=16, help="divides each width")
    parser.add_argument("--pixel-steps", type=int, default=4000, help="first, on squared error and the KL term")
    parser.add_argument("--steps", type=int, default=600, help="then on the published losses")
    parser.add_argument("--pixel-weight", type=float, default=2000, help="of the squared error in those steps")
    parser.add_argument("--rate", type=float, default=0.004, help="in those steps")
    parser.add_argument("--batch", type=positive, default=8)


def train(args: argparse.Namespace) -> None:
    faces, device = read_faces(args.folder, SIDE), checked_device(None)
    run = Run(args.output, args.seed, faces=faces, thinning=args.thinning)
    generator, judge = (
        make(args.thinning).to(device, memory_format=torch.channels_last) for make in (Generator, critic)
    )
    average = copy.deepcopy(generator).requires_grad_(False)
    style = list(generator.decoder.mapping.parameters())
    rest = [weight for name, weight in generator.named_parameters() if ".mapping." not in name]
    for_pixels, for_generator = (
        torch.optim.Adam([{"params": rest}, {"params": style, "lr": STYLE_RATE}], betas=(momentum, 0.99))
        for momentum in (0.9, 0.0)
    )
    for_judge = torch.optim.Adam(judge.parameters(), betas=(0.0, 0.99))

    def take_step(_: float) -> torch.Tensor:
        real = augmented(shifted(faces[torch.randint(len(faces), (args.batch,))] / 255, 3))
        real = (2 * real - 1).to(device, memory_format=torch.channels_last)
        fake, divergence = generator(real)
        error = F.mse_loss(fake, real)
        if run.step < args.pixel_steps:
            rate = PIXEL_RATE * min((run.step + 1) / 50, 1, 2 - 2 * run.step / args.pixel_steps)
            loss = descend(for_pixels, 100 * error + divergence, rate)
        else:
            descend(for_judge, critic_loss(judge, real, fake.detach()), args.rate)
            loss = descend(for_generator, divergence - judge(fake).mean() + args.pixel_weight * error, args.rate)
        update_average(average, generator, max(0.001, 1 / (1 + run.step / 40)))
        return loss

    run.train(
        take_step,
        [generator, judge, average, for_pixels, for_generator, for_judge],
        args.pixel_steps + args.steps,
        "steps",
    )
    save(average, args.output)
