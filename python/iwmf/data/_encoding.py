"""From pixels to the bytes of an image file, with settings that cost little beside the purifier."""

import io

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from .._errors import InputError
from .._pictures._decoding import Picture
from .._pictures._png import png_with_colours

FORMATS = {"png": "PNG", "jpg": "JPEG", "webp": "WebP"}


def output_type(given: str | None, format: str | None) -> str:
    """Without a format: the given type if it can hold the result exactly, and otherwise PNG."""
    if format:
        return FORMATS[format]
    return given if given in ("WebP", "BMP", "PPM", "TIFF") else "PNG"


def _holds(kind: str, picture: Picture) -> bool:
    height, width, channels = picture.pixels.shape
    deep = picture.pixels.dtype == np.uint16
    return {
        "WebP": not deep and channels >= 3 and max(height, width) < 16384,
        "BMP": not deep and channels in (1, 3) and picture.orientation == 1,
        "TIFF": not deep or channels == 1,
        "PPM": channels in (1, 3) and picture.orientation == 1,
    }.get(kind, True)


def encode(picture: Picture, named: str | None, format: str | None, quality: int | None) -> bytes:
    """`named` is the type that the file's name promises, if it has one."""
    kind = output_type(named or picture.kind, format)
    kind = kind if format or _holds(kind, picture) else "PNG"
    pixels = np.ascontiguousarray(picture.pixels)
    height, width, channels = pixels.shape
    grey = channels <= 2 and kind != "WebP"
    icc = picture.icc if picture.icc[16:20] == (b"GRAY" if grey else b"RGB ") else b""  # not one for CMYK
    pixels = pixels[..., 0] if channels == 1 else pixels
    (tags := Image.Exif())[ExifTags.Base.Orientation] = picture.orientation
    exif = tags.tobytes() if picture.orientation != 1 else b""

    if kind == "PNG":
        # A purified photo has few long repeats, so zlib's search for them is mostly wasted time.
        data = imagecodecs.png_encode(
            pixels, strategy=imagecodecs.PNG.STRATEGY.RLE, filter=imagecodecs.PNG.FILTER.PAETH
        )
        return png_with_colours(bytes(data), picture.png_colours | ({b"eXIf": exif[6:]} if exif else {}), icc)
    if kind == "PPM":
        header = f"P{5 if grey else 6}\n{width} {height}\n{np.iinfo(pixels.dtype).max}\n"
        return header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()

    too_deep = pixels.dtype == np.uint16 and kind != "TIFF"
    image = Image.fromarray(np.rint(pixels / 257).astype(np.uint8) if too_deep else pixels)
    settings: dict[str, int] = {}
    if kind == "JPEG":
        if channels in (2, 4):
            raise InputError("JPEG cannot hold its alpha: choose the format png or webp")
        if max(height, width) > 65_500:
            raise InputError("JPEG cannot hold a side of over 65,500 pixels: choose the format png")
        quality = quality or 95
        settings = {"quality": quality, "subsampling": 0 if quality >= 90 else 2}
    elif kind == "WebP":
        # Lossless at the usual effort takes twenty times as long, for a file that is a seventh smaller.
        settings = {"exact": True} | (
            {"quality": quality} if quality else {"lossless": True, "method": 0, "quality": 0}
        )
    image.save(file := io.BytesIO(), kind, icc_profile=icc, exif=exif, **settings)
    return file.getvalue()
