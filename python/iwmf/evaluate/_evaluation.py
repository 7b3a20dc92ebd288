"""Runs attacks against defences, and records what each measures."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from .. import SettingError, __version__, certify
from ..attacks import NON_ADAPTIVE, Attack
from ..models import DifferentiableModel
from ..torch._purifier import next_seed
from ._attacker import Attacker
from ._defences import Purification, make_defence
from ._filters import FILTERS
from ._guarded_target import GuardedTarget
from ._plan import Plan
from ._results import CLEAN, REVISION, Result, Results
from ._target import Target
from ._task_attacks import attack_undefended
from ._tasks import Task


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def at_best_settings(names: list[str], task: Task, frr: float | None) -> list[str]:
    """Gives each filter that has no setting the one with the least sum of clean errors and successes of PGD.

    With `frr`, that is among those that keep to it.
    """
    attacked = attack_undefended(Attack.parse("pgd:linf:8"), task, 50)

    def errors(name: str) -> tuple[float, float]:
        target = Target(name, task, make_defence(name))
        clean = target.calibrate({})["figures"]["clean error"][0]
        return max(round(clean - 100 * (frr or 1), 3), 0), clean + target.score(attacked, 1)["figures"]["one draw"][0]

    return [min((f"{n}:{s}" for s in FILTERS[n].SETTINGS), key=errors) if n in FILTERS else n for n in names]


def certified_radius(task: Task, case: int, threshold: float, sigma: float, draws: int) -> float:
    """The L2 radius within which the smoothed answer is right, or 0."""

    def decide(sample: torch.Tensor) -> int:
        return int(task.logits(task.model.outputs(sample[None]), torch.tensor([case]), threshold).argmax())

    selection = min(max(draws // 10, 1), 100)
    found = certify(task.images[case], decide, sigma=sigma, draws=draws, selection_draws=selection, seed=next_seed())
    return found.radius if found.answer == int(task.labels[case]) else 0


class Evaluation:
    """`tuning` has other images. `setup` names the model and the data, and `command` goes into each result."""

    def __init__(
        self,
        plan: Plan,
        task: Task,
        tuning: Task | None,
        surrogates: Mapping[str, DifferentiableModel],
        folder: Path,
        setup: Result,
        command: str,
        hardened: DifferentiableModel | None = None,
    ) -> None:
        self.plan, self.task, self.tuning, self.hardened = plan, task, tuning, hardened and task.answered_by(hardened)
        self.count = min(plan.count or len(task.images), len(task.images))
        self.target, self.calibrated = cache(self.make_target), cache(self.calibrate)
        for name in set(plan.rows) - FILTERS.keys():  # a mistake should not show only after hours
            self.target(name).defence(task.images[:1])
        if any(attack.kind == "transfer" for attack in plan.parsed_attacks()):
            if not surrogates:
                raise SettingError("a transfer attack needs other models, so give --surrogates")
            for model in surrogates.values():
                if task.with_model(model).model.digest == task.model.digest:
                    raise SettingError("a surrogate is the model itself; use the attack `exact` for that")

        packages = ", ".join(f"{name} {version(name)}" for name in ("torch", "pyautoattack"))
        self.origin = {"command": command, "versions": f"iwmf {__version__}, {packages}, on {task.model.device.type}"}
        options = task.model.options
        setup = {key: getattr(plan, key) for key in ("task", "far", "frr", "step_draws", "seed")} | setup
        setup |= {"mean": options.mean or [0], "std": options.std or [1], "digest": task.model.digest[:16]}
        self.results = Results(folder, setup | {"data": task.digest()})
        self.attacker = Attacker(plan, task, surrogates, self.results, self.count)

    def run(self) -> Results:
        names = list(dict.fromkeys(self.plan.rows))
        if self.plan.frr:  # what costs nothing stands beside what does
            names += [free for free in ("blur", "jpeg") if not any(name.startswith(free) for name in names)]
        if FILTERS.keys() & names:
            names = at_best_settings(names, self.tuning or self.task, self.plan.frr)
        self.calibrated("none")  # each defence's cost is counted from it
        targets = [self.calibrated(name) for name in names]
        for attack in self.plan.parsed_attacks():
            for target in targets:
                self.measure(attack, target)
        for sigma in self.plan.certify:
            self.certify(sigma)
        return self.results

    def make_target(self, name: str) -> Target:
        plain, hardened = name, None
        if name.partition(":")[0] == "hardened":
            plain, hardened = name.partition(":")[2] or "none", self.hardened
            if hardened is None:
                raise SettingError(f"the defence `{name}` needs a hardened copy of the model, so give --hardened")
        kind, _, guarded = plain.partition(":")
        model, inner = self.task.model, (guarded or "iwmf-diff") if kind == "guard" else plain
        defence = make_defence(inner, model.device, self.task.images.shape[2:] == model.size)
        if kind != "guard":
            return Target(name, hardened or self.task, defence)
        if not isinstance(defence, Purification):
            raise SettingError(f"the defence `{name}`: a guard takes a preset or a method")
        if self.tuning is None:
            raise SettingError(f"the defence `{name}`: a guard is calibrated on other images, so give --tuning")
        return GuardedTarget(
            name, self.task, defence, self.tuning, self.plan.false_alarms, hardened.model if hardened else None
        )

    def record(self, target: Target, attack: str, images: int, values: Result) -> None:
        head = {"row": target.name, "attack": attack, "images": images}
        self.results.add(head | values | {"revision": REVISION, "digest": target.digest} | self.origin)

    def calibrate(self, name: str) -> Target:
        """Always on every image: a threshold needs many more than an attack."""
        target = self.target(name)
        if not (stored := self.results.current(name, CLEAN, target.digest)):
            say(f"{name}: clean images")
        self.plan.reseed(name, CLEAN)
        clean = target.calibrate(stored)
        if not stored:
            if name == "none" and (earlier := self.results.latest().get((name, CLEAN))):
                # An earlier release's set-up has no digest to compare, so the model must answer as it did.
                answers = ([r["figures"]["clean error"][0], r["threshold"], *r["scores"]] for r in (clean, earlier))
                if "digest" in earlier or not np.allclose(*answers, atol=0.01):
                    raise self.results.of_another("model")
            self.record(target, CLEAN, len(self.task.images), clean)
        if self.plan.cameras and "cameras" not in clean:
            say(f"{name}: other cameras")
            self.plan.reseed(name, "cameras")
            self.record(target, CLEAN, len(self.task.images), clean | {"cameras": target.on_cameras()})
        return target

    def is_done(self, attack: Attack, target: Target) -> bool:
        """An attack on its own is not one of a list, which leaves each image once it succeeds."""
        stored = self.results.current(target.name, str(attack), target.digest)
        same = (stored.get("images"), stored.get("surrogates")) == (self.count, self.attacker.surrogates_of(attack))
        return same and (attack.swept or not stored.get("swept"))

    def measure(self, attack: Attack, target: Target) -> None:
        if self.is_done(attack, target):
            return
        plain = replace(attack, restarts=None, swept=True, after=None)
        if attack.restarts is not None and self.attacker.stored(plain, target)[0] is None:  # or it has as many or more
            self.measure(plain, target)
        say(f"{target.name}: {attack}")
        try:
            attacked, values = self.attacker.attack(attack, target)
        except NotImplementedError as reason:
            return say(f"  left out: {reason}")
        if values.get("rising"):
            say("  the loss may still be rising; allow more steps")
        self.plan.reseed(target.name, str(attack), "score")
        scored = target.score(attacked, self.plan.scored_draws or (1 if attack.kind in NON_ADAPTIVE else 10))
        if any(values.get("sure", ())):  # those were left just past the threshold
            scored["figures"].pop("EER", None)
        scored["figures"] |= values.pop("figures", {})
        self.record(target, str(attack), self.count, {"steps": attack.steps} | values | scored)

    def certify(self, sigma: float) -> None:
        target, draws = self.calibrated(f"one-shot --sigma {sigma:g}"), self.plan.certify_draws
        if self.results.current(target.name, name := f"certify:{draws}", target.digest).get("images") != self.count:
            say(f"{target.name}: certificates")
            self.plan.reseed(target.name, name)
            radii = [certified_radius(self.task, case, target.threshold, sigma, draws) for case in range(self.count)]
            self.record(target, name, self.count, {"draws": draws, "radii": radii})
