#!/usr/bin/env python3
"""Attacks in files that are larger than the model's input. It needs iwmf[evaluate] and timm.

tests/benchmarks/scales.py DATA report CACHE    # DATA holds faces/ and photos/, and CACHE keeps the attacks
"""

import csv
import sys
from functools import partial
from pathlib import Path

import iwmf
import numpy as np
import onnxruntime
import timm
import torch
import torch.nn.functional as F
from iwmf.evaluate._filters import Blur, Jpeg
from PIL import Image

MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
FACTORS, BUDGET, STEPS, FAR = (1, 2, 3), 4 / 255, 10, 1e-3


def read(files):
    return torch.from_numpy(np.stack([Image.open(file).convert("RGB") for file in files])).permute(0, 3, 1, 2)


def as_bytes(images):
    return (255 * images).round().clamp(0, 255).byte()


def enlarged(images, factor):
    return as_bytes(F.interpolate(images / 255, scale_factor=factor, mode="bicubic"))


def filtered(baseline, images):
    return as_bytes(baseline(images / 255))


def model_input(images, side):
    return (F.interpolate(images, side, mode="bilinear", antialias=True) - MEAN) / STD


@torch.no_grad()
def outputs(model, defence, images):
    return torch.cat([model(defence(part) / 255) for part in images.split(10)])


class Photos:
    """ResNet-18's accuracy: clean, under PGD that is then enlarged, and under PGD through the model's resize."""

    side, columns = 224, ("Clean", "Enlarged PGD", "PGD through the resize")

    def __init__(self, data, part, cache):
        rows = list(csv.DictReader((data / f"photos/{part}.csv").read_text(encoding="utf-8").splitlines()))
        self.clean = read(data / "photos" / part / row["file"] for row in rows)
        self.labels = torch.tensor([int(row["imagenet_class"]) for row in rows])
        self.network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval().requires_grad_(False)
        self.cache = cache / part
        self.cache.mkdir(parents=True, exist_ok=True)

    def model(self, images):
        return self.network(model_input(images, self.side).contiguous(memory_format=torch.channels_last))

    def pgd(self, images, labels):
        x = clean = images / 255
        for _ in range(STEPS):
            (gradient,) = torch.autograd.grad(F.cross_entropy(self.model(x.requires_grad_()), labels), x)
            x = (x.detach() + BUDGET / 4 * gradient.sign()).clamp(clean - BUDGET, clean + BUDGET).clamp(0, 1)
        return as_bytes(x)

    def attacked(self, factor):
        if not (file := self.cache / f"{factor}.pt").exists():
            parts = map(self.pgd, enlarged(self.clean, factor).split(10), self.labels.split(10))
            torch.save(torch.cat(list(parts)), file)
        return torch.load(file)

    def figures(self, defence, factor):
        sets = [enlarged(self.clean, factor), enlarged(self.attacked(1), factor), self.attacked(factor)]
        return [(outputs(self.model, defence, one).argmax(1) == self.labels).float().mean() for one in sets]


class Faces:
    """MobileFaceNet at the threshold for FAR, with the data's own attacks at 8/255."""

    side, columns = 112, ("FRR", "Enlarged PGD accepted")

    def __init__(self, data, part, count=None):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(data / "faces/mobilefacenet.onnx", options)
        enrolled, *self.presented = (
            read(sorted((data / "faces" / part / role).iterdir())[:count])
            for role in ("enrolled", "genuine", "attacked")
        )
        self.templates = outputs(self.model, lambda images: images, enrolled)

    def model(self, images):
        name, faces = self.session.get_inputs()[0].name, model_input(images, self.side).contiguous().numpy()
        return F.normalize(
            torch.tensor(np.concatenate([self.session.run(None, {name: one[None]})[0] for one in faces]))
        )

    def figures(self, defence, factor):
        genuine, attacked = (
            outputs(self.model, defence, enlarged(images, factor)) @ self.templates.T for images in self.presented
        )
        threshold = genuine[~torch.eye(len(genuine), dtype=torch.bool)].quantile(1 - FAR)
        return [(genuine.diag() <= threshold).float().mean(), (attacked.diag() > threshold).float().mean()]


def main():
    data, part, cache = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    for task in (Faces(data, part), Photos(data, part, cache)):
        print("\n| File | Defence |", *(f"{column} |" for column in task.columns))
        print("| --- " * (2 + len(task.columns)) + "|")
        for factor in FACTORS:
            side = factor * task.side
            defences = {
                "None": lambda images: images,
                "Blur": partial(filtered, Blur(1.5 * factor)),
                "JPEG": partial(filtered, Jpeg(10)),
                "Default": partial(iwmf.Purifier(), seed=1),
            }
            if factor > 1:
                defences["The file's scale alone"] = partial(iwmf.Purifier(size=side), seed=1)
                defences[f"`size={task.side}`"] = partial(iwmf.Purifier(size=task.side), seed=1)
            for name, defence in defences.items():
                cells = (f"{100 * figure:.0f} |" for figure in task.figures(defence, factor))
                print(f"| {side} | {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
