"""iwmf-export --calibration, against the native guard."""

import json

import iwmf
import numpy as np
import pytest
import torch
import toy_faces as toy
from iwmf.torch import _measures as measures
from onnx_runtimes import RUNTIMES, export, repeating, seeds

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
MODEL = ("--model", toy.FIXTURES / "matcher.onnx", "--mean", 0.5, "--std", 0.5)
FILTER = iwmf.Purifier("iwmf", "paper")


@pytest.fixture(scope="module")
def matcher():
    return iwmf.OnnxModel(MODEL[1], mean=0.5, std=0.5)


@pytest.fixture(scope="module")
def photos():
    """Clean, attacked, dim, nearly black, blurred, noisy in colour, and a part of a face."""
    clean = toy.photos(range(500, 504), 1) / np.float32(255)
    attacked = toy.attacked(toy.photos(range(4), 1), toy.photos(range(500, 504), 0)).clip(0, 1)
    coarse = torch.tensor(clean[:, ::16, ::16]).permute(0, 3, 1, 2)
    blurred = torch.nn.functional.interpolate(coarse, 32, mode="bicubic", align_corners=True).permute(0, 2, 3, 1)
    noisy = clean + 0.04 * np.random.default_rng(0).normal(size=clean.shape)
    half = np.where(np.arange(32)[:, None, None] < 8, clean, 0)
    kinds = [clean, attacked, clean / 2, clean / 100, blurred.numpy(), noisy, half]
    return np.concatenate(kinds).clip(0, 1).astype(np.float32)


def outputs_of(model, runtime, photos):
    feed = {model.graph.input[0].name: 2 * photos.transpose(0, 3, 1, 2) - 1, "seed": seeds(len(photos))}
    return dict(zip((port.name for port in model.graph.output), runtime(repeating(model))(**feed), strict=True))


@pytest.mark.parametrize(
    "name", ["version-1-faces", "version-2-faces", pytest.param("version-1-classes", marks=pytest.mark.slow)]
)
def test_a_stored_calibration_gives_the_native_flags(name, matcher, photos, tmp_path):
    file = toy.FIXTURES / f"{name}.json"
    guard, model = iwmf.Guard(matcher, FILTER, file), export(tmp_path, *MODEL, "--calibration", file)
    native = [guard.screen(photos, seed=seed) for seed in range(40)]
    suspected = np.mean([each.suspected for each in native], 0)
    sure = (suspected == 0) | (suspected == 1)
    assert sure.mean() > 0.7 and set(suspected[sure]) == {0, 1} and native[0].retake.any() == ("faces" in name)
    for runtime in RUNTIMES:
        found = outputs_of(model, runtime, photos)
        assert found["retake"][:, 0].tolist() == native[0].retake.tolist()
        assert found["suspected"][sure, 0].tolist() == native[0].suspected[sure].tolist()
        for spoilt in (255 * photos[:2], photos[:2] * np.nan):
            assert outputs_of(model, runtime, spoilt)["suspected"].all()


def test_a_calibration_from_before_the_students_is_exported_with_its_own_purifier(tmp_path):
    model = export(tmp_path, *MODEL, "--calibration", toy.FIXTURES / "version-1-builtin.json")
    assert "'distilled': False" in {entry.key: entry.value for entry in model.metadata_props}["iwmf"]


def test_a_new_calibration_brightens_and_asks_more_of_blotches_as_the_native_guard(matcher, photos, tmp_path):
    """A purifier that changes nothing leaves no chance in the scores."""
    enrolled, genuine = (toy.photos(range(200), shot) for shot in (0, 1))
    nothing, file = iwmf.Purifier("iwmf", lambda_=0), tmp_path / "door.json"
    record = json.loads(iwmf.Guard(matcher, nothing).calibrated(enrolled, genuine, seed=1).calibration.to_json())
    record["verification"] |= {"exposure": 0.6, "blotches": {"usual": 0.004, "penalty": 40}}
    file.write_text(json.dumps(record | {"agreement_threshold": 0.95}))
    guard, model = iwmf.Guard(matcher, nothing, file), export(tmp_path, *MODEL, "--calibration", file)
    templates = np.tile(guard.enrol(toy.photos(range(500, 504), 0)), (7, 1))
    native = guard.verify(photos, templates, seed=1)
    assert np.abs(native.score - native.raw_score).max() > 0.1
    assert (~native.score_passed & (native.score > guard.calibration.score_threshold)).any()
    for runtime in RUNTIMES:
        found = outputs_of(model, runtime, photos)
        score, raw_score = (
            torch.cosine_similarity(torch.tensor(found[name]).flatten(1), torch.tensor(templates)).numpy()
            for name in (model.graph.output[0].name, "raw")
        )
        np.testing.assert_allclose([score, raw_score], [native.score, native.raw_score], atol=1e-4)
        assert (score > found["score_threshold"][:, 0]).tolist() == native.score_passed.tolist()
        assert [found[name][:, 0].tolist() for name in ("suspected", "retake")] == [
            native.suspected.tolist(),
            native.retake.tolist(),
        ]


@pytest.mark.parametrize("outputs", ["embeddings", "logits", "probabilities"])
def test_the_agreement_and_the_noise_are_the_native_ones(outputs, photos):
    def model(images):
        scores = torch.tensor(toy.embed(images))
        return scores.softmax(1) if outputs == "probabilities" else scores

    guard = iwmf.Guard(model, FILTER).calibrated(toy.photos(range(200), 0), embeddings=outputs == "embeddings", seed=1)
    native, purified = guard.screen(photos, seed=1), FILTER(photos, seed=1)
    np.testing.assert_allclose(measures.agreement(model(photos), model(purified), outputs), native.agreement, atol=1e-5)
    np.testing.assert_allclose(measures.colour_noise(torch.tensor(photos).permute(0, 3, 1, 2)), native.noise, atol=1e-5)


@pytest.mark.parametrize(
    ("flags", "message"), [(["--bgr"], "other weights, normalisation"), (["--preset", "fast"], "for the method iwmf")]
)
def test_a_calibration_for_something_else_is_refused(flags, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        export(tmp_path, *MODEL, "--calibration", toy.FIXTURES / "version-2-faces.json", *flags)
