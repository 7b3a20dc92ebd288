"""Each form of a PyTorch model gives the outputs and gradients of the plain module."""

import iwmf
import onnx
import pytest
import timm
import torch
from iwmf.models import digest, open_differentiable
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


class Ending(nn.Module):
    def __init__(self, ending):
        super().__init__()
        self.layer, self.ending = nn.Linear(48, 5), ending

    def forward(self, x):
        return self.ending(self.layer(x.flatten(1)))


def weight_normed(plain):
    nn.utils.weight_norm(plain.layer)
    return plain


FORMS = {
    "a tuple": lambda plain: setattr(plain, "ending", lambda y: (y, y.norm(dim=1))) or plain,
    "a dict": lambda plain: setattr(plain, "ending", lambda y: {"features": -y, "logits": y}) or plain,
    "N x D x 1 x 1": lambda plain: setattr(plain, "ending", lambda y: y[:, :, None, None]) or plain,
    "exported": lambda plain: torch.export.export(plain, (torch.rand(2, 3, 4, 4),), dynamic_shapes=FREE).module(),
    "weight-normed": weight_normed,
    "float16": lambda plain: plain.half(),
    "bfloat16": lambda plain: plain.bfloat16(),
    "float64": lambda plain: plain.double(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_module(form):
    plain, images = Ending(lambda y: y).eval(), torch.rand(3, 3, 4, 4, requires_grad=True)
    expected, gradient = plain(images).detach().numpy(), plain.layer.weight.detach().sum(0)
    module, tolerance = FORMS[form](plain), 0.02 if "16" in form else 1e-5
    assert iwmf.Guard(module).enrol(images.detach()) == pytest.approx(expected, abs=tolerance)
    model = open_differentiable(module, (4, 4))
    assert model.outputs(images).numpy() == pytest.approx(expected, abs=tolerance)
    model(images).sum().backward()
    assert torch.allclose(images.grad.flatten(1), gradient, atol=tolerance)
    assert all(weight.requires_grad and weight.grad is None for weight in module.parameters())


def test_a_model_that_depends_on_its_batch_is_refused_and_left_untouched():
    images, late = torch.rand(4, 3, 4, 4), Ending(nn.Identity()).eval()
    late.ending = nn.BatchNorm1d(5)
    exported = torch.export.export(Ending(nn.BatchNorm1d(5)), (images,)).module()
    for module, cause in ((late, "the layer ending is in training mode"), (exported, "as it was exported")):
        before = digest(module)
        with pytest.raises(iwmf.ModelError, match=cause):
            iwmf.Guard(module).enrol(images)
        with pytest.raises(iwmf.ModelError, match=cause):
            iwmf.evaluate.run(module, images)
        assert digest(module) == before
    with pytest.raises(iwmf.ModelError, match="depends on the others in its batch"):
        iwmf.evaluate.run(Ending(nn.BatchNorm1d(5, track_running_stats=False)).eval(), images)
    with pytest.raises(iwmf.ModelError, match="no gradient"):
        iwmf.evaluate.run(Ending(torch.Tensor.detach), images)


def test_the_digest_of_a_module_follows_its_weights():
    def forms(seed):
        torch.manual_seed(seed)
        script = torch.jit.script(Mixed().eval())
        return [digest(each) for each in (Mixed(), Mixed().bfloat16(), script, torch.jit.freeze(script))]

    assert forms(0) == forms(0) and not set(forms(0)) & set(forms(1))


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
        with pytest.raises(iwmf.Error, match=message):
            open_differentiable(tmp_path / name, scale=1)
