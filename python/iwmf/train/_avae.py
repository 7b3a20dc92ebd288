"""Trains A-VAE on a folder of aligned faces, and writes a folder for `purify --method avae --model`.

    iwmf-train-avae faces/ -o my-avae
    iwmf-train-avae faces/ -o full-size --thinning 1 --pixel-steps 0 --pixel-weight 0 --steps 144000 --batch 16

The defaults suit two cores; the second line is the published recipe. An interrupted run goes on when started again.
"""

import argparse
import copy
from pathlib import Path

import torch
import torch.nn.functional as F

from ._avae_networks import SHRINK, SIDE, Generator, critic
from ._crops import vary_colours
from ._faces import DEVICE, argument_parser, descend, export, read_faces, resumable, shifted, write_config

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


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("--thinning", type=int, choices=[2**k for k in range(8)], default=16, help="divides each width")
    parser.add_argument("--pixel-steps", type=int, default=4000, help="first, on squared error and the KL term")
    parser.add_argument("--steps", type=int, default=600, help="then on the published losses")
    parser.add_argument("--pixel-weight", type=float, default=2000, help="of the squared error in those steps")
    parser.add_argument("--rate", type=float, default=0.004, help="in those steps")
    parser.add_argument("--batch", type=int, default=8)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    torch.manual_seed(args.seed)
    faces = read_faces(args.folder, SIDE)
    generator, judge = (
        make(args.thinning).to(DEVICE, memory_format=torch.channels_last) for make in (Generator, critic)
    )
    average = copy.deepcopy(generator).requires_grad_(False)
    style = list(generator.decoder.mapping.parameters())
    rest = [weight for name, weight in generator.named_parameters() if ".mapping." not in name]
    for_pixels = torch.optim.Adam([{"params": rest}, {"params": style, "lr": STYLE_RATE}], betas=(0.9, 0.99))
    for_generator = torch.optim.Adam([{"params": rest}, {"params": style, "lr": STYLE_RATE}], args.rate, (0.0, 0.99))
    for_judge = torch.optim.Adam(judge.parameters(), args.rate, (0.0, 0.99))
    parts = {"generator": generator, "critic": judge, "average": average}
    parts |= {"for_pixels": for_pixels, "for_generator": for_generator, "for_critic": for_judge}

    for step in resumable(args.pixel_steps + args.steps, args.output, parts):
        real = vary_colours(shifted(faces[torch.randint(len(faces), (args.batch,))] / 255, 3))
        real = (2 * real - 1).to(DEVICE, memory_format=torch.channels_last)
        fake, divergence = generator(real)
        if step < args.pixel_steps:
            for_pixels.param_groups[0]["lr"] = PIXEL_RATE * min((step + 1) / 50, 1, 2 - 2 * step / args.pixel_steps)
            descend(for_pixels, 100 * F.mse_loss(fake, real) + divergence)
        else:
            descend(for_judge, critic_loss(judge, real, fake.detach()))
            descend(for_generator, divergence - judge(fake).mean() + args.pixel_weight * F.mse_loss(fake, real))
        for mean, weight in zip(average.parameters(), generator.parameters(), strict=True):
            mean.lerp_(weight.detach(), max(0.001, 1 / (1 + step / 40)))
    save(average, args.output)
