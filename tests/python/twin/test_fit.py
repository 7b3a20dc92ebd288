"""Fitting the built-in network to a small model. The clock counts steps, so that no result depends on the machine."""

import itertools
import types
from pathlib import Path

import iwmf
import iwmf.train
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from iwmf.torch._patch_unet import PatchUnet
from iwmf.train import _fit_figures, _learner
from PIL import Image

SIZE = (20, 24)  # no multiple of the network's stride


@pytest.fixture(autouse=True)
def a_step_takes_a_second(monkeypatch):
    monkeypatch.setattr(_learner, "time", types.SimpleNamespace(monotonic=itertools.count().__next__))


@pytest.fixture(scope="module")
def images():
    face = torch.tensor(np.asarray(Image.open(Path(__file__).parents[3] / "examples/sample/face.png").convert("RGB")))
    corners = itertools.product(range(0, 90, 15), range(0, 85, 12))
    return torch.stack([face[y : y + SIZE[0], x : x + SIZE[1]] for y, x in corners]).permute(0, 3, 1, 2) / 255


class Edges(torch.nn.Module):
    def __init__(self, seed=0):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.randn(16, 3 * 5 * 6, generator=torch.Generator().manual_seed(seed)))

    def forward(self, x):
        x = F.avg_pool2d(x, 4)
        return (x - F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)).flatten(1) @ self.weights.T


def quietly(model, images, folder, **options):
    return iwmf.train.fit(model, images, folder, **({"minutes": 1 / 60, "progress": lambda line: None} | options))


def test_more_of_the_output_is_kept_afterwards_with_or_without_an_attack(images, tmp_path):
    PatchUnet([8], 2).save(tmp_path / "untrained")
    model, state = Edges(), torch.get_rng_state()
    figures = quietly(model, images, tmp_path / "mine", minutes=5, start=tmp_path / "untrained")
    assert figures["after"]["knowing"] < figures["after"]["clean"]
    assert all(figures["after"][name] > before + 0.2 for name, before in figures["before"].items())
    assert model.training and model.weights.requires_grad and torch.equal(state, torch.get_rng_state())
    purified = iwmf.Purifier(model=tmp_path / "mine")(images, seed=1)
    assert F.cosine_similarity(model(purified), model(images)).mean() > figures["before"]["clean"] + 0.2


def test_it_goes_on_from_a_checkpoint_with_the_same_model_and_images_only(images, tmp_path, monkeypatch):
    monkeypatch.setattr(_fit_figures, "STEPS", 1)
    first = quietly(Edges(), images, tmp_path, minutes=2 / 60, classifier=True)
    lines = []
    second = quietly(Edges(), images, tmp_path, minutes=3 / 60, classifier=True, progress=lines.append)
    assert second["before"] == first["before"] and len(lines) == 2 and lines[0].startswith("step 3,")
    with pytest.raises(iwmf.SettingError, match="differs in its model and task"):
        quietly(Edges(seed=1), images, tmp_path)
    with pytest.raises(iwmf.SettingError, match="differs in its images"):
        quietly(Edges(), images[1:], tmp_path, classifier=True)


def test_bad_input_is_refused_before_anything_is_written(images, tmp_path):
    with pytest.raises(iwmf.InputError, match="at least 20 images"):
        quietly(Edges(), images[:19], tmp_path)
    with pytest.raises(iwmf.InputError, match="size="):
        quietly(Edges(), tmp_path, tmp_path)
    with pytest.raises(iwmf.Error, match="the model fails"):
        quietly(Edges(), images[..., :16], tmp_path)
    with pytest.raises(iwmf.ModelError, match="no gradient"):
        quietly(type("Detached", (Edges,), {"forward": lambda self, x: x.detach().flatten(1)})(), images, tmp_path)
    assert not any(tmp_path.iterdir())
    (tmp_path / "mine.txt").touch()
    with pytest.raises(iwmf.SettingError, match="not empty"):
        quietly(Edges(), images, tmp_path)
