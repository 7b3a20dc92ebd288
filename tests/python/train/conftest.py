"""The command with both runtimes, which IWMF_PURIFY names, on models that PyTorch exports."""

import itertools
import os
import subprocess
import types
from pathlib import Path

import numpy as np
import pytest
import torch
from iwmf.train import _run
from PIL import Image


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def a_step_takes_a_second(monkeypatch):
    """So that no result depends on the machine."""
    monkeypatch.setattr(_run, "time", types.SimpleNamespace(monotonic=itertools.count().__next__))


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def face(root):
    return np.asarray(Image.open(root / "examples/sample/face.png").convert("RGB"), np.float32) / 255


@pytest.fixture
def purified(tmp_path):
    def run(images, *options):
        source, result = tmp_path / "in.npy", tmp_path / "out.npy"
        np.save(source, images)
        subprocess.run([os.environ["IWMF_PURIFY"], source, "-o", result, "--seed", "5", "-q", *options], check=True)
        return np.load(result)

    return run
