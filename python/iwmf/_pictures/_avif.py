"""The boxes of an AVIF file. Pillow ignores its crop, and conda's has no AVIF at all."""

import io
import struct
from collections.abc import Iterator, Mapping

# EXIF's, by the quarter turns and then the mirror: none, top to bottom, or left to right.
_ORIENTATIONS = ((1, 4, 2), (8, 5, 7), (3, 2, 4), (6, 7, 5))


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while start + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        size = struct.unpack_from(">Q", data, start + 8)[0] if size == 1 else size
        end = start + size if size >= 8 else len(data)
        yield kind, data[start + 8 : end]
        start = end


def properties(data: bytes) -> dict[bytes, bytes]:
    """Those of the primary image, by type. Of its colour boxes, only a profile is kept."""
    meta = dict(_boxes(dict(_boxes(data))[b"meta"][4:]))
    parts = dict(_boxes(meta[b"iprp"]))
    listed, links = list(_boxes(parts[b"ipco"])), io.BytesIO(parts[b"ipma"])

    def number(length: int) -> int:
        return int.from_bytes(links.read(length), "big")

    version, wide = number(1), number(3) & 1
    for _ in range(min(number(4), len(parts[b"ipma"]))):
        item = number(4 if version else 2)
        places = [number(1 + wide) & (0x7FFF if wide else 0x7F) for _ in range(number(1))]
        if item == int.from_bytes(meta[b"pitm"][4:], "big"):
            found = (listed[place - 1] for place in places if place)
            return {kind: content for kind, content in found if not content.startswith(b"nclx")}
    raise ValueError("it has no primary image")


def orientation(found: Mapping[bytes, bytes]) -> int:
    return _ORIENTATIONS[found.get(b"irot", b"\0")[0] & 3][1 + (found[b"imir"][0] & 1) if b"imir" in found else 0]


def shown_area(found: Mapping[bytes, bytes], height: int, width: int) -> tuple[slice, slice]:
    """Like browsers, this ignores a crop that does not fit."""
    terms = struct.unpack(">8i", found.get(b"clap", bytes(32)))
    columns, rows, right, down = (over / (under or 1) for over, under in zip(terms[::2], terms[1::2], strict=True))
    left, top = (width - columns) / 2 + right, (height - rows) / 2 + down
    whole = all(value.is_integer() for value in (columns, rows, left, top))
    if whole and 0 <= left < left + columns <= width and 0 <= top < top + rows <= height:
        return slice(int(top), int(top + rows)), slice(int(left), int(left + columns))
    return slice(None), slice(None)
