"""The tests of the evaluation tool and its twin. IWMF_PURIFY names the built program."""

import os
from pathlib import Path

import pytest
import torch
from iwmf_evaluate.folders import read_images


@pytest.fixture(scope="session")
def purify():
    return os.environ["IWMF_PURIFY"]


@pytest.fixture(scope="session")
def face():
    return read_images([Path(__file__).parents[2] / "examples/sample/face.png"], (112, 112))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
