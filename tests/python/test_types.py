"""The annotations and docstrings, as a user's tools see them."""

import inspect
import subprocess
import sys

import pytest

import iwmf

# Reading these libraries' own annotations would take a minute.
CONFIG = """
[mypy]
[mypy-iwmf.torch.*,iwmf.art,onnxruntime.*,huggingface_hub.*]
follow_imports = skip
ignore_missing_imports = True
"""
PROGRAM = """
import numpy as np
import iwmf

image = np.zeros((8, 8, 3), np.uint8)
clean: list[np.typing.NDArray[np.uint8]] = iwmf.Purifier("iwmf", lambda_=0.1)([image], seed=7, ids=["a"])
radius: float = iwmf.certify(image, lambda draw: draw.mean() > 9).radius
text: str = iwmf.purify(image)  # type: ignore[assignment]
iwmf.purify(image, seed="7")  # type: ignore[arg-type]
iwmf.purifie(image)  # type: ignore[attr-defined]
"""


@pytest.fixture(scope="module")
def mypy(tmp_path_factory):
    pytest.importorskip("mypy")
    folder = tmp_path_factory.mktemp("mypy")
    (folder / "mypy.ini").write_text(CONFIG)

    def run(*arguments):
        done = subprocess.run([sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def test_a_program_is_checked(mypy):
    mypy("mypy", "--strict", "-c", PROGRAM)


def test_the_stub_matches_the_native_module(mypy):
    mypy("mypy.stubtest", "--mypy-config-file=mypy.ini", "--ignore-disjoint-bases", "--concise", "iwmf._native")


def test_every_public_name_has_a_docstring():
    for name in iwmf.__all__:
        assert getattr(iwmf, name).__doc__
    for kind in (iwmf.Purifier, iwmf.Degradation):
        assert all(inspect.getdoc(getattr(kind, name)) for name in vars(kind) if not name.startswith("_"))
