#!/usr/bin/env python3
"""Attacks the sample face, and draws the picture in the docs. It needs iwmf[evaluate].

picture.py mobilefacenet.onnx --threshold 0.343
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import torch
from iwmf.attacks import Attack
from iwmf.evaluate._defences import make_defence
from iwmf.evaluate._filters import to_bytes
from iwmf.evaluate._folders import read_images
from iwmf.evaluate._task_attacks import attack_undefended
from iwmf.evaluate._tasks import Verification
from iwmf.models import DifferentiableModel, open_differentiable
from matplotlib.figure import Figure
from PIL import Image

HERE = Path(__file__).parent
DRAWS = 20  # one could be lucky


def impersonation(matcher: DifferentiableModel) -> Verification:
    """Its first case is face.png, presented as the person of enrolled.png."""
    with tempfile.TemporaryDirectory() as folder:
        for person, portrait in (("a", "enrolled.png"), ("b", "face.png")):
            Path(folder, person).mkdir()
            for photo in ("1.png", "2.png"):
                shutil.copy(HERE / portrait, Path(folder, person, photo))
        return Verification(matcher, Path(folder), false_accept_rate=0.001, dodging=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("matcher", help="an ONNX face matcher with ImageNet's normalisation")
    parser.add_argument("purify", nargs="?", help="a purify program to use in place of the package")
    parser.add_argument("--threshold", type=float, required=True, help="the cosine above which a face is accepted")
    args = parser.parse_args()
    matcher = open_differentiable(args.matcher, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    task = impersonation(matcher)
    attacked = attack_undefended(Attack.parse("pgd:linf:4"), task, 1)
    Image.fromarray(to_bytes(attacked)[0]).save(HERE / "attacked.png")

    panels = {
        "Enrolled": read_images([HERE / "enrolled.png"], matcher.size),
        "Someone else": task.images[:1],
        "Attacked": attacked,
        f"Purified, {DRAWS} draws": make_defence("balanced --seed 0", args.purify)(attacked.repeat(DRAWS, 1, 1, 1)),
    }
    figure = Figure((8, 2.6), layout="constrained")
    for axes, (title, images) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.imshow(to_bytes(images)[0], interpolation="nearest")
        axes.set(title=title, xticks=[], yticks=[])
        if title != "Enrolled":
            cosines = task.logits(matcher.outputs(images), torch.tensor([0]), args.threshold)[:, 1]
            accepted = int((cosines > args.threshold).sum())
            verdict = {0: "rejected", len(images): "accepted"}.get(accepted, f"{accepted} accepted")
            axes.set_xlabel(f"{cosines.mean():.2f}: {verdict}", color="firebrick" if accepted else "darkgreen", size=12)
    figure.savefig(HERE.parents[1] / "docs/pictures/attack.png", dpi=100)


if __name__ == "__main__":
    main()
