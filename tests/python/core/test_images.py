"""Every kind of input gives what the same pixels give as a plain array, in the form that it came in."""

import io

import iwmf
import numpy as np
import pytest
from support import random_bytes, random_floats

FILTER = iwmf.Purifier("iwmf")


def purify(images, **keywords):
    return FILTER(images, seed=1, **keywords)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize("dtype", ["u1", "f2", "<f4", ">f4", "f8", ">f8", np.longdouble])
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        np.asfortranarray,
        unaligned,
        lambda a: a[::-1, ::2, ::-1],
        lambda a: np.broadcast_to(a[:, :1], a.shape),
    ],
)
def test_arrays_of_any_dtype_and_strides(dtype, view):
    image = view(random_bytes(9, 12, 3) if dtype == "u1" else random_floats(9, 12, 3).astype(dtype))
    before = image.copy()
    result = purify(image)
    expected = purify(np.ascontiguousarray(image, np.float32) / (255 if dtype == "u1" else 1))
    assert (result.dtype, result.shape, result.flags.writeable) == (image.dtype, image.shape, True)
    assert np.array_equal(result, (expected * 255 + 0.5 if dtype == "u1" else expected).astype(dtype))
    assert np.array_equal(image, before) and not np.array_equal(result, before)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
def test_layouts(channels):
    images = random_bytes(2, 9, 8, channels)
    expected = purify(images, layout="nhwc")
    for name in ("nchw", "chw", "NCHW", "channels_first"):
        assert np.array_equal(purify(images.transpose(0, 3, 1, 2), layout=name), expected.transpose(0, 3, 1, 2))
    assert np.array_equal(purify(images[0].transpose(2, 0, 1), layout="chw"), expected[0].transpose(2, 0, 1))
    if channels == 1:
        assert np.array_equal(purify(images[..., 0], layout="nhw"), expected[..., 0])
        assert np.array_equal(purify(images[0, ..., 0]), expected[0, ..., 0])


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_stays_as_it_is_to_the_last_bit(channels):
    image = np.random.default_rng(0).random((9, 8, channels))
    result = purify(image, order="bgr")
    assert np.array_equal(result[..., -1], image[..., -1])
    assert np.array_equal(result[..., :-1], purify(image[..., -2::-1])[..., ::-1])


def test_a_list_of_different_sizes_and_types():
    images = [random_bytes(8, 9, 3), random_floats(5, 6), random_bytes(8, 9, 3, seed=1), random_floats(8, 9, 3)]
    results = purify(images)
    assert isinstance(results, list) and isinstance(purify(tuple(images)), tuple)
    for index, (image, result) in enumerate(zip(images, results, strict=True)):
        assert result.dtype == image.dtype
        assert np.array_equal(result, purify(image, ids=index))


def test_a_missing_image_in_a_list_stays_missing():
    image = random_bytes(8, 9, 3)
    missing, result = purify([None, image])
    assert missing is None and np.array_equal(result, purify(image, ids=1))


def test_no_images():
    assert purify([]) == []
    assert purify(random_bytes(0, 8, 8, 3)).shape == (0, 8, 8, 3)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (random_floats(8, 8, 3) * 255, "divide 8-bit values by 255"),
        (random_floats(8, 8, 3) * 2 - 1, "before normalising"),
        (random_floats(8, 8, 3) * 1.3 - 0.3, "before normalising"),  # a bright one
        (np.pad([[255.0]], 20), "divide 8-bit values by 255"),
        (np.full((8, 8), 1e300), "from 0 to 1"),
        (np.where(np.eye(8), np.nan, 0.5), "NaN"),
        (np.full((8, 8), np.inf, np.float16), "infinity"),
        (np.zeros((8, 8), np.int64), "must be uint8.* but is int64"),
        (np.zeros((8, 8), np.uint16), "is uint16"),
        (np.zeros((8, 8), bool), "is bool"),
        (np.zeros((8, 8), complex), "is complex128"),
        (random_bytes(3, 8, 8), "pass layout='chw' or layout='nhw'"),
        (random_bytes(2, 3, 8, 8), "pass layout='nchw'$"),
        (random_bytes(9, 8, 8), "pass layout='nhw'$"),
        (random_bytes(8), r"shape \(8,\)"),
        (random_bytes(1, 2, 8, 8, 3), "hwc or nhwc"),
        (random_bytes(0, 8, 3), "empty"),
        ("face.png", "PIL.Image.open"),
        (None, "but got NoneType"),
        ([[0.5, 0.5]], "image 0 of the list: .* but got list"),
        ([random_bytes(8, 8), random_bytes(2, 8, 8, 3)], "image 1 of the list: expected one image"),
    ],
)
def test_a_wrong_image_is_told_what_to_be(images, message):
    with pytest.raises(iwmf.InputError, match=message):
        purify(images)


@pytest.fixture
def pillow():
    return pytest.importorskip("PIL.Image")


@pytest.mark.parametrize(
    ("mode", "plain", "returned"),
    [(mode, mode, mode) for mode in ("L", "LA", "RGB", "RGBA")]
    + [(mode, "RGB", mode) for mode in ("CMYK", "YCbCr", "HSV", "RGBX", "LAB")]
    + [("1", "L", "L"), ("P", "RGB", "RGB"), ("PA", "RGBA", "RGBA"), ("RGBa", "RGBA", "RGBa"), ("La", "LA", "La")],
)
def test_pillow_modes(pillow, mode, plain, returned):
    picture = pillow.fromarray(random_bytes(9, 12, 4)).convert(plain).convert(mode)
    picture.info["dpi"] = (300, 300)
    result = purify(picture)
    assert (result.mode, result.size, result.info["dpi"]) == (returned, (12, 9), (300, 300))
    assert result.tobytes() == pillow.fromarray(purify(np.asarray(picture.convert(plain)))).convert(returned).tobytes()


@pytest.mark.parametrize(("mode", "dtype"), [("I;16", "<u2"), ("I;16B", ">u2"), ("F", "f4")])
def test_pillow_keeps_its_depth(pillow, mode, dtype):
    white = 1 if mode == "F" else 65535
    values = (random_floats(9, 12) * white).astype(dtype)
    result = purify(pillow.frombytes(mode, (12, 9), values.tobytes()))
    assert result.mode == mode
    np.testing.assert_allclose(np.asarray(result) / white, purify(values / white), atol=1e-5)


def test_a_file_keeps_its_transparency(pillow, tmp_path):
    pillow.fromarray(random_bytes(9, 12, 3)).quantize(4).save(tmp_path / "a.png", transparency=2)
    with pillow.open(tmp_path / "a.png") as picture:
        assert np.array_equal(np.asarray(purify(picture))[..., 3] == 0, np.asarray(picture) == 2)


ORIENTATION, MAKE = 0x0112, 0x010F
# From the stored pixels to what a viewer shows, by the table in the EXIF standard.
SHOWN = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: a[::-1, ::-1],
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90,
}


def reopened(pillow, pixels, form, orientation=None, **options):
    if orientation:
        options["exif"] = pillow.Exif()
        options["exif"].update({ORIENTATION: orientation, MAKE: "Camera"})
    pillow.fromarray(pixels).save(file := io.BytesIO(), form, lossless=True, **options)
    return pillow.open(file)


@pytest.mark.parametrize("form", ["PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", SHOWN)
def test_a_picture_is_taken_as_a_viewer_shows_it(pillow, form, orientation):
    stored = random_bytes(9, 12, 3)
    picture = reopened(pillow, stored, form, orientation)
    for result in (purify(picture), purify([picture])[0]):
        assert np.array_equal(result, purify(SHOWN[orientation](stored)))
        assert result.getexif().get(ORIENTATION, 1) == 1
    if form != "TIFF":  # Pillow turns that itself, and keeps its tags outside `info`
        assert picture.getexif()[ORIENTATION] == orientation and result.getexif()[MAKE] == "Camera"


@pytest.mark.parametrize(("in_exif", "shown"), [(None, 6), (1, 1), (3, 3)])
def test_xmp_turns_a_picture_unless_exif_does_and_is_not_left_stale(pillow, in_exif, shown):
    stored = random_bytes(9, 12, 3)
    result = purify(reopened(pillow, stored, "WEBP", in_exif, xmp=b'<rdf:Description tiff:Orientation="6"/>'))
    assert np.array_equal(result, purify(SHOWN[shown](stored)))
    assert b"Orientation" not in result.info.get("xmp", b"")


def test_damaged_exif_is_no_orientation(pillow):
    stored = random_bytes(9, 12, 3)
    assert np.array_equal(purify(reopened(pillow, stored, "PNG", exif=b"Exif\0\0not TIFF")), purify(stored))


def test_certify_and_restoration_see_a_picture_upright(pillow):
    stored = random_bytes(8, 12, 3)
    picture, identity = reopened(pillow, stored, "PNG", 6), iwmf.Degradation.identity((12, 8, 3))
    assert iwmf.certify(picture, lambda sample: sample.size, draws=20, selection_draws=1).answer == (8, 12)
    restored = [iwmf.restore(one, identity, sigma=0.05, steps=5, seed=1) for one in (picture, SHOWN[6](stored))]
    assert np.array_equal(*restored)


def test_what_pillow_cannot_mean_is_refused(pillow):
    with pytest.raises(iwmf.InputError, match="mode I"):
        purify(pillow.new("I", (8, 8)))
    with pytest.raises(iwmf.InputError, match="knows its own"):
        purify(pillow.new("RGB", (8, 8)), order="bgr")


@pytest.mark.parametrize("dtype", ["uint8", "float16", "bfloat16", "float32", "float64"])
def test_tensors(dtype):
    torch = pytest.importorskip("torch")
    images = random_bytes(2, 9, 8, 3) if dtype == "uint8" else random_floats(2, 9, 8, 3)
    last = torch.from_numpy(images).to(getattr(torch, dtype))
    expected = torch.from_numpy(purify(images if dtype == "uint8" else last.float().numpy())).to(last.dtype)
    for first in (last.permute(0, 3, 1, 2), last.permute(0, 3, 1, 2).contiguous()):
        result = purify(first)
        assert (result.dtype, result.stride()) == (first.dtype, first.stride())
        assert torch.equal(result, expected.permute(0, 3, 1, 2))
    assert torch.equal(purify(last[0], layout="hwc"), expected[0])
    with pytest.raises(iwmf.InputError, match="pass layout='nhwc'"):
        purify(last)


@pytest.mark.parametrize("count", [2, 4])
def test_planes_that_may_be_grey_images_or_hold_alpha_need_a_layout(count):
    planes = pytest.importorskip("torch").from_numpy(random_floats(count, 9, 8))
    with pytest.raises(iwmf.InputError, match="layout='nhw'.*layout='chw'"):
        purify(planes)
    assert purify(planes, layout="chw")[-1].equal(planes[-1]) and not purify(planes, layout="nhw")[-1].equal(planes[-1])


def test_a_lost_gradient_is_a_warning_at_the_line_of_the_call():
    torch = pytest.importorskip("torch")
    with pytest.warns(UserWarning, match="iwmf.torch.Purifier") as caught:
        assert not purify([torch.rand(3, 8, 8, requires_grad=True)])[0].requires_grad
    assert caught[0].filename == __file__


def test_the_probes_of_an_attack_are_clipped():
    probe = np.eye(20, dtype=np.float32) + 0.18 * (random_floats(20, 20) - 0.5)
    probe[3, 5], probe[7, 7] = -1.5, 2  # momentum
    assert np.array_equal(purify(probe), purify(probe.clip(0, 1)))
