"""A classifier gets the same figures whatever it ends in."""

import iwmf
import pytest
import torch
from torch import nn


class Classifier(nn.Module):
    """Linear, and so sure of most images that its probabilities round to 1."""

    def __init__(self, classes, ending, gain):
        super().__init__()
        self.ending, self.weight = ending, nn.Parameter(gain * torch.randn(192, classes).sign())

    def forward(self, x):
        return self.ending((x.flatten(1) - 0.5) @ self.weight)


def with_ending(classes, ending, gain=10):
    torch.manual_seed(1)
    return Classifier(classes, ending, gain).eval()


def success(model, images):
    report = iwmf.evaluate.run(model, images, rows="none", attacks="fgsm:linf:4")
    return next(each["value"] for each in report.figures if each["figure"] == "one draw")


@pytest.fixture
def images():
    return torch.randint(8, 248, (40, 3, 8, 8)) / 255


@pytest.mark.parametrize("ending", [lambda z: z, lambda z: z[:, 0], torch.sigmoid, lambda z: z.sigmoid().squeeze()])
def test_one_logit_falls_where_the_closed_form_says(ending, images):
    """A step of e in each of 192 pixels moves the logit by 192 e times the weights' size."""
    expected = 100 * (with_ending(1, lambda z: z)(images).abs() < 10 * 192 * 4 / 255).float().mean().item()
    assert 20 < expected < 80 and success(with_ending(1, ending), images) == pytest.approx(expected)


def test_a_softmax_changes_nothing(images, tmp_path):
    expected = success(with_ending(4, nn.Identity(), 3), images)
    assert 20 < expected < 100
    for ending in (nn.Softmax(1), nn.LogSoftmax(1)):
        assert success(with_ending(4, ending, 3), images) == expected
    torch.onnx.export(with_ending(4, nn.Softmax(1), 3), (images[:1],), tmp_path / "m.onnx", dynamo=False)
    assert success(iwmf.OnnxModel(tmp_path / "m.onnx"), images) == expected


def test_torchscript_is_inverted_or_refused(images):
    scripted = [torch.jit.trace(with_ending(1, nn.Sigmoid(), gain), images) for gain in (0.1, 10)]
    assert success(scripted[0], images) == success(with_ending(1, nn.Identity()), images)
    with pytest.raises(iwmf.ModelError, match="return its logits"):
        success(scripted[1], images)
