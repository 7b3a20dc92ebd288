"""The user's images, at the size that the model sees."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from .._pictures import picture_files, read_pictures
from ._errors import EvaluationError

ROLES = ("enrolled", "genuine", "impostor")


def read_images(paths: list[Path], size: tuple[int, int]) -> torch.Tensor:
    return torch.from_numpy(read_pictures(paths, size)).permute(0, 3, 1, 2) / 255


def read_array(path: Path) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise EvaluationError(f"{path}: cannot read it as a .npy array of numbers: {error}") from error
    if not isinstance(array, np.ndarray) or array.ndim == 0 or array.dtype.kind not in "iuf":
        raise EvaluationError(f"{path}: it must hold one array of numbers")
    return array


def size_of_array(path: Path) -> tuple[int, int] | None:
    """Of its images. None for a folder."""
    return tuple(as_images(read_array(path)[:1], path).shape[2:]) if path.suffix.lower() == ".npy" else None


def as_images(images: Any, name: object) -> torch.Tensor:
    """A batch of bytes or of values in [0, 1], with the channels first or last, as 8 bits in N x 3 x H x W."""
    batch = images.detach().cpu() if isinstance(images, torch.Tensor) else torch.from_numpy(np.array(images))
    if batch.ndim != 4 or batch.numel() == 0 or 3 not in (batch.shape[1], batch.shape[3]):
        raise EvaluationError(f"{name}: expected N x 3 x H x W or N x H x W x 3, but got {tuple(batch.shape)}")
    levels = 255 * batch.float() if batch.is_floating_point() else batch.float()
    if not (levels.min() > -0.5 and levels.max() < 255.5):
        found = f"{batch.float().min():g} to {batch.float().max():g}"
        advice = "give the normalisation as mean and std"
        raise EvaluationError(f"{name}: pixels must be bytes, or floating from 0 to 1, but are {found}; {advice}")
    return (levels if batch.shape[1] == 3 else levels.permute(0, 3, 1, 2)).round() / 255


def face_files(folder: Path, part: slice = slice(None), skipped: tuple[Path, ...] = ()) -> list[list[Path]]:
    """The enrolled, genuine and impostor photos, from folders of those names or from a folder for each person.

    Without photos of impostors, each person's is the next person.
    """
    if (folder / ROLES[0]).is_dir():
        given = ROLES if (folder / ROLES[2]).is_dir() else ROLES[:2]
        roles = [picture_files(folder / role, skipped)[part] for role in given]
        if len({tuple(path.stem for path in paths) for paths in roles}) != 1:
            raise EvaluationError(f"{folder}: {', '.join(given)} must hold files of the same names")
    else:
        people: dict[Path, list[Path]] = {}
        for path in picture_files(folder, skipped):
            people.setdefault(path.parent, []).append(path)
        pairs = [photos for photos in people.values() if len(photos) > 1][part]
        roles = [[photos[shot] for photos in pairs] for shot in (0, 1)]
    if len(roles[0]) < 2:
        raise EvaluationError(f"{folder}: needs a folder of two photos for each of two or more people")
    return [*roles, roles[1][1:] + roles[1][:1]][:3]
