"""What an attack aims at: a defence in front of a model, with its threshold."""

import numpy as np
import torch
import torch.nn.functional as F

from .. import _native
from ..attacks import Objective, margins_of, random_warp
from ..models import DifferentiableModel, digest
from ._figures import Figure, equal_error_rate, rate
from ._filters import Defence
from ._results import Result
from ._tasks import Task, Verification

JITTER = 0.06  # of an image's half-width, in each entry of an affine map


def success_figures(wins: torch.Tensor, majority: torch.Tensor) -> Result:
    """From samples x images, and whether each image's vote goes to the attacker."""
    several = {f"worst of {len(wins)}": rate(wins.any(0)), f"majority of {len(wins)}": rate(majority)}
    return {
        "figures": {"one draw": rate(wins)} | (several if len(wins) > 1 else {}),
        "wins": wins.double().mean(0).tolist(),
    }


class Target:
    """`digest` covers all that its results depend on and the set-up does not record."""

    threshold: float = 0

    def __init__(self, name: str, task: Task, defence: Defence) -> None:
        self.name, self.task, self.defence = name, task, defence
        self.digest = digest(task.model.digest, defence.digest)[:16]

    def calibrate(self, stored: Result) -> Result:
        """Sets the threshold, from the stored result on clean images or else from a new one, which it returns."""
        clean = stored or self.task.on_clean_images(self.defence)
        self.threshold, self.genuine_scores = clean["threshold"], torch.tensor(clean["scores"])
        return clean

    def margins(self, images: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        """Of one sample of the real defence: over 0 where the attack succeeds."""
        return self.task.margins(self.task.model.outputs(self.defence(images)), cases, self.threshold)

    def errors(self, honest: torch.Tensor) -> torch.Tensor:
        """Which of these, in place of the task's honest images, are rejected or get a wrong class."""
        outputs = self.task.model.outputs(self.defence(honest))
        answers = self.task.logits(outputs, torch.arange(len(honest)), self.threshold).argmax(1)
        return answers != (1 if isinstance(self.task, Verification) else self.task.labels)

    def on_cameras(self) -> dict[str, Figure]:
        """The clean error on each camera that the guard simulates, at the same threshold."""
        photos, figures = self.task.honest().permute(0, 2, 3, 1).contiguous().numpy(), {}
        for camera, name in enumerate(_native.camera_names):
            seen = np.stack([_native.through_camera(camera, photo, i) for i, photo in enumerate(photos)])
            figures[name] = rate(self.errors(torch.from_numpy(seen).permute(0, 3, 1, 2)))
        return figures

    def objective(self, images: torch.Tensor, defended: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The loss that a gradient attack raises, and the margin."""
        task, outputs = self.task, self.task.model(defended)
        losses = F.cross_entropy(task.logits(outputs, cases, 0), task.labels[cases], reduction="none")
        return losses, task.margins(outputs, cases, self.threshold)

    def score(self, attacked: torch.Tensor, samples: int) -> Result:
        task, cases, samples = self.task, torch.arange(len(attacked)), samples if self.defence.is_random else 1
        outputs = task.model.outputs(self.defence(attacked.repeat(samples, 1, 1, 1)))
        logits = task.logits(outputs, cases.repeat(samples), self.threshold).view(samples, len(cases), -1)
        votes = F.one_hot(logits.argmax(2), logits.shape[2]).sum(0).float()
        labels = task.labels[cases]
        scored = success_figures(
            logits.argmax(2) != labels, margins_of(votes, labels) >= 0
        )  # a tie goes to the attacker
        if isinstance(task, Verification) and not task.dodging:
            scored["figures"]["EER"] = equal_error_rate(self.genuine_scores, logits[..., 1])
        return scored

    def with_model(self, model: DifferentiableModel) -> "Target":
        return Target(self.name, self.task.with_model(model), self.defence)


def transfer_objective(targets: list[Target]) -> Objective:
    """The mean loss of other models. They see a slightly warped image, so the attack cannot fit them too closely."""

    def objective(images: torch.Tensor, defended: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        grid = random_warp(images, JITTER)
        warped = [F.grid_sample(x, grid, padding_mode="border", align_corners=False) for x in (images, defended)]
        loss = torch.stack([target.objective(warped[0], warped[1], cases)[0] for target in targets]).mean(0)
        return loss, loss

    return objective
