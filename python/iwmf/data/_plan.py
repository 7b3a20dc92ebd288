"""Cuts SOURCE into parts, each of which one worker does at a time: a shard, or some loose files."""

import collections
import dataclasses
import hashlib
import json
import posixpath
import re
import zlib
from collections.abc import Iterable, Iterator

from .._errors import FileError, SettingError
from ._files import matches, renamed_together, shard_suffix
from ._step import Options
from ._stores import File, Store, is_own, open_store
from ._tally import Tally

_PART_BYTES = 16 << 20
_PART_FILES = 1000

# Hidden folders are not data. The others hold the old files' checksums and offsets, and would be wrong beside the new.
_LEFT_OUT = re.compile(r"(?:^|/)(\.[^/]*)/$|(?:^|/)(\.git|_metadata)$|(?:^|/)\.[^/]+\.(crc)$|\.tar\.(idx|index)$")


@dataclasses.dataclass(frozen=True)
class Part:
    id: str  # changes when one of its files does
    size: int
    files: list[tuple[str, str, int]]  # the name in SOURCE, the name in TARGET, and the size


def open_places(source_text: str, target_text: str) -> tuple[Store, Store]:
    source, target = open_store(source_text), open_store(target_text)
    if (source.address() + "/").startswith(target.address().rstrip("/") + "/") and source.is_folder():
        raise SettingError(f"TARGET, {target.address()}, may neither be SOURCE nor hold it")
    if source.stat():
        source.narrow_to_file()
        if suffix := shard_suffix(target.root):
            if suffix != shard_suffix(source.only):
                raise SettingError(f"TARGET must be a folder, or a file of the same type as {source.only}")
            target.narrow_to_file()
        if source.address(source.only) == target.address(target.only or source.only):
            raise SettingError(f"the output would replace SOURCE, {source.address(source.only)}")
    elif not source.is_folder():
        advice = "; name the folder, not a pattern" if re.search(r"[*{]", source.root) else ""
        raise FileError(f"{source.address()}: there is no such file or folder{advice}")
    if not target.only and target.stat():
        raise SettingError(f"TARGET must be a folder, but {target.address()} is a file")
    return source, target


def plan(source: Store, target: Store, options: Options, tally: Tally) -> list[Part]:
    def skip(name: str) -> bool:
        if is_own(name) or source.address(name.rstrip("/")) == target.address():
            return True
        if found := _LEFT_OUT.search(name):
            tally.note("left_out", found[found.lastindex or 0], name.rstrip("/"))
        return bool(found)

    files = list(source.files(skip))
    if not files:
        raise FileError(f"{source.address()}: the folder has no files")
    outputs = {source.only: target.only} if target.only else _renamed(files, options) if options.rename else {}
    parts = []
    for group in _groups(files):
        listed = [(file.name, outputs.get(file.name, file.name), file.size) for file in group]
        digest = hashlib.sha256(json.dumps([listed, [file.changed for file in group]]).encode()).hexdigest()
        parts.append(Part(digest[:24], sum(file.size for file in group), listed))
    return sorted(parts, key=lambda part: -part.size)  # small ones fill the gaps at the end


def _renamed(files: list[File], options: Options) -> dict[str, str]:
    folders: dict[str, list[str]] = collections.defaultdict(list)
    for file in files:
        folders[posixpath.dirname(file.name)].append(file.name)
    taken = {folder.lower() for folder in folders}
    outputs: dict[str, str] = {}
    for names in folders.values():
        outputs |= renamed_together(names, options.format, [n for n in names if matches(n, options.copy)], taken)
    return outputs


def _groups(files: Iterable[File]) -> Iterator[list[File]]:
    group: list[File] = []
    size = 0
    for file in files:
        if shard_suffix(file.name) or file.size >= _PART_BYTES:
            yield [file]
            continue
        group.append(file)
        size += file.size
        # Some names always end a part, so that a file which is added later does not shift all the parts after it.
        ends = zlib.crc32(file.name.encode(errors="surrogateescape")) % _PART_FILES == 0
        if ends or size >= _PART_BYTES or len(group) >= _PART_FILES:
            yield group
            group, size = [], 0
    if group:
        yield group
