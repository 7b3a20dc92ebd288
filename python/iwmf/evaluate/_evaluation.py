"""Runs attacks against rows, and records what each measures."""

import sys
from dataclasses import replace
from functools import cache

import torch

from ..attacks import NON_ADAPTIVE, Attack
from ._attacker import Attacker, Circumstances
from ._certificates import certified_radii
from ._defences import Native, make_defence
from ._errors import EvaluationError
from ._filters import FILTERS, Defence
from ._guard_rows import GuardRow, purifier_row
from ._results import CLEAN, REVISION, Result, Results, is_wrong
from ._rows import Row
from ._task_attacks import attack_undefended
from ._tasks import Calibration, Task
from ._warnings import broken_attacks

TUNING_ATTACK = Attack.parse("pgd:linf:8")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def at_best_settings(rows: list[str], task: Task) -> list[str]:
    """Gives each filter that has no setting the one with the least sum of clean errors and successes of PGD."""
    attacked = attack_undefended(TUNING_ATTACK, task, len(task.images))

    def errors(row: str) -> float:
        clean = task.calibrate(defence := make_defence(row, None))
        return clean.figures["clean error"][0] + task.score(attacked, defence, clean, 1)["one draw"][0]

    return [min((f"{row}:{s}" for s in FILTERS[row].SETTINGS), key=errors) if row in FILTERS else row for row in rows]


def checked_defence(row: str, program: str | None, given: Circumstances) -> Defence:
    guarded = purifier_row(row)
    defence = make_defence(guarded or row, None if guarded else program)
    if guarded and not isinstance(defence, Native):
        raise EvaluationError(f"the row `{row}`: a guard takes a preset or a method that runs in this process")
    if guarded and given.tuning is None:
        raise EvaluationError(f"the row `{row}`: a guard is calibrated on other images, so give --tuning")
    return defence


class Evaluation:
    def __init__(
        self, task: Task, results: Results, program: str | None, count: int | None, given: Circumstances | None = None
    ) -> None:
        self.task, self.results, self.program, self.given = task, results, program, given or Circumstances()
        self.count = min(count or len(task.images), len(task.images))
        self.row = cache(self.make_row)
        self.attacker = Attacker(task, results, self.row, self.count, self.given)

    def record(self, row: str, attack: str, images: int, values: Result) -> None:
        head = {"row": row, "attack": attack, "images": images}
        self.results.add(head | values | {"revision": REVISION} | self.given.origin)

    def make_row(self, row: str) -> Row:
        """Always calibrated on every image: a threshold needs many more than an attack."""
        defence, stored = checked_defence(row, self.program, self.given), self.results.latest().get((row, CLEAN))
        defence.device = self.task.model.device
        if not (stored := None if stored is None or is_wrong(stored) else stored):
            say(f"{row}: clean images")
        self.given.reseed(row, CLEAN)
        if purifier_row(row) and isinstance(defence, Native) and (tuning := self.given.tuning):
            made_on = {"tuning": tuning.digest(), "false alarms asked": self.given.false_alarms}
            if stored and not made_on.items() <= stored.items():
                raise EvaluationError(f"`{row}` has another --tuning or --false-alarms here; choose another folder")
            guard = GuardRow(self.task, defence, tuning, self.given.false_alarms, (stored or {}).get("calibration"))
            if not stored:
                self.record(row, CLEAN, len(self.task.images), guard.on_clean_images() | made_on)
            return guard
        if stored:
            clean = Calibration(stored["figures"], stored["threshold"], torch.tensor(stored["scores"]))
            return Row(self.task, defence, clean)
        clean = self.task.calibrate(defence)
        values = {"figures": clean.figures, "threshold": clean.threshold, "scores": clean.genuine_scores.tolist()}
        self.record(row, CLEAN, len(self.task.images), values)
        return Row(self.task, defence, clean)

    def calibrate(self, row: str) -> Calibration:
        return self.row(row).clean

    calibration = calibrate

    def is_done(self, row: str, attack: Attack) -> bool:
        """An attack on its own is not one of a list, which leaves each image once that wins."""
        stored = self.results.latest().get((row, str(attack)), {})
        if stored.get("surrogates") != self.given.surrogates_of(attack) or (stored.get("swept") and not attack.swept):
            return False
        return self.results.has(row, str(attack), self.count)

    def run(self, attack: Attack, rows: list[str], step_draws: int, scored_draws: int | None) -> None:
        for row in (row for row in rows if not self.is_done(row, attack)):
            plain = replace(attack, restarts=None, swept=True, after=None)
            if attack.restarts is not None and self.attacker.stored(row, plain)[0] is None:  # or it has as many or more
                self.run(plain, [row], step_draws, scored_draws)
            target = self.row(row)
            say(f"{row}: {attack}")
            try:
                attacked, values = self.attacker.attack(attack, row, step_draws)
            except NotImplementedError as reason:
                say(f"  left out: {reason}")
                continue
            if values.get("rising"):
                say("  the loss may still be rising; allow more steps")
            self.given.reseed(row, str(attack), "score")
            scored = target.score(attacked, scored_draws or (1 if attack.kind in NON_ADAPTIVE else 10))
            if any(values.get("sure", ())):  # those were left just past the threshold
                scored["figures"].pop("EER", None)
            scored["figures"] |= values.pop("figures", {})
            self.record(row, str(attack), self.count, {"steps": attack.steps} | values | scored)

    def certify(self, sigma: float, draws: int) -> None:
        row, name = f"one-shot --sigma {sigma:g}", f"certify:{draws}"
        if not self.results.has(row, name, self.count):
            threshold = self.calibrate(row).threshold
            say(f"{row}: certificates")
            self.given.reseed(row, name)
            radii = certified_radii(self.task, self.count, threshold, self.program, sigma, draws)
            self.record(row, name, self.count, {"draws": draws, "radii": radii})

    def broken_attacks(self) -> list[str]:
        return broken_attacks(list(self.results.latest().values()))
