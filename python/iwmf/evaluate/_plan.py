"""What to measure: the options that the command and `run` share."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from .._arguments import choice, real, whole
from .._errors import SettingError
from ..attacks import Attack, parse_attacks

TASKS = ("classification", "impersonation", "dodging")
KINDS, BUDGETS = ("fgsm", "pgd", "apgd", "square", "bpda", "exact"), ("linf:4", "linf:8", "linf:16", "l2:2")
ALL_ATTACKS = [f"{kind}:{budget}" for kind in KINDS for budget in BUDGETS] + ["bpda:linf:255", "exact:linf:255"]


@dataclass(frozen=True)
class Plan:
    """Each field is the flag of its name."""

    task: str
    rows: Sequence[str]
    attacks: Sequence[str]
    count: int | None
    seed: int
    far: float
    false_alarms: float
    step_draws: int
    scored_draws: int | None
    frr: float | None = None
    cameras: bool = False
    cache: Path | None = None
    certify: Sequence[float] = ()
    certify_draws: int = 1000

    def __post_init__(self) -> None:
        choice("task", self.task, dict.fromkeys(TASKS))
        for name in ("count", "step_draws", "scored_draws", "certify_draws"):
            if getattr(self, name) is not None:
                whole(name, getattr(self, name), 1)
        if self.frr is not None and self.task == "classification":
            raise SettingError("frr sets a matcher's threshold, and a classifier has none")
        for name in ("far", "false_alarms", "frr"):
            if getattr(self, name) is not None and not 0 < real(name, getattr(self, name)) < 1:
                raise SettingError(f"{name} must be above 0 and below 1, but is {getattr(self, name)}")
        self.parsed_attacks()

    def parsed_attacks(self) -> list[Attack]:
        texts = [text for given in self.attacks for text in (ALL_ATTACKS if given == "all" else [given])]
        return [attack for text in texts for attack in parse_attacks(text)]

    def reseed(self, *stage: object) -> None:
        """Each measurement has its own random numbers, so neither their order nor a stop changes one."""
        digest = hashlib.sha256(repr((self.seed, *stage)).encode()).digest()
        torch.manual_seed(int.from_bytes(digest[:8], "little"))
