"""Hardening linear models, whose worst attack has a closed form, and writing any converter's ONNX back."""

from pathlib import Path

import iwmf
import iwmf.train
import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
from iwmf.models import open_differentiable
from iwmf.train._harden_objective import Hardening
from iwmf.train._own_model import open_own_model
from iwmf.train._trainable import Trainable
from onnx_graphs import GRAPHS, save
from PIL import Image

pytestmark = pytest.mark.usefixtures("a_step_takes_a_second")
SIDE = 16


def pictures(count, seed):
    coarse = torch.rand(count, 3, 4, 4, generator=torch.Generator().manual_seed(seed))
    return 0.3 + 0.4 * F.interpolate(coarse, SIDE, mode="bilinear")


class Fragile(torch.nn.Module):
    """Most of its weights are on fine detail, which no picture has."""

    def __init__(self, outputs=24):
        super().__init__()
        generator = torch.Generator().manual_seed(0)
        coarse, fine = (torch.randn(outputs, 3, side, side, generator=generator) for side in (4, SIDE))
        self.layer = torch.nn.Linear(3 * SIDE * SIDE, outputs, bias=False)
        self.layer.weight.data = (F.interpolate(coarse, SIDE, mode="bilinear") + 4 * fine).flatten(1) / 10

    def forward(self, x):
        return {"logits": self.layer(x.flatten(1) - 0.5)}


def exposure(model, images):
    """How far 1/255 can move an output, over the outputs' spread: the L1 norm of its weights."""
    weights = torch.autograd.functional.jacobian(lambda x: model(x)["logits"][0], images[:1]).flatten(1)
    return float(weights.abs().sum(1).mean() / 255 / model(images)["logits"].detach().std())


@pytest.mark.parametrize("classifier", [False, True])
def test_the_copy_answers_as_the_model_does_and_is_harder_to_move(classifier, tmp_path):
    model, unseen, state = Fragile().eval(), pictures(200, 1), torch.get_rng_state()
    options = {"minutes": 10, "classifier": classifier, "bfloat16": False}
    hardened = iwmf.train.harden(model, pictures(200, 0), tmp_path, **options)
    assert isinstance(hardened.model, Fragile) and torch.equal(state, torch.get_rng_state())
    assert torch.equal(model.layer.weight, Fragile().layer.weight) and model.layer.weight.requires_grad
    assert F.cosine_similarity(hardened(unseen)["logits"], model(unseen)["logits"]).mean() > 0.9
    assert exposure(hardened, unseen) < (0.92 if classifier else 0.8) * exposure(model, unseen)  # its budget is smaller

    written = iwmf.OnnxModel(tmp_path / "model.onnx")(unseen.permute(0, 2, 3, 1).numpy())
    assert written == pytest.approx(hardened(unseen)["logits"].numpy(), abs=1e-4)
    rows = [line.replace("%", "").split()[-2:] for line in (tmp_path / "figures.txt").read_text().splitlines()[1:]]
    before, after = np.array(rows, float).T
    assert before[0] == 100 and after[1:].sum() > before[1:].sum()
    assert Image.open(tmp_path / "figures.png").size == (660, 396)


@pytest.mark.parametrize(("pooled", "side"), [(True, 96), (False, 192)])
def test_a_classifier_learns_in_its_early_layers_and_on_crops_if_it_takes_them(pooled, side):
    torch.manual_seed(0)
    pool = torch.nn.AdaptiveAvgPool2d(1) if pooled else torch.nn.AvgPool2d(12)  # which a crop is too small for
    convolutions = torch.nn.Conv2d(3, 4, 4, 16), torch.nn.Conv2d(4, 64, 3, padding=1)
    model = torch.nn.Sequential(*convolutions, pool, torch.nn.Flatten(), torch.nn.Linear(64, 5))
    own = open_own_model(model, torch.rand(20, 3, 192, 192), True, {})
    student, seen = Trainable(own.model, 1), set()
    student.filter.register_forward_pre_hook(lambda _, inputs: seen.add(inputs[0].shape[2:]))
    hardening = Hardening(own, own.as_task(student.model), 2, False)
    seen.clear()
    hardening.step(0.5, 100)
    assert seen == {(side, side)}
    assert not torch.equal(student.copy[0].weight, model[0].weight)
    assert torch.equal(student.copy[-1].weight, model[-1].weight)
    assert not torch.equal(student.copy[-1].bias, model[-1].bias)


def test_a_copy_that_is_no_better_is_an_error_and_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr("iwmf.train._harden_objective.RATE", -0.05)
    with pytest.raises(iwmf.ModelError, match="no better than the model"):
        iwmf.train.harden(Fragile(), pictures(40, 0), tmp_path, minutes=1)
    assert [file.name for file in tmp_path.iterdir()] == ["checkpoint.pt"]


def test_it_goes_on_from_a_checkpoint_and_keeps_its_best_state(tmp_path, monkeypatch):
    images = pictures(40, 0)
    first = iwmf.train.harden(Fragile(), images, tmp_path, minutes=1, bfloat16=True)
    monkeypatch.setattr("iwmf.train._harden_objective.RATE", -0.05)
    second = iwmf.train.harden(Fragile(), images, tmp_path, minutes=2)
    assert torch.load(tmp_path / "checkpoint.pt")["step"] == 120
    assert (
        torch.equal(first.model.layer.weight, second.model.layer.weight)
        and first.model.layer.weight.dtype == torch.float32
    )
    with pytest.raises(iwmf.SettingError, match="differs in its budget"):
        iwmf.train.harden(Fragile(), images, tmp_path, budget=2)


def test_the_command_writes_a_file_with_the_ports_of_the_original(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    for index, pixels in enumerate((255 * pictures(40, 0)).byte().permute(0, 2, 3, 1)):
        Image.fromarray(pixels.numpy()).save(f"images/{index}.png")
    names = {"input_names": ["photo"], "output_names": ["face"], "dynamic_axes": {"photo": {0: "n"}}}
    torch.onnx.export(Fragile(), (pictures(1, 0),), "model.onnx", dynamo=False, **names)
    command = "iwmf-harden --model model.onnx --mean 0 --std 1 --images images -o hardened --minutes 2"
    monkeypatch.setattr("sys.argv", command.split())
    iwmf.train.harden_command()
    assert "Withstand PGD at 4/255" in capsys.readouterr().out
    old, new = (onnx.load(file).graph for file in ("model.onnx", "hardened/model.onnx"))
    assert (old.input, old.output) == (new.input, new.output) and old.initializer != new.initializer
    assert [node.op_type for node in new.node] == ["Cast", "Constant", "Conv", "Cast", *(n.op_type for n in old.node)]


@pytest.mark.parametrize("name", GRAPHS)
def test_trained_weights_go_back_into_any_converters_graph(name, tmp_path):
    save(tmp_path / "model.onnx", **GRAPHS[name])
    original = open_differentiable(tmp_path / "model.onnx", (16, 16), scale=255 if name == "bytes" else 1)
    copy, images = Trainable(original, 1), pictures(4, 0)
    trained = [weight for weight in copy.copy.parameters() if weight.requires_grad]
    assert sorted(weight.numel() for weight in trained)[-3:] == [4, 4, 108]  # a convolution, and its normalisation
    for weight in trained:
        weight.data *= 1 + torch.rand_like(weight)
    written, expected = (
        copy.write(tmp_path / "new.onnx")(images.permute(0, 2, 3, 1).numpy()),
        copy.model.outputs(images),
    )
    assert written == pytest.approx(expected.numpy(), rel=0.02, abs=0.02)
    assert not torch.allclose(expected, original.outputs(images), rtol=0.02)


def test_what_cannot_be_hardened_is_refused_before_anything_is_written(tmp_path):
    class Spectrum(Fragile):
        def forward(self, x):
            return super().forward(torch.fft.fft2(x).real)

    for model, options, error, message in (
        (torch.nn.Flatten(), {}, iwmf.ModelError, "no weights to train"),
        (Spectrum(), {}, iwmf.ModelError, "cannot be written in ONNX"),
        (Fragile(1), {}, iwmf.ModelError, "say if it is a classifier"),
        (Fragile(), {"budget": 0}, iwmf.SettingError, "budget must be above 0"),
        (Fragile(), {"minutes": 0}, iwmf.SettingError, "minutes must be above 0"),
    ):
        with pytest.raises(error, match=message):
            iwmf.train.harden(model, pictures(20, 0), tmp_path, **options)
    with pytest.raises(iwmf.InputError, match="at least 20 images"):
        iwmf.train.harden(Fragile(), pictures(19, 0), tmp_path)
    with pytest.raises(iwmf.SettingError, match="size="):
        iwmf.train.harden(Fragile(), tmp_path, tmp_path)
    with pytest.raises(iwmf.Error, match="the model fails"):
        iwmf.train.harden(Fragile(), pictures(20, 0)[..., :8], tmp_path)
    assert not any(tmp_path.iterdir())
