"""Attacks training images through the surrogate models, and stores the perturbations for `iwmf-train --attacks`.

iwmf-train-attacks --faces aligned-faces/ --photos my-photos/ -o attacks.pt
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from ._crops import random_crop, read_folder
from ._surrogates import FaceSurrogate, PhotoSurrogate

SIDE, EPSILON, BATCH = 112, 8 / 255, 8
View = Callable[[torch.Tensor], list[torch.Tensor]]


def perturbations(images: torch.Tensor, views: list[View], steps: int) -> torch.Tensor:
    """PGD towards the features of the next image in the batch. The views take turns."""
    targets = [view(images.roll(1, 0))[-1] for view in views]
    attacked = images
    for step in range(steps):
        attacked = attacked.detach().requires_grad_()
        distance = (views[step % len(views)](attacked)[-1] - targets[step % len(views)]).square().sum()
        attacked = attacked - 2 / 255 * torch.autograd.grad(distance, attacked)[0].sign()
        attacked = attacked.clamp(images - EPSILON, images + EPSILON).clamp(0, 1)
    return attacked.detach() - images


def attack_all(pictures: list[Image.Image], views: list[View], steps: int, device: str) -> dict[str, torch.Tensor]:
    random.shuffle(pictures)
    images = torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])).permute(0, 3, 1, 2)
    changes = [perturbations(batch.to(device) / 255, views, steps).cpu() for batch in images.split(BATCH)]
    return {"images": images, "perturbations": (255 * torch.cat(changes)).round().to(torch.int8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faces", type=Path, required=True, help="faces, aligned as for ArcFace")
    parser.add_argument("--photos", type=Path, required=True, help="any other photos")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--bfloat16", action="store_true", help="faster with AVX-512 BF16 or a GPU, else far slower")
    args = parser.parse_args()
    random.seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    faces = [face.resize((SIDE, SIDE)) for face in read_folder(args.faces)]
    photos = [random_crop(photo, SIDE) for photo in read_folder(args.photos)]
    matcher = FaceSurrogate().to(device)
    with torch.autocast(device, torch.bfloat16, enabled=args.bfloat16):
        attacks = {
            "faces": attack_all(faces, [partial(matcher, whole=True), matcher], 14, device),
            "photos": attack_all(photos, [PhotoSurrogate().to(device)], 6, device),
        }
    args.output.parent.mkdir(parents=True, exist_ok=True)
    torch.save(attacks, args.output)
