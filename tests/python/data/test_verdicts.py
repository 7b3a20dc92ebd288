"""The guard's verdict on each record, against iwmf.Guard itself."""

import io
import json

import iwmf
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy_faces
from PIL import Image
from shards import is_purified, manifest, read_tar, write_files, write_tar

MODEL = toy_faces.FIXTURES / "matcher.onnx"
CLEAN = toy_faces.photos([100], 0)[0]
ATTACKED = np.rint(255 * toy_faces.attacked(CLEAN[None], toy_faces.photos([101], 0))[0].clip(0, 1)).astype(np.uint8)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture(scope="module")
def guard():
    pytest.importorskip("onnxruntime")
    guard = iwmf.Guard(iwmf.OnnxModel(MODEL, mean=0.5, std=0.5), iwmf.Purifier("iwmf"))
    return guard.calibrated(toy_faces.photos(range(99), 0), embeddings=True, seed=1)


@pytest.fixture
def flags(guard, tmp_path):
    guard.calibration.save(tmp_path / "calibration.json")
    return "--guard", MODEL, "--calibration", tmp_path / "calibration.json", "--mean", "0.5,0.5,0.5", "--std", 0.5


def verdict(guard, pixels, key, suspected):
    found = guard.screen(pixels, seed=7, ids=key)
    assert found.suspected == suspected
    return {"agreement": pytest.approx(found.agreement, abs=2e-3), "suspected": suspected}  # the output is rounded


def test_every_kind_of_record_gets_one(command, source, target, guard, flags, datasets):
    write_files(source, {"loose/a.png": png(ATTACKED)})
    write_tar(source / "a.tar", {"1.png": png(CLEAN), "2.png": png(ATTACKED)})
    rows = {"id": [1, 2, 3], "image": [png(CLEAN), png(CLEAN), None], "other": [None, png(ATTACKED), None]}
    features = datasets.Features(id=datasets.Value("int8"), image=datasets.Image(), other=datasets.Image())
    datasets.Dataset.from_dict(rows, features).to_parquet(source / "a.parquet")
    assert "6 images, 3 suspected" in command(source, target, *flags)

    assert manifest(target)["verdicts"] == {"loose/a.png": verdict(guard, ATTACKED, "loose/a.png", True)}
    members = read_tar(target / "a.tar")
    assert list(members) == ["1.png", "1.guard.json", "2.png", "2.guard.json"]
    assert json.loads(members["1.guard.json"]) == verdict(guard, CLEAN, "1.png", False)
    assert is_purified(members["2.png"], png(ATTACKED), "2.png")
    read = datasets.load_dataset("webdataset", data_files=str(target / "a.tar"), split="train")
    assert read[1]["guard.json"] == verdict(guard, ATTACKED, "2.png", True)

    expected = [verdict(guard, CLEAN, "1.image", False), verdict(guard, ATTACKED, "2.other", True)]
    found = pq.read_table(target / "a.parquet", columns=["agreement", "suspected"]).to_pylist()
    assert found == [*expected, {"agreement": None, "suspected": None}]
    read = datasets.load_dataset("parquet", data_files=str(target / "a.parquet"), split="train")
    assert isinstance(read[1]["other"], Image.Image) and read[1]["suspected"]


def test_a_calibration_for_verification_adds_retake(command, source, target):
    write_files(source, {"blank.png": png(np.full_like(CLEAN, 50)), "clean.png": png(CLEAN)})
    pq.write_table(pa.table({"image": [png(np.full_like(CLEAN, 50)), png(CLEAN)]}), source / "a.parquet")
    flags = "--guard", MODEL, "--calibration", toy_faces.FIXTURES / "version-1-faces.json", "--preset", "paper"
    assert ", 2 to retake" in command(source, target, *flags, "--mean", 0.5, "--std", 0.5, "--scale", 1)
    assert [verdict["retake"] for verdict in manifest(target)["verdicts"].values()] == [True, False]
    assert pq.read_table(target / "a.parquet")["retake"].to_pylist() == [True, False]


def test_a_calibration_for_other_settings_is_refused(command, source, target, flags):
    write_files(source, {"a.png": png(CLEAN)})
    assert "calibrate again" in command(source, target, *flags, "--window", 5, status=1)
    assert not target.exists()


def test_an_earlier_verdict_is_not_overwritten(command, source, target, flags):
    write_tar(source / "a.tar", {"1.png": png(CLEAN), "1.guard.json": b"{}"})
    pq.write_table(pa.table({"image": [png(CLEAN)], "suspected": [True]}), source / "a.parquet")
    assert command(source, target, *flags, status=1).count("already, where the guard's verdict would go") == 2


def test_purify_adds_the_columns(guard):
    batch = pa.table({"id": [1, 2], "image": [png(CLEAN), png(ATTACKED)]})
    found = iwmf.data.Purify(guard=guard, seed=7)(batch).select(["agreement", "suspected"]).to_pylist()
    assert found == [verdict(guard, CLEAN, "1.image", False), verdict(guard, ATTACKED, "2.image", True)]
