"""An attack's name and budget."""

import re
from dataclasses import dataclass

import torch

from ._errors import EvaluationError

BLIND = {"fgsm": 1, "pgd": 20, "apgd": 50, "square": 2000}  # with their steps
KNOWING = {"bpda": 200, "exact": 200}  # at most: they stop when their curve is flat


@dataclass(frozen=True)
class Attack:
    """`KIND:NORM:SIZE[:STEPS]`. The size is in levels of 255 for `linf`, and in [0, 1] units for `l2`."""

    kind: str
    norm: str
    size: float
    steps: int

    @classmethod
    def parse(cls, text: str) -> "Attack":
        steps = BLIND | KNOWING
        match = re.fullmatch(rf"({'|'.join(steps)}):(linf|l2):(\d*\.?\d+)(?::([1-9]\d*))?", text)
        if not match or float(match[3]) == 0:
            raise EvaluationError(f"the attack `{text}` must be like pgd:linf:8 or bpda:l2:2, of {', '.join(steps)}")
        return cls(match[1], match[2], float(match[3]), int(match[4] or steps[match[1]]))

    def __str__(self) -> str:
        steps = "" if self.steps == (BLIND | KNOWING)[self.kind] else f":{self.steps}"
        return f"{self.kind}:{self.norm}:{self.size:g}{steps}"

    @property
    def epsilon(self) -> float:
        return self.size / 255 if self.norm == "linf" else self.size

    @property
    def is_unbounded(self) -> bool:
        return self.norm == "linf" and self.size >= 255

    def projected(self, attacked: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        change = attacked - images
        bounded = (
            change.clamp(-self.epsilon, self.epsilon) if self.norm == "linf" else change.renorm(2, 0, self.epsilon)
        )
        return (images + bounded).clamp(0, 1)

    def in_8_bits(self, attacked: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        """Rounds to what a file can hold, within the budget."""
        levels = 255 * (self.projected(attacked, images) - images)
        if self.norm == "linf":
            return images + levels.round().clamp(-int(self.size), int(self.size)) / 255
        while (over := levels.round().flatten(1).norm(dim=1) > 255 * self.epsilon).any():
            levels[over] *= 0.99
        return images + levels.round() / 255
