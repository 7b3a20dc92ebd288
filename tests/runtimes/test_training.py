"""A few steps of each training script, from a folder of faces to a model that the command runs."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def train(root, face, tmp_path):
    (tmp_path / "faces").mkdir()
    for shift in range(6):
        pixels = np.roll(face, 2 * shift, shift % 2) * (255 - 20 * shift)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "faces" / f"{shift}.png")

    def run(script, options):
        command = [sys.executable, root / "examples/train" / script, tmp_path / "faces", "-o", tmp_path / "model"]
        subprocess.run([*command, *options.split()], check=True)
        return tmp_path / "model"

    return run


def error(images, face):
    return np.sqrt(np.square(images - face).mean())


def test_avae_improves_as_its_training_goes_on(train, purified, face):
    errors = [
        error(purified(face, "--method", "avae", "--model", train("train_avae.py", options)), face)
        for options in ("--pixel-steps 1 --steps 0", "--pixel-steps 60 --steps 2")
    ]
    assert errors[1] < 0.7 * errors[0]


@pytest.mark.parametrize("reward", ["", "--reinforce 4"])
def test_pin_keeps_a_face_of_its_own_folder(train, purified, face, reward):
    model = train("train_pin.py", f"--colour --denoiser-steps 2 --steps 3 {reward}")
    assert error(purified(face, "--method", "pin", "--model", model, "--agent", "top"), face) < 1e-3
    assert error(purified(face, "--method", "iwmf,pin", "--model", model), face) < 0.3


def test_a_score_network_trains_and_opens(train, purified, face):
    model = train("train.py", "--steps 3 --widths 8 16")
    assert 0 < error(purified(face, "--model", model), face) < 0.3
