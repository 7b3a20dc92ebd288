"""From rows and attacks to results: what the command and `run` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import torch

from .. import __version__
from ..attacks import Attack
from ._attacker import Circumstances
from ._errors import EvaluationError
from ._evaluation import Evaluation, at_best_settings, checked_defence
from ._filters import FILTERS
from ._results import Result, Results
from ._tasks import Task


@dataclass(frozen=True)
class Plan:
    rows: Sequence[str]
    attacks: Sequence[Attack]
    count: int | None
    step_draws: int
    scored_draws: int | None
    program: str | None = None
    sigmas: Sequence[float] = ()
    certify_draws: int = 1000


def origin(command: str, device: torch.device) -> Result:
    packages = ", ".join(f"{name} {version(name)}" for name in ("torch", "pyautoattack"))
    return {"command": command, "versions": f"iwmf {__version__}, {packages}, on {device.type}"}


def carry_out(plan: Plan, task: Task, folder: Path, setup: Result, given: Circumstances) -> Evaluation:
    rows = list(dict.fromkeys(plan.rows))
    for row in set(rows) - FILTERS.keys():  # a mistake should not show only after hours
        checked_defence(row, plan.program, given)(task.images[:1])
    if any(attack.kind == "transfer" for attack in plan.attacks):
        if not given.surrogates:
            raise EvaluationError("a transferred attack needs other models, so give --surrogates")
        if task.model.digest in (model.digest for model in given.surrogates.values()):
            raise EvaluationError("a surrogate is the model itself; use the attack `exact` for that")
        for model in given.surrogates.values():
            task.with_model(model)
    evaluation = Evaluation(task, Results(folder, setup), plan.program, plan.count, given)
    if FILTERS.keys() & rows:
        rows = at_best_settings(rows, given.tuning or task)
    for row in ["none", *rows]:  # each defence's cost is counted from the first
        evaluation.calibrate(row)
    for attack in plan.attacks:
        evaluation.run(attack, rows, plan.step_draws, plan.scored_draws)
    for sigma in plan.sigmas:
        evaluation.certify(sigma, plan.certify_draws)
    return evaluation
