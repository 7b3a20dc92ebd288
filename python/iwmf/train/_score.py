"""Trains a small diffusion model on folders of images, and writes a folder for `purify --model`.

    iwmf-train my-faces/ my-photos/ -o my-model
    iwmf-train my-faces/ my-photos/ -o hardened --start my-model --attacks attacks.pt

An interrupted run goes on from its last checkpoint when started again.
"""

import argparse
import random
import time
from pathlib import Path

import torch
from diffusers import DDPMScheduler, UNet2DModel

from ..torch._diffusers import small_unet
from ._crops import read_folder
from ._denoising import Denoising
from ._hardening import Hardening
from ._learner import Learner, falling

HARDENED_SHARE = 0.8  # the other steps keep it a score network at every timestep
CHECKPOINT_EVERY = 50


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="images; each folder is drawn equally often")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--start", type=Path, help="a model folder to go on from")
    parser.add_argument(
        "--attacks", type=Path, help="a file from iwmf-train-attacks: also learn to remove its perturbations"
    )
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--widths", type=int, nargs="+", default=[32, 48, 64, 64], help="multiples of 8")
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--bfloat16", action="store_true", help="faster with AVX-512 BF16 or a GPU, else far slower")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    scheduler = DDPMScheduler()
    denoising = Denoising([read_folder(folder) for folder in args.folders], scheduler, device)
    hardening = Hardening(args.attacks, scheduler, device) if args.attacks else None
    torch.manual_seed(args.seed)
    network = UNet2DModel.from_pretrained(args.start) if args.start else small_unet(args.widths)
    # There is no dropout, so eval() changes one thing: diffusers keeps the faster channels-last layout.
    learner = Learner(network.eval(), device, args.seed)
    learner.resume(args.output)
    print(f"{network.num_parameters():,} parameters, from step {learner.steps}", flush=True)

    losses, start = [], time.monotonic()
    while learner.steps < args.steps:
        with torch.autocast(device, torch.bfloat16, enabled=args.bfloat16):
            loss = (hardening if hardening and random.random() < HARDENED_SHARE else denoising).loss(network)
        loss.backward()
        learner.step(args.rate * falling(learner.steps / args.steps))
        losses.append(loss.item())
        if learner.steps % CHECKPOINT_EVERY == 0 or learner.steps == args.steps:
            learner.average.save_pretrained(args.output)
            scheduler.save_pretrained(args.output)
            learner.save(args.output)
            seconds = time.monotonic() - start
            print(f"step {learner.steps}  loss {sum(losses) / len(losses):.4f}  {seconds:.0f} s", flush=True)
            losses = []
