"""The photos of a guard's call, and their people: from arrays, PIL images, files or a folder."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._arguments import Ids, image_ids, run_options
from .._errors import InputError, needing_extra
from .._images import Array, Images, listed_image


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def checked_name(name: Any) -> str:
    """Whole numbers, as labels often are, become text."""
    if isinstance(name, bool) or not isinstance(name, str | int | np.integer):
        raise InputError(f"a person's name must be a string, but is {name!r}")
    if any("\ud800" <= letter <= "\udfff" for letter in str(name)):
        raise InputError(f"a person's name must be UTF-8, but is {name!r}")
    return str(name)


class Photos:
    """The native guard asks for each, as H x W x C, when it needs it. So a file is not read before, and not kept.

    Attributes:
        single: One photo was given, and not a list of one.
        people: A name for each photo, as given or from a folder for each person. Otherwise None.
    """

    def __init__(self, given: Any, layout: str | None, order: str, people: Any = None) -> None:
        self._items: list[Any]
        self.single, self.people = False, None
        if is_path(given) and (folder := Path(given).expanduser()).is_dir():
            with needing_extra("pictures", "a folder of photos"):
                from .._pictures import picture_files
            self._items = picture_files(folder)
            if not self._items:
                raise InputError(f"{folder}: there is no picture in it")
            people = self._people_in(folder) if people is None else people
        elif is_path(given):
            self._items, self.single = [given], True
        elif isinstance(given, list | tuple):
            self._items = [
                one if is_path(one) else listed_image(i, one, layout, order).batch[0] for i, one in enumerate(given)
            ]
        else:
            images = Images(given, layout, order)
            self._items, self.single = list(images.batch), images.single
        if people is not None:
            people = people.tolist() if hasattr(people, "tolist") else people
            names = people if hasattr(people, "__iter__") and not isinstance(people, str) else [people] * len(self)
            self.people = [checked_name(name) for name in names]

    def _people_in(self, folder: Path) -> list[str] | None:
        loose = [file for file in self._items if file.parent == folder]
        if 0 < len(loose) < len(self):
            raise InputError(f"{loose[0]} is in no person's folder: move it into one")
        return None if loose else [file.relative_to(folder).parts[0] for file in self._items]

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> Array:
        if not is_path(item := self._items[index]):
            return np.asarray(item)
        with needing_extra("pictures", "a photo's file"):
            from .._pictures import read_picture
        return np.asarray(read_picture(Path(item).expanduser()))

    def label(self, index: int) -> str:
        return str(self._items[index]) if is_path(self._items[index]) else f"number {index}"

    @contextlib.contextmanager
    def naming_files(self) -> Iterator[None]:
        """The native guard knows a photo only by its place."""

        def named(place: re.Match[str]) -> str:
            item = self._items[int(place[1])] if int(place[1]) < len(self) else None
            return str(item) if is_path(item) else place[0]

        try:
            yield
        except InputError as error:
            raise InputError(re.sub(r"(?<=[:;s] )(?:image|number) (\d+)(?=[,:])", named, str(error))) from None

    def options(self, seed: int | None, ids: Ids, threads: int | None) -> _native.RunOptions:
        return run_options(seed, image_ids(ids, len(self)), threads)
