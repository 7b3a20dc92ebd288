"""What a file is, by its first bytes and by its name."""

import posixpath
import re

from .._pictures import type_of_content, type_of_name

HEAD_BYTES = 1 << 16

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_EMBEDDED = re.compile(rb"\x89PNG\r\n|JFIF\0|Exif\0\0")
BASE64_IMAGE = "data:image/|iVBORw0KGgo|/9j/4"

_SHARD = re.compile(r"\.(?:(tar(?:\.(?:gz|bz2|xz|zst|lz4))?|tgz|tbz2|txz)|parquet|parq|pq)$", re.IGNORECASE)


def is_gzipped_image(name: str) -> bool:
    """The readers of WebDataset unpack a member such as a.png.gz."""
    return name.lower().endswith(".gz") and type_of_name(name[:-3]) is not None


def is_image(name: str, head: bytes) -> bool:
    """Also true of one that is broken or of a refused type, which must fail, and not be copied as if it were clean."""
    if type_of_name(name) or is_gzipped_image(name):
        return True
    kind = type_of_content(head)
    if kind is None or head[257:262] == b"ustar":  # a tar starts with a name, which may be anything
        return False
    return bool(_CONTROL.search(head) or (kind == "PPM" and not re.search(rb"(?m)^[^#\n]*[A-Za-z]", head[2:])))


def may_hold_images(head: bytes, size: int) -> bool:
    """Of what is no image itself. 3,072 bytes are the pixels of a 32 x 32 colour image."""
    if not _CONTROL.search(head) and not head.startswith(b"%PDF-"):
        return re.search(BASE64_IMAGE.encode(), head) is not None
    if _EMBEDDED.search(head):
        return True
    utf16_or_of_macos = (b"\xff\xfe", b"\xfe\xff", b"\0\x05\x16\x07", b"\0\0\0\x01Bud1")
    return size >= 3072 and not head.startswith(utf16_or_of_macos)


def shard_suffix(name: str) -> str:
    found = None if posixpath.basename(name).startswith("._") else _SHARD.search(name)
    return found[0].lower() if found else ""


def is_named_as_tar(name: str) -> bool:
    return shard_suffix(name).startswith(".t")
