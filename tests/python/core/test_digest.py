"""What keys a cache or a resumed job changes with the weights, and with nothing else."""

import hashlib
import os
import pickle
import shutil
from pathlib import Path

import iwmf
import numpy as np
import pytest
from iwmf.models import digest

PIPELINE = Path(__file__).parents[2] / "fixtures/checkpoints/files/pipeline"


def save_onnx(file, value):
    onnx = pytest.importorskip("onnx")
    ports = [[onnx.helper.make_tensor_value_info(name, 1, ["N", 3, 8, 8])] for name in "xy"]
    weights = [onnx.numpy_helper.from_array(np.full((3, 3, 1, 1), value, "f4"), "w")]
    graph = onnx.helper.make_graph([onnx.helper.make_node("Conv", ["x", "w"], ["y"])], "g", *ports, weights)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=8)
    file.with_name(location := "é" * 70 + ".data").unlink(missing_ok=True)  # its length takes two bytes
    onnx.save(model, file, save_as_external_data=True, location=location, size_threshold=0)


def test_a_folder_is_its_visible_files_in_order(tmp_path):
    for name in ("b", "a/c", ".d", ".cache/e"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert digest(tmp_path) == hashlib.sha256(b"a/cb").hexdigest()


def test_external_data_counts(tmp_path):
    def keys(value):
        save_onnx(file := tmp_path / "model.onnx", value)
        model = iwmf.OnnxModel(file)
        return file.read_bytes(), {digest(file), pickle.dumps(model), pickle.dumps(iwmf.Guard(model))}

    first, second = keys(1), keys(2)
    assert first[0] == second[0] and not first[1] & second[1] and keys(1) == first


def test_a_purifier_s_pickle_follows_its_files(tmp_path):
    shutil.copytree(PIPELINE, mine := tmp_path / "mine")
    (file,) = mine.glob("unet/*model.safetensors")
    before, opened_early = pickle.dumps(iwmf.Purifier(model=mine)), iwmf.Purifier(model=mine)
    os.utime(file, (0, 0))
    assert pickle.dumps(iwmf.Purifier(model=mine)) == before
    file.write_bytes(file.read_bytes()[:-4] + bytes(4))
    assert len({before, pickle.dumps(opened_early), pickle.dumps(iwmf.Purifier(model=mine))}) == 3


def test_pickles_follow_the_built_in_weights(monkeypatch):
    def keys():
        iwmf.models._digest.builtin_digest.cache_clear()
        return {pickle.dumps(iwmf.Purifier()), pickle.dumps(iwmf.Guard(np.ravel))}

    before, networks = keys(), {one: iwmf._native.builtin_weights(one) for one in (None, *iwmf._native.Student)}
    for changed, weights in networks.items():
        other = weights | {max(weights): weights[max(weights)] + 1}
        with monkeypatch.context() as patched:
            patched.setattr(iwmf._native, "builtin_weights", (networks | {changed: other}).get)
            assert not keys() & before
    assert keys() == before
