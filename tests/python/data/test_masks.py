"""Masks are never purified unasked, and still fit their photos afterwards."""

import io
import json
import os
import subprocess

import imagecodecs
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageOps
from shards import encoded, is_purified, manifest, read_files, read_tar, write_files, write_tar

PURIFY = os.environ.get("IWMF_PURIFY")
GREY = encoded(1, "PNG", mode="L")
PLANE, COLOUR = np.arange(320, dtype=np.uint16).reshape(16, 20), np.zeros((16, 20, 3), np.uint8)
MASKS = {
    **{f"a/{mode}.{kind}": encoded(1, kind, mode=mode) for mode in "1LP" for kind in ("png", "bmp", "tiff", "gif")},
    "a/ids.png": imagecodecs.png_encode(PLANE),
    "a/big.tif": imagecodecs.tiff_encode(PLANE, bigtiff=True, byteorder=">"),
    "a/grey.pgm": encoded(1, "PPM", mode="L"),
    "a/1_seg.png": encoded(1, "PNG"),
    "panoptic/1.webp": encoded(1, "WEBP", lossless=True),
}
PHOTOS = {
    "z/grey.jpg": encoded(2, mode="L"),
    "z/with_mask/1.jpg": encoded(2),
    "z/late.tif": imagecodecs.tiff_encode(np.tile(COLOUR, (10, 10, 1)), compression="none"),  # its tags come last
    "z/big.tif": imagecodecs.tiff_encode(COLOUR, bigtiff=True),
    **{f"z/colour.{kind}": encoded(2, kind) for kind in ("png", "bmp", "ppm", "webp")},
}


def array(*shape):
    np.save(file := io.BytesIO(), np.zeros(shape, np.uint8))
    return file.getvalue()


def test_what_may_be_a_mask_fails_until_a_flag_says_which(command, source, target):
    write_files(source, MASKS | PHOTOS)
    assert "--copy PATTERN to keep it as it is, or with --purify PATTERN" in command(source, target, status=1)
    assert set(read_files(target)) == set(PHOTOS)
    assert {entry["file"] for entry in manifest(target)["failed"] if "may be a mask" in entry["error"]} == set(MASKS)

    command(source, target, "--purify", "L.png", status=1)
    assert is_purified((target / "a/L.png").read_bytes(), GREY, "a/L.png")
    command(source, target, "--purify", "L.png", "--copy", "a", "--copy", "panoptic")
    assert MASKS.items() <= read_files(target).items()
    assert 'copy was ["a", "panoptic"]' in command(source, target, "--purify", "L.png", "--copy", "a", status=2)


@pytest.mark.skipif(not PURIFY, reason="IWMF_PURIFY is not set")
def test_purify_finds_the_same_ones(source, target):
    write_files(source, MASKS | PHOTOS)
    done = subprocess.run([PURIFY, source, "-o", target, "--method", "iwmf", "--json"], capture_output=True, text=True)
    records = map(json.loads, done.stdout.splitlines())
    found = {os.path.relpath(one["input"], source) for one in records if "may be a mask" in one.get("error", "")}
    assert found == set(MASKS)


@pytest.mark.parametrize("photos", ["z.tar", "z.parquet", "z/late.tif", None])
def test_photos_count_wherever_they_are(command, source, target, photos):
    write_tar(source / "a.tar", {"1.png": GREY})
    pq.write_table(pa.table({"image": [GREY], "png": [GREY]}), source / "a.parquet")
    if photos == "z.tar":
        write_tar(source / photos, {"1.txt": b"", "2.jpg": encoded(1)})
    elif photos == "z.parquet":
        pq.write_table(pa.table({"views": [[]] * 40 + [[{"bytes": encoded(1), "path": None}]]}), source / photos)
    elif photos:
        write_files(source, {photos: PHOTOS[photos]})
    command(source, target, status=1 if photos else 0)
    row = pq.read_table(target / "a.parquet").to_pylist()[0]
    assert row["image"] not in (None, GREY)  # the column's name says that it is no mask
    assert (row["png"] is None, list(read_tar(target / "a.tar"))) == ((True, []) if photos else (False, ["1.png"]))


def test_a_broken_picture_hides_no_photo_after_it(command, source, target):
    write_tar(source / "a.tar", {"1.png.gz": b"junk", "2.jpg": encoded(1), "3.png": GREY})
    assert "3.png: it may be a mask" in command(source, target, status=1)
    assert list(read_tar(target / "a.tar")) == ["2.jpg"]


def test_an_array_is_never_changed_and_one_of_photos_is_not_passed_on_unasked(command, source, target, tmp_path):
    members = {"1.jpg": encoded(1), "1.seg.png": GREY, "1.npy": array(32, 32), "1.box.npy": array(9, 4)}
    write_tar(source / "a.tar", members)
    write_files(source, {"x.npy": array(2, 32, 32, 3)})
    printed = command(source, tmp_path / "first", "--quiet", "--copy", "seg.png", status=1)
    assert "x.npy: only purify reads an array of images" in printed
    assert "may hold images in a form that is not read: 1 npy (as in a.tar: 1.npy)\n" in printed
    assert command(source, target, "--quiet", "--copy", "seg.png", "--copy", "npy") == ""
    assert read_tar(target / "a.tar") | {"1.jpg": members["1.jpg"]} == members
    assert "--copy matched nothing" in command(source, tmp_path / "typo", "--copy", "eg.png", status=1)


@pytest.mark.parametrize("format", ["png", "webp", "jpg"])
def test_a_photo_keeps_its_stored_orientation_and_its_tag(command, source, target, format):
    for turn in range(2, 9):
        (exif := Image.Exif())[0x0112] = turn
        write_files(source, {f"{turn}.jpg": encoded(turn, exif=exif.tobytes())})
    command(source, target, "--format", format)
    for turn in range(2, 9):
        before, after = (Image.open(folder / f"{turn}.jpg") for folder in (source, target))
        assert (after.size, after.getexif()[0x0112]) == (before.size, turn)
        assert format == "jpg" or is_purified(*map(ImageOps.exif_transpose, (after, before)), f"{turn}.jpg")
