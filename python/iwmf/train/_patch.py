"""Trains a network like the built-in one, against attackers with and without its weights.

    iwmf-train-patch --faces my-faces/ --photos my-photos/ -o my-model --minutes 90

A sixth of the time goes on removing noise, and the rest on removing attacks. With --start, all of it does, and
some of the attacks come under much more noise.
An interrupted run goes on from its last checkpoint when started again.
"""

import argparse
import random
from pathlib import Path

import torch

from ..torch._patch_unet import PatchUnet, holds_patch_unet
from ._bfloat16 import compute_in_bfloat16
from ._learner import CHECKPOINT, Learner, batch_scale, positive, save_whole, train_for
from ._patch_folders import open_patch_unet
from ._patch_losses import start_as_linear_filter
from ._pictures import Pictures
from ._recipe import Recipe
from ._stored_attacks import make_attacks
from ._surrogates import FaceSurrogate, MobileSurrogate, PhotoSurrogate

WIDTHS, PATCH = [64, 64, 64], 4


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faces", type=Path, required=True, help="faces, aligned as for ArcFace")
    parser.add_argument("--photos", type=Path, required=True, help="any other photos")
    parser.add_argument("--fairface", type=Path, help="more faces: a folder of tars of FairFace's 101 x 101 crops")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--start", help="builtin, or a folder of this command's, to go on from")
    parser.add_argument("--minutes", type=positive, default=90, help="of training in all (90)")
    parser.add_argument("--pause-after", type=positive, metavar="MINUTES", help="stop this run early, to go on later")
    parser.add_argument("--bfloat16", action="store_true", help="faster with AVX-512 BF16 or a GPU, else far slower")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    resuming = holds_patch_unet(args.output) and (args.output / CHECKPOINT).exists()
    if (args.output / "config.json").exists() and not resuming:
        raise SystemExit(f"{args.output}: this folder holds another model; choose a new one")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    scale = batch_scale(device, args.bfloat16)
    torch.set_flush_denormal(True)
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    pictures = Pictures(args.faces, args.photos, args.fairface)
    if resuming or args.start:
        network = open_patch_unet(args.output if resuming else args.start)
    else:
        start_as_linear_filter(network := PatchUnet(WIDTHS, PATCH), pictures)

    models: dict[str, torch.nn.Module] = {
        "dlib": FaceSurrogate(),
        "detr": PhotoSurrogate(),
        "mobile": MobileSurrogate(),
    }
    surrogates = {name: model.to(device) for name, model in models.items()}
    learner = Learner(network, device, args.seed)
    if args.bfloat16:  # MobileNet's depthwise layers would be slower
        for model in (network, surrogates["dlib"], surrogates["detr"]):
            compute_in_bfloat16(model)

    stored = args.output / "attacks.pt"
    if not stored.exists():
        print("attacking the surrogate models, which does not count as training time", flush=True)
        batches = min(round(scale * args.minutes / 3) + 1, 25 if device == "cpu" else 100)
        save_whole(make_attacks(pictures, surrogates, batches, device), stored)

    learner.resume(args.output)
    recipe = Recipe(network, pictures, surrogates, torch.load(stored), bool(args.start), scale)
    train_for(learner, recipe, args.output, args.minutes, args.pause_after)
