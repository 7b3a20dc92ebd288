"""What the model decides, and what an attacker wants. Every task is put as a classification to get wrong."""

import copy
import hashlib
from typing import Any

import torch
import torch.nn.functional as F

from .._errors import InputError, ModelError
from ..attacks import margins_of
from ..models import DifferentiableModel
from ._data import as_images, as_labels
from ._figures import equal_error_rate, rate
from ._filters import Defence, to_bytes
from ._results import Result


class Task:
    """`images` are what the attacker starts from, and `labels` the right answers."""

    model: DifferentiableModel
    images: torch.Tensor
    labels: torch.Tensor

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        """One score for each answer, from the model's outputs for the cases of these indices."""
        raise NotImplementedError

    def on_clean_images(self, defence: Defence) -> Result:
        """The "figures", the "threshold" and the genuine "scores"."""
        raise NotImplementedError

    def with_model(self, model: DifferentiableModel) -> "Task":
        """The same cases, for an attacker who has only this model."""
        raise NotImplementedError

    def answered_by(self, model: DifferentiableModel) -> "Task":
        """The same templates or labels, with a hardened copy in the model's place."""
        if (theirs := self.as_own(model).outputs(self.images[:1]).shape) != self.model.outputs(self.images[:1]).shape:
            raise ModelError(f"the hardened copy returns {theirs[1]} values for an image, and the model does not")
        other = copy.copy(self)
        other.model = self.as_own(model)
        return other

    def as_own(self, model: DifferentiableModel) -> DifferentiableModel:
        return model

    def honest(self) -> torch.Tensor:
        """The images that should be accepted, or get their labels."""
        return self.images

    def case_bytes(self, case: int) -> bytes:
        """All that an attack on this case depends on, but for the model."""
        return f"{self.labels[case]} {self.images.shape[1:]}".encode() + to_bytes(self.images[case, None]).tobytes()

    def digest(self) -> str:
        cases = (hashlib.sha256(self.case_bytes(case)).digest() for case in range(len(self.images)))
        return hashlib.sha256(b"".join(cases)).hexdigest()[:16]

    def margins(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        return margins_of(self.logits(outputs, cases, threshold), self.labels[cases])


class Verification(Task):
    """Answer 0 rejects and 1 accepts. `roles` are the enrolled, genuine and impostor photos.

    Only the presented photo is purified, so no one enrols again. The threshold holds the FAR to `far`, and is then
    raised until the FRR is `frr`.
    """

    def __init__(
        self, model: DifferentiableModel, roles: list[torch.Tensor], far: float, frr: float | None, dodging: bool
    ) -> None:
        self.photos, self.genuine, impostor = roles
        self.model, self.far, self.frr, self.dodging = model, far, frr, dodging
        self.enrolled = F.normalize(model.outputs(self.photos))
        if self.enrolled.shape[1] < 2:
            raise ModelError("the model must return an embedding of each face, but returns one number")
        self.images = self.genuine if dodging else impostor
        self.labels = torch.full((len(self.photos),), int(dodging))

    def with_model(self, model: DifferentiableModel) -> Task:
        """Some models' embeddings all lie to one side, so they are measured from their mean."""
        roles = [self.photos, self.genuine, self.images]
        return Verification(model.centred_on(self.photos), roles, self.far, self.frr, self.dodging)

    def honest(self) -> torch.Tensor:
        return self.genuine

    def case_bytes(self, case: int) -> bytes:
        return super().case_bytes(case) + to_bytes(self.photos[case, None]).tobytes()

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        cosines = (F.normalize(outputs) * self.enrolled[cases]).sum(1)
        return torch.stack([torch.full_like(cosines, threshold), cosines], 1)

    def on_clean_images(self, defence: Defence) -> Result:
        scores = F.normalize(self.model.outputs(defence(self.genuine))) @ self.enrolled.T
        genuine, others = scores.diag(), scores[~torch.eye(len(scores), dtype=torch.bool)]
        threshold = at_far = float(others.sort().values[-1 - int(self.far * len(others))])
        if rejected := int((self.frr or 0) * len(genuine) + 1e-9):
            threshold = max(threshold, float(genuine.kthvalue(rejected).values))
        eer = equal_error_rate(genuine, others.view(len(scores), -1).T)
        figures = {"clean error": rate(genuine <= threshold), "EER": eer}
        result: Result = {"figures": figures, "threshold": threshold, "scores": genuine.tolist()}
        if self.frr:
            figures["FRR at the FAR"], result["threshold at the FAR"] = rate(genuine <= at_far), at_far
        return result


class Classification(Task):
    """Without labels, the model's answers on the clean images count as right."""

    def __init__(self, model: DifferentiableModel, images: torch.Tensor, labels: torch.Tensor | None) -> None:
        self.model, self.images = model.as_classifier(images), images
        self.labels = self.model.outputs(images).argmax(1) if labels is None else labels
        self.classes = self.model.outputs(images[:1]).shape[1]
        if self.labels.max() >= self.classes:
            raise InputError(
                f"the label {self.labels.max()} is past the model's {self.classes} classes, counted from 0"
            )

    def with_model(self, model: DifferentiableModel) -> Task:
        if (theirs := Classification(model, self.images[:1], None).classes) != self.classes:
            raise ModelError(f"a surrogate must have the model's {self.classes} classes, but one has {theirs}")
        return Classification(model, self.images, self.labels)

    def as_own(self, model: DifferentiableModel) -> DifferentiableModel:
        return model.as_classifier(self.images)

    def logits(self, outputs: torch.Tensor, cases: torch.Tensor, threshold: float) -> torch.Tensor:
        return outputs

    def on_clean_images(self, defence: Defence) -> Result:
        errors = self.model.outputs(defence(self.images)).argmax(1) != self.labels
        return {"figures": {"clean error": rate(errors)}, "threshold": 0, "scores": []}


def task_of(name: str, model: DifferentiableModel, columns: list[Any], far: float, frr: float | None = None) -> Task:
    """`columns` are images and perhaps their labels, or enrolled, genuine and perhaps impostor photos."""
    if name == "classification":
        images = as_images(columns[0])
        return Classification(model, images, as_labels(columns[1], len(images)) if columns[1:] else None)
    roles = [as_images(column) for column in columns]
    if len(roles) not in (2, 3) or len({role.shape for role in roles}) != 1 or len(roles[0]) < 2:
        raise InputError(f"{name} needs enrolled and genuine photos, of one size, for two or more people")
    # Without photos of impostors, each person's is the next person.
    return Verification(model, [*roles, roles[1].roll(-1, 0)][:3], far, frr, name == "dodging")
