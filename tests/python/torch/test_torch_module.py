import pickle
import subprocess
import sys

import iwmf.torch
import pytest
import torch
from iwmf.torch._walk import STORED_STATES, advance, walk


class Tiny(torch.nn.Sequential):
    def __init__(self):
        super().__init__(
            torch.nn.Conv2d(3, 4, 3, padding=1), torch.nn.Dropout(), torch.nn.Tanh(), torch.nn.Conv2d(4, 3, 1)
        )

    def forward(self, x, t):
        return super().forward(x) * (1 + t.view(-1, 1, 1, 1) / 1000)


@pytest.mark.parametrize(
    ("method", "settings", "width"),
    [
        ("iwmf-diff", {"sigma": 0.05, "steps": 100, "eta_b": 0.8, "draws": 1}, 4),
        ("diffpure", {"strength": 0.03, "rounds": 2}, 4),
        ("ddpm", {"strength": 0.02}, 4),
        ("iwmf,ddim", {"strength": 0.02, "eta": 0.5}, 4),
        ("one-shot", {"sigma": 0.02}, 520),
        ("iwmf-diff", {"sigma": 0.02, "size": 3}, 9),
    ],
)
def test_gradients_match_finite_differences(method, settings, width):
    module = iwmf.torch.Purifier(method, model=Tiny(), **settings).double().train()
    images = (0.45 + 0.1 * torch.rand(1, 3, 5, width, dtype=torch.double)).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: module(x, seed=3), images, fast_mode=True)


def test_the_built_in_network_has_exact_gradients(images):
    module, inside = iwmf.torch.Purifier(draws=1).double(), (0.3 + 0.4 * images.double()).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: module(x, seed=3), inside, fast_mode=True)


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


def test_without_a_seed_it_follows_manual_seed(images):
    module = iwmf.torch.Purifier("iwmf")
    torch.manual_seed(1)
    first, second = module(images), module(images)
    torch.manual_seed(1)
    assert torch.equal(module(images), first) and not torch.equal(first, second)


def test_making_one_and_seeded_calls_leave_the_generator_alone(images):
    before = torch.get_rng_state()
    iwmf.torch.Purifier()(images, seed=1)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("gradient", [False, True])
def test_shapes_and_types_come_back(gradient, images):
    module = iwmf.torch.Purifier("one-shot")
    images.requires_grad_(gradient)
    expected = module(images, seed=7)
    assert torch.allclose(module(images[1], seed=7, ids=[1]), expected[1], atol=1e-5)
    assert module(images[:0]).shape == (0, 3, 11, 14)
    for dtype in (torch.float16, torch.bfloat16, torch.float64):
        found = module(images.to(dtype), seed=7)
        assert found.dtype == dtype and (found - expected).abs().max() < 0.01
    with torch.autocast("cpu"):
        assert torch.equal(module(images, seed=7), expected)
    assert torch.equal(pickle.loads(pickle.dumps(module))(images, seed=7), expected)


def test_weights_that_are_loaded_are_used_and_are_its_own(images):
    module, expected = iwmf.torch.Purifier("one-shot"), iwmf.torch.Purifier("one-shot")(images, seed=7)
    module.load_state_dict({name: 0 * weight for name, weight in module.state_dict().items()})
    assert (module(images, seed=7) - expected).abs().max() > 0.1
    assert torch.allclose(iwmf.torch.Purifier("one-shot")(images.requires_grad_(), seed=7), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda x: 255 * x, {}, "divide 8-bit values by 255"),
        (lambda x: 2 * x - 1, {}, "from -1 to 1.*normalis"),
        (lambda x: x / x, {}, "NaN"),
        (lambda x: x.byte(), {}, "uint8.*255"),
        (lambda x: x.numpy(), {}, "ndarray"),
        (lambda x: x.permute(0, 2, 3, 1), {}, "channels first"),
        (lambda x: x[0, 0], {}, r"\(11, 14\)"),
        (lambda x: x[:, 0], {}, r"ambiguous.*images\[:, None\]"),
        (lambda x: x[:, :, :0], {}, "empty"),
        (lambda x: x, {"ids": [1]}, "ids .* 1 for 2"),
        (lambda x: x, {"ids": [1, -1]}, "ids must be.*-1"),
        (lambda x: x, {"seed": 2**64}, "seed must be"),
        (lambda x: x, {"seed": 1.5}, "seed must be"),
    ],
)
def test_bad_input_is_named(spoil, options, message, images):
    with pytest.raises((TypeError, ValueError), match=message):
        iwmf.torch.Purifier("iwmf")(spoil(images), **options)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"sigma": 3}, "sigma must be between 0 and 2"), ({"variant": "ode"}, "not used"), ({"preset": "x"}, "balanced")],
)
def test_the_registry_checks_the_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        iwmf.torch.Purifier("iwmf-diff", **settings)


def test_a_network_of_the_wrong_shape_is_named(images):
    with pytest.raises(ValueError, match=r"returned \(2, 1, 11, 14\)"):
        iwmf.torch.Purifier(model=lambda x, t: x[:, :1])(images)


def test_the_built_in_network_needs_no_diffusers():
    code = "import sys, iwmf.torch; iwmf.torch.Purifier(); assert 'diffusers' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_probes_of_an_attack_are_clipped_and_have_gradients():
    white = torch.full((1, 3, 4, 4), 1.05, requires_grad=True)
    clean = iwmf.torch.Purifier("iwmf")(white)
    assert clean.min() == clean.max() == 1
    assert torch.allclose(torch.autograd.grad(clean.sum(), white)[0], torch.ones(1))
