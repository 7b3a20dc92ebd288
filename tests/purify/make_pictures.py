"""Usage: make_pictures.py tests/fixtures/pictures

Writes expected.png as TIFF, GIF, HEIC and AVIF in the ways that phones and scanners do, for picture_types.cpp.
Needs Pillow, pillow-heif and tifffile, and the programs tiffcp, avifenc and heif-enc.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms

root = Path(sys.argv[1])
picture = Image.open(root / "expected.png")
rgb = np.asarray(picture)
alpha = np.broadcast_to(100 + 3 * np.arange(picture.width, dtype=np.uint8), rgb.shape[:2])
rgba = np.dstack([rgb, alpha])
premultiplied = np.dstack([np.rint(rgb * (alpha[..., None] / 255)).astype(np.uint8), alpha])
grey = picture.getchannel("R")
bilevel = Image.fromarray((np.indices(rgb.shape[:2]) // [[[3]], [[5]]]).sum(0) % 3 == 0)
profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# What undoes each EXIF orientation.
turn = Image.Transpose
STORED = {
    2: turn.FLIP_LEFT_RIGHT,
    3: turn.ROTATE_180,
    4: turn.FLIP_TOP_BOTTOM,
    5: turn.TRANSPOSE,
    6: turn.ROTATE_90,
    7: turn.TRANSVERSE,
    8: turn.ROTATE_270,
}


def place(name):
    (root / name).parent.mkdir(exist_ok=True)
    return root / name


def run(*words):
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


def exif(orientation):
    block = Image.Exif()
    block[0x0112] = orientation
    return block.tobytes()


def save_tiffs(scratch):
    def write(name, array, **options):
        tifffile.imwrite(place(name), array, compression="zlib", predictor=array.dtype.kind == "u", **options)

    write("TIFF/tiles-deep-big-endian.tif", rgb * np.uint16(257), tile=(16, 32), byteorder=">")
    write("TIFF/planes-bigtiff.tif", rgb.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", bigtiff=True)
    write("TIFF/alpha-icc.tif", rgba, extrasamples=["unassalpha"], iccprofile=profile, rowsperstrip=5)
    write("TIFF/alpha-premultiplied.tif", premultiplied, extrasamples=["assocalpha"])
    write("TIFF/padding.tif", rgba, extrasamples=["unspecified"], photometric="rgb")
    write("TIFF/grey-white-is-zero.tif", 255 - rgb[..., 0], photometric="miniswhite")
    write("TIFF/turned.tif", np.asarray(picture.transpose(STORED[6])), extratags=[(274, "H", 1, 6)])
    write("TIFF/thumbnail-first.tif", rgb[::4, ::4], subfiletype=1)
    write("TIFF/thumbnail-first.tif", rgb, append="force")
    picture.convert("CMYK").save(root / "TIFF/cmyk.tif", compression="tiff_lzw")
    picture.quantize().save(root / "TIFF/palette.tif", compression="packbits")
    picture.convert("YCbCr").save(root / "TIFF/ycbcr.tif", compression="tiff_adobe_deflate")
    run("tiffcp", "-c", "jpeg:95", "-r", "16", root / "TIFF/turned.tif", root / "TIFF/jpeg-turned.tif")
    tifffile.imwrite(scratch / "a.tif", ~np.asarray(bilevel), photometric="miniswhite")
    run("tiffcp", "-c", "g4", "-f", "lsb2msb", scratch / "a.tif", root / "TIFF/bilevel-fax.tif")

    write("refused/pages.tif", np.stack([rgb[:4, :4]] * 2), photometric="rgb")
    write("refused/float.tif", np.zeros((4, 4), np.float32), photometric="minisblack")
    write("refused/bands.tif", np.zeros((4, 4, 5), np.uint8), photometric="minisblack", planarconfig="contig")
    write("refused/raw.dng", rgb[:4, :4], extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    with tifffile.TiffWriter(root / "refused/raw.nef") as file:
        file.write(rgb[:2, :2], subfiletype=1, subifds=1)
        file.write(rgb[:4, :4, 0])


def save_gifs():
    picture.quantize().save(place("GIF/palette-interlaced.gif"), interlace=True)
    grey.save(root / "GIF/grey.gif", interlace=False)
    grey.reduce(8).save(root / "refused/moving.gif", save_all=True, append_images=[grey.reduce(8).rotate(180)])


def save_heics():
    def write(name, mode, array, **options):
        image = pillow_heif.from_bytes(mode, array.shape[1::-1], array.tobytes())
        image.save(place(name), quality=80, **options)

    write("HEIF/icc-thumbnail.heic", "RGB", rgb, icc_profile=profile, thumbnails=[16])
    write("HEIF/deep.heic", "RGB;16", rgb * np.uint16(257))
    write("HEIF/alpha.heic", "RGBA", rgba)
    write("HEIF/alpha-deep.heic", "RGBA;16", rgba * np.uint16(257))
    write("HEIF/alpha-premultiplied.heic", "RGBa", premultiplied)
    for orientation in (6, 7):  # the file states these twice: in its own boxes, and in EXIF
        stored = np.asarray(picture.transpose(STORED[orientation]))
        write(f"HEIF/turned-{orientation}.heic", "RGB", stored, exif=exif(orientation))
    burst = pillow_heif.from_pillow(picture)
    burst.add_from_pillow(picture)
    burst.save(root / "refused/burst.heic", quality=10)


def save_avifs(scratch):
    def encode(name, array, *options):
        Image.fromarray(array).save(scratch / "a.png")
        run("avifenc", "--min", 8, "--max", 8, *options, scratch / "a.png", place(name))

    for orientation, stored in STORED.items():
        picture.transpose(stored).save(place(f"AVIF/turned-{orientation}.avif"), exif=exif(orientation), quality=85)
    picture.save(root / "AVIF/icc.avif", icc_profile=profile, quality=85)
    grey.save(root / "AVIF/grey.avif", subsampling="4:0:0", quality=85)
    encode("AVIF/alpha-deep.avif", rgba, "--depth", 10, "--range", "limited")
    encode("AVIF/alpha-premultiplied.avif", rgba, "--premultiply")
    encode("AVIF/cropped.avif", np.pad(rgb, ((2, 4), (6, 2), (0, 0)), "edge"), "--crop", "6,2,48,32")
    run("heif-enc", "--avif", "-t", 16, *[root / "expected.png"] * 2, "-o", root / "refused/burst.avif")
    picture.save(root / "refused/moving.avif", save_all=True, append_images=[picture.rotate(180)], quality=10)


bilevel.save(root / "bilevel.png")
with tempfile.TemporaryDirectory() as folder:
    save_tiffs(Path(folder))
    save_gifs()
    save_heics()
    save_avifs(Path(folder))
