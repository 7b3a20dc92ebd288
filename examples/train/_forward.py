"""The scripts here forward to `iwmf.train`, under the names that they had in release 0.1.0."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType


def run(command: str) -> None:
    if find_spec("iwmf") is None:
        if command == "score_network":
            sys.exit("train.py needs the package: run `pip install '.[train]'` at the top of the checkout")
        # The others ran with nothing of ours installed, and need nothing native: take them from the checkout.
        sys.modules["iwmf"] = ModuleType("iwmf")
        sys.modules["iwmf"].__path__ = [str(Path(__file__).resolve().parents[2] / "python/iwmf")]
    getattr(import_module("iwmf.train"), command)()
