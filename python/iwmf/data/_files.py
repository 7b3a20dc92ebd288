"""What a file, a member or a column is, and what --rename calls it.

The rule for kinds is that of `purify`, in iwmf/io/file_kind.hpp; this adds shards and packed members.
"""

import collections
import fnmatch
import posixpath
import re
from collections.abc import Iterable

from .._native import FileKind, kind_of_file
from .._pictures._types import type_of_name
from ._encoding import output_type

HEAD_BYTES = 1 << 16
IMAGES = (FileKind.refused, FileKind.photo, FileKind.plane, FileKind.doubtful)

_SHARD = re.compile(r"\.(?:(tar(?:\.(?:gz|bz2|xz|zst|lz4))?|tgz|tbz2|txz)|parquet|parq|pq)$", re.IGNORECASE)


def is_gzipped_image(name: str) -> bool:
    """The readers of WebDataset unpack a member such as a.png.gz."""
    return name.lower().endswith(".gz") and type_of_name(name[:-3]) is not None


def kind_of(name: str, head: bytes, size: int) -> FileKind:
    """It is `refused` too where only the whole file can tell."""
    kind = FileKind.refused if is_gzipped_image(name) else kind_of_file(name, head, size)
    # No array is purified here, so one that may be labels can be copied without asking.
    return FileKind.container if head.startswith(b"\x93NUMPY") and kind in IMAGES[2:] else kind


def shard_suffix(name: str) -> str:
    found = None if posixpath.basename(name).startswith("._") else _SHARD.search(name)
    return found[0].lower() if found else ""


def is_named_as_tar(name: str) -> bool:
    return shard_suffix(name).startswith(".t")


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A pattern stands for a whole name, a folder on the way to it, or its end from a slash or a dot."""
    return any(
        fnmatch.fnmatchcase(f"/{name.lower()}/", f"*[/.]{pattern.lower().removeprefix('./').strip('./')}/*")
        for pattern in patterns
    )


def field_of(name: str) -> str:
    """What the counts are kept by: jpg for a.JPG, seg.png for a.seg.png, and jpg for a.0001.jpg."""
    found = re.search(r"\.((?:[a-z_][\w-]{0,15}\.)?\w{1,10})$", name.lower())
    return found[1] if found else "(no extension)"


def renamed(name: str, format: str | None) -> str:
    """With the extension of the type that an image of this name is written in."""
    own = type_of_name(name)
    if own is None or (kind := output_type(own, format)) == own:
        return name
    return f"{posixpath.splitext(name)[0]}.{'jpg' if kind == 'JPEG' else kind.lower()}"


def renamed_together(names: list[str], format: str | None, fixed: Iterable[str], taken: set[str]) -> dict[str, str]:
    """Where two would get one name, the old extension stays in it: a.jpg beside a.png becomes a.jpg.png.

    The names in `fixed` stay. `taken` has those given out before, and gains these. It is in lower case, since readers
    of WebDataset and many file systems take a.PNG and a.png for one.
    """
    fixed = set(fixed)
    wanted = {name: name if name in fixed else renamed(name, format) for name in names}
    claims = collections.Counter(new.lower() for new in wanted.values())
    result = {}
    for name, new in wanted.items():
        extension = posixpath.splitext(new)[1]
        if new != name and (claims[new.lower()] > 1 or new.lower() in taken):
            new = name + extension
            while new.lower() in claims or new.lower() in taken:
                new += extension
        result[name] = new
        if new != name:
            taken.add(new.lower())
    return result
