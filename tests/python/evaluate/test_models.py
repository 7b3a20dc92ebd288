"""Each kind of model file gives the outputs and gradients of the module that it was saved from."""

import onnx
import pytest
import timm
import torch
import transformers
from iwmf import Error
from iwmf.models import open_differentiable
from torch import nn


class Mixed(nn.Module):
    """With the operators that changed after opset 17, and a reshape that fixes the batch."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.GELU(), nn.AvgPool2d(2))
        self.head = nn.Sequential(nn.LayerNorm(8), nn.Linear(8, 8), nn.GELU("tanh"), nn.Dropout(), nn.Linear(8, 5))

    def forward(self, x):
        first, second = self.stem(x).chunk(2, 1)
        return self.head(torch.cat([first.mean((2, 3)), second.amax((2, 3), keepdim=True).view(x.shape[0], -1)], 1))


def assert_same(model, network):
    images = torch.rand(5, 3, *model.size, requires_grad=True)
    ours, theirs = model(images), network(images)
    assert torch.allclose(ours, theirs, atol=1e-4) and torch.allclose(model.outputs(images.detach()), theirs, atol=1e-4)
    gradients = [torch.autograd.grad(outputs.square().sum(), images)[0] for outputs in (ours, theirs)]
    assert (gradients[0] - gradients[1]).norm() < 1e-3 * gradients[1].norm()


def with_constant_nodes(network, example, path):
    torch.onnx.export(network, example, path, dynamo=False, opset_version=20)
    graph = (model := onnx.load(path)).graph
    for tensor in graph.initializer:
        graph.node.insert(0, onnx.helper.make_node("Constant", [], [tensor.name], value=tensor))
    graph.ClearField("initializer")
    onnx.save(model, path)


FREE = [{0: torch.export.Dim("batch")}]
SAVERS = {
    "today.onnx": lambda *given: torch.onnx.export(*given, opset_version=20, verbose=False),
    "free.onnx": lambda *given: torch.onnx.export(*given, dynamic_shapes=FREE, verbose=False),
    "older.onnx": lambda *given: torch.onnx.export(*given, dynamo=False, opset_version=13),
    "constants.onnx": with_constant_nodes,
    "script.pt": lambda network, _, path: torch.jit.script(network).save(path),
    "fixed.pt2": lambda network, x, path: torch.export.save(torch.export.export(network, x), path),
    "free.pt2": lambda network, x, path: torch.export.save(torch.export.export(network, x, dynamic_shapes=FREE), path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_file(name, tmp_path):
    SAVERS[name](network := Mixed().eval(), (torch.rand(2, 3, 8, 6),), tmp_path / name)
    model = open_differentiable(tmp_path / name, (8, 6) if name == "script.pt" else None, scale=1)
    assert model.size == (8, 6) and (model.deployed is not None) == name.endswith(".onnx")
    assert_same(model, network)


def test_a_folder_of_transformers(tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.ViTConfig(**sizes, image_size=8, patch_size=4, id2label=dict(enumerate("cab")))
    (network := transformers.ViTForImageClassification(config).eval()).save_pretrained(tmp_path)
    transformers.ViTImageProcessor(size=8, image_mean=[0.4] * 3, image_std=[0.2] * 3).save_pretrained(tmp_path)
    model = open_differentiable(tmp_path)
    assert model.size == (8, 8) and model.class_names == list("cab")
    assert_same(model, lambda x: network((x - 0.4) / 0.2).logits)


def test_a_folder_of_timm(tmp_path):
    timm.models.save_for_hf(network := timm.create_model("test_resnet").eval(), tmp_path, safe_serialization=True)
    model = open_differentiable(tmp_path, size=32)
    assert model.class_names[0] == "n01440764"
    assert torch.allclose(model.outputs(x := torch.rand(2, 3, 32, 32)), network((x - 0.5) / 0.5), atol=1e-4)


def test_files_that_cannot_be_used_say_why(tmp_path):
    torch.save(Mixed().state_dict(), tmp_path / "weights.pth")
    torch.jit.script(Mixed()).save(tmp_path / "script.pt")
    (tmp_path / "text.onnx").write_text("version https://git-lfs")
    for name, message in {
        "weights.pth": "pass the module",
        "script.pt": "give --size",
        "text.onnx": "ONNX Runtime",
    }.items():
        with pytest.raises(Error, match=message):
            open_differentiable(tmp_path / name, scale=1)
