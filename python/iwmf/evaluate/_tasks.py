"""What the model decides, and what an attacker wants. Every task is put as a classification to get wrong."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
import torch.nn.functional as F

from ._errors import EvaluationError
from ._figures import Figure, equal_error_rate, rate
from ._filters import Defence
from ._folders import face_files, image_files, read_images, read_labels
from ._models import Model


@dataclass
class Calibration:
    """A defence on clean images."""

    figures: dict[str, Figure]
    threshold: float = 0
    genuine_scores: torch.Tensor = field(default_factory=lambda: torch.empty(0))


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

    def loss(self, images: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        """What a gradient attack raises."""
        return F.cross_entropy(self.logits(self.model(images), cases, 0), self.labels[cases], reduction="none")

    def score(self, attacked: torch.Tensor, defence: Defence, clean: Calibration, draws: int) -> dict[str, Figure]:
        draws = draws if defence.is_random else 1
        cases = torch.arange(len(attacked))
        outputs = self.model.outputs(defence(attacked.repeat(draws, 1, 1, 1)))
        logits = self.logits(outputs, cases.repeat(draws), clean.threshold).view(draws, len(cases), -1)
        votes = F.one_hot(logits.argmax(2), logits.shape[2]).sum(0)
        right = votes[cases, self.labels[cases]]
        rival = votes.scatter(1, self.labels[cases, None], 0).amax(1)
        figures = {"one draw": rate(logits.argmax(2) != self.labels[cases])}
        if draws > 1:  # a tie counts for the attacker
            figures |= {f"worst of {draws}": rate(right < draws), f"majority of {draws}": rate(rival >= right)}
        return figures | self.own_figures(logits, clean)

    def own_figures(self, logits: torch.Tensor, clean: Calibration) -> dict[str, Figure]:
        return {}


class Verification(Task):
    """Answer 0 rejects and 1 accepts. Only the presented photo is purified, so no one enrols again."""

    def __init__(self, model: Model, folder: Path, false_accept_rate: float, dodging: bool) -> None:
        enrolled, self.genuine, impostor = (read_images(paths, model.size) for paths in face_files(folder))
        self.model, self.false_accept_rate, self.dodging = model, false_accept_rate, dodging
        self.enrolled = F.normalize(model.outputs(enrolled))
        self.images, self.labels = self.genuine if dodging else impostor, torch.full((len(enrolled),), int(dodging))

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        cosines = (F.normalize(outputs) * self.enrolled[cases]).sum(1)
        return torch.stack([torch.full_like(cosines, threshold), cosines], 1)

    def calibrate(self, defence: Defence) -> Calibration:
        scores = F.normalize(self.model.outputs(defence(self.genuine))) @ self.enrolled.T
        genuine, others = scores.diag(), scores[~torch.eye(len(scores), dtype=torch.bool)]
        threshold = float(others.sort().values[int((1 - self.false_accept_rate) * (len(others) - 1))])
        clean_eer = equal_error_rate(genuine, others.view(len(scores), -1).T)
        return Calibration({"clean error": rate(genuine <= threshold), "EER": clean_eer}, threshold, genuine)

    def own_figures(self, logits: torch.Tensor, clean: Calibration) -> dict[str, Figure]:
        return {} if self.dodging else {"EER": equal_error_rate(clean.genuine_scores, logits[..., 1])}


class Classification(Task):
    """Without a table of labels, the model's answers on the clean images count as right."""

    def __init__(self, model: Model, folder: Path, table: Path | None) -> None:
        paths = image_files(folder)
        if not paths:
            raise EvaluationError(f"{folder}: no images found")
        self.model, self.images = model, read_images(paths, model.size)
        self.labels = read_labels(table, folder, paths) if table else model.outputs(self.images).argmax(1)
        classes = model.outputs(self.images[:1]).shape[1]
        if self.labels.max() >= classes:
            raise EvaluationError(f"{table}: class {self.labels.max()} is past the model's {classes}, counted from 0")

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        return outputs

    def calibrate(self, defence: Defence) -> Calibration:
        return Calibration({"clean error": rate(self.model.outputs(defence(self.images)).argmax(1) != self.labels)})
