#!/usr/bin/env python3
"""Attacks the sample face, and draws the picture in the docs. It needs iwmf[evaluate].

picture.py mobilefacenet.onnx --threshold 0.343
"""

import argparse
from pathlib import Path

import torch
from iwmf._pictures import read_pictures
from iwmf.attacks import Attack
from iwmf.evaluate._defences import make_defence
from iwmf.evaluate._filters import from_bytes, to_bytes
from iwmf.evaluate._task_attacks import attack_undefended
from iwmf.evaluate._tasks import Verification
from iwmf.models import open_differentiable
from matplotlib.figure import Figure
from PIL import Image

HERE = Path(__file__).parent
DRAWS = 20  # one could be lucky


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("matcher", help="an ONNX face matcher with ImageNet's normalisation")
    parser.add_argument("--threshold", type=float, required=True, help="the cosine above which a face is accepted")
    args = parser.parse_args()
    matcher = open_differentiable(args.matcher, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    enrolled, face = from_bytes(read_pictures([HERE / "enrolled.png", HERE / "face.png"], matcher.size)).split(1)
    task = Verification(matcher, [enrolled, enrolled, face], far=0.001, frr=None, dodging=False)
    attacked = attack_undefended(Attack.parse("pgd:linf:4"), task, 1)
    Image.fromarray(to_bytes(attacked)[0]).save(HERE / "attacked.png")

    panels = {
        "Enrolled": enrolled,
        "Someone else": face,
        "Attacked": attacked,
        f"Purified, {DRAWS} draws": make_defence("balanced --seed 0")(attacked.repeat(DRAWS, 1, 1, 1)),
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
