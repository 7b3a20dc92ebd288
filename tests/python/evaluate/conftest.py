"""The evaluation tool, and what else needs its dependencies. IWMF_PURIFY names the built program."""

import json
import os
import sys
from pathlib import Path

import pytest
import torch
from iwmf.evaluate import main
from iwmf.evaluate._data import as_images
from PIL import Image

SIDE = 16


@pytest.fixture(scope="session")
def purify():
    return os.path.abspath(os.environ["IWMF_PURIFY"])


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="session")
def face():
    return as_images([Image.open(Path(__file__).parents[3] / "examples/sample/face.png").convert("RGB")])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Runs the tool in a folder with six people of two photos each, and a linear model that tells them apart."""
    monkeypatch.chdir(tmp_path)
    looks = torch.nn.functional.interpolate(torch.rand(6, 3, 2, 2), SIDE, mode="bilinear") * 0.6 + 0.2
    for person, look in enumerate(looks):
        (folder := tmp_path / "people" / f"Zoë's $ {person}").mkdir(parents=True)
        for name in ("a.png", "b.PNG"):
            pixels = 255 * (look + 0.01 * torch.randn_like(look))
            Image.fromarray(pixels.byte().permute(1, 2, 0).numpy()).save(folder / name)
    layer = torch.nn.Linear(looks[0].numel(), len(looks)).requires_grad_(False)
    layer.weight[:], layer.bias[:] = torch.linalg.pinv(looks.flatten(1) - 0.5).T, 0
    torch.onnx.export(torch.nn.Sequential(torch.nn.Flatten(), layer), (looks[:1],), "model.onnx", dynamo=False)

    def run(task, *options):
        model = ["--model", "model.onnx", "--mean", "0.5", "--std", "1"]
        monkeypatch.setattr(sys, "argv", ["iwmf-evaluate", task, "people", "-o", "out", *model, *options])
        main()
        lines = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_text().splitlines()[1:]]
        return {(line["row"], line["attack"]): line for line in lines}

    return run
