#!/usr/bin/env python3
"""A purifier's errors by group: how far it moves a face's embedding, and how often PGD survives it.

    groups.py groups.tar --model mobilefacenet.onnx --mean .485 .456 .406 --std .229 .224 .225 --threshold 0.343

The tar is a WebDataset of FairFace's 101 x 101 pictures, each with a .json of its race, age and gender. Each attacked
face poses as another of its own race and gender. It needs iwmf[evaluate].
"""

import argparse
import io
import json
import tarfile
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from iwmf.attacks import Attack
from iwmf.evaluate._defences import make_defence
from iwmf.evaluate._figures import rate
from iwmf.evaluate._filters import from_bytes
from iwmf.evaluate._report import table
from iwmf.evaluate._tables import cell
from iwmf.evaluate._task_attacks import attack_undefended
from iwmf.evaluate._tasks import Verification
from iwmf.models import add_model_flags, model_options, open_differentiable
from PIL import Image

KEYS = ("race", "age", "gender")


def read_faces(path: Path) -> tuple[torch.Tensor, list[dict[str, str]]]:
    """Padded, so that the eyes are where ArcFace's alignment puts them."""
    pictures, facts = {}, {}
    with tarfile.open(path) as tar:
        for member in tar:
            if file := tar.extractfile(member):
                key, _, kind = member.name.rpartition(".")
                if kind == "json":
                    facts[key] = json.load(file)
                else:
                    picture = np.asarray(Image.open(io.BytesIO(file.read())).convert("RGB"))
                    pictures[key] = np.pad(picture, ((20, 0), (6, 5), (0, 0)), "edge")[:112]
    return from_bytes(np.stack([pictures[key] for key in facts])), list(facts.values())


def pairs_of(facts: list[dict[str, str]], count: int) -> tuple[list[int], list[int]]:
    """The attackers, `count` of each race and gender, and the next face of the same as each one's target."""
    groups: dict[tuple[str, str], list[int]] = {}
    for index in np.random.default_rng(0).permutation(len(facts)).tolist():
        groups.setdefault((facts[index]["race"], facts[index]["gender"]), []).append(index)
    pairs = [pair for faces in groups.values() for pair in list(zip(faces, faces[1:], strict=False))[:count]]
    return [attacker for attacker, _ in pairs], [target for _, target in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tar", type=Path)
    parser.add_argument("--model", required=True)
    add_model_flags(parser)
    parser.add_argument("--threshold", type=float, required=True, help="the row's own, from iwmf-evaluate")
    parser.add_argument("--row", default="balanced", help="as in iwmf-evaluate (balanced)")
    parser.add_argument("--attack", default="pgd:linf:8", type=Attack.parse, help="a non-adaptive one (pgd:linf:8)")
    parser.add_argument("--count", type=int, default=15, help="attacks for each race and gender (15)")
    parser.add_argument("--draws", type=int, default=3, help="of the purifier, for each attack (3)")
    args = parser.parse_args()
    torch.manual_seed(0)
    model, defence = open_differentiable(args.model, **model_options(args)), make_defence(args.row)
    faces, facts = read_faces(args.tar)

    raw, purified = (F.normalize(model.outputs(images)) for images in (faces, defence(faces)))
    moved = 1 - (raw * purified).sum(1)
    accepted = (purified @ raw.T > args.threshold).fill_diagonal_(False)
    attackers, targets = pairs_of(facts, args.count)
    task = Verification(model, [faces[targets], faces[targets], faces[attackers]], 0.001, frr=None, dodging=False)
    attacked, cases = attack_undefended(args.attack, task, len(attackers)), torch.arange(len(attackers))
    survived = torch.stack(
        [task.margins(model.outputs(defence(attacked)), cases, args.threshold) > 0 for _ in range(args.draws)]
    )

    groups = {"Everyone": torch.ones(len(facts), dtype=torch.bool)}
    for key in KEYS:
        for value in sorted({fact[key] for fact in facts}):
            groups[f"{key.capitalize()}: {value}"] = torch.tensor([fact[key] == value for fact in facts])
    rows = []
    for name, members in groups.items():
        size, tried = int(members.sum()), members[attackers]
        distances = [f"{moved[members].quantile(share):.3f}" for share in (0.5, 0.95)]
        impostors = f"{100 * accepted[members][:, members].sum() / (size * (size - 1)):.2f}"
        attacks = [str(int(tried.sum())), cell(rate(survived[:, tried])) if tried.any() else ""]
        rows.append([name, str(size), *distances, impostors, *attacks])
    print(f"`{args.row}`, at a threshold of {args.threshold:g}. A face moves by 1 less the cosine.\n")
    header = ["Group", "Faces", "Moved: median", "Moved: 95th percentile", "Impostors of the group accepted, %"]
    print(table([*header, "Attacks", f"`{args.attack}` survives, %"], rows))


if __name__ == "__main__":
    main()
