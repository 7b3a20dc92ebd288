"""A defence's name means what it does to the command `purify`, and its gradient is of that same purifier."""

import subprocess
import sys

import iwmf
import numpy as np
import pytest
import torch
from iwmf.evaluate._defences import make_defence
from iwmf.evaluate._filters import from_bytes, to_bytes

NAMES = [
    "balanced",
    "paper",
    "iwmf --positions=shared --s 5 --lambda_0 0.2 --threads 1",
    "iwmf-diff --preset strong --steps 20 --eta-b 0.7 --draws 1 --model builtin",
    "diffpure --steps 4 --variant ode --rounds 2",
    "ddpm --timesteps 80,40 --timesteps 10 --clip false",
    "ddim --timesteps 80,40 --eta 0.5",
    "iwmf,one-shot --draws 2",
    "one-shot --precision int16",
    "one-shot --model {data}/checkpoints/files/pipeline --any-size --model-schedule cosine",
    "ddrm --model {data}/checkpoints/files/pipeline --model-size 16 --model-prediction velocity",
]


@pytest.fixture
def images(face):
    return torch.cat([face[:, :, 30:67, 20:64], face[:, :, 60:97, 50:94]])


@pytest.mark.filterwarnings("ignore:the model shrinks")
@pytest.mark.parametrize("name", NAMES)
def test_one_seed_gives_the_image_of_the_command(name, purify, images, data, tmp_path):
    first, *options = name.format(data=data).split()
    defence = make_defence(name.format(data=data))
    np.save(tmp_path / "in.npy", pixels := to_bytes(images)[0])
    flags = ["--preset" if first in ("balanced", "paper") else "--method", first, *options, "--seed", "7"]
    subprocess.run([purify, "in.npy", "-o", "out.npy", "-q", *flags], cwd=tmp_path, check=True)
    ours = from_bytes(defence.purifier(pixels, seed=7, ids="in.npy")[None])
    assert (ours - from_bytes(np.load(tmp_path / "out.npy")[None])).abs().max() < 1.5 / 255
    module, _ = defence.differentiable(images)  # which compares the two
    assert module(images.clone().requires_grad_()).requires_grad


@pytest.mark.filterwarnings("ignore:the model shrinks")
@pytest.mark.parametrize("name", ["avae --model {data}/onnx/avae --candidates 2", "pin --model {data}/onnx/pin"])
def test_an_autoencoder_purifies_but_has_no_gradient(name, images, data):
    defence = make_defence(name.format(data=data) + " --seed 7")
    assert torch.equal(defence(images), defence(images)) and not torch.equal(defence(images), images)
    with pytest.raises(NotImplementedError, match=name[:3]):
        defence.differentiable(images)


def test_the_gradient_of_another_purifier_is_refused(images):
    defence = make_defence("one-shot --sigma 0.25")
    defence.purifier = iwmf.Purifier("one-shot", sigma=0.5)
    with pytest.raises(NotImplementedError, match="this purifier's output"):
        defence.differentiable(images)


@pytest.mark.parametrize(("name", "samples"), [("balanced", 1), ("balanced --distilled false", 3)])
def test_an_attacker_is_told_how_many_samples_a_result_averages(name, samples, images):
    assert make_defence(name).differentiable(images)[1] == samples


def test_each_call_is_a_fresh_sample(images):
    defence = make_defence("iwmf")
    assert not torch.equal(defence(images), defence(images))


def test_an_option_that_the_network_does_not_take_is_refused():
    with pytest.raises(iwmf.SettingError, match="model_heads is for a checkpoint"):
        make_defence("balanced --model-heads 4")


def test_a_missing_dependency_names_the_extra():
    code = "import sys, iwmf; sys.modules['scipy'] = None; iwmf.evaluate.main()"
    arguments = ["dodging", "faces", "-o", "out", "--model", "m.onnx"]
    ended = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert ended.returncode == 1 and ended.stderr.endswith("pip install 'iwmf[evaluate]'\n")
    assert "Traceback" not in ended.stderr


def test_images_at_the_models_size_are_purified_at_that_scale_alone():
    assert make_defence("balanced").purifier.scales(512, 512) == [(512, 512)]
    assert make_defence("iwmf --size 128").purifier.scales(512, 512) == [(128, 128)]
    assert make_defence("balanced", at_model_size=False).purifier.scales(512, 512) == iwmf.Purifier().scales(512, 512)
