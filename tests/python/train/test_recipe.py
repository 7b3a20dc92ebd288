"""The losses of the built-in network's recipe."""

import importlib

import pytest
import torch
import torch.nn.functional as F
from iwmf.torch._patch_unet import PatchUnet


@pytest.fixture
def losses(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "python/tools")
    return importlib.import_module("losses")


@pytest.mark.parametrize("shared", [0.3, 3])  # as a matcher's embeddings, and as features after a ReLU
def test_only_an_error_towards_the_typical_embedding_costs_more_than_its_cosine(shared, losses):
    typical, unrelated, *own = torch.eye(40)
    crowd = F.normalize(torch.stack(own) + shared * typical)
    target, cohort = crowd[:1], crowd[1:]
    towards = F.normalize(typical - (target @ typical) * target)
    assert losses.cohort_distance(5 * target, target, cohort) == pytest.approx(0, abs=1e-6)
    assert losses.cohort_distance(0.8 * target + 0.6 * unrelated, target, cohort) == pytest.approx(0.2, abs=1e-5)
    assert losses.cohort_distance(0.8 * target + 0.6 * towards, target, cohort) > 0.3


def test_the_draws_of_an_image_are_independent_and_stay_with_it(losses):
    class Unscaling(PatchUnet):
        def forward(self, x, timesteps):
            return x / self.signals[timesteps].view(-1, 1, 1, 1)

    clean = torch.tensor([0.1, 0.9]).view(2, 1, 1, 1).expand(2, 3, 32, 32)
    torch.manual_seed(0)
    result, _ = losses.purified(Unscaling([8], 2), clean, clean, (0.2, 0.2), draws=4)
    assert result.mean((1, 2, 3)).tolist() == pytest.approx([0.1, 0.9], abs=0.01)
    assert (result - clean).std() == pytest.approx(0.2 / 4**0.5, rel=0.05)
