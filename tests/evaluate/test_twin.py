import json
import subprocess

import numpy as np
import pytest
import torch
from art.attacks.evasion import ProjectedGradientDescent
from art.estimators.classification import PyTorchClassifier
from iwmf_evaluate import twin
from iwmf_evaluate.defences import Program, make_defence, twin_of
from iwmf_evaluate.twin.walk import STORED_STATES, advance, walk

ROWS = [
    "balanced",
    "strong",
    "paper",
    "iwmf",
    "iwmf --positions shared --window 5",
    "iwmf-diff --steps 50 --eta 1",
    "iwmf-diff --steps 20 --eta-b 0.7 --draws 1",
    "ddrm",
    "one-shot",
    "diffpure --steps 5",
    "diffpure --steps 4 --variant ode --rounds 2",
    "diffpure --steps 4 --variant ddpm",
    "iwmf,one-shot --draws 2",
]


def run_on_floats(program, images, folder):
    np.save(folder / Program.INPUT, images.numpy())
    options = ["--layout", "nchw", "--json", "--seed", "7", Program.INPUT, "-o", "out.npy"]
    record = json.loads(subprocess.check_output([*program.command, *options], cwd=folder))
    return torch.from_numpy(np.load(folder / "out.npy")), record


@pytest.mark.parametrize("row", ROWS)
def test_one_seed_gives_the_image_of_the_program(row, purify, face, tmp_path):
    images = torch.cat([face[:, :, 30:67, 20:64], face[:, :, 60:97, 50:94]])
    program = make_defence(row, purify)
    expected, record = run_on_floats(program, images, tmp_path)
    module, _ = twin_of(record["method"].split(","), record["settings"])
    assert (module(images, 7, program.image_ids(2)) - expected).abs().max() < 1e-3


def test_the_defaults_are_the_balanced_preset(purify, face, tmp_path):
    program = make_defence("balanced", purify)
    expected, _ = run_on_floats(program, face, tmp_path)
    assert (twin.IwmfDiff(twin.builtin_network())(face, 7, program.image_ids(1)) - expected).abs().max() < 1e-3


def small_network():
    layers = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3, padding=1), torch.nn.Tanh(), torch.nn.Conv2d(4, 3, 1))
    layers.double().requires_grad_(False)
    return twin.ScoreNetwork(lambda x, t: layers(x) * (1 + t.view(-1, 1, 1, 1) / 1000))


@pytest.mark.parametrize(
    "make",
    [
        lambda: twin.Iwmf(),
        lambda: twin.IwmfDiff(small_network(), sigma=0.05, steps=100, eta_b=0.8, draws=1),
        lambda: twin.DiffPure(small_network(), strength=0.03, rounds=2),
    ],
)
def test_gradients_match_finite_differences(make):
    purifier, images = make(), (0.45 + 0.1 * torch.rand(1, 3, 5, 4, dtype=torch.double)).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: purifier(x, seed=3), images, fast_mode=True)


@pytest.mark.parametrize("steps", [20, 1000])
def test_memory_does_not_grow_with_the_steps(steps):
    alive = peak = 0

    class Counted:
        def __del__(self):
            nonlocal alive
            alive -= 1

    def step(state, index):
        nonlocal alive, peak
        result = state + 0.01 * (state * index).sin() / steps
        result.counted, alive = Counted(), alive + 1
        peak = max(peak, alive)
        return result

    start = torch.rand(5, dtype=torch.double, requires_grad=True)
    (gradient,) = torch.autograd.grad(walk(step, start, steps).sum(), start)
    assert 2 <= peak <= STORED_STATES + 4
    assert torch.allclose(gradient, torch.autograd.grad(advance(step, start, range(steps)).sum(), start)[0])


def test_the_toolbox_attacks_through_it(face):
    images, purifier = face[:, :, 40:72, 40:72].contiguous(), twin.IwmfDiff(twin.builtin_network(), draws=1)
    # Class 1 means that the left half is brighter than it was, by four levels.
    head = torch.nn.Linear(images.numel(), 2).requires_grad_(False)
    left = (torch.arange(32) < 16).expand(3, 32, 32).flatten()
    head.weight[0], head.weight[1] = 0, left / left.sum()
    head.bias[0], head.bias[1] = images[..., :16].mean() + 4 / 255, 0
    model = torch.nn.Sequential(purifier, torch.nn.Flatten(), head)
    classifier = PyTorchClassifier(model, torch.nn.CrossEntropyLoss(), (3, 32, 32), 2, clip_values=(0, 1))
    attack = ProjectedGradientDescent(classifier, eps=16 / 255, eps_step=4 / 255, max_iter=8, verbose=False)
    attacked = attack.generate(images.numpy(), np.array([0]))
    assert classifier.predict(images.numpy()).argmax() == 0
    assert classifier.predict(attacked).argmax() == 1
