"""The user's images, at the size that the model sees."""

import csv
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

from ._errors import EvaluationError

ROLES = ("enrolled", "genuine", "impostor")


def image_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise EvaluationError(f"{folder}: there is no such folder")
    suffixes = {suffix for suffix, kind in Image.registered_extensions().items() if kind in Image.OPEN}
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in suffixes and not p.name.startswith("."))


def read_image(path: Path, size: tuple[int, int]) -> np.ndarray:
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # convert() would clip 16 bits
                image = Image.fromarray((np.asarray(image) / 257).round().astype(np.uint8))
            return np.asarray(ImageOps.fit(image.convert("RGB"), size[::-1]))
    except (OSError, Image.DecompressionBombError) as error:
        raise EvaluationError(f"{path}: {error}") from error


def read_images(paths: list[Path], size: tuple[int, int]) -> torch.Tensor:
    return torch.from_numpy(np.stack([read_image(path, size) for path in paths])).permute(0, 3, 1, 2) / 255


def face_files(folder: Path) -> list[list[Path]]:
    """The enrolled, genuine and impostor photos, from folders of those names or from a folder for each person."""
    if (folder / ROLES[0]).is_dir():
        roles = [image_files(folder / role) for role in ROLES]
        if len({tuple(path.stem for path in paths) for paths in roles}) != 1:
            raise EvaluationError(f"{folder}: {', '.join(ROLES)} must hold files of the same names")
    else:
        people: dict[Path, list[Path]] = {}
        for path in image_files(folder):
            people.setdefault(path.parent, []).append(path)
        pairs = [photos for photos in people.values() if len(photos) > 1]
        genuine = [photos[1] for photos in pairs]
        roles = [[photos[0] for photos in pairs], genuine, genuine[1:] + genuine[:1]]
    if len(roles[0]) < 2:
        raise EvaluationError(f"{folder}: needs a folder of two photos for each of two or more people")
    return roles


def read_labels(table: Path, folder: Path, paths: list[Path]) -> torch.Tensor:
    """Rows of a file's name and its class's number. A header and further columns are ignored."""
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            labels = {row[0].strip(): row[1].strip() for row in csv.reader(file) if len(row) > 1}
    except (OSError, UnicodeError, csv.Error) as error:
        raise EvaluationError(f"{table}: cannot read it as CSV in UTF-8: {error}") from error
    names = [path.relative_to(folder).as_posix() for path in paths]
    for name in names:
        if not labels.get(name, "").isdecimal():
            raise EvaluationError(f"{table}: no row of the form `{name},NUMBER`")
    return torch.tensor([int(labels[name]) for name in names])
