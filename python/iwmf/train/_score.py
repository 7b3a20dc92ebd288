"""Trains a small diffusion model on folders of images, and writes a folder for `purify --model`.

    iwmf-train my-faces/ my-photos/ -o my-model
    iwmf-train my-faces/ my-photos/ -o hardened --start my-model --attacks attacks.pt

An interrupted run goes on from its last checkpoint when started again.
"""

import argparse
import copy
import random
import time
from pathlib import Path

import torch
from diffusers import DDPMScheduler, UNet2DModel

from ..torch._diffusers import small_unet
from ._crops import read_folder
from ._denoising import Denoising
from ._hardening import Hardening
from ._muon import Muon

HARDENED_SHARE = 0.8  # the other steps keep it a score network at every timestep
CHECKPOINT_EVERY = 50


def learning_rate(peak: float, step: int, steps: int) -> float:
    """A short warm-up, a plateau, and a linear fall over the last 70%."""
    return peak * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps))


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
    network = network.to(device, memory_format=torch.channels_last).eval()
    average = copy.deepcopy(network).requires_grad_(False)

    hidden = {n: p for n, p in network.named_parameters() if p.ndim == 4 and "block" in n}
    muon = Muon(list(hidden.values()))
    adam = torch.optim.Adam(
        [p for n, p in network.named_parameters() if n not in hidden], betas=(0.9, 0.99), fused=True
    )

    checkpoint, first_step = args.output / "checkpoint.pt", 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        network.load_state_dict(state["network"])
        average.load_state_dict(state["average"])
        adam.load_state_dict(state["adam"])
        muon.momenta, first_step = state["momenta"], state["step"]
    random.seed(args.seed + first_step)
    torch.manual_seed(args.seed + first_step)
    print(f"{network.num_parameters():,} parameters, from step {first_step}", flush=True)

    losses, start = [], time.monotonic()
    for step in range(first_step, args.steps):
        with torch.autocast(device, torch.bfloat16, enabled=args.bfloat16):
            loss = (hardening if hardening and random.random() < HARDENED_SHARE else denoising).loss(network)

        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        rate = learning_rate(args.rate, step, args.steps)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        muon.step(rate)
        for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
            mean.lerp_(weight.detach(), max(0.005, 1 / (1 + step / 10)))

        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == args.steps:
            average.save_pretrained(args.output)
            scheduler.save_pretrained(args.output)
            state = {"network": network.state_dict(), "average": average.state_dict(), "adam": adam.state_dict()}
            torch.save(state | {"momenta": muon.momenta, "step": step + 1}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            print(
                f"step {step + 1}  loss {sum(losses) / len(losses):.4f}  {time.monotonic() - start:.0f} s", flush=True
            )
            losses = []
