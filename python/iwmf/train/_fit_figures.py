"""How much of a model's output a purifier keeps, on images that its network was not trained on."""

from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F

from .. import Purifier
from ..attacks import Budget, pgd
from ..models import DifferentiableModel
from ..torch import Purifier as DifferentiablePurifier
from ._fit_objective import cosine_distance, divergence

BUDGET, STEPS = Budget("linf", 4), 20
TITLES = {"clean": "Clean", "non-adaptive": "PGD at 4/255, on the model alone", "adaptive": "PGD through the purifier"}
Figures = dict[str, float]


@torch.random.fork_rng()
def held_out_figures(
    network: str | Path, model: DifferentiableModel, images: torch.Tensor, classifier: bool
) -> Figures:
    """The mean cosine to the clean image's embedding, or the share of answers kept, behind the default purifier."""
    torch.manual_seed(0)
    purify, one_draw = Purifier(model=network), DifferentiablePurifier(model=network, draws=1).to(model.device)
    distance, steps = divergence if classifier else cosine_distance, [0.7 * (1 - i / STEPS) for i in range(STEPS)]

    def attacked(clean: torch.Tensor, defence: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
        targets, start = model.outputs(clean), clean + BUDGET.random_perturbation(clean)
        return pgd(lambda x: distance(model(defence(x)), targets), clean, BUDGET, steps, start, momentum=0.75)

    def kept(defence: Callable[[torch.Tensor], torch.Tensor] | None) -> float:
        given = torch.cat([attacked(batch, defence) for batch in images.split(model.batch)]) if defence else images
        outputs, targets = model.outputs(purify(given.cpu(), seed=0, layout="nchw")), model.outputs(images.cpu())
        shares = outputs.argmax(1) == targets.argmax(1) if classifier else F.cosine_similarity(outputs, targets)
        return float(shares.float().mean())

    return {"clean": kept(None), "non-adaptive": kept(lambda x: x), "adaptive": kept(one_draw)}


def table(figures: dict[str, Figures], classifier: bool) -> str:
    measure = "Share of answers kept" if classifier else "Cosine to the clean embedding"
    rows = [f"{title:35}{figures['before'][key]:6.2f}{figures['after'][key]:8.2f}" for key, title in TITLES.items()]
    return "\n".join([f"{measure:35}Before   After", *rows])
