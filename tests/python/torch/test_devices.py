"""What can be told of a GPU without one. `meta` is a device whose tensors have shapes and no values."""

import collections

import iwmf.torch
import pytest
import torch
from iwmf.models import DifferentiableModel, open_model
from iwmf.models._devices import MEMORY_SHARE, OTHER_MEMORY, batch_that_fits
from iwmf.models._modules import outputs_of
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

META = torch.device("meta")


class Watch(TorchDispatchMode):
    """Counts the operations, the values that they make on the host, and TF32's state at each convolution."""

    def __init__(self):
        super().__init__()
        self.counts, self.tf32 = collections.Counter(), set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation is torch.ops.aten.equal.default:  # TorchScript compares its constants, which here have no values
            return False
        result = operation(*args, **kwargs or {})
        on_host = sum(one.numel() for one in tree_leaves(result) if torch.is_tensor(one) and one.is_cpu)
        self.counts.update(operations=1, on_host=on_host)
        if operation is torch.ops.aten.convolution.default:
            self.tf32.add(torch.backends.cudnn.allow_tf32)
        if operation is torch.ops.aten._convolution.default:
            self.tf32.add(args[-1])
        return result


@pytest.mark.parametrize("settings", [{"draws": 2}, {"method": "diffpure", "steps": 1, "size": 20}], ids=str)
def test_the_host_does_the_same_for_any_batch(settings):
    module, counts = iwmf.torch.Purifier(**settings).to(META), []
    for batch in (2, 2000):
        with Watch() as watch:
            assert module(torch.empty(batch, 3, 112, 112, device=META)).is_meta
        counts.append(watch.counts)
    assert counts[0] == counts[1] and counts[0]["on_host"] < 100
    assert watch.tf32 == {False} and torch.backends.cudnn.allow_tf32


def test_protect_follows_the_model():
    module = iwmf.torch.protect(torch.nn.Conv2d(3, 2, 1, device=META, dtype=torch.half), 0.5, 0.5)
    found = module(torch.empty(2, 3, 8, 8, device=META, dtype=torch.half))
    assert (found.device, found.dtype) == (META, torch.half)


class MakesTensors(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.constant = torch.nn.Conv2d(3, 1, 1), torch.ones(64)

    def forward(self, x):
        return self.conv(x).flatten(1) * self.constant + torch.arange(64, device=x.device)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("kind", ["frozen", "exported"])
def test_recorded_modules_move_whole_and_without_tf32(kind, from_file, tmp_path):
    x, file = torch.rand(2, 3, 8, 8), tmp_path / "model.pt2"
    if kind == "frozen":
        (module := torch.jit.freeze(torch.jit.trace(MakesTensors().eval(), x))).save(file)
    else:
        torch.export.save(program := torch.export.export(MakesTensors().eval(), (x,)), file)
        module = program.module()
    opened = open_model(file if from_file else module, mean=0, std=1, device="meta")
    # A script is saved in order to be copied, which tensors without values cannot be.
    moved = opened.network if from_file else DifferentiableModel(opened, (8, 8))
    with Watch() as watch:
        assert (outputs_of(moved, x.numpy()) if from_file else moved(x.to(META))).is_meta
    assert watch.tf32 == {False} and module(x).is_cpu


def test_the_batch_is_what_the_memory_holds():
    layers = 300  # each tanh keeps its result
    model = open_model(torch.nn.Sequential(*[torch.nn.Tanh()] * layers).eval(), device="meta")
    fitting = MEMORY_SHARE * OTHER_MEMORY / (layers * 3 * 112 * 112 * 4)
    assert DifferentiableModel(model, (112, 112)).batch == pytest.approx(fitting, abs=1)


def test_weights_count_once_and_steps_that_are_recomputed_do_not_add_up():
    def fitting(function, side):
        return batch_that_fits(function, torch.rand(1, 3, side, side), META)

    assert fitting(lambda x: (x.flatten(1) @ torch.ones(12, 1000)).tanh(), 2) == MEMORY_SHARE * OTHER_MEMORY / 4000
    few, many = (fitting(iwmf.torch.Purifier("ddim", steps=steps), 8) for steps in (5, 10))
    assert few == many < 10_000_000
