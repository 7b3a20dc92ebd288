"""With one seed, the PyTorch module gives the image of the C++ library."""

import iwmf
import iwmf.torch
import pytest
import torch

NATIVE_ONLY = ["avae", "pin"]


def difference(images, *method, ids=None, **settings):
    native, module = iwmf.Purifier(*method, **settings), iwmf.torch.Purifier(*method, **settings)
    assert (module.method, str(module.settings)) == (native.method, str(native.settings))
    expected, found = native(images, seed=7, ids=ids, layout="nchw"), module(images, seed=7, ids=ids)
    assert (found - expected).abs().max() < 1e-3
    found = module(images.clone().requires_grad_(), seed=7, ids=ids)  # which the native library cannot run
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    return (found - expected).abs().max()


@pytest.mark.parametrize("preset", ["balanced", "strong", "fast", "paper"])
@pytest.mark.parametrize("method", [name for name in iwmf.methods() if name not in NATIVE_ONLY])
def test_every_method_and_preset(method, preset, images):
    assert difference(images, method, preset=preset) < 1e-3


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("iwmf", {"positions": "shared", "window": 20}),
        ("iwmf", {"lambda_": 3, "window": 2}),
        ("iwmf", {"lambda_": 0.001}),
        ("iwmf-diff", {"steps": 50, "eta": 1, "lambda_": 0.3}),
        ("iwmf-diff", {"steps": 20, "eta_b": 0.7, "draws": 1}),
        ("iwmf-diff", {"sigma": 0}),
        ("ddrm", {"sigma": 0}),
        ("one-shot", {"sigma": 0}),
        ("diffpure", {"steps": 3, "variant": "ode", "rounds": 2}),
        ("diffpure", {"steps": 3, "variant": "ddpm"}),
        ("ddpm", {"timesteps": [200, 40, 10], "variance": "fixed_large", "clip": False}),
        ("ddim", {"steps": 3, "eta": 0.6, "rounds": 2}),
        ("iwmf,one-shot", {"draws": 2}),
        ("iwmf-diff,iwmf,ddim", {}),
    ],
)
def test_other_settings(method, settings, images):
    assert difference(images, method, **settings) < 1e-3


@pytest.mark.parametrize("method", ["iwmf-diff", "one-shot"])
@pytest.mark.parametrize("channels", [1, 2, 4])
def test_grey_and_alpha(method, channels):
    assert difference(torch.rand(2, channels, 16, 9).round(), method) < 1e-3


def test_the_default_method_with_ids(images):
    assert difference(images, ids=[2**64 - 1, 5]) < 1e-3


@pytest.mark.parametrize(
    ("method", "shape"), [("iwmf-diff", (3, 531, 5)), ("one-shot", (1, 3, 2100)), ("ddpm", (3, 7, 513))]
)
def test_a_long_image_is_tiled_alike(method, shape):
    assert difference(torch.rand(1, *shape), method) < 1e-3


@pytest.mark.parametrize(
    ("method", "settings", "shape"),
    [
        ("iwmf-diff", {"draws": 2}, (3, 330, 341)),
        ("iwmf-diff", {"size": 20}, (4, 70, 53)),
        ("iwmf,ddim", {"size": 5, "draws": 2}, (1, 11, 14)),
        ("iwmf", {"lambda_": 0.02}, (1, 701, 640)),
        ("iwmf,one-shot", {"model": lambda x, t: x / 2, "model_size": 400, "lambda_": 0.02}, (1, 330, 341)),
    ],
)
def test_the_scales_are_the_same(method, settings, shape):
    assert difference(torch.rand(2, *shape), method, **settings) < 1e-3


def test_tiles_in_both_directions_with_a_function_for_a_network():
    def model(x, t):
        return x / 2 + 5 * x.std()  # differs from tile to tile, and takes either layout

    assert difference(torch.rand(1, 1, 515, 521), "ddim", model=model, steps=2, eta=1, multiscale=False) < 1e-3


@pytest.mark.filterwarnings("ignore:the model shrinks")
@pytest.mark.parametrize(
    "options",
    [
        {"model_schedule": "cosine", "model_prediction": "velocity", "model_size": (6, 20)},
        {"model_schedule": "scaled-linear", "model_prediction": "score", "model_size_multiple": 16},
        {"model_schedule": torch.linspace(0.001, 0.1, 50), "model_prediction": "clean", "model_channels": 3},
    ],
)
def test_the_keywords_of_a_model(options, images):
    def model(x, t):
        return x**2 / 4 + x.mean()

    assert difference(images[:1, :1], "diffpure", model=model, **options) < 1e-3


@pytest.mark.parametrize("method", [*NATIVE_ONLY, "iwmf,pin"])
def test_a_method_without_a_module_says_so(method):
    with pytest.raises(ValueError, match="(avae|pin) is not in iwmf.torch"):
        iwmf.torch.Purifier(method)
