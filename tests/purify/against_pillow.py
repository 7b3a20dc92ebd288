"""Usage: against_pillow.py PURIFY PHOTO [FOLDER]

Passes files that Pillow and NumPy wrote, and the images in FOLDER, through purify with a filter that changes nothing.
Each must come out as Pillow or NumPy reads it, or be refused by name.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

REFUSALS = {
    "a.jp2": "JPEG 2000",
    "moving.png": "animated PNG",
    "moving.webp": "animated WebP",
    "moving.gif": "animated GIF",
    "moving.avif": "animated AVIF",
    "moving.tiff": "several pages",
    "moving.heic": "holds 2 images",
    "testorig12.jpg": "12-bit",
}
# Pillow compares the transparent colour of these after it has scaled their samples. The libpng tests cover them.
ALPHA_MISREAD_BY_PILLOW = {"tbbn0g04.png", "tbbn2c16.png", "tbgn2c16.png"}


def save_pictures(photo: Image.Image, folder: Path) -> None:
    modes = {
        "png": "1 L LA P RGB RGBA",
        "jpg": "L RGB CMYK",
        "bmp": "1 L P RGB",
        "ppm": "L RGB",
        "webp": "RGB RGBA",
        "tiff": "1 L LA P RGB RGBA CMYK",
        "gif": "1 L P RGBA",
        "heic": "L RGB RGBA",
        "avif": "L RGB RGBA",
    }
    for extension, names in modes.items():
        for mode in names.split():
            image = photo.convert(mode)
            if mode.endswith("A"):
                image.putalpha(ImageOps.mirror(photo.convert("L")))
            image.save(folder / f"{mode}.{extension}")
    for extension in ("png", "pgm", "tiff"):
        Image.fromarray(np.asarray(photo.convert("L"), np.uint16) * 251).save(folder / f"deep.{extension}")
    for subsampling, progressive in itertools.product(range(3), (False, True)):
        name = folder / f"camera_{subsampling}_{progressive}.jpg"
        photo.save(name, subsampling=subsampling, progressive=progressive, optimize=True, restart_marker_rows=1)
    for compression in ("tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"):
        photo.save(folder / f"{compression}.tiff", compression=compression, strip_size=5000)
    for compression in ("group3", "group4", "tiff_ccitt"):
        photo.convert("1").save(folder / f"{compression}.tiff", compression=compression)
    photo.resize((700, 600)).save(folder / "grid.heic", tile_size=256)
    deep = pillow_heif.from_bytes("RGB;16", photo.size, (np.asarray(photo) * np.uint16(257)).tobytes())
    for matrix, full, chroma in itertools.product((1, 6, 9), (0, 1), (420, 422, 444)):
        colours = {"matrix_coefficients": matrix, "full_range_flag": full, "chroma": chroma}
        photo.save(folder / f"colours_{matrix}_{full}_{chroma}.heic", **colours)
        deep.save(folder / f"deep_{matrix}_{full}_{chroma}.heic", **colours)

    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for orientation, extension in itertools.product(range(1, 9), ("png", "jpg", "webp", "tiff", "heic", "avif")):
        exif = Image.Exif()
        exif[0x0112] = orientation
        photo.save(folder / f"turned_{orientation}.{extension}", exif=exif.tobytes(), icc_profile=profile)
        if extension in ("jpg", "webp"):
            xmp = f'<x:xmpmeta><rdf:Description tiff:Orientation="{orientation}"/></x:xmpmeta>'
            photo.save(folder / f"described_{orientation}.{extension}", xmp=xmp.encode())

    photo.save(folder / "with_preview.jpg", "MPO", save_all=True, append_images=[photo.reduce(2)])
    photo.save(folder / "a.jp2")
    for name in (name for name in REFUSALS if name.startswith("moving")):
        photo.save(folder / name, save_all=True, append_images=[ImageOps.mirror(photo)])


def save_arrays(photo: Image.Image, folder: Path) -> None:
    pixels = np.asarray(photo)
    batch = np.stack([pixels, pixels[::-1]])
    layouts = [pixels[..., 0], pixels, pixels.transpose(2, 0, 1), batch, batch.transpose(0, 3, 1, 2), pixels.T]
    for (index, array), kind in itertools.product(enumerate(layouts), ("u1", "f2", "f4", ">f4", "f8")):
        values = array if kind == "u1" else (array / np.float32(255)).astype(kind)
        np.save(folder / f"{index}_{kind.replace('>', 'big_')}.npy", values)
    np.savez(folder / "a.npz", pixels)


def levels(image: Image.Image) -> np.ndarray:
    """Upright, from 0 to 255. Pillow keeps 16 bits only for grey."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        return np.asarray(image)[..., None] / 257
    return np.asarray(image.convert("RGBA"), float)


def fault_of(record: dict) -> str | None:
    source = Path(record["input"])
    cause = REFUSALS.get(source.name, "damaged" if source.name.startswith("x") else None)
    if cause or "error" in record:
        return None if cause and cause in record.get("error", "") else record.get("error", "it was not refused")
    if source.suffix == ".npy":
        before, after = np.load(source), np.load(record["output"])
        return None if before.dtype == after.dtype and np.array_equal(before, after) else "the array changed"

    with Image.open(source) as original, Image.open(record["output"]) as result:
        if original.mode != "CMYK" and original.info.get("icc_profile") != result.info.get("icc_profile"):
            return "the colour profile changed"
        expected, actual = levels(original), levels(result)
        lossy = original.format in ("HEIF", "AVIF")
    if expected.shape[:2] != actual.shape[:2]:
        return f"the shape is {actual.shape}, not {expected.shape}"
    channels = 3 if source.name in ALPHA_MISREAD_BY_PILLOW else min(expected.shape[2], actual.shape[2])
    gap = np.abs(expected[..., :channels] - actual[..., :channels])
    # HEIC and AVIF leave the step to RGB to the decoder.
    # A 16-bit grey image that gained alpha is read by Pillow at 8 bits.
    close = gap.mean() < 1 if lossy else gap.max() <= (0 if expected.shape == actual.shape else 1)
    return None if close else f"pixels differ by {gap.mean():.3f} on average, and up to {gap.max():.0f}"


def main() -> int:
    pillow_heif.register_heif_opener()
    purify, photo_path, *more = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "made")
        made.mkdir()
        photo = Image.open(photo_path).convert("RGB").crop((0, 0, 101, 75))
        save_pictures(photo, made)
        save_arrays(photo, made)
        command = [purify, str(made), *more, "-o", f"{scratch}/out", "--method", "iwmf", "--lambda", "0", "--json"]
        done = subprocess.run([*command, "--purify", "*"], capture_output=True, text=True, check=False)
        records = [json.loads(line) for line in done.stdout.splitlines()]
        faults = {record["input"]: fault for record in records if (fault := fault_of(record))}
        for path in set(map(str, made.iterdir())) - {record["input"] for record in records}:
            if not (path.endswith(".npz") and path in done.stderr):  # an archive is only named
                faults[path] = "it was skipped"
    for path, fault in faults.items():
        print(f"{path}: {fault}")
    print(f"{len(records)} files, {sum('error' in record for record in records)} refused, {len(faults)} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
