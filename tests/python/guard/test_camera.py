"""Whole photos, folders of people, galleries and other purifiers, through Python."""

import io
import pickle
import stat

import iwmf
import numpy as np
import pytest
import toy_faces as toy
from iwmf import _native
from support import ROOT

Image = pytest.importorskip("PIL.Image")
FILTER = iwmf.Purifier("iwmf", "paper")
ARCFACE = np.array([[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]])
PHOTOS, NAMES = np.concatenate([toy.photos(range(30), shot) for shot in range(3)]), [f"p{i}" for i in range(30)] * 3
PORTRAIT = Image.open(ROOT / "examples/sample/face.png").convert("RGB")


def framed(photo, left=20):
    return np.pad(photo, ((10, 30), (left, 60 - left), (0, 0)))


def detector(rgb):
    """The face is what is not black."""
    rows, columns = np.nonzero(rgb.any(2))
    return [ARCFACE * toy.SIDE / 112 + (columns.min(), rows.min())] if len(rows) else None


@pytest.fixture(scope="module")
def guard():
    return iwmf.Guard(toy.embed, FILTER).calibrated(PHOTOS, people=NAMES, seed=1)


def test_alignment_is_opencvs_when_it_does_not_shrink():
    cv2 = pytest.importorskip("cv2")
    points = ARCFACE @ np.array([[0.7, 0.2], [-0.2, 0.7]]) + (30, 5) + np.random.default_rng(0).normal(0, 1, (5, 2))
    equations = np.array([row for x, y in points for row in ([x, -y, 1, 0], [y, x, 0, 1])])
    a, b, right, down = np.linalg.lstsq(equations, ARCFACE.ravel(), rcond=None)[0]
    expected = cv2.warpAffine(np.asarray(PORTRAIT), np.array([[a, -b, right], [b, a, down]]), (112, 112))
    crop = iwmf.align(PORTRAIT, points)
    assert crop.mode == "RGB" and np.abs(np.asarray(crop) - expected.astype(int)).max() <= 3
    assert iwmf.align(np.asarray(PORTRAIT)[..., 0] / 255, points, size=(112, 96)).shape == (112, 96)
    with pytest.raises(iwmf.InputError, match=r"shape \(68, 2\)"):
        iwmf.align(PORTRAIT, np.ones((68, 2)))


def test_the_simulated_cameras_are_pillows():
    from PIL import ImageEnhance, ImageFilter

    def seen(name):
        floats = np.asarray(PORTRAIT) / np.float32(255)
        return 255 * _native.through_camera(_native.camera_names.index(name), floats, 0)

    PORTRAIT.save(file := io.BytesIO(), "JPEG", quality=50)
    expected = {"sharpening": PORTRAIT.filter(ImageFilter.SHARPEN), "jpeg": Image.open(file)}
    expected |= {name: ImageEnhance.Color(PORTRAIT).enhance(by) for name, by in (("vivid", 2), ("grey", 0))}
    for name, picture in (expected | {"dim": np.asarray(PORTRAIT) / 3}).items():
        assert np.abs(seen(name) - picture).mean() < 0.3 * np.abs(seen(name) - PORTRAIT).mean(), name
    assert (seen("noise") - PORTRAIT).std() == pytest.approx(8, abs=0.4)


def test_from_folders_of_frames_to_a_name(tmp_path):
    pytest.importorskip("imagecodecs")
    for i, (photo, name) in enumerate(zip(PHOTOS, NAMES, strict=True)):
        (tmp_path / "team" / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(framed(photo, i % 50)).save(tmp_path / "team" / name / f"{i}.png")
    Image.new("RGB", (90, 70)).save(blank := tmp_path / "team/p4/blank.png")
    with pytest.warns(UserWarning, match="blank.png: no face"):
        guard = iwmf.Guard(toy.embed, FILTER, detector=detector).calibrated(tmp_path / "team", size=32, seed=1)
    with pytest.raises(iwmf.InputError, match=r"blank\.png, of p4: no face"):
        guard.enrol(tmp_path / "team")
    blank.rename(blank := tmp_path / "blank.png")
    guard.enrol(str(tmp_path / "team")).save(tmp_path / "team.gallery")
    assert stat.S_IMODE((tmp_path / "team.gallery").stat().st_mode) == 0o600

    guard, gallery = pickle.loads(pickle.dumps((guard, iwmf.Gallery.load(tmp_path / "team.gallery"))))
    member, stranger = (framed(photo)[..., ::-1] for photo in toy.photos([7, 99], 5))
    verdict = guard.identify([member, stranger, blank], gallery, order="bgr", seed=1)
    assert verdict.person == ["p7", None, None] and verdict.retake.tolist() == [False, False, True]
    assert guard.verify(member, gallery["p7"], order="bgr", seed=1) and not guard.verify(
        member, gallery["p8"], order="bgr"
    )
    with pytest.raises(iwmf.ModelError, match=r"K x 5 x 2.*\(1, 15\)"):
        iwmf.Guard(toy.embed, FILTER, guard.calibration, detector=lambda _: np.ones((1, 15))).screen(member)


def test_a_gallery_adds_and_removes(guard):
    gallery = guard.enrol(PHOTOS[:2], people=np.array([5, 6]))
    gallery.add("Ada", guard.enrol(PHOTOS[[2, 32]]))
    gallery.add(guard.enrol(PHOTOS[62], people="Ada"))
    gallery.remove("5")
    assert list(gallery) == ["6", "Ada"] and "Ada" in gallery and len(guard.enrol([], people=[])) == 0
    np.testing.assert_allclose(gallery["Ada"], toy.embed(PHOTOS[2::30] / 255), atol=1e-6)
    with pytest.raises(KeyError, match="no one called 'Bo'"):
        gallery["Bo"]
    with pytest.raises(iwmf.InputError, match="must be a string"):
        gallery.add(None, gallery["Ada"])


def test_a_known_threshold_and_new_alarms(guard):
    plain = iwmf.Guard(toy.embed, FILTER)
    assert plain.calibrated(PHOTOS, people=NAMES, threshold=0.6).calibration.raw_score_threshold == 0.6
    refreshed = guard.refreshed(toy.photos(range(100, 140), 0), false_alarms=0.3, cameras=False).calibration
    assert refreshed.agreement_threshold > guard.calibration.agreement_threshold
    assert refreshed.score_threshold == guard.calibration.score_threshold
    with pytest.raises(iwmf.SettingError, match="either false_accepts or threshold"):
        plain.calibrated(PHOTOS, people=NAMES, threshold=0.6, false_accepts=0.01)


def test_a_function_or_a_module_purifies(guard):
    def noisy(images):
        return FILTER(images)

    made = iwmf.Guard(toy.embed, noisy).calibrated(PHOTOS, people=NAMES)
    again = iwmf.Guard(toy.embed, noisy, made.calibration)
    assert again.screen(toy.attacked(PHOTOS[:4], PHOTOS[4:8])).suspected.all()
    for other in (FILTER, lambda images: images):
        with pytest.raises(iwmf.ModelError, match="a purifier with other"):
            iwmf.Guard(toy.embed, other, made.calibration)
    with pytest.raises(iwmf.ModelError, match="must return its images"):
        iwmf.Guard(toy.embed, lambda images: images[0], made.calibration)
    pytest.importorskip("torch")
    module = iwmf.Guard(toy.embed, iwmf.torch.Purifier("iwmf", "paper"), guard.calibration)
    assert module.screen(PHOTOS[:3], seed=4).agreement == pytest.approx(
        guard.screen(PHOTOS[:3], seed=4).agreement, abs=1e-5
    )


def test_a_calibration_draws_its_scores(guard, tmp_path):
    pytest.importorskip("matplotlib")
    curve = guard.calibration.plot(tmp_path / "scores.png").axes[1].lines[1]
    rows = toy.embed(PHOTOS / 255)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    impostors = (rows @ rows.T)[np.not_equal.outer(NAMES, NAMES)]
    assert curve.get_xdata()[120] == pytest.approx((impostors >= 0.2).mean(), abs=1e-3)
    assert Image.open(tmp_path / "scores.png").width > 500
