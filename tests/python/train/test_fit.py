"""Fitting the built-in network to a small model. The clock counts steps, so that no result depends on the machine."""

import itertools
from pathlib import Path

import iwmf
import iwmf.train
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from iwmf.torch._patch_unet import PatchUnet
from iwmf.train import _fit, _fit_figures
from iwmf.train._fit_objective import cohort_distance, impersonation_distance
from iwmf.train._unets import purified
from PIL import Image

SIZE = (20, 24)  # no multiple of the network's stride


pytestmark = pytest.mark.usefixtures("a_step_takes_a_second")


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


def fit(model, images, folder, **options):
    return iwmf.train.fit(model, images, folder, **({"minutes": 1 / 60} | options))


@pytest.mark.slow
def test_more_of_the_output_is_kept_afterwards_with_or_without_an_attack(images, tmp_path):
    PatchUnet([8], 2).save(tmp_path / "untrained")
    model, state = Edges(), torch.get_rng_state()
    figures = fit(model, images, tmp_path / "mine", minutes=5, start=tmp_path / "untrained")
    assert figures["after"]["adaptive"] < figures["after"]["clean"]
    assert all(figures["after"][name] > before + 0.2 for name, before in figures["before"].items())
    assert model.training and model.weights.requires_grad and torch.equal(state, torch.get_rng_state())
    result = iwmf.Purifier(model=tmp_path / "mine")(images, seed=1)
    assert F.cosine_similarity(model(result), model(images)).mean() > figures["before"]["clean"] + 0.2


def test_it_goes_on_from_a_checkpoint_with_the_same_model_and_images_only(images, tmp_path, monkeypatch):
    monkeypatch.setattr(_fit_figures, "STEPS", 1)
    first = fit(Edges(), images, tmp_path, minutes=2 / 60, classifier=True)
    second = fit(Edges(), images, tmp_path, minutes=3 / 60, classifier=True)
    assert second["before"] == first["before"] and torch.load(tmp_path / "checkpoint.pt")["step"] == 3
    with pytest.raises(iwmf.SettingError, match="differs in its model and task"):
        fit(Edges(seed=1), images, tmp_path)
    with pytest.raises(iwmf.SettingError, match="differs in its images"):
        fit(Edges(), images[1:], tmp_path, classifier=True)
    with pytest.raises(iwmf.SettingError, match="differs in its start"):
        fit(Edges(), images, tmp_path, classifier=True, start=tmp_path)


def test_the_command_takes_a_model_file_and_a_folder(images, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(_fit_figures, "STEPS", 1)
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    for index, pixels in enumerate((255 * images[:20]).byte().permute(0, 2, 3, 1)):
        Image.fromarray(pixels.numpy()).save(f"images/{index}.png")
    torch.onnx.export(Edges(), (images[:1],), "model.onnx", dynamo=False)
    command = "iwmf-fit --model model.onnx --mean 0 --std 1 --images images -o mine --minutes 0.03"
    monkeypatch.setattr("sys.argv", command.split())
    iwmf.train.fit_command()
    before, after = map(float, capsys.readouterr().out.splitlines()[1].split()[1:])
    assert 0.5 < before == pytest.approx(after, abs=0.1)
    assert iwmf.Purifier(model="mine").digest != iwmf.Purifier().digest


def test_a_step_in_bfloat16_goes_the_same_way_and_keeps_float32_weights(images, tmp_path, monkeypatch):
    monkeypatch.setattr(_fit_figures, "STEPS", 1)
    monkeypatch.setattr(_fit, "batch_scale", lambda device, bfloat16: 1)
    gradients = []
    for bfloat16 in (False, True):
        fit(Edges(), images[:20], tmp_path / str(bfloat16), bfloat16=bfloat16)
        _, average, _, muon = torch.load(tmp_path / str(bfloat16) / "checkpoint.pt")["parts"]
        assert all(weight.dtype == torch.float32 for weight in average.values())
        gradients.append(torch.cat([state["momentum"].flatten() for state in muon["state"].values()]))
    assert not torch.equal(*gradients) and F.cosine_similarity(*gradients, 0) > 0.9


def test_bad_input_is_refused_before_anything_is_written(images, tmp_path):
    with pytest.raises(iwmf.InputError, match="at least 20 images"):
        fit(Edges(), images[:19], tmp_path)
    with pytest.raises(iwmf.SettingError, match="size="):
        fit(Edges(), tmp_path, tmp_path)
    with pytest.raises(iwmf.Error, match="the model fails"):
        fit(Edges(), images[..., :16], tmp_path)
    with pytest.raises(iwmf.ModelError, match="no gradient"):
        fit(type("Detached", (Edges,), {"forward": lambda self, x: x.detach().flatten(1)})(), images, tmp_path)
    assert not any(tmp_path.iterdir())
    (tmp_path / "mine.txt").touch()
    with pytest.raises(iwmf.SettingError, match="not empty"):
        fit(Edges(), images, tmp_path)


@pytest.mark.parametrize("shared", [0.3, 3])  # as a matcher's embeddings, and as features after a ReLU
def test_only_an_error_towards_the_typical_embedding_costs_more_than_its_cosine(shared):
    typical, unrelated, *own = torch.eye(40)
    crowd = F.normalize(torch.stack(own) + shared * typical)
    target, cohort = crowd[:1], crowd[1:]
    towards = F.normalize(typical - (target @ typical) * target)
    assert cohort_distance(5 * target, target, cohort) == pytest.approx(0, abs=1e-6)
    assert cohort_distance(0.8 * target + 0.6 * unrelated, target, cohort) == pytest.approx(0.2, abs=1e-5)
    assert cohort_distance(0.8 * target + 0.6 * towards, target, cohort) > 0.3


def test_an_impostor_gains_by_leaving_their_own_embedding_and_again_by_reaching_the_victim():
    own, victim, stranger = torch.eye(3)[:, None]
    distances = [impersonation_distance(7 * seen, 3 * own, victim) for seen in (own, stranger, victim)]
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
