"""Every kind of picture, against the command `purify`."""

import gzip
import io
import json
import os
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms
from shards import ROOT, SHARED, encoded, is_purified, manifest, pixels, read_files, write_files

PURIFY = os.environ.get("IWMF_PURIFY")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MODES = {
    "png": "1 L LA P RGB RGBA",
    "jpeg": "L RGB CMYK",
    "bmp": "1 L P RGB",
    "ppm": "L RGB",
    "webp": "RGB RGBA",
    "tiff": "1 L LA P RGB RGBA CMYK",
    "gif": "L P",
}


def saved_pictures():
    files = {f"{mode}.{kind}": encoded(1, kind, mode=mode) for kind, modes in MODES.items() for mode in modes.split()}
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for kind in ("png", "jpeg", "webp", "tiff"):
            files[f"turned-{orientation}.{kind}"] = encoded(2, kind, exif=exif.tobytes(), icc_profile=PROFILE)
    deep = np.random.default_rng(0).integers(0, 65536, (16, 20, 4), np.uint16)
    for channels in range(1, 5):
        files[f"deep-{channels}.png"] = imagecodecs.png_encode(deep[..., :channels].squeeze().copy())
    files["deep.tiff"] = imagecodecs.tiff_encode(deep[..., :3].copy(), photometric="rgb")
    Image.fromarray(deep[..., 0]).save(grey := io.BytesIO(), "TIFF")
    files["deep-grey.tiff"] = grey.getvalue()
    files["deep.ppm"] = b"P6 20 16 65535\n" + deep[..., :3].astype(">u2").tobytes()
    files["ten-bits.ppm"] = b"P6 20 16 1023\n" + (deep[..., :3] >> 6).astype(">u2").tobytes()
    files["deep.pgm"] = b"P5 20 16 65535\n" + deep[..., 0].astype(">u2").tobytes()
    files["transparent.png"] = encoded(3, "PNG", mode="P", transparency=0)
    files["preview.JPG"] = encoded(4, "MPO", save_all=True, append_images=[Image.new("RGB", (4, 4))])
    files["no extension"] = encoded(5)
    files["misnamed.jpg"] = encoded(6, "PNG", mode="RGBA")
    for kind in ("png", "webp", "gif"):
        files[f"moving.{kind}"] = encoded(7, kind, save_all=True, append_images=[Image.new("RGB", (20, 16))])
    files["cut.jpg"], files["cut.png"], files["cut.webp"] = (encoded(8, kind)[:-60] for kind in ("JPEG", "PNG", "WEBP"))
    files["unended.jpg"] = encoded(8)[:-2]
    files["a.jp2"] = encoded(9, "JPEG2000")
    return files


def levels(path):
    return np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))


def differences(command, source, tmp_path):
    """For each file that the two commands treat differently: how."""
    flags = ["--method", "iwmf", "--seed", "7", "--format", "png", "--purify", "*", "--keep-names"]
    done = subprocess.run([PURIFY, source, "-o", tmp_path / "theirs", *flags, "--json"], capture_output=True, text=True)
    command(source, tmp_path / "ours", "--format", "png", "--purify", "*", status=done.returncode)
    failed = {entry["file"]: entry["error"] for entry in manifest(tmp_path / "ours")["failed"]}
    found = {}
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(records) > 50
    for record in records:
        name = Path(record["input"]).relative_to(source).as_posix()
        if "error" in record or name in failed:
            if ("error" in record) != (name in failed):
                found[name] = record.get("error") or failed[name]
            continue
        paths = tmp_path / "ours" / name, Path(record["output"])
        ours, theirs = map(levels, paths)
        if len({Image.open(path).info.get("icc_profile") for path in paths}) > 1:
            found[name] = "another profile"
        elif len({Image.open(path).getexif().get(0x0112) for path in paths}) > 1:
            found[name] = "another orientation"
        elif (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            found[name] = f"{ours.shape} of {ours.dtype}, not {theirs.shape} of {theirs.dtype}"
        else:
            gap = np.abs(ours - theirs.astype(float)).mean() * 255 / np.iinfo(ours.dtype).max
            rounded_by_decoder = name.endswith((".heic", ".avif", "premultiplied.tif", "ten-bits.ppm"))
            if gap > (1 if rounded_by_decoder else 0):
                found[name] = f"{gap} levels apart"
    return found


@pytest.mark.skipif(not PURIFY, reason="IWMF_PURIFY is not set")
def test_the_pixels_and_the_refusals_are_those_of_purify(command, source, tmp_path):
    write_files(source, saved_pictures())
    shutil.copytree(ROOT / "tests/fixtures/pictures", source / "fixtures")
    assert differences(command, source, tmp_path) == {}


@pytest.mark.skipif(not PURIFY or not SHARED.is_dir(), reason="it needs IWMF_PURIFY and the shared data")
def test_so_are_those_of_pngsuite(command, tmp_path):
    assert differences(command, SHARED / "formats/pngsuite", tmp_path) == {}


def test_the_default_type_is_lossless_and_fits_the_name_where_it_can(command, source, target, tmp_path):
    write_files(
        source, {name: data for name, data in saved_pictures().items() if not name.startswith(("mov", "cut", "a."))}
    )
    command(source, target, "--purify", "*")
    command(source, tmp_path / "png", "--format", "png", "--purify", "*")
    for name, data in read_files(target).items():
        kind = {"pgm": "ppm"}.get(extension := name.rpartition(".")[2], extension)
        kind = "png" if name == "deep.tiff" else kind
        image, plain = Image.open(io.BytesIO(data)), tmp_path / "png" / name
        assert image.format == (kind.upper() if kind in ("bmp", "ppm", "webp", "tiff") else "PNG"), name
        assert image.info.get("icc_profile") == Image.open(plain).info.get("icc_profile"), name
        assert image.getexif().get(0x0112) == Image.open(plain).getexif().get(0x0112), name
        if (expected := levels(plain)).dtype == np.uint8 and kind == "tiff":  # Pillow would turn it
            assert np.array_equal(np.atleast_3d(imagecodecs.tiff_decode(data)), expected), name
        elif expected.dtype == np.uint8:
            assert np.array_equal(np.atleast_3d(image), expected), name
        elif kind == "ppm":
            assert data.endswith(expected.astype(">u2").tobytes()), name
        elif kind == "tiff":
            assert np.array_equal(imagecodecs.tiff_decode(data), expected[..., 0])


def test_lossy_output_has_the_quality_that_is_asked_for(command, source, tmp_path):
    write_files(source, {"a.png": encoded(1, "PNG"), "alpha.png": encoded(2, "PNG", mode="RGBA")})
    assert "alpha.png: JPEG cannot hold its alpha" in command(source, tmp_path / "jpg", "--format", "jpg", status=1)
    assert (
        Image.open(tmp_path / "jpg/a.png").quantization == Image.open(io.BytesIO(encoded(1, quality=95))).quantization
    )
    command(source, tmp_path / "lossy", "--format", "webp", "--quality", 50)
    assert (tmp_path / "lossy/a.png").read_bytes()[8:16] == b"WEBPVP8 "


def test_a_bomb_is_refused_by_its_header(command, source, target):
    header = b"IHDR" + struct.pack(">IIBBBBB", 100_000, 100_000, 8, 2, 0, 0, 0)
    png, jpeg = encoded(1, "PNG"), encoded(1)
    size = jpeg.index(b"\xff\xc0") + 5
    bombs = {
        "bomb.png": png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
        "bomb.jpg": jpeg[:size] + struct.pack(">HH", 60_000, 60_000) + jpeg[size + 4 :],
    }
    write_files(source, {**bombs, "good.png.gz": gzip.compress(png)})
    assert "bomb.png: the image is 100000 x 100000, over the limit of 120,000,000" in command(source, target, status=1)
    assert "60000 x 60000" in manifest(target)["failed"][0]["error"]
    assert list(read_files(target)) == ["good.png.gz"]
    assert is_purified(gzip.decompress((target / "good.png.gz").read_bytes()), png, "good.png.gz")


def test_a_large_image_on_all_threads_equals_one_on_one(command, source, target, monkeypatch):
    monkeypatch.setattr("iwmf.data._step._LARGE_PIXELS", 1000)
    files = {f"{number}.png": encoded(number, "PNG", (10 + 9 * number, 30)) for number in range(9)}
    write_files(source, files)
    command(source, target, "--worker-cpus", 3)
    assert all(is_purified((target / name).read_bytes(), data, name) for name, data in files.items())
    assert pixels((target / "8.png").read_bytes()).shape == (30, 82, 3)
