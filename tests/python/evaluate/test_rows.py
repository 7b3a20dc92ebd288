"""A row does in this process what the program does, and its twin does the same."""

import subprocess
import sys

import pytest
import torch
from iwmf.evaluate._defences import Native, Program, make_defence
from iwmf.evaluate._errors import EvaluationError

ROWS = [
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
    "avae --model {data}/onnx/avae --candidates 2",
    "pin --model {data}/onnx/pin",
]


@pytest.fixture
def images(face):
    return torch.cat([face[:, :, 30:67, 20:64], face[:, :, 60:97, 50:94]])


@pytest.mark.filterwarnings("ignore:the model shrinks")
@pytest.mark.parametrize("row", ROWS)
def test_one_seed_gives_the_image_of_the_program(row, purify, images, data):
    row = row.format(data=data) + " --seed 7"
    native, program = make_defence(row, None), make_defence(row, purify)
    assert (type(native), type(program)) == (Native, Program)
    if "onnx" in row:  # this program has no ONNX Runtime
        assert torch.equal(native(images), native(images)) and not torch.equal(native(images), images)
        with pytest.raises(NotImplementedError, match="no twin"):
            native.differentiable(images)
        return
    assert (native(images) - program(images)).abs().max() < 1.5 / 255
    for defence in [native] if "--model " in row else [native, program]:
        twin, _ = defence.differentiable(images)  # which compares them
        assert twin(images.clone().requires_grad_()).requires_grad


def test_a_twin_that_differs_is_refused(purify, images, data):
    """The program's record does not hold the schedule."""
    row = f"one-shot --sigma 0.25 --model {data}/checkpoints/files/pipeline --model-schedule scaled-linear"
    with pytest.raises(NotImplementedError, match="not the purifier's"):
        make_defence(row, purify).differentiable(images)


def test_each_call_is_a_fresh_draw(images):
    defence = make_defence("iwmf", None)
    assert not torch.equal(defence(images), defence(images))


def test_an_option_of_the_program_alone_runs_the_one_on_the_path(purify, images, monkeypatch, tmp_path):
    row = "iwmf --device cpu --seed 7"
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EvaluationError, match="--device needs the purify program"):
        make_defence(row, None)
    (tmp_path / "purify").symlink_to(purify)
    assert torch.equal(make_defence(row, None)(images), make_defence("iwmf --seed 7", None)(images))


def test_a_missing_dependency_names_the_extra():
    code = "import sys, iwmf; sys.modules['scipy'] = None; iwmf.evaluate.main()"
    arguments = ["dodging", "faces", "-o", "out", "--model", "m.onnx"]
    ended = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert ended.returncode == 1 and ended.stderr.endswith("pip install 'iwmf[evaluate]'\n")
    assert "Traceback" not in ended.stderr
