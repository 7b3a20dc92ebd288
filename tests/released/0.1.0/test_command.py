"""The purify command. IWMF_PURIFY names the built program."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parent / "stored"
RUNS = json.loads((STORED / "runs.json").read_text())
PROGRAM = Path(os.environ["IWMF_PURIFY"]).resolve()
FILTER = "--method iwmf --preset paper"


@pytest.fixture
def purify(tmp_path, monkeypatch):
    """Runs the command, offline, in a copy of what the release stored. Gives its lines of JSON."""
    shutil.copytree(STORED, tmp_path / "work", symlinks=True)
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", "cache")

    def run(arguments, status=0, runtime=None):
        ended = subprocess.run([PROGRAM, *arguments.split(), "--json"], capture_output=True, text=True, timeout=300)
        if runtime and ended.returncode != 0 and f"IWMF_WITH_{runtime}" in ended.stderr:
            pytest.skip(f"built without IWMF_WITH_{runtime}")
        assert ended.returncode == status, ended.stderr
        return [json.loads(line) for line in ended.stdout.splitlines()]

    return run


def holds(found, promised):
    """Later releases may add keys."""
    if isinstance(promised, dict):
        return all(key in found and holds(found[key], value) for key, value in promised.items())
    if isinstance(promised, list):
        return len(found) == len(promised) and all(map(holds, found, promised))
    return found == promised


@pytest.mark.parametrize("index", range(len(RUNS)), ids=[run["arguments"] for run in RUNS])
def test_a_seeded_run_gives_what_the_release_gave(index, purify):
    run = RUNS[index]
    (line,) = purify(f"face.npy -o out.npy --seed 7 --preset paper {run['arguments']}", runtime=run["runtime"])
    assert holds(line, run["json"]), line
    assert line["seconds"] >= 0 and line["network_calls"] >= 0 and line["psnr"] > 0
    assert np.abs(np.load("out.npy") - np.load("runs.npy")[index]).max() < 2e-3


@pytest.mark.parametrize("preset", ["", "--preset balanced", "--preset strong --model builtin --device cpu"])
def test_the_default_method(preset, purify):
    (line,) = purify(f"face.png --output out.png --threads 1 -q {preset}")
    assert line["method"] == "iwmf-diff" and line["settings"]["model"] == "builtin" and line["network_calls"] > 0


@pytest.mark.parametrize(
    ("name", "mark"),
    [("png", b"PNG"), ("jpg --quality 80", b"\xff\xd8"), ("webp", b"WEBP"), ("bmp", b"BM"), ("ppm", b"P6")],
)
def test_formats(name, mark, purify):
    (line,) = purify(f"face.png -o out.{name.split()[0]} {FILTER} --quiet --format {name}")
    assert mark in Path(line["output"]).read_bytes()[:12]
    purify(f"{line['output']} -o back.npy {FILTER} --format npy --max-size 8 --compare both.png")
    assert np.load("back.npy").shape == (8, 8, 3) and Path("both.png").exists()


@pytest.mark.parametrize("layout", ["hw", "hwc", "chw", "nhw", "nhwc", "nchw"])
def test_layouts_and_ranges(layout, purify):
    values = np.random.default_rng(0).uniform(-1, 1, [{"n": 2, "c": 3}.get(axis, 4) for axis in layout])
    np.save("in.npy", values)
    (line,) = purify(f"in.npy -o out.npy --method iwmf --lambda 0 --layout {layout} --range=-1,1")
    assert line["images"] == (2 if "n" in layout else 1) and line["psnr"] is None
    assert np.allclose(np.load("out.npy"), values, atol=1e-6)


def test_a_folder_in_shards_and_again(purify, monkeypatch):
    Path("evaluation/images/labels.txt").write_text("0 1 2")
    job = f"evaluation/images -o out {FILTER} --copy-other"
    lines = purify(f"{job} --shard 0/2") + purify(f"{job} --shard 1/2")
    assert sorted(line["output"] for line in lines) == ["out/0.png", "out/1.png", "out/2.png"]
    assert Path("out/labels.txt").read_text() == "0 1 2"
    monkeypatch.setenv("OMPI_COMM_WORLD_RANK", "0")
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "1")
    kept = {"input": "evaluation/images/0.png", "output": "out/0.png", "skipped": True}
    assert kept in purify(f"{job} --shard auto --skip-existing")


def test_a_failed_file_has_status_1_and_its_line(purify):
    (line,) = purify(f"face.png -o out.png {FILTER} --max-pixels 10", status=1)
    assert line["input"] == "face.png" and isinstance(line["error"], str)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("missing.png -o out.png --method iwmf", 1),
        ("face.png -o out.png --model ./missing", 1),
        ("face.png -o out.png --model ours/not-cached", 1),
        ("face.png -o out.png --model avae --method pin --agent top", 1),
        ("face.png", 2),
        ("face.png -o out.png --no-such-flag", 2),
        ("face.png -o out.png --method no-such-method", 2),
        ("face.png -o out.png --method iwmf --lambda -1", 2),
        ("face.png -o out.png --method iwmf --sigma 0.1", 2),
        ("face.png -o out.png --method avae", 2),
    ],
)
def test_exit_statuses(arguments, status, purify):
    purify(arguments, status)


@pytest.mark.parametrize(
    "arguments",
    [
        "--model any_size.onnx --provider no-such-provider",
        "--model any_size.onnx --provider cpu --provider-option key=value",
        "--model unet --device cuda:99",
        "--model unet --model-variant fp16",
        "--model unet/diffusion_pytorch_model.safetensors --model-prefix missing",
    ],
)
def test_a_model_that_cannot_be_opened_as_asked_has_status_1(arguments, purify):
    purify(f"face.png -o out.png {arguments}", status=1)


def test_help_and_version():
    def printed(flag):
        return subprocess.run([PROGRAM, flag], capture_output=True, text=True, check=True).stdout

    assert re.search(r"\d+\.\d+\.\d+", printed("--version"))
    for flag in ("-h", "--help"):  # with the flags that no run here can use
        assert {"--provider-option", "--model-new-attention-order"} <= set(re.findall(r"--[\w-]+", printed(flag)))
