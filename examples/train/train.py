#!/usr/bin/env python3
"""Trains a small diffusion model on folders of images, and writes a folder for `purify --model`.

    train.py my-faces/ my-photos/ -o my-model

An interrupted run goes on from its last checkpoint when started again.
"""

import argparse
import copy
import math
import random
import time
from pathlib import Path

import torch
from crops import random_batch, read_folder
from diffusers import DDPMScheduler, UNet2DModel
from muon import Muon

# Group normalisation sees the whole input, so the network must meet several sizes. (size, count):
BATCH_SHAPES = [(32, 24), (48, 12), (48, 12), (64, 6), (64, 6), (112, 2)]
CHECKPOINT_EVERY = 50


def make_network(widths: list[int]) -> UNet2DModel:
    """No attention and no fixed size: the cost is linear in the pixels, at any size."""
    return UNet2DModel(
        sample_size=None,
        block_out_channels=tuple(widths),
        down_block_types=("DownBlock2D",) * len(widths),
        up_block_types=("UpBlock2D",) * len(widths),
        layers_per_block=1,
        norm_num_groups=8,
        add_attention=False,
    )


def random_timesteps(sigmas: torch.Tensor, count: int) -> torch.Tensor:
    """A quarter uniform, for the samplers; the rest log-normal around the noise that purifiers add."""
    focused = torch.searchsorted(sigmas, (math.log(0.25) + 0.8 * torch.randn(count)).exp())
    uniform = torch.randint(len(sigmas), (count,))
    return torch.where(torch.rand(count) < 0.25, uniform, focused).clamp_max(len(sigmas) - 1)


def learning_rate(peak: float, step: int, steps: int) -> float:
    """A short warm-up, a plateau, and a linear fall over the last 70%."""
    return peak * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="images; each folder is drawn equally often")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--widths", type=int, nargs="+", default=[32, 48, 64, 64], help="multiples of 8")
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--bfloat16", action="store_true", help="faster with AVX-512 BF16 or a GPU, else far slower")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    folders = [read_folder(folder) for folder in args.folders]
    torch.manual_seed(args.seed)
    # There is no dropout, so eval() changes one thing: diffusers keeps the faster channels-last layout.
    network = make_network(args.widths).to(device, memory_format=torch.channels_last).eval()
    average = copy.deepcopy(network).requires_grad_(False)
    scheduler = DDPMScheduler()
    sigmas = (1 / scheduler.alphas_cumprod - 1).sqrt()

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
        size, count = random.choice(BATCH_SHAPES)
        clean = random_batch(folders, count, size).to(device)
        timesteps, noise = random_timesteps(sigmas, count).to(device), torch.randn_like(clean)
        noisy = scheduler.add_noise(clean, noise, timesteps).contiguous(memory_format=torch.channels_last)
        with torch.autocast(device, torch.bfloat16, enabled=args.bfloat16):
            predicted = network(noisy, timesteps).sample
        # The error of the noise falls steeply with the level, so high levels are weighted back up.
        weights = (1 + 3 * sigmas.to(device)[timesteps]).clamp_max(10)
        loss = (weights * (predicted.float() - noise).square().mean((1, 2, 3))).mean()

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


if __name__ == "__main__":
    main()
