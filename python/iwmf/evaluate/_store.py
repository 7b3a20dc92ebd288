"""Attacked images on disk, so that no attack is made twice."""

import hashlib
import secrets
from pathlib import Path

import torch
from PIL import Image

from .._pictures import read_pictures
from ..attacks import Attack
from ._filters import from_bytes, to_bytes
from ._tasks import Task


class Store:
    """One PNG for each case. Its name has a hash of the model, case and attack, so runs may share a folder."""

    def __init__(self, folder: Path, task: Task, attack: Attack, *circumstances: object) -> None:
        self.folder, self.task = folder / str(attack).replace(":", "-"), task
        self.key = repr((task.model.digest, str(attack), *circumstances)).encode()

    def file(self, case: int) -> Path:
        return self.folder / f"{case:05}-{hashlib.sha256(self.key + self.task.case_bytes(case)).hexdigest()[:16]}.png"

    def missing(self, cases: torch.Tensor) -> torch.Tensor:
        return cases[[not self.file(case).exists() for case in cases.tolist()]]

    def load(self, cases: torch.Tensor) -> torch.Tensor:
        height, width = self.task.images.shape[2:]
        return from_bytes(read_pictures(map(self.file, cases.tolist()), (height, width)))

    def save(self, cases: torch.Tensor, images: torch.Tensor) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for case, pixels in zip(cases.tolist(), to_bytes(images), strict=True):
            Image.fromarray(pixels).save(partial := self.folder / f".{secrets.token_hex(8)}.part", "PNG")
            partial.replace(self.file(case))
