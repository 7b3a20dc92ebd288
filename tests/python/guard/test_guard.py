"""iwmf.Guard as an interface. tests/guard tests the rule itself."""

import gc
import os
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import iwmf
import numpy as np
import pytest
import toy_faces as toy
from support import ROOT, random_floats, run_python

FACES, CLASSES = (toy.FIXTURES / f"version-1-{kind}.json" for kind in ("faces", "classes"))
FILTER = iwmf.Purifier("iwmf", "paper")
ENROLLED, GENUINE = (toy.photos(range(500, 504), shot) for shot in (0, 1))
ATTACKED = toy.attacked(toy.photos(range(4), 1), ENROLLED)


@pytest.fixture(scope="module")
def guard():
    return iwmf.Guard(toy.embed, FILTER, FACES)


def test_verdicts_of_one_photo_and_of_a_batch(guard):
    templates = guard.enrol(ENROLLED)
    np.testing.assert_allclose(templates, toy.embed(ENROLLED / 255), atol=1e-6)
    genuine, attack = (guard.verify(photos, templates, seed=1) for photos in (GENUINE, ATTACKED))
    assert genuine.accepted.tolist() == attack.suspected.tolist() == attack.raw_score_passed.tolist() == [True] * 4
    assert genuine.reason == [""] * 4 and not attack.accepted.any()

    purified = toy.embed(FILTER(GENUINE / np.float32(255), seed=1))
    cosines = (purified * templates).sum(1) / np.linalg.norm(purified, axis=1) / np.linalg.norm(templates, axis=1)
    np.testing.assert_allclose(genuine.score, cosines, atol=1e-6)

    one = guard.identify(GENUINE[2], list(templates), seed=1, ids=2)
    assert (one.accepted, one.match, one.score) == (True, 2, genuine.score[2])
    assert one and not guard.verify(ATTACKED[0], templates[0])
    assert guard.verify(GENUINE, templates[1], seed=1).accepted.tolist() == [False, True, False, False]
    assert guard.verify([], guard.enrol([])).accepted.shape == (0,)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(genuine)


def test_images_in_every_form_get_one_answer(guard):
    photo = GENUINE[0]
    forms = [
        (photo / 255, {}),
        (photo[..., ::-1], {"order": "bgr"}),
        (photo.transpose(2, 0, 1), {"layout": "chw"}),
        (np.dstack([photo, photo[..., 0]]), {}),
        (pytest.importorskip("PIL.Image").fromarray(photo), {}),
        (pytest.importorskip("torch").from_numpy(photo).permute(2, 0, 1), {}),
    ]
    expected = guard.screen(photo, seed=1).agreement
    assert [guard.screen(image, seed=1, **how).agreement for image, how in forms] == pytest.approx([expected] * 6)
    grey = photo[..., 0]
    mixed = guard.screen([grey, np.dstack([grey] * 3), photo.repeat(2, 0)], seed=1, ids=[0, 0, 0])
    assert mixed.agreement[0] == mixed.agreement[1] and not mixed.suspected[2]
    assert guard.screen(GENUINE, FILTER(GENUINE, seed=1)).agreement[0] == pytest.approx(expected, abs=1e-3)


def test_logits_and_probabilities_classify_alike():
    def probabilities(images):
        weights = np.exp(toy.embed(images))
        return weights / weights.sum(1, keepdims=True)

    of_logits = iwmf.Guard(toy.embed, FILTER, CLASSES)
    guard = iwmf.Guard(probabilities, FILTER).calibrated(toy.photos(range(200), 0), seed=1)
    assert (of_logits.calibration.outputs, guard.calibration.outputs) == ("logits", "probabilities")
    assert guard.calibration.agreement_threshold == pytest.approx(of_logits.calibration.agreement_threshold, abs=1e-5)
    assert guard.calibration.score_threshold is guard.calibration.noise_threshold is None

    raw, purified = probabilities(ATTACKED), probabilities(FILTER(ATTACKED, seed=1))
    for answer in (guard.classify(ATTACKED, seed=1), of_logits.classify(ATTACKED, seed=1)):
        np.testing.assert_allclose(purified[range(4), answer.label], purified.max(1), rtol=1e-5)
        np.testing.assert_allclose(raw[range(4), answer.raw_label], raw.max(1), rtol=1e-5)
        np.testing.assert_allclose(answer.agreement, 1 / (1 + np.abs(np.log(raw / purified)).max(1)), atol=1e-5)
        assert answer.suspected.all() and answer.scores.shape == (4, 48)
    with pytest.raises(iwmf.ModelError, match="returns probabilities"):
        iwmf.Guard(toy.embed, FILTER, guard.calibration)


def test_a_calibration_follows_its_model_to_onnx_and_torch(guard):
    pytest.importorskip("onnxruntime")
    torch = pytest.importorskip("torch")

    class Module(torch.nn.Module):
        def forward(self, x):
            weighted = (2 * x - 1) * torch.from_numpy(1 + toy.GAIN * toy.CHECKERBOARD)
            return torch.nn.functional.avg_pool2d(weighted, toy.BLOCK).flatten(1)

    fixed = iwmf.OnnxModel(toy.FIXTURES / "three_in_bgr.onnx", mean=0.5, std=[0.5] * 3, bgr=True)
    assert fixed.size == (32, 32) and iwmf.Guard(fixed, FILTER).enrol(random_floats(50, 40, 3)).shape == (48,)
    for model in (fixed, iwmf.OnnxModel(toy.FIXTURES / "matcher.onnx", mean=0.5, std=0.5), Module().eval()):
        found = iwmf.Guard(model, FILTER, FACES).screen(GENUINE, seed=1).agreement
        np.testing.assert_allclose(found, guard.screen(GENUINE, seed=1).agreement, atol=1e-5)
    assert pickle.loads(pickle.dumps(iwmf.Guard(fixed, FILTER, FACES))).screen(ATTACKED[0]).suspected
    for options in ({"mean": 0.5, "bgr": True}, {"mean": (0.485, 0.456, 0.406), "std": 0.5}):
        with pytest.raises(iwmf.ModelError, match="calibrate again"):
            iwmf.Guard(iwmf.OnnxModel(toy.FIXTURES / "matcher.onnx", **options), FILTER, FACES)
    with pytest.raises(iwmf.ModelError, match="eval"):
        iwmf.Guard(Module(), FILTER, FACES)


def test_a_calibration_suits_other_kernels_but_not_other_weights(tmp_path):
    made = iwmf.Guard(toy.embed).calibrated(ENROLLED, false_alarms=0.25, embeddings=True)
    made.calibration.save(tmp_path / "é.json")
    for same in (iwmf.Purifier(model_instruction_set="baseline"), iwmf.Purifier(**made.purifier.settings)):
        assert iwmf.Guard(toy.embed, same, tmp_path / "é.json").calibration.to_json() == made.calibration.to_json()
    with pytest.raises(iwmf.ModelError, match=r"other weights.*calibrate again"):
        iwmf.Guard(toy.embed, iwmf.Purifier(model=lambda x, t: 0 * x), made.calibration)


@pytest.mark.parametrize(
    ("spoil", "error", "cause"),
    [
        (lambda rows: rows * np.nan, iwmf.ModelError, "NaN"),
        (lambda rows: rows * 1e300, iwmf.ModelError, "infinity"),
        (lambda rows: rows * 0, iwmf.ModelError, "only zeros"),
        (lambda rows: rows[:1], iwmf.ModelError, r"shape \(1, 48\)"),
        (lambda rows: rows[0], iwmf.ModelError, r"shape \(48,\)"),
        (lambda rows: None, iwmf.ModelError, "NoneType"),
        (lambda rows: {}["its own"], KeyError, "its own"),
    ],
)
def test_a_model_that_fails_gives_no_verdict(spoil, error, cause):
    steps = [lambda rows: rows]
    guard = iwmf.Guard(lambda images: steps[-1](toy.embed(images)), FILTER, FACES)
    template = guard.enrol(ENROLLED[0])
    steps.append(spoil)
    with pytest.raises(error, match=cause):
        guard.verify(GENUINE[0], template)


def robust(images):
    """Blind to the checkerboard, and to a few of the blocks."""
    return toy.embed((images[:, :, ::2] + images[:, :, 1::2]).repeat(2, 2) / 2) * (np.arange(48) % 8 > 0)


def test_a_hardened_copy_must_match_too(guard):
    pairs = [toy.photos(range(200), shot) for shot in (0, 1)]
    made = iwmf.Guard(toy.embed, FILTER, hardened=robust).calibrated(*pairs, false_rejects=0.1, seed=1)
    assert made.calibration.genuine_rejected.value == pytest.approx(0.09, abs=0.01)
    templates = made.enrol(ENROLLED)
    verdict = pickle.loads(pickle.dumps(made)).verify(ATTACKED, templates)
    expected = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in zip(robust(ATTACKED), templates, strict=True)]
    assert verdict.hardened_score == pytest.approx(expected, abs=1e-5) and verdict.raw_score_passed.all()
    assert (verdict.hardened_score < made.calibration.hardened_score_threshold).all()
    assert not verdict.hardened_score_passed.any() and guard.verify(ATTACKED, templates).hardened_score_passed.all()
    with pytest.raises(iwmf.ModelError, match="this guard has none"):
        iwmf.Guard(toy.embed, FILTER, made.calibration).verify(ATTACKED, templates)
    with pytest.raises(iwmf.SettingError, match="hardened="):
        guard.calibrated(*pairs, false_rejects=0.1)


def test_an_unusable_photo_gets_a_retake(guard):
    photos = [GENUINE[0], np.zeros_like(GENUINE[0])]
    verdict = guard.verify(photos, iwmf.Guard(toy.embed, FILTER).enrol(photos), seed=1)
    assert verdict.accepted.tolist() == [True, False] and verdict.retake.tolist() == [False, True]
    assert verdict.retake_reason == ["", "the photo is blank or too dark"]
    with pytest.raises(iwmf.InputError, match="image 1: the photo is blank"):
        guard.enrol(photos)


def test_a_bad_photo_is_named():
    enrolled, genuine = (toy.photos(range(200), shot) for shot in (0, 1))
    genuine[7] = 0
    with pytest.warns(UserWarning, match="number 7: the photo is blank") as warned:
        found = iwmf.Guard(toy.embed, FILTER).calibrated(enrolled, genuine, seed=1).calibration
    assert list(pickle.loads(pickle.dumps(found)).left_out) == [7] and "left out: [7]" in repr(found)
    assert warned[0].filename == __file__
    assert str(iwmf.Rate(1, 0.9996, 1)) == "100% (100 to 100)"
    assert str(iwmf.Rate(1e-7, 0, 0.12345)) == "0.00001% (0 to 12.3)"


@pytest.mark.parametrize("running_statistics", [True, False])
def test_batch_normalisation_by_the_batch_is_refused_and_left_untouched(running_statistics):
    torch = pytest.importorskip("torch")
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 32 * 32, 8)).eval()
    model.append(torch.nn.BatchNorm1d(8, track_running_stats=running_statistics).train(running_statistics))
    before = {name: value.clone() for name, value in model.state_dict().items()}
    with pytest.raises(iwmf.ModelError, match="training mode" if running_statistics else "others in its batch"):
        iwmf.Guard(model, FILTER).calibrated(toy.photos(range(99), 0), embeddings=True)
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items())


def test_mistakes_are_named(guard):
    plain = iwmf.Guard(toy.embed, FILTER)
    for call, error, cause in [
        (lambda: plain.verify(GENUINE, plain.enrol(ENROLLED)), iwmf.SettingError, "no calibration"),
        (lambda: plain.calibrated(ENROLLED, GENUINE), iwmf.InputError, "30 people, but got 4"),
        (lambda: plain.calibrated(ENROLLED, false_accepts=0.1), iwmf.SettingError, "two photos"),
        (lambda: guard.verify(GENUINE[0], ENROLLED[0]), iwmf.InputError, "what enrol returned"),
        (lambda: guard.verify(GENUINE[0], None), iwmf.InputError, "NoneType"),
        (lambda: guard.identify(GENUINE[0], []), iwmf.InputError, "gallery is empty"),
        (lambda: guard.screen(ATTACKED * np.nan), iwmf.InputError, "NaN"),
        (lambda: iwmf.Guard("matcher.onnx"), iwmf.SettingError, "OnnxModel"),
        (lambda: iwmf.Guard(toy.embed, FILTER, "absent.json"), FileNotFoundError, "absent.json"),
        (lambda: iwmf.OnnxModel("a.onnx", std=0), iwmf.SettingError, "std"),
    ]:
        with pytest.raises(error, match=cause):
            call()


def test_threads_share_a_guard_and_a_cycle_through_it_is_freed(guard):
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(lambda _: guard.screen(GENUINE, seed=1).agreement[3], range(6)))) == 1

    class Service:
        def embed(self, images):
            return toy.embed(images)

    service = Service()
    service.guard = iwmf.Guard(service.embed, FILTER).calibrated(ENROLLED, false_alarms=0.25)
    gc.collect()
    assert service.guard.screen(ATTACKED[0]).suspected
    alive = weakref.ref(service)
    del service
    gc.collect()
    assert alive() is None


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_uses_its_parent_s_guard(tmp_path):
    pytest.importorskip("onnxruntime")
    script = f"""
        import multiprocessing, sys, warnings, iwmf
        sys.path.insert(0, {str(ROOT / "tests/python/support")!r})
        import toy_faces as toy
        warnings.simplefilter("ignore", DeprecationWarning)
        model = iwmf.OnnxModel(toy.FIXTURES / "matcher.onnx", mean=0.5, std=0.5)
        guard = iwmf.Guard(model, iwmf.Purifier("iwmf", "paper"), {str(FACES)!r})
        def agreement(seed):
            return guard.screen(toy.photos([1], 1)[0], seed=seed).agreement
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(agreement, [1]) == [agreement(1)], len(set(pool.map(agreement, [None] * 3))))
    """
    assert run_python(tmp_path, script) == "True 3"


def test_the_examples_run(tmp_path):
    pytest.importorskip("onnxruntime")
    pillow = pytest.importorskip("PIL.Image")
    for shot, kind in enumerate(("enrolled", "genuine")):
        (tmp_path / "people" / kind).mkdir(parents=True)
        for person, photo in enumerate(toy.photos(range(199), shot)):
            pillow.fromarray(photo).save(tmp_path / "people" / kind / f"{person}.png")
    for name, photo in (("alice", ENROLLED[0]), ("attack", (255 * ATTACKED[0]).astype(np.uint8))):
        pillow.fromarray(photo).save(tmp_path / f"{name}.png")
    (tmp_path / "matcher.onnx").write_bytes((toy.FIXTURES / "matcher.onnx").read_bytes())

    def run(*arguments):
        return subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    printed = run(ROOT / "examples/guard.py", "matcher.onnx", "people", "alice.png", "attack.png")
    assert "on 398 photos" in printed and "attack.png: rejected" in printed
