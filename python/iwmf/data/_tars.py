"""Rewrites a tar as a stream, one sample at a time. Ray's own reader and writer keep neither order nor headers."""

import bz2
import contextlib
import dataclasses
import gzip
import io
import itertools
import json
import lzma
import posixpath
import re
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa

from .._native import FileKind
from ._files import HEAD_BYTES, IMAGES, field_of, kind_of, matches, renamed_together
from ._step import Result, Step, check_bytes
from ._tally import Tally

_MOST_IN_SAMPLE = 64  # with more, as in frame.0001.jpg and so on, the start of the name is no key
_MOST_IN_MEMORY = 4 << 20

# By signature: how to read, and how to write. Images do not shrink further, so the effort is the least.
_PACKINGS: dict[bytes, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    b"\x1f\x8b\x08": (gzip.open, lambda file: gzip.GzipFile("", "wb", 1, file, mtime=0)),
    b"BZh": (bz2.open, lambda file: bz2.BZ2File(file, "wb", compresslevel=1)),
    b"\xfd7zXZ\0": (lzma.open, lambda file: lzma.LZMAFile(file, "wb", preset=0)),  # noqa: SIM115
    b"\x28\xb5\x2f\xfd": (lambda file: pa.CompressedInputStream(file, "zstd"), lambda file: _packer(file, "zstd")),
    b"\x04\x22\x4d\x18": (lambda file: pa.CompressedInputStream(file, "lz4"), lambda file: _packer(file, "lz4")),
}


def _packer(file: Any, codec: str) -> Any:
    """PyArrow's streams close the file under them, so this one gets its own handle."""
    return pa.CompressedOutputStream(open(file.fileno(), "wb", closefd=False), codec)


def _packing(head: bytes) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    found = [pair for signature, pair in _PACKINGS.items() if head.startswith(signature) and head[257:262] != b"ustar"]
    return found[0] if found else (contextlib.nullcontext, contextlib.nullcontext)


def is_tar(head: bytes) -> bool:
    try:
        with _packing(head)[0](io.BytesIO(head)) as unpacked:
            return bool(unpacked.read(512)[257:263] in (b"ustar\0", b"ustar "))
    except Exception:
        return False


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a damaged header for the end of the archive, and the members after it would be lost."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ in ("EOFHeaderError", "EmptyHeaderError"):
                raise
            raise tarfile.ReadError(str(error)) from None


@dataclasses.dataclass
class _Member:
    info: tarfile.TarInfo
    content: Any = None  # a file
    kind: FileKind = FileKind.other
    result: Result | None = None

    def read(self) -> bytes:
        check_bytes(self.info.size)
        return bytes(self.content.read())


def _members(source: Any) -> Iterator[_Member]:
    # Past zeros, there may be the members of another tar that was joined on.
    settings: dict[str, Any] = {"mode": "r|", "tarinfo": _StrictInfo, "ignore_zeros": True, "encoding": "utf-8"}
    archive: Any
    with _packing(source.peek(512))[0](source) as unpacked, tarfile.open(fileobj=unpacked, **settings) as archive:
        while info := archive.next():
            archive.members.clear()  # it would keep every header
            if not info.isreg():
                yield _Member(info)
                continue
            content = io.BytesIO() if info.size <= _MOST_IN_MEMORY else tempfile.TemporaryFile()  # noqa: SIM115
            shutil.copyfileobj(archive.extractfile(info), content)
            content.seek(0)
            kind = kind_of(info.name, content.read(HEAD_BYTES), info.size)
            content.seek(0)
            yield _Member(info, content, kind)


def pictures_in_tar(source: Any) -> Iterator[tuple[bytes, str]]:
    return ((one.read(), one.info.name) for one in _members(io.BufferedReader(source)) if one.kind in IMAGES)


def _key_and_field(member: _Member) -> tuple[str, str]:
    """As in WebDataset: before and after the first dot after the last slash."""
    folder, base = posixpath.split(member.info.name)
    key, _, field = base.removeprefix("._").partition(".")
    return posixpath.join(folder, key), field


def _runs(members: Iterable[_Member]) -> Iterator[tuple[str, list[_Member], set[str]]]:
    """The members with one key, and their fields."""
    for key, group in itertools.groupby(members, lambda member: _key_and_field(member)[0]):
        first = list(itertools.islice(group, _MOST_IN_SAMPLE + 1))
        if len(first) <= _MOST_IN_SAMPLE:
            yield key, first, {_key_and_field(member)[1] for member in first}
        else:
            yield from ((member.info.name, [member], set()) for member in itertools.chain(first, group))  # noqa: B031


def _samples(members: Iterable[_Member]) -> Iterator[tuple[str, list[_Member]]]:
    """Names such as 2024.06.01.png or ada.byron.png share a key by chance. A real sample has a member with a plain
    extension, as 1.json is, or the same words for fields as its neighbour, as 1.left.jpg and 2.left.jpg have."""
    before: set[str] = set()
    for (key, run, fields), (_, _, after) in itertools.pairwise(itertools.chain(_runs(members), [("", [], set())])):
        repeated = fields in (before, after) and not any(re.search(r"(^|\.)\d", field) for field in fields)
        if not fields or repeated or any(field.isidentifier() for field in fields):
            yield key, run
        else:
            stems = itertools.groupby(run, lambda member: re.sub(r"\.[A-Za-z]\w*(\.gz)?$", "", member.info.name))
            yield from ((stem, list(sample)) for stem, sample in stems)
        before = fields


class TarShard:
    def __init__(self, step: Step, name: str, tally: Tally) -> None:
        self._step, self._options, self._name, self._tally = step, step.options, name, tally
        self._lost: set[str] = set()
        self._new_names: dict[str, str] = {}
        self._taken: set[str] = set()
        self._given_out: set[str] = set()

    def rewrite(self, source: Any, target: Any, advance: Callable[[int], None]) -> None:
        buffered = io.BufferedReader(source, 4 << 20)
        with (
            _packing(buffered.peek(512))[1](target) as packed,
            tarfile.open(fileobj=packed, mode="w|", format=tarfile.PAX_FORMAT, encoding="utf-8") as written,
        ):
            for key, sample in self._step.map(self._purify, _samples(_members(buffered))):
                if self._count(sample):
                    self._write(written, key, sample)
                if not buffered.closed:  # the reader runs ahead
                    advance(buffered.tell())

    def _purify(self, keyed: tuple[str, list[_Member]]) -> tuple[str, list[_Member]]:
        for member in keyed[1]:
            name = member.info.name
            if member.kind in IMAGES and not matches(name, self._options.copy):
                member.result = self._step.image(member.read, posixpath.normpath(name), name, name)
        return keyed

    def _count(self, sample: list[_Member]) -> bool:
        """Returns whether to keep the sample. Without one of its images, it would stop those who read the shard."""
        errors = {member.info.name: member.result.error for member in sample if member.result and member.result.error}
        for info in (member.info for member in sample):
            if info.islnk() and (info.linkname in self._lost or info.linkname in errors):
                errors[info.name] = f"it is a link to {info.linkname}, which is left out"
        if errors:
            self._lost.update(names := [member.info.name for member in sample])
            for name, error in errors.items():
                self._tally.fail(self._name, error, member=name, left_out=names)
            return False
        self._tally.count("records", any(member.content for member in sample))
        for member in sample:
            field, example = field_of(member.info.name), f"{self._name}: {member.info.name}"
            if member.result:
                self._tally.image(member.result, field, example)
            elif member.content and matches(member.info.name, self._options.copy):
                self._tally.note("copied_by_request", field, example)
            elif member.kind == FileKind.container:
                self._tally.note("may_hold_images", field, example)
        return True

    def _write(self, archive: Any, key: str, sample: list[_Member]) -> None:
        if self._options.rename:
            self._rename(sample)
        purified = [member for member in sample if member.result]
        if self._options.guard is not None and purified:
            name = f"{key}.guard.json"
            if any(member.info.name == name for member in sample):
                raise ValueError(f"it has {name} already, where the guard's verdict would go")
            verdict = json.dumps(self._options.verdict_of(one.result for one in sample if one.result)).encode()
            info = tarfile.TarInfo(name)
            info.mtime = int(purified[0].info.mtime)
            sample = [*sample, _Member(info, result=Result(verdict))]
        for member in sample:
            info, content = member.info, member.content
            if member.result:
                content, info.size = io.BytesIO(member.result.data), len(member.result.data)
            # tarfile writes these again where they are needed, and the old ones would win.
            stale = ("size", "path", "linkpath", "GNU.sparse.")
            info.pax_headers = {name: value for name, value in info.pax_headers.items() if not name.startswith(stale)}
            info.type = tarfile.REGTYPE if info.issparse() else info.type
            archive.addfile(info, content)
        archive.members.clear()

    def _rename(self, sample: list[_Member]) -> None:
        def target_of(info: tarfile.TarInfo) -> str:
            return posixpath.normpath(posixpath.join(posixpath.dirname(info.name) * info.issym(), info.linkname))

        infos = [member.info for member in sample]
        follows = [(info.islnk() or info.issym()) and target_of(info) in self._new_names for info in infos]
        fixed = [one.info.name for one, link in zip(sample, follows, strict=True) if not one.result and not link]
        if clash := [name for info in infos if (name := info.name).lower() in self._given_out]:
            raise ValueError(f"--rename has given the name of {clash[0]} to an earlier member: leave that flag out")
        names = renamed_together([info.name for info in infos], self._options.format, fixed, self._taken)
        self._taken.update(name.lower() for name in names.values())
        for info, link in zip(infos, follows, strict=True):
            if link:
                base = posixpath.basename(self._new_names[target_of(info)])
                info.linkname = posixpath.join(posixpath.dirname(info.linkname), base)
            if names[info.name] != info.name:
                self._new_names[posixpath.normpath(info.name)] = names[info.name]
                self._given_out.add(names[info.name].lower())
            info.name = names[info.name]
