"""How much of a model's output a purifier keeps, on images that its network was not trained on."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F

from .. import Purifier
from ..models import DifferentiableModel as Model
from ..torch import Purifier as DifferentiablePurifier
from ..torch._patch_unet import PatchUnet
from ._distances import distance

BOUND, STEPS = 4 / 255, 20
TITLES = {
    "clean": "Clean",
    "blind": "Attacked at 4/255, through the model alone",
    "knowing": "Attacked at 4/255, through the purifier too",
}
Figures = dict[str, float]


def attacked(
    images: torch.Tensor, through: Callable[[torch.Tensor], torch.Tensor], targets: torch.Tensor, classifier: bool
) -> torch.Tensor:
    """PGD away from the clean outputs. Its momentum averages the gradient over the purifier's draws."""
    change, momentum = BOUND * (2 * torch.rand_like(images) - 1), torch.zeros_like(images)
    for step in range(STEPS):
        change.requires_grad_()
        loss = distance(classifier, [through((images + change).clamp(0, 1))], [targets])
        [gradient] = torch.autograd.grad(loss, change)
        momentum = 0.75 * momentum + gradient / gradient.abs().mean((1, 2, 3), keepdim=True).clamp_min(1e-30)
        change = (change.detach() + 0.7 * BOUND * (1 - step / STEPS) * momentum.sign()).clamp(-BOUND, BOUND)
    return (images + change).clamp(0, 1)


def held_out_figures(network: PatchUnet, model: Model, images: torch.Tensor, classifier: bool) -> Figures:
    """The mean cosine to the clean image's embedding, or the share of answers kept, behind the default purifier."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        network.save(Path(folder))
        purify, one_draw = Purifier(model=folder), DifferentiablePurifier(model=folder, draws=1).to(images.device)
    targets = model.outputs(images)

    def kept(through: Callable[[torch.Tensor], torch.Tensor] | None) -> float:
        pairs = zip(images.split(model.batch), targets.split(model.batch), strict=True)
        given = torch.cat([attacked(x, through, own, classifier) for x, own in pairs]) if through else images
        outputs = model.outputs(purify(given.cpu(), seed=0, layout="nchw").to(images.device))
        shares = outputs.argmax(1) == targets.argmax(1) if classifier else F.cosine_similarity(outputs, targets)
        return float(shares.float().mean())

    return {"clean": kept(None), "blind": kept(model), "knowing": kept(lambda x: model(one_draw(x)))}


def table(figures: dict[str, Figures], classifier: bool) -> str:
    measure = "Share of answers kept" if classifier else "Cosine to the clean embedding"
    rows = [f"{title:46}{figures['before'][key]:6.2f}{figures['after'][key]:8.2f}" for key, title in TITLES.items()]
    return "\n".join([f"{measure:46}Before   After", *rows])
