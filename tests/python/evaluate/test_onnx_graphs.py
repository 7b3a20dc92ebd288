"""Each converter's ONNX against the same network in PyTorch."""

import iwmf
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from iwmf.models import open_differentiable
from onnx_graphs import GRAPHS, RANDOM, reference, save


@pytest.mark.parametrize("name", GRAPHS)
def test_outputs_and_gradients(name, tmp_path):
    save(file := tmp_path / "model.onnx", **GRAPHS[name])
    images = (torch.randint(256, (3, 3, 16, 16)) / 255).requires_grad_()
    options = {} if name == "bytes" else {"scale": 255, "mean": [120, 127.5, 130], "std": 127.5, "bgr": True}
    fed = (255 * images - torch.tensor([120, 127.5, 130]).view(3, 1, 1)).flip(1) / 127.5 if options else 255 * images
    expected, tolerance = reference(fed), 0.01 if name == "float16" else 1e-4
    opened = iwmf.OnnxModel(file, threads=1, **options)
    assert iwmf.Guard(opened).enrol(images.detach()) == pytest.approx(expected.detach().numpy(), rel=tolerance)
    outputs = open_differentiable(opened, (16, 16))(images)
    ours, theirs = (torch.autograd.grad(each.square().sum(), images)[0] for each in (outputs, expected))
    assert (ours - theirs).norm() < 10 * tolerance * theirs.norm()


def test_a_conversion_that_differs_is_refused(tmp_path, monkeypatch):
    save(tmp_path / "model.onnx", [1, 3, 16, 16])
    monkeypatch.setattr(F, "max_pool2d", lambda x, size, stride, *more, **rest: F.avg_pool2d(x, size, stride))
    with pytest.raises(iwmf.ModelError, match="differs from ONNX Runtime's"):
        open_differentiable(tmp_path / "model.onnx", scale=1)


@pytest.mark.parametrize("options", [{"mean": 127.5, "std": 127.5}, {"std": 255}, {"mean": [0.5, 0.5, -104]}])
def test_8_bit_units_need_a_scale(options):
    with pytest.raises(iwmf.SettingError, match="scale=255"):
        iwmf.OnnxModel("model.onnx", **options)


def test_a_small_deviation_says_0_to_255_too(tmp_path):
    save(file := tmp_path / "model.onnx", [1, 3, 16, 16])
    images = RANDOM.random((2, 16, 16, 3), np.float32)
    assert iwmf.OnnxModel(file, std=1 / 255)(images) == pytest.approx(iwmf.OnnxModel(file, scale=255)(images))
