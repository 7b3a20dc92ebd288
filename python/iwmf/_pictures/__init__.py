"""The one reader of picture files, and lister of folders of them. It needs the extra `pictures`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from .._errors import InputError, MissingFileError
from .._images import Array
from ._decoding import decode
from ._types import type_of_name

MOST_PIXELS = 1 << 28


def _files_under(folder: Path, entered: tuple[Path, ...]) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif (real := path.resolve()) not in entered:
            yield from _files_under(path, (*entered, real))


def picture_files(folder: Path, skipped: Iterable[Path] = ()) -> list[Path]:
    """Sorted. It follows links, but never round a loop, and leaves out what is hidden and the `skipped` folders."""
    if not folder.is_dir():
        raise MissingFileError(f"{folder}: there is no such folder")
    files = _files_under(folder, tuple(path.resolve() for path in (folder, *skipped)))
    return sorted(path for path in files if type_of_name(path.name))


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"it has {width} x {height} pixels, which is over {MOST_PIXELS:,}: shrink it")


def as_rgb(data: bytes) -> Image.Image:
    """The bytes of a file as a model takes them: upright, in 8 bits of RGB, and without alpha."""
    pixels = decode(data, _check_size).pixels
    if pixels.dtype == np.uint16:
        pixels = np.rint(pixels / np.float32(257)).astype(np.uint8)
    return Image.fromarray(pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]).convert("RGB")


def read_picture(path: Path) -> Image.Image:
    if not path.is_file():
        raise MissingFileError(f"{path}: there is no such file")
    try:
        return as_rgb(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_pictures(paths: Iterable[Path], size: tuple[int, int]) -> Array:
    """N x H x W x 3 bytes. Each picture is cropped about its centre to the shape of `size`, (H, W), and resized."""
    return np.stack([np.asarray(ImageOps.fit(read_picture(path), size[::-1])) for path in paths])
