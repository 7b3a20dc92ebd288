"""People's names and templates. The native module holds them, reads them and writes them."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _native
from .._errors import InputError, SettingError
from .._images import Array
from ..models._batches import described, numbers_of
from ._calibration import existing_path, path_of
from ._photos import checked_name


def template_rows(templates: Any) -> Array:
    rows = numbers_of(templates)
    if rows is None or rows.ndim not in (1, 2):
        got = described(templates, rows)
        raise InputError(f"templates must be what enrol returned, as one row of numbers or many, but got {got}")
    return rows.reshape(min(len(rows), 1), len(rows)) if rows.ndim == 1 else rows


class UnknownPersonError(InputError, KeyError):
    __str__ = Exception.__str__


class Gallery:
    """Each person's templates, tied to the model that made them. `Guard.enrol(photos, people=names)` makes one.

    It iterates over the names, and `numpy.asarray` gives the templates. One thread may change it while others search.
    """

    def __init__(self, native: _native.Gallery | None = None) -> None:
        if not isinstance(native, _native.Gallery):
            raise SettingError("a Gallery comes from Gallery.load or Guard.enrol: guard.enrol([], people=[]) is empty")
        self._native = native

    @staticmethod
    def load(file: "str | os.PathLike[str]") -> "Gallery":
        """Reads what `save` wrote, in any interface and any earlier release."""
        return Gallery(_native.Gallery.load(existing_path(file)))

    def save(self, file: "str | os.PathLike[str]") -> None:
        """Replaces the file whole, with one that only its owner can read."""
        self._native.save(path_of(file))

    def add(self, person: "str | Gallery", templates: Any = None) -> None:
        """Adds what `enrol` returned for a person's photos, or everyone in another gallery of the same model."""
        if isinstance(person, Gallery) and templates is None:
            self._native.merge(person._native)
        else:
            self._native.add(checked_name(person), template_rows(templates))

    def remove(self, person: str) -> None:
        """With all their templates. Save it, and nothing of them is left in the file."""
        self._native.remove(self._known(person))

    def __getitem__(self, person: str) -> "Gallery":
        """That person alone, for `Guard.verify`."""
        return Gallery(self._native.only(self._known(person)))

    def _known(self, person: str) -> str:
        if person not in self:
            raise UnknownPersonError(f"the gallery has no one called {person!r}")
        return checked_name(person)

    def __contains__(self, person: str) -> bool:
        return self._native.contains(checked_name(person))

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.people())

    def __len__(self) -> int:
        return self._native.size()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self._native.templates(), dtype)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._native.model(), self._native.owners(), self._native.templates()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._native = _native.Gallery(*state[0])
        for person, template in zip(*state[1:], strict=True):
            self._native.add(person, template[None])

    def __repr__(self) -> str:
        return f"<iwmf.Gallery of {len(self)} people>"
