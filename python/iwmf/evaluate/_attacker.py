"""Makes each kind of attack against a row, going on from the images of earlier ones."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import torch

from ..attacks import NON_ADAPTIVE, AdaptivePgd, Attack, ColourNoiseProjection, Eot, Successes, square_attack
from ..models import DifferentiableModel as Model
from ._figures import rate
from ._guard_rows import GuardRow
from ._results import Result, Results
from ._rows import Row, transferring
from ._store import Store
from ._task_attacks import attack_cases, auto_attack_on, eot_of
from ._tasks import Task


@dataclass(frozen=True)
class Circumstances:
    """What only some rows and attacks need. `origin` goes into each result."""

    seed: int = 0
    cache: Path | None = None  # for the images of blind attacks
    surrogates: Mapping[str, Model] = field(default_factory=dict)
    tuning: Task | None = None
    false_alarms: float = 0.01
    origin: Result = field(default_factory=dict)

    def reseed(self, *stage: object) -> None:
        """Each measurement has its own random numbers, so neither their order nor a stop changes one."""
        digest = hashlib.sha256(repr((self.seed, *stage)).encode()).digest()
        torch.manual_seed(int.from_bytes(digest[:8], "little"))

    def surrogates_of(self, attack: Attack) -> dict[str, str] | None:
        return {name: model.digest for name, model in self.surrogates.items()} if attack.kind == "transfer" else None


def forerunners(attack: Attack) -> list[Attack]:
    """The blind attacks that this one goes on from, the latest first. The other kinds keep their usual definitions."""
    if attack.after and (attack.kind, attack.norm) == ("square", "linf"):
        return [attack.after, *forerunners(attack.after)]
    return []


class Attacker:
    """Attacks the first `count` cases."""

    def __init__(
        self, task: Task, results: Results, row: Callable[[str], Row], count: int, given: Circumstances
    ) -> None:
        self.task, self.results, self.row, self.count, self.given = task, results, row, count, given
        self.cases, self.folder = torch.arange(count), results.file.parent / "attacked"
        self.row_for_transfer = cache(self.make_rows_for_transfer)

    def make_rows_for_transfer(self, row: str) -> list[Row]:
        self.given.reseed(row, "surrogates")
        return [self.row(row).with_model(model) for model in self.given.surrogates.values()]

    def attack(self, attack: Attack, row: str, step_draws: int) -> tuple[torch.Tensor, Result]:
        """The attacked images, and what there is to record of their making."""
        if attack.kind in NON_ADAPTIVE:
            return self.blindly(attack, self.cases), {"swept": True} if forerunners(attack) else {}
        target = self.row(row)
        others = self.row_for_transfer(row) if attack.kind == "transfer" else []
        self.given.reseed(row, str(attack))
        values: Result = {"swept": attack.swept}
        if attack.kind.startswith("auto"):
            if isinstance(target, GuardRow):
                raise NotImplementedError("AutoAttack does not know the guard's rule")
            attacked, verdicts = auto_attack_on(attack, self.task, self.count, target.defence)
            values = {"figures": {"by AutoAttack's count": rate(verdicts)}}
        elif attack.kind == "query":
            images, earlier = self.task.images[: self.count], self.stored(row, attack.after)[0]
            margins, grey = partial(target.margins, cases=self.cases), target.noise_limit is not None
            attacked = square_attack(margins, images, attack, earlier, target.defence.is_random, grey)
        else:
            judge = transferring(others) if attack.kind == "transfer" else target.judge
            objective = eot_of(attack.kind, self.task, target.defence, judge, step_draws)
            attacked, made = self.climb(attack, row, objective)
            values |= made
        self.store(row, attack).save(self.cases, attacked)
        return attacked, values

    def blindly(self, attack: Attack, cases: torch.Tensor) -> torch.Tensor:
        chain = forerunners(attack)
        store = Store(self.given.cache or self.folder, self.task, attack, self.given.seed, *map(str, chain))
        for batch in filter(len, store.missing(cases).split(self.task.model.batch)):
            start = self.blindly(chain[0], batch) if chain else None
            self.given.reseed(str(attack), int(batch[0]))
            store.save(batch, attack_cases(attack, self.task, batch, start))
        return store.load(cases)

    def store(self, row: str, attack: Attack) -> Store:
        return Store(self.folder, self.task, attack, row, self.given.surrogates_of(attack))

    def stored(self, row: str, attack: Attack | None) -> tuple[torch.Tensor | None, torch.Tensor]:
        """An earlier attack's images, if they are still there, and which of them win in every draw."""
        sure = torch.zeros(self.count, dtype=torch.bool)
        if attack is None or len(self.store(row, attack).missing(self.cases)):
            return None, sure
        flags = self.results.latest().get((row, str(attack)), {}).get("sure", [])[: self.count]
        sure[: len(flags)] = torch.tensor(flags, dtype=torch.bool)
        return self.store(row, attack).load(self.cases), sure

    def climb(self, attack: Attack, row: str, objective: Eot) -> tuple[torch.Tensor, Result]:
        target, images, harder = self.row(row), self.task.images[: self.count], attack.restarts is not None
        before = replace(attack, restarts=None) if harder else attack.after
        earlier, sure = self.stored(row, before)
        winners = None
        if (attack.swept or harder) and attack.kind != "transfer":  # that attacker cannot ask the model
            winners = Successes(target.margins, target.defence.is_random, self.count)
            winners.sure = sure
        allowed = None if target.noise_limit is None else ColourNoiseProjection(attack, images, target.noise_limit)
        climb = AdaptivePgd(attack, images, objective, winners, allowed)
        if isinstance(target, GuardRow) and attack.kind != "transfer":
            climb.longest_step = 3 / 255  # longer ones leave noise that spoils the agreement, and is slow to undo
        if harder:
            attacked, curve = climb.with_restarts(climb.run(images)[0] if earlier is None else earlier)
        elif earlier is not None and before:
            grown = attack.in_8_bits(images + (earlier - images) * min(attack.size / before.size, 2), images)
            start = torch.where(sure.view(-1, 1, 1, 1), earlier, grown)
            attacked, curve = climb.run(start, is_warm=attack.size <= 2 * before.size)
        else:
            attacked, curve = climb.run(images)
        values: Result = {"steps": len(curve), "curve": curve} | ({"sure": sure.tolist()} if winners else {})
        if len(curve) == attack.steps and len(climb.open_cases()):
            values["rising"] = True
        if surrogates := self.given.surrogates_of(attack):
            values["surrogates"] = surrogates
        return attacked, values
