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
from iwmf.train import _fit, _fit_figures, _learner
from iwmf.train._distances import DistanceInCrowd
from iwmf.train._impostors import impostors_of_matcher
from iwmf.train._patch_losses import purified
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
    result = iwmf.Purifier(model=tmp_path / "mine")(images, seed=1)
    assert F.cosine_similarity(model(result), model(images)).mean() > figures["before"]["clean"] + 0.2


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


def test_a_step_in_bfloat16_goes_the_same_way_and_keeps_float32_weights(images, tmp_path, monkeypatch):
    monkeypatch.setattr(_fit_figures, "STEPS", 1)
    monkeypatch.setattr(_fit, "batch_scale", lambda device, bfloat16: 1)
    gradients = []
    for bfloat16 in (False, True):
        quietly(Edges(), images[:20], tmp_path / str(bfloat16), bfloat16=bfloat16)
        state = torch.load(tmp_path / str(bfloat16) / "checkpoint.pt")
        assert all(weight.dtype == torch.float32 for weight in state["average"].values())
        gradients.append(torch.cat([momentum.flatten() for momentum in state["momenta"]]))
    assert not torch.equal(*gradients) and F.cosine_similarity(*gradients, 0) > 0.9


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


@pytest.mark.parametrize("shared", [0.3, 3])  # as a matcher's embeddings, and as features after a ReLU
def test_only_an_error_towards_the_typical_embedding_costs_more_than_its_cosine(shared):
    typical, unrelated, *own = torch.eye(40)
    crowd = F.normalize(torch.stack(own) + shared * typical)
    distance, target = DistanceInCrowd(crowd[1:]), crowd[:1]
    towards = F.normalize(typical - (target @ typical) * target)
    assert distance([5 * target], [target]) == pytest.approx(0, abs=1e-6)
    assert distance([0.8 * target + 0.6 * unrelated], [target]) == pytest.approx(0.2, abs=1e-5)
    assert distance([0.8 * target + 0.6 * towards], [target]) > 0.3


def test_an_impostor_gains_by_leaving_their_own_embedding_and_again_by_reaching_the_victim():
    own, victim, stranger = torch.eye(3)[:, None]
    sparring = impostors_of_matcher(lambda: own, lambda embeddings: 7 * embeddings, crowd=3 * victim)
    distances = [sparring.distance(sparring.model(seen), sparring.targets(own)) for seen in (own, stranger, victim)]
    assert distances == pytest.approx([0, 1, 2], abs=1e-6)


def test_the_draws_of_an_image_are_independent_and_stay_with_it():
    class Unscaling(PatchUnet):
        def forward(self, x, timesteps):
            return x / self.signals[timesteps].view(-1, 1, 1, 1)

    clean = torch.tensor([0.1, 0.9]).view(2, 1, 1, 1).expand(2, 3, 32, 32)
    torch.manual_seed(0)
    result, _ = purified(Unscaling([8], 2), clean, clean, (0.2, 0.2), draws=4)
    assert result.mean((1, 2, 3)).tolist() == pytest.approx([0.1, 0.9], abs=0.01)
    assert (result - clean).std() == pytest.approx(0.2 / 4**0.5, rel=0.05)
