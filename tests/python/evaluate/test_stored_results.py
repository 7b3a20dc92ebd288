"""Results that are already in the output folder: an earlier release's, and those of other weights."""

import json
import re
import shutil
import sys
from pathlib import Path

import iwmf
import pytest
import torch
from datasets.fingerprint import Hasher
from safetensors.torch import load_file, save_file

STORED = Path(__file__).parents[2] / "released/0.1.0/stored"
COMMANDS = {
    "evaluation": "classification images --step-draws 2",
    "evaluation-2": "impersonation people --step-draws 1 --far 0.2",
}


@pytest.fixture(params=COMMANDS)
def resume(request, tmp_path, monkeypatch):
    """Runs the command in a folder that a release wrote, and returns the lines that it adds."""
    shutil.copytree(STORED / request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    # The file names the folder of images in full.
    stored = re.sub(r"/tmp/evaluation2?", tmp_path.resolve().as_posix(), Path("results.jsonl").read_text())
    Path("results.jsonl").write_text(stored)

    def run(flags):
        words = f"{COMMANDS[request.param]} -o . --model model.onnx --mean 0.5 --std 1 {flags}".split()
        monkeypatch.setattr(sys, "argv", ["iwmf-evaluate", *words])
        iwmf.evaluate.main()
        assert (now := Path("results.jsonl").read_text()).startswith(stored)
        return [(line["row"], line["attack"]) for line in map(json.loads, now.removeprefix(stored).splitlines())]

    return run


def test_a_release_s_results_are_reported_and_added_to(resume):
    before = [line for line in Path("report.md").read_text().splitlines() if re.match(r"\| \S+ \| iwmf \|", line)]
    assert {defence for defence, _ in resume("--rows blur:1 --attacks fgsm:linf:8")} == {"none", "blur:1"}
    after = [line for line in Path("report.md").read_text().splitlines() if re.match(r"\| \S+ \| iwmf \|", line)]
    assert len(before) == len(after) > 2 and all(line.endswith("| old |") for line in after)
    for line in before:
        assert any(set(line.split("|")) <= set(other.split("|")) for other in after)


def test_they_are_measured_again_once_when_asked_for(resume):
    added = resume("--rows iwmf --attacks fgsm:linf:8")
    assert added == [("none", "clean"), ("iwmf", "clean"), ("iwmf", "fgsm:linf:8")]
    assert resume("--rows iwmf --attacks fgsm:linf:8") == added


@pytest.mark.parametrize("resume", ["evaluation-2"], indirect=True)
def test_they_are_not_mixed_with_another_model_s(resume):
    with pytest.raises(SystemExit, match="another model"):
        resume("--bgr --rows none")


def triple_weights(mine):
    (file,) = mine.glob("unet/*model.safetensors")
    save_file({name: 3 * weight for name, weight in load_file(file).items()}, file)


def test_figures_follow_the_purifier_s_weights(data, tmp_path):
    shutil.copytree(data / "checkpoints/files/pipeline", mine := tmp_path / "mine")
    model, images = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(768, 8)), torch.rand(6, 3, 16, 16)
    options = {"task": "dodging", "rows": f"one-shot --any-size --model {mine}", "far": 0.1, "frr": 0}

    def report(output, *attacks):
        return iwmf.evaluate.run(model, (images, images), attacks=attacks, output=tmp_path / output, **options).markdown

    before = report("results", "fgsm:linf:2", "fgsm:linf:4")
    triple_weights(mine)
    again, fresh = (report(output, "fgsm:linf:2").partition("## Set-up")[0] for output in ("results", "fresh"))
    assert again == fresh and "fgsm:linf:4" not in again and again.split("##")[1] != before.split("##")[1]


def test_the_module_s_pickle_follows_them_too(data, tmp_path):
    shutil.copytree(data / "checkpoints/files/pipeline", mine := tmp_path / "mine")
    before = Hasher.hash(iwmf.torch.Purifier(model=mine))
    assert Hasher.hash(iwmf.torch.Purifier(model=mine)) == before
    triple_weights(mine)
    assert Hasher.hash(iwmf.torch.Purifier(model=mine)) != before
