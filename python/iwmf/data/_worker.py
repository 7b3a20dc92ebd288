"""Does one part of a job: reads its files, and writes them to TARGET. It knows nothing of Ray."""

import contextlib
import functools
import posixpath
import shutil
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from .._errors import FileError, InputError
from .._native import FileKind
from .._pictures._types import refuse_pointer, type_of_name
from ._files import HEAD_BYTES, IMAGES, field_of, is_named_as_tar, kind_of, matches, shard_suffix
from ._manifest import Receipt, save_receipt
from ._parquet import ParquetShard, values_in_table
from ._plan import Part
from ._step import Options, Step, check_bytes, unpacked
from ._stores import Store
from ._tally import Tally
from ._tars import TarShard, is_tar, pictures_in_tar

Report = Callable[[int, int], None]  # takes the images and the bytes of a part that are done


def _read_rest(source: Any, head: bytes, size: int) -> bytes:
    check_bytes(size)
    return head + bytes(source.read()) if len(head) == HEAD_BYTES else head


def _is_shard(name: str, head: bytes) -> bool:
    table = head.startswith(b"PAR1\x15") and not name.endswith("_common_metadata")
    return bool(shard_suffix(name)) or (not type_of_name(name) and (table or is_tar(head)))


def has_photo(source: Store, name: str, size: int) -> bool:
    """Whether a file is a photo, or a shard that holds one. What is broken is left for the job to report."""
    with contextlib.suppress(Exception), source.open(name) as file:
        head = file.read(HEAD_BYTES)
        if not _is_shard(name, head):
            if (kind := kind_of(name, head, size)) != FileKind.refused:
                return kind == FileKind.photo
            pictures: Iterable[tuple[bytes, str]] = [(_read_rest(file, head, size), name)]
        else:
            file.seek(0)
            pictures = pictures_in_tar(file) if is_named_as_tar(name) or is_tar(head) else values_in_table(file)
        for packed in pictures:
            with contextlib.suppress(InputError):  # one broken picture must not hide the photos after it
                data, label = unpacked(*packed)
                if kind_of(label, data, len(data)) == FileKind.photo:
                    return True
    return False


class Worker:
    def __init__(self, source: Store, target: Store, options: Options, threads: int) -> None:
        self._source, self._target, self._options = source, target, options
        self._step = Step(options, threads)

    def do(self, part: Part, report: Report) -> Receipt:
        if not self._target.stat(self._target.own("manifest.json")):
            raise FileError(f"a worker does not see {self._target.address()}, which every node must share")
        tally, done, again = Tally(), 0, False

        def advance(shard: Tally, position: int) -> None:
            report(tally.counts.get("images", 0) + shard.counts.get("images", 0), done + position)

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.filterwarnings("default", category=UserWarning, module=r"iwmf\.")
            for file, started in zip(part.files, self._step.map(self._start, part.files), strict=True):
                outcome = self._shard(*file, started, advance) if isinstance(started, bytes) else started
                if isinstance(outcome, Tally):
                    tally.add(outcome)
                else:  # the disk or the network may be at fault
                    tally.fail(file[0], outcome)
                    again = True
                done += file[2]
                advance(Tally(), 0)
        tally.warnings = sorted({str(warning.message) for warning in caught})
        receipt = Receipt(vars(tally), self._options.max_pixels, again)
        save_receipt(self._target, part.id, receipt)
        return receipt

    def _start(self, file: tuple[str, str, int]) -> Tally | Exception | bytes:
        """Does a loose file. Of a shard, which needs all the threads, it only returns the first bytes."""
        name, output, size = file
        tally, field = Tally(), field_of(name)
        try:
            with self._source.open(name) as source:
                head = source.read(HEAD_BYTES)
                if matches(name, self._options.copy):
                    tally.note("copied_by_request", field, name)
                elif _is_shard(name, head):
                    return bytes(head)
                elif (kind := kind_of(name, head, size)) in IMAGES:
                    self._image(name, output, functools.partial(_read_rest, source, head, size), tally)
                    return tally
                elif kind == FileKind.container:
                    tally.note("may_hold_images", field, name)
                self._copy(source, output, tally)
            return tally
        except (OSError, ValueError) as error:
            return error

    def _image(self, name: str, output: str, read: Callable[[], bytes], tally: Tally) -> None:
        result = self._step.image(read, name, name, name)
        if result.error:
            return tally.fail(name, result.error)
        self._target.write(output, result.data)
        tally.count("records")
        tally.image(result, field_of(name), name)
        if self._options.guard is not None:
            tally.verdicts[output] = self._options.verdict_of([result])

    def _copy(self, source: Any, output: str, tally: Tally) -> None:
        source.seek(0)
        with self._target.create(output) as target:
            shutil.copyfileobj(source, target, 4 << 20)
        tally.count("other_files")

    def _shard(
        self, name: str, output: str, size: int, head: bytes, advance: Callable[[Tally, int], None]
    ) -> Tally | Exception:
        tally = Tally()
        try:
            refuse_pointer(head)
            with self._source.open(name) as source:
                if is_named_as_tar(name) or is_tar(head):
                    with self._target.create(output) as target:
                        TarShard(self._step, name, tally).rewrite(source, target, functools.partial(advance, tally))
                else:
                    table = ParquetShard(self._step, name, tally, source, functools.partial(self._read_beside, name))
                    if not table.can_hold_images():
                        self._copy(source, output, tally)
                        return tally
                    with self._target.create(output) as target:
                        table.rewrite(target, lambda share: advance(tally, int(share * size)))
        except Exception as error:  # each decompressor has errors of its own
            return FileError(f"the shard was not written: {error}")
        tally.count("shards")
        return tally

    def _read_beside(self, table: str, path: str) -> bytes:
        """The image that a row names. A stranger's table must not copy files from elsewhere into the output."""
        root = self._source.address().rstrip("/") + "/"
        folders = [""] if path.startswith(root) else [posixpath.dirname(table), ""]
        for folder in folders:
            name = posixpath.normpath(posixpath.join(folder, path.removeprefix(root)))
            inside = not name.startswith(("/", "../")) and "://" not in path.removeprefix(root)
            if inside and (file := self._source.stat(name)):
                check_bytes(file.size)
                return self._source.read(name)
        raise InputError(f"it has no bytes, and its path {path} is no file in SOURCE: embed the images in the table")
