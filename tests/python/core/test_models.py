"""Checkpoints, Hugging Face names and functions."""

import gc
import shutil
import weakref

import iwmf
import numpy as np
import pytest
from support import CHECKPOINTS, random_floats, run_python

pytestmark = pytest.mark.filterwarnings("error")
PIPELINE = CHECKPOINTS / "pipeline"
ALPHA_BARS = np.cumprod(1 - np.linspace(1e-4, 0.02, 1000))


def test_a_fixed_size_is_a_warning_until_any_size_is_given():
    image = random_floats(12, 12, 3)
    with pytest.warns(UserWarning, match="8 x 8 .* any_size=True") as caught:
        shrunk = iwmf.purify(image, model=PIPELINE, seed=1)
    assert caught[0].filename == __file__
    whole = iwmf.purify(image, model=str(PIPELINE), any_size=True, seed=1)
    assert np.allclose(whole, iwmf.purify(image, model=PIPELINE, model_size=(12, 12), seed=1), atol=1e-5)
    assert not np.allclose(whole, shrunk, atol=1e-3)
    iwmf.purify(image[:8, :6], model=PIPELINE)


def test_the_advice_for_a_checkpoint_names_keywords_that_work():
    with pytest.raises(iwmf.ModelError, match="choose one with model_variant"):
        iwmf.Purifier(model=CHECKPOINTS / "variants")
    purify = iwmf.Purifier("diffpure", model=CHECKPOINTS / "variants", model_variant="fp16", variant="ode")
    assert (purify.settings["model_variant"], purify.settings["variant"]) == ("fp16", "ode")

    def result(**options):
        return iwmf.purify(random_floats(8, 8, 3), model=CHECKPOINTS / "guided.pt", model_groups=2, seed=1, **options)

    usual = result(model_head_width=3)
    assert np.array_equal(usual, result(model_head_width=3, model_schedule=np.linspace(1e-4, 0.02, 1000)))
    assert np.allclose(usual, result(model_head_width=3, model_instruction_set="baseline"), atol=1e-3)
    for option in ({"model_schedule": "cosine"}, {"model_prediction": "clean"}, {"model_new_attention_order": True}):
        assert not np.array_equal(usual, result(model_head_width=3, **option))


def test_int16_is_close_to_float32_and_is_in_the_settings():
    image, purify = random_floats(32, 32, 3), iwmf.Purifier(precision="int16")
    assert 1e-5 < np.abs(purify(image, seed=1) - iwmf.purify(image, seed=1)).max() < 1 / 255
    assert np.array_equal(purify(image, seed=1), iwmf.Purifier(**purify.settings)(image, seed=1))
    for wrong in ({"precision": "bfloat16"}, {"precision": "int16", "model": lambda x, t: x}):
        with pytest.raises(iwmf.SettingError, match="precision"):
            iwmf.Purifier(**wrong)


def test_a_wrong_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="models/gone.pt"):
        iwmf.Purifier(model="models/gone.pt")
    page = tmp_path / "é\udcff.pt"
    page.write_text("<html>")
    with pytest.raises(iwmf.ModelError, match=r"é.*\.pt: this is an HTML"):
        iwmf.Purifier(model=page)
    with pytest.raises(iwmf.ModelError, match="parameters"):
        iwmf.Purifier(model=PIPELINE, model_max_parameters=10)


def test_a_name_is_found_in_the_cache_of_huggingface_hub(tmp_path):
    pytest.importorskip("huggingface_hub")
    repository, commit = tmp_path / "models--someone--tiny", "c0ffee00" * 5
    shutil.copytree(PIPELINE, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    script = f"""
        import iwmf, numpy as np
        image = np.full((8, 8, 3), 0.5)
        expected = iwmf.purify(image, model={str(PIPELINE)!r}, seed=1)
        for name in ("someone/tiny", "someone/tiny@{commit}"):
            assert np.array_equal(iwmf.purify(image, model=name, seed=1), expected)
        try:
            iwmf.Purifier(model="someone/else")
        except iwmf.FileError as error:
            print(error)
    """
    assert "someone/else is not on disk" in run_python(tmp_path, script, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")


def knowing(picture):
    """The exact noise, for a world that has one picture."""
    return lambda x, t: (x - np.sqrt(ALPHA_BARS[t]) * (2 * picture - 1)) / np.sqrt(1 - ALPHA_BARS[t])


@pytest.mark.parametrize("method", ["iwmf-diff", "ddim", "ddpm", "one-shot"])
def test_a_function_that_knows_the_picture_returns_it(method):
    picture, images = random_floats(6, 7, 3), random_floats(2, 6, 7, 3, seed=1)
    first = {"model": knowing(picture.transpose(2, 0, 1)), "model_layout": "nchw"}
    clean = {"model": lambda x, t: 0 * x + 2 * picture - 1, "model_prediction": "clean"}
    for keywords in ({"model": knowing(picture)}, first, clean):
        np.testing.assert_allclose(iwmf.purify(images, method, **keywords), [picture, picture], atol=1e-4)


def test_a_function_gets_images_that_fit_it():
    shapes = set()
    purify = iwmf.Purifier(model=lambda x, t: shapes.add(x.shape) or x, model_size_multiple=8, model_channels=3)
    assert purify(random_floats(5, 9)).shape == (5, 9)
    assert shapes == {(1, 8, 16, 3)}


def test_a_function_may_return_a_tensor():
    torch = pytest.importorskip("torch")
    image, weight = random_floats(6, 7, 3), torch.tensor(0.5, requires_grad=True)
    result = iwmf.purify(image, model=lambda x, t: torch.from_numpy(x) * weight, seed=1)
    assert np.array_equal(result, iwmf.purify(image, model=lambda x, t: x / 2, seed=1))


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x, t: {}["mine"], KeyError, "mine"),
        (lambda x, t: None, iwmf.ModelError, "returned NoneType"),
        (lambda x, t: x[0], iwmf.ModelError, r"shape of x, \(1, 6, 7, 3\)"),
        (lambda x, t: x * np.nan, iwmf.ModelError, "NaN"),
    ],
)
def test_a_function_that_fails(function, error, message):
    with pytest.raises(error, match=message):
        iwmf.purify(random_floats(6, 7, 3), model=function)


def test_a_cycle_through_a_function_lives_until_it_is_unreachable():
    class Owner:
        def __init__(self):
            self.purify = iwmf.Purifier(model=self.predict)

        def predict(self, x, t):
            gc.collect(0)
            return x

    purify = Owner().purify
    gc.collect()
    assert purify(random_floats(4, 4)).shape == (4, 4)
    alive = weakref.ref(purify)
    del purify
    gc.collect()
    assert alive() is None
