"""The user's images and labels, from Python or from files, as columns: one batch for each part of a case."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .._errors import InputError
from .._pictures import picture_files, read_pictures
from ..models import DifferentiableModel
from ._labels import class_numbers, folder_labels, table_labels

ROLES = ("enrolled", "genuine", "impostor")


def as_tensor(values: Any) -> torch.Tensor:
    return values.detach().cpu() if isinstance(values, torch.Tensor) else torch.from_numpy(np.array(values))


def as_images(images: Any, name: object = "data") -> torch.Tensor:
    """A batch of bytes or of values in [0, 1], with the channels first or last, as 8 bits in N x 3 x H x W."""
    batch = as_tensor(images)
    if batch.ndim != 4 or batch.numel() == 0 or 3 not in (batch.shape[1], batch.shape[3]):
        raise InputError(f"{name}: expected N x 3 x H x W or N x H x W x 3, but got {tuple(batch.shape)}")
    levels = 255 * batch.float() if batch.is_floating_point() else batch.float()
    if not (levels.min() > -0.5 and levels.max() < 255.5):
        found = f"{batch.float().min():g} to {batch.float().max():g}"
        advice = "give the normalisation as mean and std"
        raise InputError(f"{name}: pixels must be bytes, or floating from 0 to 1, but are {found}; {advice}")
    return (levels if batch.shape[1] == 3 else levels.permute(0, 3, 1, 2)).round() / 255


def as_labels(labels: Any, images: int) -> torch.Tensor:
    numbers = as_tensor(labels).double()
    if numbers.shape not in ((images,), (images, 1)) or (numbers % 1 != 0).any() or (numbers < 0).any():
        found = f"{tuple(numbers.shape)} values such as {numbers.flatten()[:3].tolist()}"
        raise InputError(f"labels: expected a class's number, from 0, for each of {images} images; got {found}")
    return numbers.flatten().long()


def columns_of(data: Any) -> list[Any]:
    """Of a batch, a tuple of batches, or a data set whose items are an image or a tuple."""
    if isinstance(data, torch.Tensor | np.ndarray):
        return [data]
    if isinstance(data, tuple | list) and data and getattr(data[0], "ndim", 0) == 4:
        return list(data)
    if isinstance(data, torch.utils.data.DataLoader | str | os.PathLike):
        raise InputError("data must be tensors or a Dataset: give a loader's .dataset, and a folder to the command")
    is_indexed = hasattr(data, "__len__") and not isinstance(data, torch.utils.data.IterableDataset)
    items = (data[index] for index in range(len(data))) if is_indexed else data
    cases = [item if isinstance(item, tuple | list) else [item] for item in items]
    try:
        columns = [np.stack([np.asarray(value) for value in column]) for column in zip(*cases, strict=True)]
    except ValueError as error:
        raise InputError(f"the data set's images must all have one size: {error}") from error
    if not columns or any(column.dtype.kind not in "iuf" for column in columns):
        raise InputError("the data set must have items, and each must be an image or a tuple of images and numbers")
    return columns


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_array(path: Path) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path}: cannot read it as a .npy array of numbers: {error}") from error
    if not isinstance(array, np.ndarray) or array.ndim == 0 or array.dtype.kind not in "iuf":
        raise InputError(f"{path}: it must hold one array of numbers")
    return array


def face_files(folder: Path, part: slice, skipped: list[Path]) -> list[list[Path]]:
    """The photos of each role, from folders of those names or from a folder for each person."""
    if (folder / ROLES[0]).is_dir():
        given = ROLES if (folder / ROLES[2]).is_dir() else ROLES[:2]
        roles = [picture_files(folder / role, skipped)[part] for role in given]
        if len({tuple(path.stem for path in paths) for paths in roles}) != 1:
            raise InputError(f"{folder}: {', '.join(given)} must hold files of the same names")
    else:
        people: dict[Path, list[Path]] = {}
        for path in picture_files(folder, skipped):
            people.setdefault(path.parent, []).append(path)
        pairs = [photos for photos in people.values() if len(photos) > 1][part]
        roles = [[photos[shot] for photos in pairs] for shot in (0, 1)]
    if len(roles[0]) < 2:
        raise InputError(f"{folder}: needs a folder of two photos for each of two or more people")
    return roles


def labelled_images(
    model: DifferentiableModel, source: Path, labels: Path | None, column: str | None, part: slice, skipped: list[Path]
) -> list[Any]:
    """A part of a folder, at the model's size, or of a .npy array, at its own. `column` is a heading of a table."""
    paths = [] if is_array(source) else picture_files(source, skipped)
    if not (is_array(source) or paths[part]):
        raise InputError(f"{source}: no images found")
    images = as_images(read_pictures(paths[part], model.size) if paths else read_array(source)[part], source)
    if labels is None:
        return [images]
    if is_array(labels):
        return [images, as_labels(read_array(labels), len(paths or read_array(source)))[part]]
    if not paths:
        raise InputError(f"{labels}: an array's images have no names, so its labels must be a .npy array too")
    classes = max(model.outputs(images[:1]).shape[1], 2)  # one logit tells two classes apart
    if str(labels) == "folders" and not labels.is_file():
        return [images, class_numbers(folder_labels(source, paths), model.class_names, classes, source)[part]]
    return [images, table_labels(labels, column, source, paths, model.class_names, classes)[part]]
