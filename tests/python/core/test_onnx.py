"""The models of tests/onnx/make_fixtures.py, through the onnxruntime package."""

import json
import os
import pickle
import shutil

import iwmf
import numpy as np
import pytest
from support import CHECKPOINTS, ONNX, random_floats, run_python

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnxruntime = pytest.importorskip("onnxruntime")


def formula(x, t):
    return x * (t / 1000) + x[:, ::-1] / 2 - x[:, :, ::-1, ::-1] / 4


@pytest.mark.parametrize("name", ["any_size", "batch_of_two", "half", "keras_style"])
def test_layout_size_batch_and_types_are_read_from_the_model(name):
    images, purify = random_floats(3, 6, 5, 3), iwmf.Purifier("ddim", model=ONNX / f"{name}.onnx")
    expected = iwmf.purify(images, "ddim", model=formula, seed=1)
    np.testing.assert_allclose(purify(images, seed=1), expected, atol=2e-3 if name == "half" else 1e-5)
    variance = iwmf.Purifier("ddpm", model=ONNX / f"{name}.onnx").settings["variance"]
    assert variance.startswith("learned") == (name == "keras_style")


@pytest.mark.parametrize("method", ["iwmf-diff", "diffpure", "ddpm"])
def test_an_exported_unet_purifies_as_the_native_one_at_an_odd_size(method, tmp_path):
    shutil.copy(ONNX / "unet.onnx", tmp_path / "nét 1.onnx")
    shutil.copy(CHECKPOINTS / "pipeline/scheduler/scheduler_config.json", tmp_path)
    images, exported = random_floats(2, 13, 9, 3), iwmf.Purifier(method, model=tmp_path / "nét 1.onnx")
    expected = iwmf.purify(images, method, model=CHECKPOINTS / "pipeline", any_size=True, seed=3)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(exported))(images, seed=3), expected, atol=1e-3)


def test_the_config_of_the_scheduler_is_honoured(tmp_path):
    file, image = shutil.copy(ONNX / "any_size.onnx", tmp_path), random_floats(4, 7, 3)
    config = tmp_path / "scheduler_config.json"
    config.write_text(json.dumps({"num_train_timesteps": 50, "prediction_type": "v_prediction"}))
    trained = {"model_schedule": np.linspace(1e-4, 0.02, 50), "model_prediction": "velocity"}
    expected = iwmf.purify(image, "one-shot", model=formula, seed=1, **trained)
    np.testing.assert_allclose(iwmf.purify(image, "one-shot", model=file, seed=1), expected, atol=1e-5)
    config.write_text(json.dumps({"variance_type": "learned_range"}))
    with pytest.raises(iwmf.ModelError, match="no output channels"):
        iwmf.Purifier(model=file)


def run(file, *arrays):
    session = onnxruntime.InferenceSession(file)
    return session.run(None, {port.name: array for port, array in zip(session.get_inputs(), arrays, strict=True)})


def test_avae_gives_a_decoding_of_the_shrunken_face(monkeypatch):
    face, seen = random_floats(128, 128, 3), []
    purify = iwmf.Purifier("avae", model=ONNX / "avae", candidates=4)
    decode = iwmf._onnx.Autoencoder.decode
    monkeypatch.setattr(iwmf._onnx.Autoencoder, "decode", lambda *given: seen.append(given[1]) or decode(*given))
    result = purify(face, seed=1)

    x = 2 * face.transpose(2, 0, 1)[None] - 1
    mean, log_variance, skipped = run(ONNX / "avae/encoder.onnx", x.reshape(1, 3, 32, 4, 32, 4).mean((3, 5)))
    (codes,) = seen
    noise = (codes - mean) / np.exp(log_variance / 2)
    assert abs(noise.mean()) < 0.2 and abs(noise.std() - 1) < 0.2
    (decoded,) = run(ONNX / "avae/decoder.onnx", codes, skipped)
    nearest = decoded[np.square(decoded - x).mean((1, 2, 3)).argmin()]
    np.testing.assert_allclose(result, (nearest.transpose(1, 2, 0) / 2 + 0.5).clip(0, 1), atol=1e-4)


def test_pin_keeps_each_eigenface_with_the_chance_that_its_agent_gives():
    mean, eigenfaces = np.load(ONNX / "pin/mean.npy").ravel(), np.load(ONNX / "pin/eigenfaces.npy").reshape(20, -1)
    x = mean + np.full(20, 0.1, np.float32) @ eigenfaces
    (chances,) = run(ONNX / "pin/agent.onnx", 2 * x.reshape(1, 1, 16, 16) - 1)
    results = iwmf.purify(np.tile(x.reshape(16, 16, 1), (1000, 1, 1, 1)), "pin", model=ONNX / "pin", seed=1)
    kept = (results.reshape(1000, -1) - mean) @ eigenfaces.T / 0.1
    np.testing.assert_allclose(kept, kept.round(), atol=1e-3)
    np.testing.assert_allclose(kept.mean(0), chances.ravel(), atol=0.06)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": ONNX / "classifier.onnx"}, "this model takes pixels"),
        ({"model": ONNX / "ambiguous.onnx"}, "model_layout='nchw'"),
        ({"model": ONNX / "half.onnx", "model_size": 8}, "exported for 6 x 5"),
        ({"model": ONNX / "half.onnx", "any_size": True}, "any_size is for a checkpoint"),
        ({"model": ONNX / "half.onnx", "providers": ["Abacus"]}, "'Abacus', but .* CPUExecutionProvider"),
        ({"method": "pin", "model": ONNX / "pin", "agent": "top", "providers": "Abacus"}, "providers is not used"),
        ({"method": "avae", "model": ONNX / "pin"}, "not a model folder of avae"),
    ],
)
def test_a_wrong_model_is_named(keywords, message):
    with pytest.raises(iwmf.Error, match=message):
        iwmf.Purifier(**keywords)


def test_the_advice_for_an_ambiguous_model_works_and_a_cut_file_is_named(tmp_path):
    image = random_floats(4, 4, 3)
    result = iwmf.purify(image, model=ONNX / "ambiguous.onnx", model_layout="nchw", seed=1)
    np.testing.assert_allclose(result, iwmf.purify(image, model=formula, seed=1), atol=1e-5)
    (tmp_path / "cut.onnx").write_bytes((ONNX / "unet.onnx").read_bytes()[:999])
    with pytest.raises(iwmf.ModelError, match="cut.onnx: ONNX Runtime"):
        iwmf.Purifier(model=tmp_path / "cut.onnx")


def test_a_forked_worker_runs_the_model_drops_it_and_exits(tmp_path):
    script = f"""
        import faulthandler, iwmf, numpy as np, os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
        del os.environ["ORT_DISABLE_TELEMETRY"]
        purify, face = iwmf.Purifier("avae", model={str(ONNX / "avae")!r}, candidates=1), np.full((16, 16, 3), 0.5)
        expected = purify(face, seed=1)
        if os.fork() == 0:
            faulthandler.dump_traceback_later(100, exit=True)
            same = np.array_equal(purify(face, seed=1), expected)
            del purify
            sys.exit(0 if same else 1)
        print(os.wait()[1])
    """
    assert run_python(tmp_path, script) == "0"


def test_cuda_gets_full_precision_and_no_fallback(monkeypatch):
    asked, real = [], onnxruntime.InferenceSession

    def without_cuda(file, options, providers, **keywords):
        asked.extend([providers, real(file, options, ["CPUExecutionProvider"], **keywords)])
        return asked[-1]

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", without_cuda)
    with pytest.raises(iwmf.SettingError, match="can use only CPUExecutionProvider"):
        iwmf.OnnxModel(ONNX / "classifier.onnx", providers=[("CUDAExecutionProvider", {"device_id": 1})])
    assert asked[0] == [("CUDAExecutionProvider", {"use_tf32": "0", "device_id": 1})]
    assert not asked[1]._enable_fallback
