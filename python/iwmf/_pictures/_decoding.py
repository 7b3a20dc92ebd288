"""From the bytes of an image file to its pixels, as `purify` reads them.

Pillow decodes most files. It cuts colour of 16 bits to 8, so imagecodecs decodes those, and AVIF.
"""

import contextlib
import dataclasses
import io
import re
import struct
from collections.abc import Callable
from typing import Any

import imagecodecs
import numpy as np
import pi_heif
from PIL import (
    BmpImagePlugin,
    GifImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)
from PIL.ExifTags import Base as Tag

from .._errors import InputError
from .._images import Array
from . import _avif, _png
from ._types import refuse_pointer, type_of_content

# Image.open would try every plugin on a stranger's file, and apply a limit on pixels that the whole process shares.
_PLUGINS: dict[str, Any] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "WebP": WebPImagePlugin.WebPImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
    "PPM": PpmImagePlugin.PpmImageFile,
    "TIFF": TiffImagePlugin.TiffImageFile,
    "GIF": GifImagePlugin.GifImageFile,
}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


@dataclasses.dataclass
class Picture:
    pixels: Array  # height x width x channel, of uint8 or uint16
    kind: str
    icc: bytes = b""
    png_colours: dict[bytes, bytes] = dataclasses.field(default_factory=dict)
    orientation: int = 1  # the EXIF turn that a viewer has yet to give the pixels


def is_readable(data: bytes) -> bool:
    """Other data may start with a short signature by chance, but not with a sound header."""
    kind = type_of_content(data)
    try:
        return bool(_PLUGINS[kind](io.BytesIO(data))) if kind in ("JPEG", "TIFF") else kind is not None
    except Exception:
        return False


def decode(data: bytes, check_size: Callable[[int, int], None], upright: bool = True) -> Picture:
    """Calls `check_size` with the width and height before it takes memory for the pixels.

    Without `upright`, the pixels stay as they are stored, which is how a data set's masks and boxes count them.
    HEIC is always upright: its turn is a step of decoding, and not a tag.
    """
    kind = type_of_content(data)
    if kind is None:
        refuse_pointer(data)
        raise InputError("it is not an image of a known type" if data else "it is empty")
    own = {"HEIC": _decode_heic, "AVIF": _decode_avif}.get(kind)
    if kind not in _PLUGINS and not own:
        raise InputError(f"{kind} is not supported: convert it to PNG")
    try:
        picture = own(data, check_size) if own else _decode(data, kind, check_size)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the decoders raise errors of every class
        raise InputError(f"the {kind} file is damaged or not supported: {error}") from None
    if upright:
        picture.pixels, picture.orientation = turned(picture.pixels, picture.orientation), 1
    return picture


def _decode(data: bytes, kind: str, check_size: Callable[[int, int], None]) -> Picture:
    data, colours = _png.checked(data) if kind == "PNG" else (data, {})
    image = _PLUGINS[kind](io.BytesIO(data))
    if kind == "TIFF":
        _find_page(image)
    check_size(*image.size)
    if kind != "TIFF" and getattr(image, "is_animated", False):
        raise InputError(f"animated {kind} is not supported: save its frames as images")
    image = _loaded_jpeg(image, data) if kind == "JPEG" else image
    icc = image.info.get("icc_profile") or b""
    orientation = _orientation(image) if kind == "TIFF" else 1  # Pillow forgets it once it has turned a TIFF
    pixels = _exact_pixels(image, data, kind)
    if pixels is None:
        pixels = turned(_plain_pixels(image), orientation, back=True)  # Pillow has turned a TIFF
    if kind != "TIFF":
        orientation = _orientation(image)
    return Picture(np.atleast_3d(pixels), kind, icc, colours, orientation)


def _loaded_jpeg(image: Any, data: bytes) -> Any:
    """The end marker may be missing, or a phone's video may be in its place."""
    scan = image.fp.tell()
    try:
        image.load()
    except OSError:
        if image.info.get("progressive"):
            raise
        end = _JPEG_MARKER.search(data, scan)
        image = _PLUGINS["JPEG"](io.BytesIO(data[: end.start() if end else None] + bytes(8)))  # libjpeg reads ahead
        image.load()
    return image


def _orientation(image: Any) -> int:
    try:
        orientation = image.getexif().get(Tag.Orientation)
        return int(orientation) if orientation in range(1, 9) else 1
    except Exception:  # viewers pass over broken metadata
        return 1


def turned(pixels: Array, orientation: int, back: bool = False) -> Array:
    orientation = {6: 8, 8: 6}.get(orientation, orientation) if back else orientation
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    pixels = pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
    return pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels


def _find_page(image: Any) -> None:
    """Thumbnails and the levels of a pyramid do not count."""
    if Tag.DNGVersion in image.tag_v2 or (Tag.SubIFDs in image.tag_v2 and image.tag_v2.get(Tag.NewSubfileType, 0) & 1):
        raise InputError("camera raw is not supported: convert it to PNG")
    pages = []
    for page in range(image.n_frames):
        image.seek(page)
        pages += [] if image.tag_v2.get(Tag.NewSubfileType, 0) & 5 else [page]
    if len(pages) > 1:
        raise InputError("the TIFF file has several pages: save them as images")
    image.seek(pages[0] if pages else 0)
    if set(image.tag_v2.get(Tag.SampleFormat, (1,))) != {1} or max(image.tag_v2.get(Tag.BitsPerSample, (1,))) > 16:
        raise InputError("TIFF of floating-point, signed or 32-bit samples is not supported: it has no known white")


def _plain_pixels(image: Any) -> Array:
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)
    if image.mode == "LAB":
        raise InputError("Lab colours are not supported: convert them to RGB")
    grey = image.mode in ("1", "L", "LA")
    if image.format == "GIF" and image.mode == "P":
        grey = not np.ptp(np.reshape(image.getpalette(), (-1, 3)), axis=1).any()
    mode = ("L" if grey else "RGB") + "A" * image.has_transparency_data
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _scaled(samples: Array, white: int) -> Array:
    return np.rint(np.minimum(samples, white) * np.float32(65535 / white)).astype(np.uint16)


def _exact_pixels(image: Any, data: bytes, kind: str) -> "Array | None":
    """Of the files that Pillow reads with a loss."""
    pixels = None
    if kind == "PNG" and (data[24] == 16 or (image.mode != "P" and "transparency" in image.info)):
        pixels = imagecodecs.png_decode(data)
    elif kind == "TIFF" and image.mode in ("RGB", "RGBA") and image.tag_v2[Tag.BitsPerSample][0] == 16:
        pixels = imagecodecs.tiff_decode(data, index=image.tell())
        pixels = np.moveaxis(pixels, 0, 2) if image.tag_v2.get(Tag.PlanarConfiguration) == 2 else pixels
        pixels = pixels[..., : len(image.mode)]
        pixels = _unmultiplied(pixels) if image.tag_v2.get(Tag.ExtraSamples) == (1,) else pixels
    elif kind == "PPM" and image.mode == "RGB" and image.tile[0].codec_name == "ppm" and image.tile[0].args[1] > 255:
        samples = np.frombuffer(data, ">u2", 3 * image.width * image.height, image.tile[0].offset)
        pixels = _scaled(samples.reshape(image.height, image.width, 3), image.tile[0].args[1])
    return pixels


def _unmultiplied(pixels: Array) -> Array:
    white, alpha = np.iinfo(pixels.dtype).max, pixels[..., -1:]
    colours = np.minimum(np.rint(pixels[..., :-1] * (np.float32(white) / np.maximum(alpha, 1))), white)
    return np.concatenate([colours.astype(pixels.dtype), alpha], axis=2)


def _decode_heic(data: bytes, check_size: Callable[[int, int], None]) -> Picture:
    file = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    if len(file) > 1:
        raise InputError(f"the HEIC file holds {len(file)} images: save them one by one")
    check_size(*file.size)
    pixels, bits = np.atleast_3d(np.array(file)), file.info["bit_depth"]
    pixels = _scaled(pixels, 2**bits - 1) if bits > 8 else pixels
    pixels = _unmultiplied(pixels) if file.premultiplied_alpha else pixels
    return Picture(pixels, "HEIC", file.info.get("icc_profile") or b"")


def _decode_avif(data: bytes, check_size: Callable[[int, int], None]) -> Picture:
    try:
        found, count = _avif.properties(data), 1
        check_size(*struct.unpack(">4xII", found[b"ispe"]))
    except LookupError:
        raise ValueError("its header is incomplete") from None
    with contextlib.suppress(IndexError):  # a still image has no second frame
        imagecodecs.avif_decode(data, index=1, numthreads=1)
        raise InputError("animated AVIF is not supported: save its frames as images")
    with contextlib.suppress(Exception):  # libheif counts the images, but is stricter than libavif
        count = len(pi_heif.open_heif(io.BytesIO(data)))
    if count > 1:
        raise InputError(f"the AVIF file holds {count} images: save them one by one")
    pixels = np.atleast_3d(imagecodecs.avif_decode(data, index=0, numthreads=1))
    if pixels.dtype == np.uint16:
        pixels = _scaled(pixels, 4095 if data[data.index(b"av1C") + 6] & 0x20 else 1023)
    pixels = pixels[_avif.shown_area(found, *pixels.shape[:2])]
    return Picture(pixels, "AVIF", found.get(b"colr", b"")[4:], orientation=_avif.orientation(found))
