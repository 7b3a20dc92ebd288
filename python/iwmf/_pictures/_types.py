"""The type of a picture file, by its first bytes and by its name."""

import posixpath
import re

from .._errors import InputError

_SIGNATURES = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "PPM": rb"P[1-6](?:\s|#[^\n]*\n)+\d+(?:\s|#[^\n]*\n)+\d+\s",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb"....ftyp(?:avi[fs]|m[is]f1(?:....){1,6}avi[fs])",
    "HEIC": rb"....ftyp(?:he[iv][cxms]|m[is]f1)",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51\0.\0",
    "JPEG XL": rb"\0\0\0\x0cJXL ",
    "OpenEXR": rb"\x76\x2f\x31\x01\x02.\0\0",
    "DICOM": rb".{128}DICM\x02\0",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.DOTALL)
_TYPES = list(_SIGNATURES)

EXTENSIONS = {
    **dict.fromkeys(("jpg", "jpeg", "jpe", "jfif"), "JPEG"),
    **dict.fromkeys(("ppm", "pgm", "pbm", "pnm"), "PPM"),
    **dict.fromkeys(("tif", "tiff", "dng"), "TIFF"),
    **dict.fromkeys(("heic", "heif"), "HEIC"),
    **{"png": "PNG", "webp": "WebP", "bmp": "BMP", "gif": "GIF", "avif": "AVIF"},
    **{"jp2": "JPEG 2000", "jxl": "JPEG XL", "exr": "OpenEXR", "dcm": "DICOM", "tga": "TGA"},
}


def type_of_content(head: bytes) -> str | None:
    found = _SIGNATURE.match(head)
    return _TYPES[(found.lastindex or 0) - 1] if found else None


def type_of_name(name: str) -> str | None:
    base = posixpath.basename(name)
    if base.startswith("._"):  # macOS keeps the attributes of x.jpg in ._x.jpg
        return None
    return EXTENSIONS.get(posixpath.splitext(base)[1][1:].lower())


def refuse_pointer(head: bytes) -> None:
    if head.startswith(b"version https://git-lfs"):
        raise InputError("it is a pointer of Git LFS, and not the file: run git lfs pull")
