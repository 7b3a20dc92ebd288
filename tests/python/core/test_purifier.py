"""Methods, settings, seeds and ids."""

import copy
import os
import pickle
import subprocess

import iwmf
import numpy as np
import pytest
from support import CHECKPOINTS, random_bytes, random_floats

WITHOUT_A_FOLDER = [name for name in iwmf.methods() if name not in ("avae", "pin")]
SHAPES = {"grey": (), "grey_alpha": (2,), "rgb": (3,), "bgr": (3,), "bgra": (4,)}


@pytest.mark.skipif("IWMF_REFERENCE" not in os.environ, reason="IWMF_REFERENCE must name the built reference.cpp")
@pytest.mark.parametrize(
    ("method", "preset", "order"),
    [(method, "balanced", "rgb") for method in [*WITHOUT_A_FOLDER, "iwmf,one-shot"]]
    + [("iwmf-diff", "strong", order) for order in SHAPES],
)
def test_the_bytes_are_those_of_cpp(method, preset, order):
    image, seed, number = random_bytes(13, 18, *SHAPES[order]), 2**64 - 3, 2**63 + 5
    command = [os.environ["IWMF_REFERENCE"], method, preset, "13", "18", order, str(seed), str(number)]
    expected = subprocess.run(command, input=image.tobytes(), capture_output=True, check=True).stdout
    purified = iwmf.purify(image, method, preset, seed=seed, ids=[number], order="bgr" if "bgr" in order else "rgb")
    assert purified.tobytes() == expected != image.tobytes()


def test_the_default_is_the_first_method_and_the_help_lists_every_one():
    assert iwmf.Purifier().method == iwmf.methods()[0] == "iwmf-diff"
    assert all(f" {name}: " in iwmf.Purifier.__doc__ for name in iwmf.methods())
    assert "lambda_=" in iwmf.Purifier.__doc__


def test_settings_are_the_record_of_the_command():
    assert iwmf.Purifier("iwmf", "paper", lambda_=np.float32(0.25), window=np.int64(5), draws=None).settings == {
        "lambda": 0.25,
        "window": 5,
        "positions": "shared",
        "multiscale": False,
    }
    settings = iwmf.Purifier("ddim", timesteps=np.array([80, 40, 10]), clip=True, eta=0.1 + 0.2).settings
    assert (settings["timesteps"], settings["clip"], settings["eta"]) == ([80, 40, 10], True, 0.1 + 0.2)
    assert settings["model"] == "builtin"
    chain = iwmf.Purifier("iwmf,diffpure", variant="ode", draws=2).settings
    assert (chain["stages"][1]["variant"], chain["draws"]) == ("ode", 2)


@pytest.mark.parametrize("preset", ["balanced", "strong", "fast", "paper"])
@pytest.mark.parametrize("method", WITHOUT_A_FOLDER)
def test_settings_make_the_same_purifier_again(method, preset):
    model = {} if method == "iwmf" else {"model": lambda x, t: x * 0.5}
    first = iwmf.Purifier(method, preset, **model)
    again = iwmf.Purifier(first.method, **first.settings)
    image = random_floats(6, 7, 3)
    assert again.settings.items() >= first.settings.items()
    np.testing.assert_allclose(again(image, seed=1), first(image, seed=1), atol=1e-6)


def test_no_setting_of_a_method_is_hidden_by_a_keyword_of_the_package():
    taken = {
        *iwmf._networks.OPTIONS,
        "model",
        "method",
        "preset",
        "images",
        "seed",
        "ids",
        "threads",
        "layout",
        "order",
    }
    assert not taken & {setting.name for method in iwmf._native.methods() for setting in method.settings}


def test_repr_is_code_for_an_equal_purifier():
    purify = iwmf.Purifier("iwmf-diff", lambda_=0.125)
    assert eval(repr(purify)).settings == purify.settings


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"method": "blur"}, "method must be iwmf-diff, iwmf, .* but is 'blur'"),
        ({"method": ""}, "method must be a name"),
        ({"method": np.zeros((8, 8))}, "method must be a name"),
        ({"preset": "weak"}, "balanced, strong, fast or paper"),
        ({"sigmaa": 1}, "sigmaa is not used .* takes lambda_, window"),
        ({"lambda_": -1}, "lambda_ must be between"),
        ({"sigma": float("nan")}, "sigma must be a number"),
        ({"window": 2.5}, "window must be a whole number"),
        ({"method": "iwmf", "model": CHECKPOINTS}, "model is not used"),
        ({"method": "iwmf", "any_size": True}, "any_size is not used"),
        ({"method": "avae"}, "needs a model folder"),
        ({"model": iwmf.Purifier("iwmf")}, "cannot be a Purifier"),
        ({"model": 3}, "model must be 'builtin', a path"),
        ({"model_groups": 2}, "model_groups is for a checkpoint, but the model is the built-in"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"seed": 1.0}, "seed must be a whole number"),
        ({"threads": "all"}, "threads must be a whole number"),
        ({"ids": [1, 2]}, "has 2 for 1"),
        ({"layout": "whc"}, "layout must be one of 'hwc'"),
        ({"order": "grb"}, "order must be one of 'rgb', 'bgr'"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, message):
    with pytest.raises(iwmf.SettingError, match=message):
        iwmf.purify(random_bytes(8, 8, 3), **keywords)


def test_errors_are_also_the_builtin_ones_and_cross_processes():
    expected = {
        iwmf.SettingError: (ValueError, TypeError),
        iwmf.InputError: (ValueError, TypeError),
        iwmf.ModelError: (ValueError,),
        iwmf.FileError: (OSError,),
        iwmf.OutOfMemoryError: (MemoryError,),
        iwmf.MissingExtraError: (ImportError,),
    }
    for kind, bases in expected.items():
        error = pickle.loads(pickle.dumps(kind("why")))
        assert all(isinstance(error, base) for base in (kind, iwmf.Error, *bases))
        assert str(error) == "why"


def test_a_result_depends_on_seed_and_id_alone():
    purify, images = iwmf.Purifier(), random_bytes(3, 8, 8, 3)
    batch = purify(images, seed=5, ids=np.array([7, 8, 9]))
    assert np.array_equal(purify(images[1], seed=np.uint64(5), ids=8, threads=1), batch[1])
    assert not np.array_equal(purify(images[1], seed=5), batch[1])
    assert not np.array_equal(purify(images), purify(images))
    named = purify(images, seed=5, ids=["a.png", "é.png", "b.png"])
    assert np.array_equal(purify(images[1], seed=5, ids="é.png"), named[1])


class Labelled(iwmf.Purifier):
    def __init__(self, label):
        super().__init__("ddim", "strong", model="pipeline", any_size=True, steps=2)
        self.label = label


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda given: pickle.loads(pickle.dumps(given))])
def test_a_copy_gives_the_same_bytes_in_another_folder(clone, monkeypatch, tmp_path):
    monkeypatch.chdir(CHECKPOINTS)
    purifiers, image = [iwmf.Purifier(lambda_=0.2), iwmf.Purifier("iwmf"), Labelled("ours")], random_bytes(10, 10, 3)
    monkeypatch.chdir(tmp_path)
    for purify in purifiers:
        assert np.array_equal(clone(purify)(image, seed=1), purify(image, seed=1))
    assert clone(purifiers[2]).label == "ours"


def test_a_purifier_says_which_scales_it_covers():
    assert iwmf.Purifier().scales(896, 1000) == [(896, 1000), (448, 500), (224, 250)]
    assert iwmf.Purifier(size=112).scales(896, 1000) == [(112, 125)]
