"""The annotations and docstrings, as a user's tools see them."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import iwmf
import pytest

# Reading these libraries' own annotations would take a minute.
CONFIG = """
[mypy]
[mypy-iwmf.torch.*,iwmf.art,iwmf.data.*,onnxruntime.*,huggingface_hub.*]
follow_imports = skip
ignore_missing_imports = True
"""
# stubtest cannot see into nanobind's functions and classes, and the instruction sets depend on the processor.
OF_NANOBIND = r"metaclass differs|not a function|runtime is not$|have \*args|__nb_enum__|InstructionSet\.(avx|neon)"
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
        return done.stdout + done.stderr

    return run


def test_a_program_is_checked(mypy):
    assert mypy("mypy", "--strict", "-c", PROGRAM).startswith("Success")


def test_the_stub_has_the_names_of_the_native_module(mypy):
    found = mypy("mypy.stubtest", "--mypy-config-file=mypy.ini", "--ignore-disjoint-bases", "--concise", "iwmf._native")
    assert [line for line in found.splitlines() if not re.search(OF_NANOBIND, line)] == []


def test_the_stub_has_the_parameters_of_the_native_functions():
    stub = ast.parse(Path(iwmf.__file__).with_name("_native.pyi").read_text())
    for function in (node for node in stub.body if isinstance(node, ast.FunctionDef)):
        for signature, *_ in getattr(iwmf._native, function.name).__nb_signature__:
            named = re.findall(r"(\w+): ", signature)[len(function.args.posonlyargs) :]
            assert named == [argument.arg for argument in function.args.args]


def test_every_public_name_has_a_docstring():
    for name in iwmf.__all__:
        assert getattr(iwmf, name).__doc__
    for kind in (iwmf.Purifier, iwmf.Degradation):
        assert all(inspect.getdoc(getattr(kind, name)) for name in vars(kind) if not name.startswith("_"))
