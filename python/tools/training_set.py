"""The faces and photos that the built-in network is trained on."""

import random
import tarfile
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from iwmf import InputError
from iwmf._pictures import as_rgb
from iwmf.train._images import as_tensor, augmented, random_crop, read_folder
from PIL import Image

SIDE = 112
OWN_FACES_SHARE = 0.35  # beside FairFace's, which are many, but soft
SOFTENED_SHARE = 0.6  # cameras give softer faces than portraits are


def read_fairface(folder: Path) -> list[Image.Image]:
    """From tars of 101 x 101 faces, placed as ArcFace's alignment places them."""
    faces = []
    for path in sorted(folder.glob("*.tar")):
        with tarfile.open(path) as tar:
            for member in tar:
                if member.name.endswith(".webp") and (file := tar.extractfile(member)):
                    pixels = np.asarray(as_rgb(file.read()).resize((101, 101)))
                    faces.append(Image.fromarray(np.pad(pixels, ((20, 0), (6, 5), (0, 0)), "edge")[:SIDE]))
    if not faces:
        raise InputError(f"{folder}: no tar of .webp faces found")
    return faces


def random_window(images: torch.Tensor, size: int) -> torch.Tensor:
    top, left = (random.randint(0, SIDE - size) for _ in range(2))
    return images[..., top : top + size, left : left + size]


class TrainingSet:
    def __init__(self, faces: Path, photos: Path, fairface: Path | None) -> None:
        self.faces = [face.resize((SIDE, SIDE)) for face in read_folder(faces)]
        self.photos = read_folder(photos)
        self.fairface = read_fairface(fairface) if fairface else []

    def face(self, size: int) -> torch.Tensor:
        own = not self.fairface or random.random() < OWN_FACES_SHARE
        face = as_tensor(random.choice(self.faces if own else self.fairface))
        if own and random.random() < SOFTENED_SHARE:
            small = F.interpolate(face[None], random.randint(60, 104), mode="bilinear", antialias=True)
            face = F.interpolate(small, SIDE, mode="bicubic")[0].clamp(0, 1)
        return random_window(face, size)

    def batch(self, kind: str, count: int, size: int = SIDE) -> torch.Tensor:
        """Random crops of "faces" or "photos": N x 3 x size x size, in [0, 1]."""
        crop = self.face if kind == "faces" else lambda size: random_crop(random.choice(self.photos), size)
        return augmented(torch.stack([crop(size) for _ in range(count)]))
