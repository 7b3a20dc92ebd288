"""The command's step, for a pipeline of the user's own."""

import hashlib
import sys
from typing import Any

import numpy as np
import pyarrow as pa

from .._arguments import text
from .._errors import InputError, SettingError
from .._purifier import Purifier
from ..guard import Guard
from ._columns import Columns, has_bytes, row_keys
from ._parquet import verdict_columns
from ._step import MAX_PIXELS, Options, Result, Step


def take_assigned_cpus() -> int:
    """Returns how many Ray gave this worker; elsewhere, one. Call it when the models are open."""
    ray = sys.modules.get("ray")
    if ray is None or not ray.is_initialized() or ray.get_runtime_context().worker.mode != ray.WORKER_MODE:
        return 1
    if onnx := sys.modules.get("iwmf.models._runtime"):
        onnx.Session.run_on_callers()
    return max(1, int(ray.get_runtime_context().get_assigned_resources().get("CPU", 1)))


class Purify:
    """Purifies one column of each batch. Give Ray the class, so that each worker opens the model once:

        dataset.map_batches(iwmf.data.Purify, fn_constructor_kwargs={"column": "jpg", "seed": 7}, num_cpus=2)

    A batch is a dict of arrays, a pandas DataFrame or a PyArrow table, and comes back as the same. An image that cannot
    be purified becomes null, and the new column COLUMN_error says why. It uses as many threads as Ray gave it CPUs.

    Args:
        column: It holds the bytes of image files, `{bytes, path}` pairs, lists of either, or arrays of pixels.
        key: The column that names each record. With a seed, an image's result depends on that, and not on its place.
            By default it is the pair's path, or else a column `__key__`, `key` or `id`, or else the image itself.
        seed: Makes the result repeatable.
        format: "png", "jpg" or "webp". By default the image's own type if that is lossless, and otherwise PNG.
        quality: From 1 to 100, for JPEG (95) and WebP (lossless).
        max_pixels: A larger image file is refused before it is decoded.
        purifier: An `iwmf.Purifier`. By default it is made from `settings`, such as `method`, `preset` and `model`.
        guard: A calibrated `iwmf.Guard`. Its purifier is used, and the columns `agreement` and `suspected` are added,
            with `retake` if it is calibrated for verification.
    """

    def __init__(
        self,
        column: str = "image",
        *,
        key: str | None = None,
        seed: int | None = None,
        format: str | None = None,
        quality: int | None = None,
        max_pixels: int = MAX_PIXELS,
        purifier: Purifier | None = None,
        guard: Guard | None = None,
        **settings: Any,
    ) -> None:
        if (purifier is not None) + (guard is not None) + bool(settings) > 1:
            raise SettingError("pass only one of a guard, a purifier, and the settings to make a purifier from")
        if guard is not None and guard.calibration is None:
            raise SettingError("guard has no calibration: pass what guard.calibrated() returns")
        purifier = guard.purifier if guard is not None else purifier or Purifier(**settings)
        if not isinstance(purifier, Purifier):
            raise SettingError(f"purifier must be an iwmf.Purifier, but is {purifier!r}")
        self._column = text("column", column)
        self._options = Options(purifier, guard, seed, format, quality, max_pixels, key, purify=("*",))
        self._step: Step | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_step": None}

    def __call__(self, batch: Any) -> Any:
        """Returns a new batch, and leaves the given one as it is."""
        self._step = self._step or Step(self._options, take_assigned_cpus())
        arrow = isinstance(batch, pa.Table)
        names = batch.column_names if arrow else list(batch.keys())
        if self._column not in names:
            raise SettingError(f"column must be one of {', '.join(names)}, but is {self._column!r}")
        keys = row_keys(names, lambda name: batch[name].to_pylist() if arrow else list(batch[name]), self._options.key)
        given = batch[self._column]
        purify = self._purify_arrays if _holds_arrays(given) else self._purify_files
        images, results = purify(self._step, given, keys)

        errors = [next((result.error for result in row if result.error), None) for row in results]
        added = {f"{self._column}_error": pa.array(errors, pa.string()), **verdict_columns(self._options, results)}
        if taken := [name for name in added if name in names]:
            raise InputError(f"the batch has a column {taken[0]} already: rename it or drop it")
        if arrow:
            place = names.index(self._column)
            batch = batch.set_column(place, batch.field(place).with_nullable(True), images)
            for name, values in added.items():
                batch = batch.append_column(name, values)
            return batch
        columns = {name: values.to_numpy(zero_copy_only=False) for name, values in added.items()}
        if hasattr(batch, "assign"):
            return batch.assign(**{self._column: list(images)}, **columns)
        return {**batch, self._column: images, **columns}

    def _purify_files(self, step: Step, given: Any, keys: list[Any] | None) -> tuple[Any, list[list[Result]]]:
        arrow = isinstance(given, pa.ChunkedArray)
        array = given.combine_chunks() if arrow else pa.array(list(given), from_pandas=True)
        columns = Columns(step, [self._column])
        purified = columns.purify(array, pa.field(self._column, array.type), keys)
        if not has_bytes(array.type) and array.null_count < len(array):
            raise InputError(f"column {self._column} must hold image files or arrays, but holds {array.type}")
        results: list[list[Result]] = [[] for _ in range(len(array))]
        for found in columns.found:
            results[found.row].append(found.result)
        return purified if arrow else _objects(purified.to_pylist()), results

    def _purify_arrays(self, step: Step, given: Any, keys: list[Any] | None) -> tuple[Any, list[list[Result]]]:
        if isinstance(given, pa.ChunkedArray):
            raise InputError(f"column {self._column} holds arrays of pixels: pass batch_format='numpy'")

        def purify(row: int) -> Result:
            if (pixels := images[row]) is None:
                return Result()
            pixels = np.asarray(pixels)
            known = keys is not None and keys[row] is not None
            key = f"{keys[row]}.{self._column}" if keys and known else hashlib.sha256(pixels.tobytes()).hexdigest()
            try:
                return step.array(pixels, key)
            except InputError as error:
                return Result(error=str(error))

        images = list(given)
        results = list(step.map(purify, range(len(images))))
        purified = [result.data for result in results]
        stacked = getattr(given, "ndim", 1) > 1 and all(image is not None for image in purified)
        return np.stack(purified) if stacked else _objects(purified), [[result] for result in results]


def _holds_arrays(column: Any) -> bool:
    if isinstance(column, pa.ChunkedArray):
        return "tensor" in getattr(column.type, "extension_name", "")
    first = next((value for value in column if value is not None), None)
    return hasattr(first, "__array__") and np.ndim(first) >= 2


def _objects(values: list[Any]) -> Any:
    """np.array would join bytes, lists or arrays of one length into an axis."""
    return np.fromiter(values, object, len(values))
