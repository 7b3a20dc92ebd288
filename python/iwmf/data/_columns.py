"""Finds and purifies the images in Arrow columns, at any depth. Other columns are never converted."""

import collections
import dataclasses
import functools
import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._errors import InputError, SettingError
from .._images import Array
from .._native import FileKind
from .._pictures._decoding import is_readable
from .._pictures._types import EXTENSIONS, type_of_name
from ._files import kind_of, matches, renamed
from ._step import Result, Step

_KEY_COLUMNS = ("__key__", "key", "id")
_PHOTO_NAMES = ("image", "images", "img")
_IMAGE_NAMES = {*_PHOTO_NAMES, *EXTENSIONS}
_BASE64_IMAGE = "data:image/|iVBORw0KGgo|/9j/4"


def _is_binary(kind: Any) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def has_bytes(kind: Any) -> bool:
    kind = kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return _is_binary(kind) or any(has_bytes(kind.field(i).type) for i in range(kind.num_fields))


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_bytes_and_path(kind: Any) -> bool:
    names = set(kind.names) if pa.types.is_struct(kind) else set()
    return names == {"bytes", "path"} and _is_binary(kind.field("bytes").type)


def row_keys(names: list[str], column: Callable[[str], list[Any]], key: str | None) -> list[Any] | None:
    if key is not None and key not in names:
        raise SettingError(f"key must be one of the columns {', '.join(names)}, but is {key!r}")
    key = key or next((name for name in _KEY_COLUMNS if name in names), None)
    return column(key) if key else None


def _no_file(path: str) -> bytes:
    raise InputError(f"it has no bytes, only the path {path}")


@dataclasses.dataclass
class Found:
    row: int
    column: str
    key: str
    result: Result


class Columns:
    """For the batches of one table. After `purify`, `found` and `passed` say what the column held."""

    def __init__(self, step: Step, declared: Iterable[str], read_path: Callable[[str], bytes] = _no_file) -> None:
        self._step, self._options, self._read_path = step, step.options, read_path
        self._image_columns = set(declared)  # in these, what is no image is a broken one
        self._keys: list[Any] | None = None
        self._rows = 0
        self.found: list[Found] = []
        self.passed: list[tuple[str, str, int]] = []  # a topic of the tally, a column, and a count

    def purify(self, array: Any, field: Any, keys: list[Any] | None) -> Any:
        self._keys, self._rows, self.found, self.passed = keys, len(array), [], []
        return self._walk(array, field.name, field.nullable, np.arange(len(array)))

    def _walk(self, array: Any, column: str, nullable: bool, rows: Array) -> Any:
        """`rows` has the row of each value, or -1 under a null."""
        kind, before = array.type, len(self.found)
        rows = np.where(array.is_valid().to_numpy(zero_copy_only=False), rows, -1)
        if matches(column, self._options.copy):
            self.passed.append(("copied_by_request", column, int((rows >= 0).sum())))
            return array
        if _is_binary(kind) or _is_bytes_and_path(kind):
            return self._leaf(array, column, nullable, rows)
        if isinstance(kind, pa.BaseExtensionType):
            inner = self._walk(array.storage, column, nullable, rows)
            return pa.ExtensionArray.from_storage(kind, inner) if len(self.found) > before else array
        if pa.types.is_dictionary(kind):
            inner = self._walk(array.dictionary_decode(), column, nullable, rows)
            return inner.dictionary_encode().cast(kind) if len(self.found) > before else array
        if pa.types.is_struct(kind):
            parts = [self._walk(array.field(i), f"{column}.{f.name}", f.nullable, rows) for i, f in enumerate(kind)]
            nulls = array.is_null() if array.null_count else None  # a map's entries may not have a mask at all
            changed = len(self.found) > before
            return pa.StructArray.from_arrays(parts, fields=list(kind), mask=nulls) if changed else array
        if kind.num_fields == 1:  # a list of any kind, or a map
            inner = self._walk(array.values, column, kind.field(0).nullable, _rows_of_values(array, rows))
            if len(self.found) == before:
                return array
            buffers = array.buffers()[: kind.num_buffers]
            return pa.Array.from_buffers(kind, len(array), buffers, offset=array.offset, children=[inner])
        self._look_for_pixels(array, column)
        return array

    def _look_for_pixels(self, array: Any, column: str) -> None:
        kind = array.type
        if _is_text(kind):
            count = pc.sum(pc.match_substring_regex(array.cast(pa.large_string()), _BASE64_IMAGE)).as_py()
        elif pa.types.is_fixed_size_binary(kind):
            count = len(array) * (kind.byte_width >= 28 * 28)
        else:  # many numbers in each row; there are fewer in an embedding, and it is not of bytes
            count = self._rows * (len(array) >= self._rows * (28 * 28 if kind == pa.uint8() else 32 * 32 * 3))
        if count:
            self.passed.append(("may_hold_images", column, count))

    def _leaf(self, array: Any, column: str, nullable: bool, rows: Array) -> Any:
        paired = not _is_binary(array.type)
        values = (array.field("bytes") if paired else array).to_pylist()
        paths: list[Any] = array.field("path").to_pylist() if paired else [None] * len(array)
        present = [i for i in np.flatnonzero(rows >= 0).tolist() if values[i] is not None or paths[i]]
        if column not in self._image_columns:
            named = column.rpartition(".")[2].lower() in _IMAGE_NAMES
            if not named and not any(type_of_name(paths[i] or "") or is_readable(values[i] or b"") for i in present):
                held = [values[i] or b"" for i in present]
                if count := sum(kind_of("", value, len(value)) != FileKind.other for value in held):
                    self.passed.append(("may_hold_images", column, count))
                return array
            self._image_columns.add(column)

        places: collections.Counter[int] = collections.Counter()
        keys = {}
        for i in present:
            keys[i] = self._key(row := int(rows[i]), column, places[row], values[i], paths[i])
            places[row] += 1

        def purify(i: int) -> Result:
            read = functools.partial(self._read_path, paths[i]) if values[i] is None else lambda: values[i]
            return self._step.image(read, keys[i], paths[i] or "", None if column.lower() in _PHOTO_NAMES else column)

        failed = np.zeros(len(array), bool)
        for i, result in zip(present, self._step.map(purify, present), strict=True):
            self.found.append(Found(int(rows[i]), column, keys[i], result))
            failed[i], values[i] = result.data is None, result.data or b""
            paths[i] = renamed(paths[i], self._options.format) if self._options.rename and paths[i] else paths[i]
        # The whole pair becomes null, since a reader would open the path, and so the image that was not purified.
        nulls = array.is_null().to_numpy(zero_copy_only=False) | (failed & nullable)
        if not paired:
            return pa.array(values, array.type, mask=nulls)
        parts = [pa.array(values if field.name == "bytes" else paths, field.type) for field in array.type]
        return pa.StructArray.from_arrays(parts, fields=list(array.type), mask=pa.array(nulls))

    def _key(self, row: int, column: str, place: int, data: bytes | None, path: str | None) -> str:
        """Nothing in it depends on the shard, or on the row's place there."""
        key = self._keys[row] if self._keys else None
        if path and (self._options.key is None or key is None):
            return path
        if key is None:
            return hashlib.sha256(data or b"").hexdigest()
        key = key.decode(errors="surrogateescape") if isinstance(key, bytes) else key
        return f"{key}.{place}.{column}" if place else f"{key}.{column}"


def _rows_of_values(array: Any, rows: Array) -> Array:
    """`values` is the whole child of a list array, whatever slice the array is."""
    if pa.types.is_fixed_size_list(array.type):
        starts = (array.offset + np.arange(len(array))) * array.type.list_size
        ends = starts + array.type.list_size
    elif hasattr(array, "sizes"):  # a view
        starts = array.offsets.to_numpy()
        ends = starts + array.sizes.to_numpy()
    else:
        starts, ends = array.offsets.to_numpy()[:-1], array.offsets.to_numpy()[1:]
    result = np.full(len(array.values), -1, np.int32)
    for row, start, end in zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True):
        result[start:end] = row
    return result
