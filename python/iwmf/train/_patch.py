"""Trains a patch U-Net, which is several times as fast as the built-in network, and writes a folder for `--model`.

    iwmf-train-patch --faces my-faces/ --photos my-photos/ -o my-model --minutes 30

A third of the time goes on removing noise, and the rest on removing attacks; with --start, all of it does.
An interrupted run goes on from its last checkpoint when started again.
"""

import argparse
import copy
import random
import time
from collections.abc import Iterable
from pathlib import Path

import torch

from .. import Error, Purifier
from ..torch._patch_unet import PatchUnet, holds_patch_unet, load_patch_unet
from ._muon import Muon
from ._patch_losses import Attacker, denoising_loss, start_as_linear_filter
from ._pictures import Pictures

PATCH = 4
CHECKPOINT_SECONDS = 60
DENOISING_SHARE = 0.15  # of the hardening's batches
SLOW_LAYERS = {"conv_out.weight": 0.1, "conv_skip.weight": 0.05, "conv_skip.bias": 0.05}  # each moves pixels directly


class Learner:
    """A network, its optimisers, and the moving average of its weights, which is the result."""

    def __init__(self, network: PatchUnet) -> None:
        self.network, self.average, self.steps = network, copy.deepcopy(network).requires_grad_(False), 0
        weights = dict(network.named_parameters())
        hidden = {name: weight for name, weight in weights.items() if weight.ndim == 4 and "block" in name}
        groups = [{"params": [weights[name]], "share": share} for name, share in SLOW_LAYERS.items()]
        rest = [weight for name, weight in weights.items() if name not in hidden and name not in SLOW_LAYERS]
        self.muon = Muon(list(hidden.values()))
        self.adam = torch.optim.Adam([*groups, {"params": rest, "share": 1}], betas=(0.9, 0.99), fused=True)

    def learn(self, losses: Iterable[torch.Tensor], rate: float) -> None:
        for loss in losses:
            self.network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            self.steps += 1
            warmed = rate * min(self.steps / 40, 1)
            for group in self.adam.param_groups:
                group["lr"] = warmed * group["share"]
            self.adam.step()
            self.muon.step(warmed)
            for mean, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(weight.detach(), max(0.01, 1 / (1 + self.steps / 10)))

    def save(self, folder: Path, seconds: float) -> None:
        self.average.save(folder)
        state = {name: getattr(self, name).state_dict() for name in ("network", "average", "adam")}
        torch.save(state | {"momenta": self.muon.momenta, "steps": self.steps, "seconds": seconds}, folder / "part")
        (folder / "part").replace(folder / "checkpoint.pt")

    def resume(self, folder: Path, device: str) -> float:
        """Returns the seconds that have been spent."""
        state = torch.load(folder / "checkpoint.pt", map_location=device)
        for name in ("network", "average", "adam"):
            getattr(self, name).load_state_dict(state[name])
        self.muon.momenta, self.steps = state["momenta"], state["steps"]
        return state["seconds"]


def positive(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise argparse.ArgumentTypeError(f"it must be above 0, but is {text}")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faces", type=Path, required=True, help="faces, aligned as for ArcFace")
    parser.add_argument("--photos", type=Path, required=True, help="any other photos")
    parser.add_argument("--fairface", type=Path, help="more faces: a folder of tars of FairFace's 101 x 101 crops")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--start", type=Path, help="a folder of this command's to go on from")
    parser.add_argument("--minutes", type=positive, default=30, help="of training in all (30)")
    parser.add_argument("--pause-after", type=positive, metavar="MINUTES", help="stop this run early, to go on later")
    parser.add_argument(
        "--replays", type=int, choices=range(1, 9), default=1, help="over 1, an attacker who has the network takes part"
    )
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def first_network(start: Path | None, pictures: Pictures) -> PatchUnet:
    if start is None:
        network = PatchUnet([64, 96, 128], PATCH)
        start_as_linear_filter(network, pictures)
        return network
    if not holds_patch_unet(start):
        raise SystemExit(f"{start}: this is not a folder that iwmf-train-patch wrote")
    try:
        Purifier(model=start)
    except Error as error:
        raise SystemExit(str(error)) from error
    return load_patch_unet(start)


def ready_attacker(pictures: Pictures, args: argparse.Namespace, device: str) -> Attacker:
    attacker, stored = Attacker(pictures, device), args.output / "attacks.pt"
    if not stored.exists():
        print("attacking the surrogate models, which does not count as training time", flush=True)
        args.output.mkdir(parents=True, exist_ok=True)
        torch.save(attacker.make_attacks(min(round(2 * args.minutes) + 1, 200)), args.output / "part")
        (args.output / "part").replace(stored)
    attacker.attacks = torch.load(stored)
    return attacker


def main() -> None:
    args = parse_arguments()
    resuming = (args.output / "checkpoint.pt").exists()
    if (args.output / "config.json").exists() and not (resuming and holds_patch_unet(args.output)):
        raise SystemExit(f"{args.output}: this folder holds another model; choose a new one")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_flush_denormal(True)
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    pictures = Pictures(args.faces, args.photos, args.fairface)
    network = first_network(args.output if resuming else args.start, pictures)
    learner = Learner(network.to(device, memory_format=torch.channels_last))
    spent = learner.resume(args.output, device) if resuming else 0.0
    random.seed(args.seed + learner.steps)
    torch.manual_seed(args.seed + learner.steps)
    attacker = ready_attacker(pictures, args, device)

    total = 60 * args.minutes
    end = min(total, spent + 60 * args.pause_after) if args.pause_after else total
    denoising_end, saved = 0 if args.start else total / 3, spent
    while spent < end:
        began = time.monotonic()
        if spent < denoising_end:
            learner.learn([denoising_loss(network, pictures, device)], 3e-3)
        else:
            rate = 2e-3 * min(1, (1.05 - (spent - denoising_end) / (total - denoising_end)) / 0.7)
            plain = random.random() < DENOISING_SHARE
            losses = (
                [0.3 * denoising_loss(network, pictures, device)] if plain else attacker.losses(network, args.replays)
            )
            learner.learn(losses, rate)
        spent += time.monotonic() - began
        if spent >= min(end, saved + CHECKPOINT_SECONDS):
            learner.save(args.output, saved := spent)
            print(f"step {learner.steps}, {spent / 60:.1f} of {args.minutes:g} minutes", flush=True)
