"""The package iwmf_evaluate, and its command. IWMF_PURIFY names the built program."""

import importlib
import inspect
import json
import os
import shutil
import sys
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest
import torch
from iwmf_evaluate import command, twin

STORED = Path(__file__).parent / "stored"
NAMES = json.loads((STORED / "python_names.json").read_text())


def find(name):
    module, _, path = name.partition(":")
    found = importlib.import_module(module)
    for part in path.split(".") if path else []:
        found = getattr(found, part)
    return found


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_there_and_takes_the_same_arguments(name):
    """A parameter is `name`, `name=value`, `name=` for a default that may improve, `*` or `**`."""
    found, promised = find(name), NAMES[name]
    if promised is None:
        return
    signature = inspect.signature(found)
    promised = [parameter for parameter in promised if not parameter.startswith("*")]
    assert any(p.kind is p.VAR_POSITIONAL for p in signature.parameters.values()) or "*" not in NAMES[name]
    assert any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()) or "**" not in NAMES[name]
    names = [parameter.partition("=")[0] for parameter in promised]
    assert list(signature.parameters)[: len(names)] == names
    signature.bind(*names)
    signature.bind(**dict.fromkeys(names))
    signature.bind(*(parameter for parameter in promised if "=" not in parameter))
    for parameter, _, default in (parameter.partition("=") for parameter in promised):
        assert not default or repr(signature.parameters[parameter].default) == default


def twin_results():
    network = twin.load_network(STORED / "unet")
    images = torch.from_numpy(np.load(STORED / "face.npy")).permute(0, 3, 1, 2)
    windows = twin.Iwmf(0.4, 3, "shared")
    purifiers = [
        twin.MeanOfDraws(windows, 2),
        twin.IwmfDiff(network, 0.1, 3, 0.1, "per-channel", "described", 1, 0.85, 1, 2),
        twin.Chain(windows, twin.OneShot(network, sigma=0.2)),
        twin.DiffPure(twin.ScoreNetwork(lambda x, t: x / 2), steps=3),
    ]
    return torch.cat([purifier(images, seed=7, image_ids=[5]) for purifier in purifiers]).detach().numpy()


def test_the_twin_gives_what_the_release_gave():
    assert np.abs(twin_results() - np.load(STORED / "twin.npy")).max() < 2e-3


def test_the_built_in_twin_has_gradients():
    images = torch.full((1, 3, 16, 16), 0.5, requires_grad=True)
    twin.IwmfDiff(twin.builtin_network())(images, seed=7).sum().backward()
    assert images.grad.abs().sum() > 0


def test_the_command_is_installed():
    assert entry_points(group="console_scripts")["iwmf-evaluate"].load() is command.main


@pytest.mark.parametrize("task", ["impersonation", "dodging", "classification"])
def test_every_flag(task, monkeypatch):
    flags = """people --output out --model m.onnx --mean 1 2 3 --std 4 --bgr --size 5 6 --labels l.csv --far 0.5
        --purify p --rows none blur:2 --tuning t --tuning-labels t.csv --attacks all --count 7 --step-draws 8
        --scored-draws 9 --certify 0.1 0.2 --certify-draws 11"""
    monkeypatch.setattr(sys, "argv", ["iwmf-evaluate", task, *flags.split()])
    args = command.parse_arguments()
    assert (args.task, args.folder, args.output, args.model) == (task, Path("people"), Path("out"), "m.onnx")
    assert (args.mean, args.std, args.bgr, args.size, args.far) == ([1, 2, 3], [4], True, [5, 6], 0.5)
    assert (args.labels, args.tuning, args.tuning_labels) == (Path("l.csv"), Path("t"), Path("t.csv"))
    assert (args.purify, args.rows, args.attacks, args.count) == ("p", ["none", "blur:2"], ["all"], 7)
    assert (args.step_draws, args.scored_draws, args.certify, args.certify_draws) == (8, 9, [0.1, 0.2], 11)


def test_stored_results_are_reported_and_added_to(tmp_path, monkeypatch):
    program = Path(os.environ["IWMF_PURIFY"]).resolve()
    shutil.copytree(STORED / "evaluation", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    # The file names the folder of images in full.
    stored = Path("results.jsonl").read_text().replace("/tmp/evaluation", str(tmp_path.resolve()))
    Path("results.jsonl").write_text(stored)
    rows = [line for line in Path("report.md").read_text().splitlines() if "| iwmf |" in line]
    Path("report.md").unlink()
    flags = """classification images -o . --model model.onnx --mean 0.5 --std 1 --step-draws 2 --rows none iwmf blur:1
        --attacks fgsm:linf:8"""
    monkeypatch.setattr(sys, "argv", ["iwmf-evaluate", *flags.split(), "--purify", str(program)])
    command.main()
    now = Path("results.jsonl").read_text()
    assert now.startswith(stored)
    assert {json.loads(line)["row"] for line in now.removeprefix(stored).splitlines()} == {"blur:1"}
    report = Path("report.md").read_text()
    assert len(rows) == 3 and all(cell in report for row in rows for cell in row.split("|"))
