"""Trains a network like the built-in one, against non-adaptive and white-box attacks. See docs/model-card.md.

    python python/tools/train_builtin.py --faces my-faces/ --photos my-photos/ -o my-model --minutes 90

A sixth of the time goes on removing noise, and the rest on removing attacks. With --start, all of it does, and some of
the attacks come under much more noise. With --student, it trains the small network of a preset instead. An interrupted
run goes on when started again.
"""

import argparse
from pathlib import Path

import torch
import torch.nn.functional as F
from iwmf.models import checked_device
from iwmf.torch._patch_unet import PatchUnet
from iwmf.train._command import BFLOAT16_HELP, run_trainer
from iwmf.train._run import Run
from iwmf.train._unet_training import batch_scale, compute_in_bfloat16, train_unet
from iwmf.train._unets import open_unet
from recipe import builtin_objective
from shading import grey_gradients
from stored_attacks import make_attacks
from student_recipe import student_objective
from surrogates import open_surrogates
from training_set import TrainingSet

WIDTHS = {None: [64, 64, 64], "balanced": [32, 48, 64], "fast": [16, 32, 64]}
PATCH, STUDENT_BATCHES = 4, 10


def linear_denoiser(images: TrainingSet, widths: list[int]) -> PatchUnet:
    """A new network that is the best linear denoiser at a typical noise, and need learn only what that misses."""
    network = PatchUnet(widths, PATCH)
    clean = 2 * torch.cat([images.batch("faces", 150), images.batch("photos", 100)]) - 1
    noisy = F.unfold(F.pixel_unshuffle(clean + 0.12 * torch.randn_like(clean), PATCH), 3, padding=1)
    inputs, outputs = (x.mT.flatten(0, 1).double() for x in (noisy, F.pixel_unshuffle(clean, PATCH).flatten(2)))
    with torch.no_grad():
        weight = network.conv_skip.weight
        weight.copy_(torch.linalg.solve(inputs.T @ inputs, inputs.T @ outputs).T.reshape(weight.shape))
        for name, parameter in network.named_parameters():
            parameter *= 0 if name.startswith(("conv_out", "conv_skip.bias")) else 0.1 if "conv2.weight" in name else 1
    return network


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--faces", type=Path, required=True, help="faces, aligned as for ArcFace")
    parser.add_argument("--photos", type=Path, required=True, help="any other photos")
    parser.add_argument("--fairface", type=Path, help="more faces: a folder of tars of FairFace's 101 x 101 crops")
    parser.add_argument("--start", help="builtin, or a folder of this script's or of `iwmf-train diffusion`, to refine")
    parser.add_argument("--student", choices=["balanced", "fast"], help="the preset to distil")
    parser.add_argument("--minutes", type=float, default=90, help="of training in all (90)")
    parser.add_argument("--bfloat16", action="store_true", help=BFLOAT16_HELP)


def train(args: argparse.Namespace) -> None:
    device, images = checked_device(None), TrainingSet(args.faces, args.photos, args.fairface)
    start, scale = open_unet(args.start) if args.start else None, batch_scale(device, args.bfloat16)
    run = Run(
        args.output, args.seed, images=[images.faces, images.photos, images.fairface], start=start, student=args.student
    )
    network, surrogates = (start or linear_denoiser(images, WIDTHS[args.student])).to(device), open_surrogates(device)
    if args.bfloat16:  # MobileNet's depthwise layers would be slower
        compute_in_bfloat16(surrogates["dlib"])
        compute_in_bfloat16(surrogates["detr"])
    if "attacks" not in run.state:  # this does not count as training time
        batches = min(round(scale * args.minutes / 3) + 1, 25 if device.type == "cpu" else 100)
        if args.student:
            batches = min(batches, STUDENT_BATCHES)
            run.state["gradients"] = grey_gradients(images, surrogates, batches, device)
        run.state["attacks"] = make_attacks(images, surrogates, batches, device)
    data = (images, surrogates, run.state["attacks"])
    if args.student:
        objective = student_objective(network, args.student, *data, run.state["gradients"], bool(start), scale)
    else:
        objective = builtin_objective(network, *data, bool(start), scale)
    train_unet(run, network, objective, args.minutes, "minutes", args.bfloat16)


if __name__ == "__main__":
    run_trainer("train_builtin.py", __name__)
