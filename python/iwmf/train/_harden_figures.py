"""How a model stands up to white-box PGD, on images that it was not trained on."""

from pathlib import Path

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure

from ..attacks import Budget, margins_of, pgd
from ..models import DifferentiableModel
from ._own_model import OwnModel

BUDGETS = (1, 2, 4, 8)
STEPS = (1, 0.7, 0.5, 0.4, 0.3, 0.3, 0.2, 0.2, 0.1, 0.1)  # many, since a copy can learn to foil a few
LEAST_CLEAN = 0.5
Figures = list[float]  # clean, and then at each budget


class HeldOut:
    """An attack on an embedding aims at the next image's. Half the way there stands for a matcher's threshold."""

    def __init__(self, own: OwnModel, budget: float) -> None:
        self.images, self.classifier, self.budget = own.held_out, own.classifier, budget
        self.targets = own.task.outputs(self.images)

    def gap(self, outputs: torch.Tensor) -> float:
        """Between the cosine with an image's own target, and that with another's."""
        own, other = (
            F.cosine_similarity(outputs, targets).mean() for targets in (self.targets, self.targets.roll(1, 0))
        )
        return max(float(own - other), 1e-6)

    def clean(self, model: DifferentiableModel) -> float:
        outputs = model.outputs(self.images)
        if self.classifier:
            return float((outputs.argmax(1) == self.targets.argmax(1)).float().mean())
        return self.gap(outputs) / self.gap(self.targets)

    def kept(self, model: DifferentiableModel, size: float, steps: tuple[float, ...]) -> torch.Tensor:
        """For each image, from 0 to 1, and over a half if it withstands the attack."""
        aims = self.targets.argmax(1) if self.classifier else self.targets.roll(1, 0)

        def gain(outputs: torch.Tensor, aims: torch.Tensor) -> torch.Tensor:
            return margins_of(outputs, aims) if self.classifier else F.cosine_similarity(outputs, aims)

        def attacked(images: torch.Tensor, aims: torch.Tensor) -> torch.Tensor:
            return pgd(lambda x: gain(model(x), aims), images, Budget("linf", size), steps, momentum=0.5)

        images = torch.cat(list(map(attacked, self.images.split(model.batch), aims.split(model.batch))))
        gains, before = gain(model.outputs(images), aims), model.outputs(self.images)
        if self.classifier:
            return (-gains / gain(before, aims).abs().mean().clamp_min(1e-6)).sigmoid()
        return (1 - (gains - gain(before, aims).mean()) / self.gap(before)).clamp(0, 1)

    def score(self, model: DifferentiableModel) -> float:
        """One number to choose a state by. A model that ignores its input withstands anything, and scores 0."""
        clean = self.clean(model)
        return clean * float(self.kept(model, 2 / 3 * self.budget, STEPS[::2]).mean()) if clean > LEAST_CLEAN else 0

    def figures(self, model: DifferentiableModel) -> Figures:
        return [self.clean(model), *(float((self.kept(model, size, STEPS) > 0.5).float().mean()) for size in BUDGETS)]


def table(figures: dict[str, Figures], classifier: bool, count: int) -> str:
    clean = "Clean: answers kept" if classifier else "Clean: separation kept"
    titles = [clean, *(f"Withstand PGD at {size}/255" for size in BUDGETS)]
    lines = [f"{f'{count} held-out images':26}" + "".join(f"{name:>8}" for name in figures)]
    for title, *shares in zip(titles, *figures.values(), strict=True):
        lines.append(f"{title:26}" + "".join(f"{share:8.0%}" for share in shares))
    return "\n".join(lines) + "\n"


def plot(figures: dict[str, Figures], file: Path) -> None:
    picture = Figure((6, 3.6), layout="constrained")
    axes = picture.add_subplot(xlabel="White-box PGD, in levels of 255", ylabel="Withstand it, %", ylim=(-2, 102))
    for name, (clean, *shares) in figures.items():
        axes.plot(BUDGETS, [100 * share for share in shares], "o-", label=f"{name}: clean {clean:.0%}")
    axes.legend(frameon=False)
    picture.savefig(file, dpi=110)
