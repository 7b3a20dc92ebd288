"""What the tests of the package's core share. They need NumPy alone, and skip what needs more."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]
CHECKPOINTS = ROOT / "tests/fixtures/checkpoints/files"
ONNX = ROOT / "tests/fixtures/onnx"


def random_bytes(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def random_floats(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def smooth_picture(height, width):
    y, x, c = np.ogrid[:height, :width, :3]
    return (0.5 + 0.2 * np.sin(x / 4 + c / 2) + 0.2 * np.cos(y / 5)).astype(np.float32)


def run_python(folder, script, **environment):
    """Returns what a new interpreter prints. It must end well, with nothing on standard error."""
    (folder / "script.py").write_text(textwrap.dedent(script))
    done = subprocess.run(
        [sys.executable, folder / "script.py"],
        capture_output=True,
        text=True,
        timeout=240,
        env=os.environ | environment,
    )
    assert (done.returncode, done.stderr) == (0, ""), f"status {done.returncode}: {done.stderr}"
    return done.stdout.strip()
