"""Purifies encoded images on a worker's threads."""

import collections
import contextlib
import dataclasses
import gzip
import io
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from .. import _native
from .._arguments import choice, whole
from .._errors import InputError, SettingError
from .._images import Array
from .._pictures._decoding import decode, turned
from .._pictures._types import type_of_name
from .._purifier import Purifier
from ..guard import Guard
from ._encoding import FORMATS, encode
from ._files import is_gzipped_image, kind_of, matches

T = TypeVar("T")
U = TypeVar("U")

MAX_PIXELS = 120_000_000
MAX_IMAGE_BYTES = 1 << 30
_LARGE_PIXELS = 4_000_000
# Only a calibration for verification can ask for a retake.
_VERDICT_FIELDS = [
    pa.field("agreement", pa.float64()),
    pa.field("suspected", pa.bool_()),
    pa.field("retake", pa.bool_()),
]


@dataclasses.dataclass(frozen=True)
class Options:
    purifier: Purifier
    guard: Guard | None = None
    seed: int | None = None
    format: str | None = None
    quality: int | None = None
    max_pixels: int = MAX_PIXELS
    key: str | None = None
    copy: tuple[str, ...] = ()
    rename: bool = False
    purify: tuple[str, ...] = ()
    has_photos: bool = False  # anywhere in the data set

    def __post_init__(self) -> None:
        whole("max_pixels", self.max_pixels, 1, 2**63 - 1)
        if self.seed is not None:
            whole("seed", self.seed, high=2**64 - 1)
        if self.format is not None:
            choice("format", self.format, FORMATS)
        if self.quality is not None:
            whole("quality", self.quality, 1, 100)
            if self.format not in ("jpg", "webp"):
                raise SettingError("quality needs the format jpg or webp, since the output is otherwise lossless")

    def verdict_fields(self) -> list[Any]:
        calibration = self.guard.calibration if self.guard is not None else None
        count = 0 if calibration is None else 2 if calibration.score_threshold is None else 3
        return _VERDICT_FIELDS[:count]

    def verdict_of(self, results: Iterable["Result"]) -> dict[str, Any]:
        """Of a record, which is as doubtful as the worst of its images."""
        verdicts = [result.verdict for result in results if result.verdict]
        names = [field.name for field in self.verdict_fields()]
        return {
            name: (min if name == "agreement" else max)((one[name] for one in verdicts), default=None) for name in names
        }


@dataclasses.dataclass
class Result:
    data: Any = None  # None if it failed
    error: str = ""
    scales: tuple[int, int] = (0, 0)  # the shorter sides of the finest and the coarsest
    verdict: dict[str, Any] = dataclasses.field(default_factory=dict)


def check_bytes(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise InputError("an image file may have at most 1 GiB")


class Step:
    def __init__(self, options: Options, threads: int) -> None:
        self.options, self._threads = options, threads
        self._pool = ThreadPoolExecutor(threads)
        self._cpus, self._queue = threading.Semaphore(threads), threading.Lock()

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """In order, and only a few items ahead. Decoders, encoders and the purifier all release the GIL."""
        if self._threads == 1:
            yield from map(function, items)
            return
        pending: collections.deque[Future[U]] = collections.deque()
        for item in items:
            pending.append(self._pool.submit(function, item))
            if len(pending) > 4 * self._threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def image(self, read: Callable[[], bytes], key: str, name: str, label: str | None) -> Result:
        """`key` picks the random numbers, and `name` the type of file. `label` is the file or column that patterns
        name, or None if it is known to be no mask. Only an OSError from `read` is raised."""
        try:
            data, plain_name = unpacked(read(), name)
            if data.startswith(b"\x93NUMPY"):
                raise InputError("only purify reads an array of images: to pass it on unpurified, name it with --copy")
            if label is not None and not matches(label, self.options.purify):
                kind = kind_of(label.removesuffix(name[len(plain_name) :]), data, len(data))
                if doubt := _native.ambiguity(kind, self.options.has_photos):
                    raise InputError(doubt)
            result = self._image(data, key, plain_name)
            result.data = result.data if plain_name == name else gzip.compress(result.data, 1, mtime=0)
            return result
        except (ValueError, MemoryError) as error:
            return Result(error=str(error) or "there is not enough memory")

    def array(self, pixels: Array, key: str, threads: int = 1) -> Result:
        options = self.options
        run: dict[str, Any] = {"seed": options.seed, "ids": key, "threads": threads}
        result = Result(options.purifier(pixels, **run))
        if options.guard is not None:
            verdict = options.guard.screen(pixels, purified=result.data, **run)
            result.verdict = {field.name: getattr(verdict, field.name) for field in options.verdict_fields()}
        return result

    def _image(self, data: bytes, key: str, name: str) -> Result:
        options, threads = self.options, 1
        with contextlib.ExitStack() as held:

            def check_size(width: int, height: int) -> None:
                nonlocal threads
                if width * height > options.max_pixels:
                    limit = f"over the limit of {options.max_pixels:,} pixels, which --max-pixels raises"
                    raise InputError(f"the image is {width} x {height}, {limit}")
                # A large image runs alone on all the threads, so that memory does not grow with their number.
                threads = self._threads if width * height > _LARGE_PIXELS else 1
                with self._queue:
                    for _ in range(threads):
                        held.enter_context(self._cpus)

            # It is purified upright, as the guard must see it, and stored as it was, so that masks and boxes still fit.
            picture = decode(data, check_size, upright=False)
            pixels, deep = turned(picture.pixels, picture.orientation), picture.pixels.dtype == np.uint16
            result = self.array(pixels / np.float32(65535) if deep else pixels, key, threads)
            scales = options.purifier.scales(*pixels.shape[:2])
            result.scales = min(scales[0]), min(scales[-1])
            pixels = np.floor(result.data * np.float64(65535) + 0.5).astype(np.uint16) if deep else result.data
            picture.pixels = turned(pixels, picture.orientation, back=True)
            result.data = encode(picture, type_of_name(name), options.format, options.quality)
            return result


def unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    """The picture in a file such as a.png.gz, and its name. Any other is returned as it is."""
    check_bytes(len(data))
    if not is_gzipped_image(name):
        return data, name
    try:
        with gzip.open(io.BytesIO(data)) as file:
            size = 0
            while size <= MAX_IMAGE_BYTES and (block := file.read(1 << 20)):
                size += len(block)
    except Exception as error:
        raise InputError(f"the gzip file is damaged: {error}") from None
    check_bytes(size)
    return gzip.decompress(data), name[:-3]
