"""What a file is. The rule is that of `purify`, in iwmf/io/file_kind.hpp; this adds shards and packed members."""

import posixpath
import re

from .. import _native
from .._native import FileKind
from .._pictures import type_of_name

HEAD_BYTES = 1 << 16
IMAGES = (FileKind.refused, FileKind.photo, FileKind.plane, FileKind.doubtful)

_SHARD = re.compile(r"\.(?:(tar(?:\.(?:gz|bz2|xz|zst|lz4))?|tgz|tbz2|txz)|parquet|parq|pq)$", re.IGNORECASE)


def is_gzipped_image(name: str) -> bool:
    """The readers of WebDataset unpack a member such as a.png.gz."""
    return name.lower().endswith(".gz") and type_of_name(name[:-3]) is not None


def kind_of(name: str, head: bytes, size: int) -> FileKind:
    """It is `refused` too where only the whole file can tell."""
    kind = FileKind.refused if is_gzipped_image(name) else _native.kind_of_file(name, head, size)
    # No array is purified here, so one that may be labels can be copied without asking.
    return FileKind.container if head.startswith(b"\x93NUMPY") and kind in IMAGES[2:] else kind


def shard_suffix(name: str) -> str:
    found = None if posixpath.basename(name).startswith("._") else _SHARD.search(name)
    return found[0].lower() if found else ""


def is_named_as_tar(name: str) -> bool:
    return shard_suffix(name).startswith(".t")
