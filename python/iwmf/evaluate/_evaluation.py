"""Runs attacks against rows, and records what each measures."""

import sys
from functools import cache

from ._attack import KNOWING, Attack
from ._blind_attacks import attack_blindly
from ._certificates import certified_radii
from ._defences import make_defence
from ._filters import FILTERS, Defence
from ._knowing_attacks import attack_knowingly
from ._results import CLEAN, Results
from ._tasks import Calibration, Task

TUNING_ATTACK = Attack.parse("pgd:linf:8")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def at_best_settings(rows: list[str], task: Task) -> list[str]:
    """Gives each filter that has no setting the one with the least sum of clean errors and successes of PGD."""
    attacked = attack_blindly(TUNING_ATTACK, task, len(task.images), task.calibrate(Defence()).threshold)

    def errors(row: str) -> float:
        clean = task.calibrate(defence := make_defence(row, None))
        return clean.figures["clean error"][0] + task.score(attacked, defence, clean, 1)["one draw"][0]

    return [min((f"{row}:{s}" for s in FILTERS[row].SETTINGS), key=errors) if row in FILTERS else row for row in rows]


class Evaluation:
    def __init__(self, task: Task, results: Results, program: str | None, count: int | None) -> None:
        self.task, self.results, self.program = task, results, program
        self.count = min(count or len(task.images), len(task.images))
        self.calibration = cache(self.calibrate)

    def calibrate(self, row: str) -> Calibration:
        """Always on every image: a threshold needs many more than an attack."""
        if stored := self.results.latest().get((row, CLEAN)):
            return Calibration(stored["figures"], stored["threshold"], self.task.images.new_tensor(stored["scores"]))
        say(f"{row}: clean images")
        clean = self.task.calibrate(make_defence(row, self.program))
        values = {"figures": clean.figures, "threshold": clean.threshold, "scores": clean.genuine_scores.tolist()}
        self.results.add({"row": row, "attack": CLEAN, "images": len(self.task.images)} | values)
        return clean

    def run(self, attack: Attack, rows: list[str], step_draws: int, scored_draws: int | None) -> None:
        attacked = None
        for row in (row for row in rows if not self.results.has(row, str(attack), self.count)):
            defence, clean = make_defence(row, self.program), self.calibration(row)
            result = {"row": row, "attack": str(attack), "images": self.count, "steps": attack.steps}
            say(f"{row}: {attack}")
            if attack.kind in KNOWING:
                try:
                    attacked, curve = attack_knowingly(attack, self.task, self.count, defence, step_draws)
                except NotImplementedError as reason:
                    say(f"  left out: {reason}")
                    continue
                result |= {"steps": len(curve), "curve": curve}
                if len(curve) == attack.steps:
                    say("  the loss may still be rising; allow more steps")
            elif attacked is None:
                attacked = attack_blindly(attack, self.task, self.count, self.calibration("none").threshold)
            draws = scored_draws or (10 if attack.kind in KNOWING else 1)
            self.results.add(result | {"figures": self.task.score(attacked, defence, clean, draws)})

    def certify(self, sigma: float, draws: int) -> None:
        row, name = f"one-shot --sigma {sigma:g}", f"certify:{draws}"
        if not self.results.has(row, name, self.count):
            threshold = self.calibration(row).threshold
            say(f"{row}: certificates")
            radii = certified_radii(self.task, self.count, threshold, self.program, sigma, draws)
            self.results.add({"row": row, "attack": name, "images": self.count, "draws": draws, "radii": radii})

    def broken_attacks(self) -> list[str]:
        """An unbounded attack that knows the defence must succeed on every image."""
        return [
            f"{attack} against {row}"
            for (row, attack), result in self.results.latest().items()
            if "curve" in result
            and Attack.parse(attack).is_unbounded
            and max(value for name, (value, _, _) in result["figures"].items() if name != "EER") < 100
        ]
