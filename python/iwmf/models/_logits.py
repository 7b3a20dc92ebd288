"""Class scores as logits, whatever a classifier ends in. On probabilities, attacks stall and flatter the model."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .._errors import ModelError
from ._batches import scores_in


class _Skipping(TorchFunctionMode):
    """Counts the calls of softmax and sigmoid, and leaves out the one of this number."""

    def __init__(self, skipped: int) -> None:
        super().__init__()
        self.skipped, self.count = skipped, 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").partition(".")[0] in ("softmax", "sigmoid") and args:
            self.count += 1
            if self.count == self.skipped:
                return args[0]
        return func(*args, **kwargs or {})


class Logits(torch.nn.Module):
    """A single logit z becomes (-z/2, z/2). With (0, z), the cross-entropy would have no gradient once z passed 17."""

    def __init__(self, network: torch.nn.Module, skipped: int = 0, inverts: bool = False) -> None:
        super().__init__()
        self.network, self.skipped, self.inverts = network, skipped, inverts

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        with _Skipping(self.skipped):
            scores = scores_in(self.network(x), len(x))
        if scores.shape[1] == 1:
            scores = torch.cat([1 - scores, scores] if self.inverts else [-scores / 2, scores / 2], 1)
        return scores.clamp_min(torch.finfo(scores.dtype).tiny).log() if self.inverts else scores


@torch.no_grad()
def as_logits(network: torch.nn.Module, probes: torch.Tensor) -> torch.nn.Module:
    """Takes the last softmax or sigmoid off, since a logarithm cannot undo one that has saturated."""
    with _Skipping(0) as calls:
        scores = scores_in(network(probes), len(probes))
    single, are_chances = scores.shape[1] == 1, bool(scores.min() >= 0 and scores.max() <= 1)
    if are_chances and calls.count:
        logits = (bare := Logits(network, calls.count))(probes)
        undone = [logits.softmax(1)[:, int(single) :], logits.sigmoid()[:, int(single) :]]
        if any(torch.allclose(chances, scores, atol=1e-5) for chances in undone):
            return bare
    if not (are_chances and (single or torch.allclose(scores.sum(1), scores.new_ones(1), atol=1e-3))):
        return Logits(network) if single else network
    if ((scores == 1) if single else (scores > 0).sum(1) == 1).any() or (single and (scores == 0).any()):
        raise ModelError("the model's probabilities reach 0 or 1, which has no gradient: make it return its logits")
    return Logits(network, inverts=True)  # as in TorchScript, whose calls cannot be seen
