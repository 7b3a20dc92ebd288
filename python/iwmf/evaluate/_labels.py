"""The right class of each image: from a table as people save one, from class folders, or from an array."""

import codecs
import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .._pictures import picture_files
from ..models import DifferentiableModel as Model
from ._errors import EvaluationError
from ._folders import as_images, read_array, read_images

FOLDERS = Path("folders")  # in place of a table
LABEL_HEADINGS = {"label", "class", "target", "class_id", "label_id"}
WHOLE = re.compile(r"(\d+)(?:\.0*)?", re.ASCII)


def class_numbers(names: list[str], known: Sequence[str], classes: int | None, source: Path) -> list[int]:
    """Numbers mean themselves. Names are the model's own, or else all of its classes, in torchvision's sorted order."""
    if all(numbers := [WHOLE.fullmatch(name) for name in names]):
        return [int(number[1]) for number in numbers if number]
    order = list(known) if set(names) <= set(known) else sorted(set(names))
    if len(order) != classes or "" in order:
        odd = next(name for name in names if not WHOLE.fullmatch(name))
        raise EvaluationError(
            f"{source}: the class `{odd}` is not a number, and {len(order)} names cannot be put in the order of the "
            f"model's {classes or 'unknown'} classes; give the classes' numbers"
        )
    return [order.index(name) for name in names]


def readings_of(table: Path) -> list[list[list[str]]]:
    """The table's cells, for each separator that it might have."""
    try:
        content = table.read_bytes()
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
        readings = [list(csv.reader(io.StringIO(text, newline=""), delimiter=mark)) for mark in ",;\t"]
    except (OSError, UnicodeError, csv.Error) as error:
        raise EvaluationError(f"{table}: cannot read it as CSV in UTF-8: {error}") from error
    readings += [[line.rsplit(None, 1) for line in text.splitlines()], [line.split() for line in text.splitlines()]]
    return [[[cell.strip() for cell in row] for row in rows if len(row) > 1] for rows in readings]


def spellings_of(folder: Path, paths: list[Path]) -> dict[str, Path]:
    """A file's path inside the folder or with it, and, where no other file has it, its name with no folder or type."""
    owners: dict[str, set[Path]] = {}
    for path in paths:
        for short in (path.name, path.stem, path.relative_to(folder).with_suffix("").as_posix()):
            owners.setdefault(short, set()).add(path)
    spellings = {short: min(found) for short, found in owners.items() if len(found) == 1}
    for top in (folder.absolute(), folder, Path(folder.absolute().name), Path()):
        spellings |= {(top / path.relative_to(folder)).as_posix(): path for path in paths}
    return spellings


def read_labels(
    table: Path, folder: Path, paths: list[Path], known: Sequence[str] = (), classes: int | None = None
) -> torch.Tensor:
    """The column that names the most files has the names. The class is under such a heading, or in the next column."""
    spellings = spellings_of(folder, paths)

    def named(rows: list[list[str]], column: int) -> list[tuple[Path, list[str]]]:
        cells = [(row[column].replace("\\", "/").removeprefix("./"), row) for row in rows if column < len(row)]
        return [(spellings[cell], row) for cell, row in cells if cell in spellings]

    def fit(guess: tuple[list[list[str]], int]) -> tuple[int, int]:
        """Beside 0.png, a column of row numbers names files too, so full names come first."""
        found = named(*guess)
        return len({path for path, row in found if row[guess[1]].endswith(path.name)}), len(dict(found))

    guesses = [(rows, column) for rows in readings_of(table) for column in range(max(map(len, rows), default=1))]
    rows, column = max(guesses, key=fit)
    headed = [place for place, cell in enumerate(rows[0] if rows else []) if cell.lower() in LABEL_HEADINGS]
    given: dict[Path, str] = {}
    for path, row in named(rows, column):
        place = headed[0] if headed else column + 1 if column + 1 < len(row) else column - 1
        label = row[place] if place < len(row) else ""
        label = str(int(whole[1])) if (whole := WHOLE.fullmatch(label)) else label
        if label and given.setdefault(path, label) != label:
            raise EvaluationError(f"{table}: {row[column]} is given two classes, {given[path]} and {label}")
    if missing := [path.relative_to(folder).as_posix() for path in paths if path not in given]:
        raise EvaluationError(f"{table}: no row of the form `{missing[0]},NUMBER`")
    return torch.tensor(class_numbers([given[path] for path in paths], known, classes, table))


def folder_labels(folder: Path, paths: list[Path], known: Sequence[str], classes: int) -> torch.Tensor:
    if loose := [path for path in paths if path.parent == folder]:
        raise EvaluationError(f"{loose[0]} is in no class's folder")
    return torch.tensor(class_numbers([path.relative_to(folder).parts[0] for path in paths], known, classes, folder))


def as_labels(labels: Any, images: int, name: object) -> torch.Tensor:
    numbers = (labels.cpu() if isinstance(labels, torch.Tensor) else torch.from_numpy(np.array(labels))).double()
    if numbers.shape not in ((images,), (images, 1)) or (numbers % 1 != 0).any() or (numbers < 0).any():
        found = f"{tuple(numbers.shape)} values such as {numbers.flatten()[:3].tolist()}"
        raise EvaluationError(f"{name}: expected a class's number, from 0, for each of {images} images; got {found}")
    return numbers.flatten().long()


def labelled_images(
    model: Model, source: Path | torch.Tensor, table: Path | torch.Tensor | None, part: slice, skipped: tuple[Path, ...]
) -> tuple[torch.Tensor, torch.Tensor | None]:
    """A part of a folder, of a .npy array or of a tensor. Arrays keep their size."""
    name, labels = table if isinstance(table, Path) else "labels", None
    if isinstance(source, Path) and source.suffix.lower() != ".npy":
        paths = picture_files(source, skipped)
        if not paths[part]:
            raise EvaluationError(f"{source}: no images found")
        images, count = read_images(paths[part], model.size), len(paths)
    else:
        array = read_array(source) if isinstance(source, Path) else source
        images, count, paths = as_images(array[part], source if isinstance(source, Path) else "images"), len(array), []
    classes = model.outputs(images[:1]).shape[1]

    if isinstance(table, Path) and table.suffix.lower() != ".npy":
        if not (paths and isinstance(source, Path)):
            raise EvaluationError(f"{table}: an array's images have no names, so its labels must be a .npy array too")
        if table == FOLDERS and not table.is_file():
            labels = folder_labels(source, paths, model.class_names, classes)[part]
        else:
            labels = read_labels(table, source, paths, model.class_names, classes)[part]
    elif table is not None:
        labels = as_labels(read_array(table) if isinstance(table, Path) else table, count, name)[part]
    if labels is not None and labels.max() >= classes:
        raise EvaluationError(f"{name}: class {labels.max()} is past the model's {classes}, counted from 0")
    return images, labels
