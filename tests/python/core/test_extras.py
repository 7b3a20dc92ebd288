"""What pip would install with each extra."""

import re

import pytest
from support import ROOT

tomllib = pytest.importorskip("tomllib")
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


def packages(extra):
    for requirement in EXTRAS[extra]:
        name, others = re.match(r"([\w-]+)(?:\[(.*)\])?", requirement).groups()
        if name == "iwmf":
            for other in others.split(","):
                yield from packages(other.strip())
        yield name


def test_only_the_extra_that_is_named_for_it_overwrites_onnxruntime_gpu():
    assert [extra for extra in EXTRAS if "onnxruntime" in packages(extra)] == ["onnx"]
