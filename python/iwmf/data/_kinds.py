"""What a file is, by its first bytes and by its name."""

import posixpath
import re

HEAD_BYTES = 1 << 16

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
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_EMBEDDED = re.compile(rb"\x89PNG\r\n|JFIF\0|Exif\0\0")
BASE64_IMAGE = "data:image/|iVBORw0KGgo|/9j/4"

EXTENSIONS = {
    **dict.fromkeys(("jpg", "jpeg", "jpe", "jfif"), "JPEG"),
    **dict.fromkeys(("ppm", "pgm", "pbm", "pnm"), "PPM"),
    **dict.fromkeys(("tif", "tiff", "dng"), "TIFF"),
    **dict.fromkeys(("heic", "heif"), "HEIC"),
    **{"png": "PNG", "webp": "WebP", "bmp": "BMP", "gif": "GIF", "avif": "AVIF"},
    **{"jp2": "JPEG 2000", "jxl": "JPEG XL", "exr": "OpenEXR", "dcm": "DICOM", "tga": "TGA"},
}
_SHARD = re.compile(r"\.(?:(tar(?:\.(?:gz|bz2|xz|zst|lz4))?|tgz|tbz2|txz)|parquet|parq|pq)$", re.IGNORECASE)


def type_of_content(head: bytes) -> str | None:
    found = _SIGNATURE.match(head)
    return _TYPES[(found.lastindex or 0) - 1] if found else None


def type_of_name(name: str) -> str | None:
    base = posixpath.basename(name)
    if base.startswith("._"):  # macOS keeps the attributes of x.jpg in ._x.jpg
        return None
    return EXTENSIONS.get(posixpath.splitext(base)[1][1:].lower())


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


def refuse_pointer(head: bytes) -> None:
    if head.startswith(b"version https://git-lfs"):
        raise ValueError("it is a pointer of Git LFS, and not the file: run git lfs pull")
