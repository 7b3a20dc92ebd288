"""What the model decides, and what an attacker wants. Every task is put as a classification to get wrong."""

import copy
import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import torch
import torch.nn.functional as F

from ..attacks import margins_of
from ..models import DifferentiableModel as Model
from ._errors import EvaluationError
from ._figures import Figure, equal_error_rate, rate
from ._filters import Defence, to_bytes
from ._folders import face_files, read_images
from ._labels import labelled_images

EVERY = slice(None)


@dataclass
class Calibration:
    """A defence on clean images."""

    figures: dict[str, Figure]
    threshold: float = 0
    genuine_scores: torch.Tensor = field(default_factory=lambda: torch.empty(0))


def success_figures(wins: torch.Tensor, majority: torch.Tensor) -> dict[str, Figure]:
    """From draws x images, and whether each image's vote goes to the attacker."""
    several = {f"worst of {len(wins)}": rate(wins.any(0)), f"majority of {len(wins)}": rate(majority)}
    return {"one draw": rate(wins)} | (several if len(wins) > 1 else {})


class Task:
    """`images` are what the attacker starts from, and `labels` the right answers."""

    model: Model
    images: torch.Tensor
    labels: torch.Tensor

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        """One score for each answer, from the model's outputs for the cases of these indices."""
        raise NotImplementedError

    def calibrate(self, defence: Defence) -> Calibration:
        raise NotImplementedError

    def with_model(self, model: Model) -> "Task":
        """The same cases, for an attacker who has only this model."""
        other = copy.copy(self)
        other.model = model
        return other

    def case_bytes(self, case: int) -> bytes:
        """All that an attack on this case depends on, but for the model."""
        return f"{self.labels[case]} {self.images.shape[1:]}".encode() + to_bytes(self.images[case, None]).tobytes()

    def digest(self) -> str:
        cases = (hashlib.sha256(self.case_bytes(case)).digest() for case in range(len(self.images)))
        return hashlib.sha256(b"".join(cases)).hexdigest()[:16]

    def margins(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        return margins_of(self.logits(outputs, cases, threshold), self.labels[cases])

    def losses(self, outputs: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        return F.cross_entropy(self.logits(outputs, cases, 0), self.labels[cases], reduction="none")

    def loss(self, images: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        """What a gradient attack raises."""
        return self.losses(self.model(images), cases)

    def score(self, attacked: torch.Tensor, defence: Defence, clean: Calibration, draws: int) -> dict[str, Figure]:
        return self.outcomes(attacked, defence, clean, draws)[1]

    def outcomes(
        self, attacked: torch.Tensor, defence: Defence, clean: Calibration, draws: int
    ) -> tuple[torch.Tensor, dict[str, Figure]]:
        """Whether the attacker wins, as draws x images, and the figures of that."""
        draws = draws if defence.is_random else 1
        cases = torch.arange(len(attacked))
        outputs = self.model.outputs(defence(attacked.repeat(draws, 1, 1, 1)))
        logits = self.logits(outputs, cases.repeat(draws), clean.threshold).view(draws, len(cases), -1)
        votes = F.one_hot(logits.argmax(2), logits.shape[2]).sum(0).float()
        wins, majority = logits.argmax(2) != self.labels[cases], margins_of(votes, self.labels[cases]) >= 0  # or a tie
        return wins, success_figures(wins, majority) | self.own_figures(logits, clean)

    def own_figures(self, logits: torch.Tensor, clean: Calibration) -> dict[str, Figure]:
        return {}


class Verification(Task):
    """Answer 0 rejects and 1 accepts. Only the presented photo is purified, so no one enrols again.

    In place of the folder, it takes the enrolled, genuine and impostor photos themselves.
    """

    def __init__(
        self,
        model: Model,
        folder: Path | list[torch.Tensor],
        false_accept_rate: float,
        dodging: bool,
        part: slice = EVERY,
        skipped: tuple[Path, ...] = (),
    ) -> None:
        if not isinstance(folder, list):
            folder = [read_images(paths, model.size) for paths in face_files(folder, part, skipped)]
        self.photos, self.genuine, impostor = folder
        self.model, self.false_accept_rate, self.dodging = model, false_accept_rate, dodging
        self.enrolled = F.normalize(model.outputs(self.photos))
        self.images = self.genuine if dodging else impostor
        self.labels = torch.full((len(self.photos),), int(dodging))

    def with_model(self, model: Model) -> "Verification":
        """Some models' embeddings all lie to one side, so they are measured from their mean."""
        roles = [self.photos, self.genuine, self.images]
        return Verification(model.centred_on(self.photos), roles, self.false_accept_rate, self.dodging)

    def case_bytes(self, case: int) -> bytes:
        return super().case_bytes(case) + to_bytes(self.photos[case, None]).tobytes()

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        cosines = (F.normalize(outputs) * self.enrolled[cases]).sum(1)
        return torch.stack([torch.full_like(cosines, threshold), cosines], 1)

    def calibrate(self, defence: Defence) -> Calibration:
        scores = F.normalize(self.model.outputs(defence(self.genuine))) @ self.enrolled.T
        genuine, others = scores.diag(), scores[~torch.eye(len(scores), dtype=torch.bool)]
        threshold = float(others.sort().values[-1 - int(self.false_accept_rate * len(others))])
        clean_eer = equal_error_rate(genuine, others.view(len(scores), -1).T)
        return Calibration({"clean error": rate(genuine <= threshold), "EER": clean_eer}, threshold, genuine)

    def own_figures(self, logits: torch.Tensor, clean: Calibration) -> dict[str, Figure]:
        return {} if self.dodging else {"EER": equal_error_rate(clean.genuine_scores, logits[..., 1])}


class Classification(Task):
    """Without labels, the model's answers on the clean images count as right. Tensors may stand for both paths."""

    def __init__(
        self,
        model: Model,
        folder: Path | torch.Tensor,
        table: Path | torch.Tensor | None,
        part: slice = EVERY,
        skipped: tuple[Path, ...] = (),
    ) -> None:
        self.model, (self.images, labels) = model, labelled_images(model, folder, table, part, skipped)
        self.labels = model.outputs(self.images).argmax(1) if labels is None else labels

    def with_model(self, model: Model) -> Task:
        theirs, ours = (each.outputs(self.images[:1]).shape[1] for each in (model, self.model))
        if theirs != ours:
            raise EvaluationError(f"a surrogate must have the model's {ours} classes, but one has {theirs}")
        return super().with_model(model)

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        return outputs

    def calibrate(self, defence: Defence) -> Calibration:
        return Calibration({"clean error": rate(self.model.outputs(defence(self.images)).argmax(1) != self.labels)})
