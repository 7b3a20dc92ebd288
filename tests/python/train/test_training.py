"""A few steps of each training script, from a folder of faces to a model that the command runs."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from iwmf.torch._diffusers import builtin_network
from PIL import Image


@pytest.fixture
def train(root, face, tmp_path):
    (tmp_path / "faces").mkdir()
    for shift in range(6):
        pixels = np.roll(face, 2 * shift, shift % 2) * (255 - 20 * shift)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "faces" / f"{shift}.png")

    def run(name, options):
        """An installed command, or the script that forwards to one."""
        script = root / "examples/train" / name if name.endswith(".py") else Path(sys.executable).with_name(name)
        subprocess.run(
            [sys.executable, script, tmp_path / "faces", "-o", tmp_path / "model", *options.split()], check=True
        )
        return tmp_path / "model"

    return run


def error(images, face):
    return np.sqrt(np.square(images - face).mean())


def test_avae_improves_as_its_training_goes_on(train, purified, face):
    errors = [
        error(purified(face, "--method", "avae", "--model", train(*run)), face)
        for run in (("train_avae.py", "--pixel-steps 1 --steps 0"), ("iwmf-train-avae", "--pixel-steps 60 --steps 2"))
    ]
    assert errors[1] < 0.7 * errors[0]


@pytest.mark.parametrize("reward", ["", "--reinforce 4"])
def test_pin_keeps_a_face_of_its_own_folder(train, purified, face, reward):
    model = train("train_pin.py", f"--colour --denoiser-steps 2 --steps 3 {reward}")
    assert error(purified(face, "--method", "pin", "--model", model, "--agent", "top"), face) < 1e-3
    assert error(purified(face, "--method", "iwmf,pin", "--model", model), face) < 0.3


def test_pin_keeps_its_eigenfaces_when_it_goes_on(train, tmp_path, capfd):
    model = train("iwmf-train-pin", "--side 32 --denoiser-steps 1 --steps 1")
    before = {name: (model / name).read_bytes() for name in ("mean.npy", "eigenfaces.npy", "agent.onnx")}
    (tmp_path / "faces/0.png").unlink()
    train("iwmf-train-pin", "--side 32 --denoiser-steps 1 --steps 3 --seed 1")
    assert [name for name, old in before.items() if (model / name).read_bytes() != old] == ["agent.onnx"]
    with pytest.raises(subprocess.CalledProcessError):
        train("iwmf-train-pin", "--side 32 --eigenfaces 4")
    assert "of another model or size" in capfd.readouterr().err


def test_a_score_network_trains_and_opens(train, purified, face):
    train("train.py", "--steps 1 --widths 8 16")
    model = train("iwmf-train", "--steps 3 --widths 8 16")
    assert 0 < error(purified(face, "--model", model), face) < 0.3


def test_a_patch_unet_trains_in_two_runs_and_is_refined(train, purified, face, tmp_path):
    faces, model = tmp_path / "faces", tmp_path / "patch"
    command = [Path(sys.executable).with_name("iwmf-train-patch"), "--faces", faces, "--photos", faces, "-o", model]
    steps = []
    for options in (["--pause-after", "0.1"], []):
        subprocess.run([sys.executable, *command, "--minutes", "0.4", *options], check=True)
        steps.append(torch.load(model / "checkpoint.pt")["step"])
    assert 0 < steps[0] < steps[1]
    # Hardening costs restoration here, and a faster machine does more of it: the built-in network leaves 0.7.
    noise = 0.06
    assert error(purified(face, "--model", model, "--method", "one-shot", "--sigma", str(noise)), face) < 0.75 * noise

    command[-1] = refined = tmp_path / "refined"
    subprocess.run([sys.executable, *command, "--minutes", "0.2", "--start", model], check=True)
    before, after = (purified(face, "--model", folder, "--preset", "strong") for folder in (model, refined))
    assert error(after, face) < error(before, face)


def test_embedding_the_built_in_network_gives_its_header(root, tmp_path):
    builtin_network().model.to(memory_format=torch.contiguous_format).save_pretrained(tmp_path)
    subprocess.run([sys.executable, root / "examples/train/embed.py", tmp_path, tmp_path / "out.hpp"], check=True)
    assert (tmp_path / "out.hpp").read_bytes() == (root / "include/iwmf/networks/builtin_weights.hpp").read_bytes()
