"""An attack's name and budget."""

import re
from dataclasses import dataclass, field, replace

import torch

from ._errors import EvaluationError

# Each kind, with its steps. Those that climb stop sooner, when their curve is flat.
BLIND = {"fgsm": 1, "pgd": 20, "apgd": 50, "square": 2000, "grey": 1}
KNOWING = {"bpda": 200, "exact": 200, "transfer": 200, "query": 2000, "auto": 100, "auto-rand": 100}
CLIMBING = ("bpda", "exact", "transfer")
NUMBER = r"\d*\.?\d+"


@dataclass(frozen=True)
class Attack:
    """`KIND:NORM:SIZE[:STEPS][+RESTARTS]`. The size is in levels of 255 for `linf`, and in [0, 1] units for `l2`."""

    kind: str
    norm: str
    size: float
    steps: int
    restarts: int | None = None  # even 0 goes on from the plain attack, with more patience
    swept: bool = field(default=False, compare=False)  # one of a list of sizes
    after: "Attack | None" = field(default=None, compare=False)  # the next smaller one of that list

    @classmethod
    def parse(cls, text: str) -> "Attack":
        steps = BLIND | KNOWING
        match = re.fullmatch(rf"({'|'.join(steps)}):(linf|l2):({NUMBER})(?::([1-9]\d*))?(?:\+(\d+))?", text)
        if not match or float(match[3]) == 0:
            raise EvaluationError(f"the attack `{text}` must be like pgd:linf:8 or bpda:l2:2, of {', '.join(steps)}")
        if match[5] and match[1] not in CLIMBING:
            raise EvaluationError(f"the attack `{text}`: only {', '.join(CLIMBING)} restart")
        if (match[1], match[2]) == ("query", "l2"):
            raise EvaluationError(f"the attack `{text}`: query takes only linf")
        restarts = int(match[5]) if match[5] else None
        return cls(match[1], match[2], float(match[3]), int(match[4] or steps[match[1]]), restarts)

    def __str__(self) -> str:
        steps = "" if self.steps == (BLIND | KNOWING)[self.kind] else f":{self.steps}"
        return f"{self.kind}:{self.norm}:{self.size:g}{steps}" + ("" if self.restarts is None else f"+{self.restarts}")

    @property
    def epsilon(self) -> float:
        return self.size / 255 if self.norm == "linf" else self.size

    @property
    def is_unbounded(self) -> bool:
        return self.norm == "linf" and self.size >= 255

    def bounded(self, change: torch.Tensor, times: float = 1) -> torch.Tensor:
        most = times * self.epsilon
        return change.clamp(-most, most) if self.norm == "linf" else change.renorm(2, 0, most)

    def projected(self, attacked: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        return (images + self.bounded(attacked - images)).clamp(0, 1)

    def in_8_bits(self, attacked: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
        """Rounds to what a file can hold, within the budget."""
        levels = 255 * (self.projected(attacked, images) - images)
        if self.norm == "linf":
            return images + levels.round().clamp(-int(self.size), int(self.size)) / 255
        while (over := levels.round().flatten(1).norm(dim=1) > 255 * self.epsilon).any():
            levels[over] *= 0.99
        return images + levels.round() / 255


def parse_attacks(text: str) -> list[Attack]:
    """Also takes a list of sizes, as in `exact:linf:2,4,8`, and `blind` for each kind that ignores the defence."""
    if text.startswith("blind:"):
        if text.count(":") > 2:
            raise EvaluationError(f"the attack `{text}`: the kinds of `blind` differ in their steps, so name each")
        return [attack for kind in BLIND for attack in parse_attacks(kind + text.removeprefix("blind"))]
    if not (match := re.fullmatch(rf"([^,]*:)({NUMBER}(?:,{NUMBER})+)([:+].*)?", text)):
        return [Attack.parse(text)]
    attacks: list[Attack] = []
    for size in sorted(set(map(float, match[2].split(",")))):
        attack = Attack.parse(f"{match[1]}{size:f}{match[3] or ''}")
        attacks.append(replace(attack, swept=True, after=attacks[-1] if attacks else None))
    return attacks
