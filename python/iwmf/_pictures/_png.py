"""The chunks of a PNG file. Pillow neither checks those of the pixels, nor passes over a damaged comment."""

import struct
import zlib
from collections.abc import Mapping

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_END = 33
_COLOUR_CHUNKS = (b"sRGB", b"gAMA", b"cHRM", b"cICP")


def _chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def checked(data: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """The file without its damaged optional chunks, and the chunks that say what its colours mean."""
    view, start = memoryview(data), len(SIGNATURE)
    parts: list[bytes | memoryview] = [SIGNATURE]
    colours: dict[bytes, bytes] = {}
    has_alpha = data[25:26] in (b"\4", b"\6")
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND":
            break
        end = start + 12 + length
        if end <= len(data) and zlib.crc32(view[start + 4 : end - 4]) == int.from_bytes(view[end - 4 : end], "big"):
            if kind in _COLOUR_CHUNKS:
                colours.setdefault(kind, data[start + 8 : end - 4])
            if kind != b"tRNS" or not has_alpha:
                parts.append(view[start:end])
        elif kind[:1].isupper() or kind == b"tRNS":
            raise ValueError("it is cut off" if end > len(data) else "a checksum is wrong")
        start = end
    return b"".join([*parts, _chunk(b"IEND", b"")]), colours


def png_with_colours(data: bytes, colours: Mapping[bytes, bytes], icc: bytes) -> bytes:
    chunks = {**colours, b"iCCP": b"ICC profile\0\0" + zlib.compress(icc)} if icc else colours
    return b"".join([data[:_HEADER_END], *(_chunk(*chunk) for chunk in chunks.items()), data[_HEADER_END:]])
