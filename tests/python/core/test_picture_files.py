"""The reader of picture files that the evaluator, the trainers and the data tool share."""

import numpy as np
import pytest
from iwmf import FileError, InputError

pytest.importorskip("PIL")
from iwmf._pictures import decode, picture_files, read_picture, read_pictures  # noqa: E402
from PIL import Image, ImageOps  # noqa: E402

PIXELS = np.random.default_rng(0).integers(256, size=(6, 10, 3), dtype=np.uint8)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_upright_unless_it_is_wanted_as_stored(orientation, suffix, tmp_path):
    image = Image.fromarray(PIXELS)
    image.getexif()[0x112] = orientation
    image.save(path := tmp_path / f"a.{suffix}", exif=image.getexif(), lossless=True)
    assert np.array_equal(read_picture(path), ImageOps.exif_transpose(image))
    stored = decode(path.read_bytes(), lambda *_: None, upright=False)
    assert np.array_equal(stored.pixels, PIXELS) and stored.orientation == orientation


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_grey_of_16_bits_is_scaled(suffix, tmp_path):
    Image.fromarray(PIXELS[..., 0] * np.uint16(257)).save(path := tmp_path / f"a.{suffix}")
    assert np.array_equal(read_pictures([path], (6, 10))[0], PIXELS[..., [0, 0, 0]])


def test_what_is_hidden_skipped_or_no_picture_is_not_listed(tmp_path):
    root = tmp_path / ".cache"  # which the user named
    for name in ("b/a.JPG", "a.png", "._a.png", ".ipynb_checkpoints/a.png", "b/.c/a.png", "out/a.png", "notes.pdf"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "b/loop").symlink_to(root)
    assert picture_files(root, [root / "out"]) == [root / "a.png", root / "b/a.JPG"]
    with pytest.raises(InputError, match="a.png: it is empty"):
        read_picture(root / "a.png")
    with pytest.raises(FileError, match="no such folder"):
        picture_files(root / "c")
