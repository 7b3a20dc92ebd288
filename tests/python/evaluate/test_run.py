"""`iwmf.evaluate.run`."""

import re
from pathlib import Path

import iwmf
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader, TensorDataset


class Net(torch.nn.Module):
    """As people write one: with `view`, dropout, and a second output."""

    def __init__(self):
        super().__init__()
        self.features = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.Dropout())
        self.head = torch.nn.Linear(144, 5)

    def forward(self, x):
        features = self.features(x)
        return self.head(features.view(len(x), -1)), features


@pytest.fixture
def data():
    return torch.randint(256, (6, 3, 8, 8)) / 255, torch.arange(6) % 5


def test_the_first_example_in_the_docs(capsys):
    page = (Path(__file__).parents[3] / "docs/evaluation.md").read_text(encoding="utf-8")
    example = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0]
    assert len(example.splitlines()) <= 10
    exec(example, {})
    assert re.search(r"\| none \| white-box \| 8 \|.* 100\.0 ", capsys.readouterr().out)


def test_every_form_of_data_gives_one_result_and_the_model_is_left_alone(data):
    model, (images, labels), state = Net(), data, torch.get_rng_state()
    pixels = (255 * images).round().byte().permute(0, 2, 3, 1).numpy()
    pictures = [(Image.fromarray(image), int(label)) for image, label in zip(pixels, labels, strict=True)]
    with torch.no_grad():
        reports = [
            iwmf.evaluate.run(model, each, rows=["iwmf"], attacks="pgd:linf:8:2")
            for each in (data, TensorDataset(*data), (pixels, labels.tolist()), pictures)
        ]
    assert len({report.markdown for report in reports}) == 1
    assert model.training and model.head.weight.requires_grad and model.head.weight.grad is None
    assert torch.equal(state, torch.get_rng_state())
    error = 100 * (model.eval()(images)[0].argmax(1) != labels).float().mean()
    assert reports[0].figures[0]["value"] == pytest.approx(float(error))


@pytest.mark.parametrize("row", ["ddpm --steps 2", "ddim --steps 2"])
def test_every_sampler_has_exact_gradients(row, data):
    report = iwmf.evaluate.run(Net(), data[0][:2], rows=row, attacks=["exact:linf:255:25"], step_draws=1)
    assert [each["value"] for each in report.figures if each["figure"] == "worst of 10"] == [100]


def test_autoattack_runs_through_a_random_defence(data):
    report = iwmf.evaluate.run(Net(), data[0][:2], rows=["iwmf", "jpeg:50"], attacks=["auto-rand:linf:128:3"])
    found = {each["figure"]: each["value"] for each in report.figures if each["attack"].startswith("auto")}
    assert found["by AutoAttack's count"] == 100 and found["one draw"] > 50


def test_mistakes_are_named(data, tmp_path):
    images, labels = data
    iwmf.evaluate.run(model := Net(), data, rows=[], attacks=[], output=tmp_path)
    for given, options, message in [
        ((images - 0.5, labels), {}, "give the normalisation as mean and std"),
        ((images, labels[:2]), {}, "for each of 6 images"),
        (images[:, :, :7], {}, r"fails on images of size \(7, 8\)"),
        (DataLoader(TensorDataset(*data)), {}, "loader's .dataset"),
        ([images[0], images[1, :, :7]], {}, "one size"),
        ([], {}, "must have items"),
        (images, {"task": "dodging"}, "enrolled and genuine"),
        (data, {"count": 0}, "count must be"),
        ((images.flip(0), labels), {"output": tmp_path}, "another set of images"),
    ]:
        with pytest.raises(iwmf.Error, match=message):
            iwmf.evaluate.run(model, given, **options)
    with pytest.raises(iwmf.Error, match="another model"):
        iwmf.evaluate.run(Net(), data, output=tmp_path)
