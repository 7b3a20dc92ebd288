"""The evaluation tool, and what else needs its dependencies. IWMF_PURIFY names the built program."""

import os
from pathlib import Path

import pytest
import torch
from iwmf.evaluate._folders import read_images


@pytest.fixture(scope="session")
def purify():
    return os.path.abspath(os.environ["IWMF_PURIFY"])


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parents[1] / "data"


@pytest.fixture(scope="session")
def face():
    return read_images([Path(__file__).parents[2] / "examples/sample/face.png"], (112, 112))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
