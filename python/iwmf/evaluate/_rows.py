"""A row of the tables, as an attack sees it: a defence in front of a model, with its threshold."""

import torch
import torch.nn.functional as F

from ..attacks import Objective
from ..models import DifferentiableModel as Model
from ._filters import Defence
from ._results import Result
from ._tasks import Calibration, Task

JITTER = 0.06  # of an image's half-width, in each entry of an affine map


class Row:
    noise_limit: float | None = None  # of the colour noise that a guard lets through

    def __init__(self, task: Task, defence: Defence, clean: Calibration) -> None:
        self.task, self.defence, self.clean = task, defence, clean

    def margins(self, images: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        """Of one draw of the real defence: over 0 where the attacker wins."""
        return self.task.margins(self.task.model.outputs(self.defence(images)), cases, self.clean.threshold)

    def judge(self, images: torch.Tensor, defended: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The loss that a gradient attack raises, and the margin."""
        outputs = self.task.model(defended)
        return self.task.losses(outputs, cases), self.task.margins(outputs, cases, self.clean.threshold)

    def score(self, attacked: torch.Tensor, draws: int) -> Result:
        wins, figures = self.task.outcomes(attacked, self.defence, self.clean, draws)
        return {"figures": figures, "wins": wins.double().mean(0).tolist()}

    def with_model(self, model: Model) -> "Row":
        return Row(self.task.with_model(model), self.defence, Calibration({}))


def transferring(rows: list[Row]) -> Objective:
    """The mean loss of other models. They see a slightly warped image, so the attack cannot fit them too closely."""

    def judge(images: torch.Tensor, defended: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        warp = torch.eye(2, 3) + JITTER * (2 * torch.rand(len(images), 2, 3) - 1)
        grid = F.affine_grid(warp, list(images.shape), align_corners=False)
        warped = [F.grid_sample(x, grid, padding_mode="border", align_corners=False) for x in (images, defended)]
        loss = torch.stack([row.judge(warped[0], warped[1], cases)[0] for row in rows]).mean(0)
        return loss, loss

    return judge
