"""Makes each kind of attack against a target, going on from the images of earlier ones."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import torch

from ..attacks import NON_ADAPTIVE, AdaptivePgd, Attack, Eot, Successes, square_attack
from ..models import DifferentiableModel
from ._figures import rate
from ._guarded_target import GuardedTarget
from ._plan import Plan
from ._results import Result, Results
from ._store import Store
from ._target import Target, transfer_objective
from ._task_attacks import attack_cases, auto_attack_on, eot_of
from ._tasks import Task

SMOOTHNESSES = (0.3, 0.7, 1, 1.5, 2.5, 4)  # of a grey attack, in pixels


def warm_starts(attack: Attack) -> list[Attack]:
    """The non-adaptive attacks that this one goes on from, the latest first. Other kinds keep their definitions."""
    if attack.after and (attack.kind, attack.norm) == ("square", "linf"):
        return [attack.after, *warm_starts(attack.after)]
    return []


class Attacker:
    """Attacks the first `count` cases."""

    def __init__(
        self, plan: Plan, task: Task, surrogates: Mapping[str, DifferentiableModel], results: Results, count: int
    ) -> None:
        self.plan, self.task, self.surrogates, self.results, self.count = plan, task, surrogates, results, count
        self.cases, self.images, self.folder = (
            torch.arange(count),
            task.images[:count],
            results.file.parent / "attacked",
        )
        self.on_surrogates = cache(self.with_each_surrogate)

    def surrogates_of(self, attack: Attack) -> dict[str, str] | None:
        return {name: model.digest for name, model in self.surrogates.items()} if attack.kind == "transfer" else None

    def with_each_surrogate(self, target: Target) -> list[Target]:
        self.plan.reseed(target.name, "surrogates")
        return [target.with_model(model) for model in self.surrogates.values()]

    def attack(self, attack: Attack, target: Target) -> tuple[torch.Tensor, Result]:
        """The attacked images, and what there is to record of their making."""
        if attack.kind == "grey":
            return self.worst_shading(attack, target)
        if attack.kind in NON_ADAPTIVE:
            return self.non_adaptive(attack, self.cases), {"swept": True} if warm_starts(attack) else {}
        objective = transfer_objective(self.on_surrogates(target)) if attack.kind == "transfer" else target.objective
        self.plan.reseed(target.name, str(attack))
        values: Result = {"swept": attack.swept}
        if attack.kind.startswith("auto"):
            if isinstance(target, GuardedTarget):
                raise NotImplementedError("AutoAttack does not know the guard's rule")
            attacked, verdicts = auto_attack_on(attack, target.task, self.count, target.defence)
            values = {"figures": {"by AutoAttack's count": rate(verdicts)}}
        elif attack.kind == "query":
            margins, grey = partial(target.margins, cases=self.cases), isinstance(target, GuardedTarget)
            earlier = self.stored(attack.after, target)[0]
            attacked = square_attack(margins, self.images, attack, earlier, target.defence.is_random, grey)
        else:
            eot = eot_of(attack.kind, self.task, target.defence, objective, self.plan.step_draws)
            if isinstance(target, GuardedTarget):
                eot = replace(eot, defended=partial(target.behind_brightening, eot.defended))
            attacked, made = self.adaptive_pgd(attack, target, eot)
            values |= made
        self.store(attack, target).save(self.cases, attacked)
        return attacked, values

    def worst_shading(self, attack: Attack, target: Target) -> tuple[torch.Tensor, Result]:
        """At the smoothness that does best against this defence, on a sample of it that is not scored."""
        made = {sigma: self.non_adaptive(replace(attack, smoothness=sigma), self.cases) for sigma in SMOOTHNESSES}
        self.plan.reseed(target.name, str(attack))
        margins = {sigma: target.margins(images, self.cases) for sigma, images in made.items()}
        sigma = max(margins, key=lambda sigma: (int((margins[sigma] > 0).sum()), float(margins[sigma].mean())))
        return made[sigma], {"smoothness": sigma}

    def non_adaptive(self, attack: Attack, cases: torch.Tensor) -> torch.Tensor:
        chain = warm_starts(attack)
        store = Store(
            self.plan.cache or self.folder, self.task, attack, self.plan.seed, attack.smoothness, *map(str, chain)
        )
        for batch in filter(len, store.missing(cases).split(self.task.model.batch)):
            start = self.non_adaptive(chain[0], batch) if chain else None
            self.plan.reseed(str(attack), int(batch[0]))
            store.save(batch, attack_cases(attack, self.task, batch, start))
        return store.load(cases)

    def store(self, attack: Attack, target: Target) -> Store:
        return Store(self.folder, self.task, attack, target.name, target.digest, self.surrogates_of(attack))

    def stored(self, attack: Attack | None, target: Target) -> tuple[torch.Tensor | None, torch.Tensor]:
        """An earlier attack's images, if they are still there, and which of them succeed in every sample."""
        sure = torch.zeros(self.count, dtype=torch.bool)
        if attack is None or len(self.store(attack, target).missing(self.cases)):
            return None, sure
        flags = self.results.current(target.name, str(attack), target.digest).get("sure", [])[: self.count]
        sure[: len(flags)] = torch.tensor(flags, dtype=torch.bool)
        return self.store(attack, target).load(self.cases), sure

    def adaptive_pgd(self, attack: Attack, target: Target, eot: Eot) -> tuple[torch.Tensor, Result]:
        images, restarts = self.images, attack.restarts is not None
        before = replace(attack, restarts=None) if restarts else attack.after
        earlier, sure = self.stored(before, target)
        successes = None
        if (attack.swept or restarts) and attack.kind != "transfer":  # that attacker cannot query the model
            successes = Successes(target.margins, target.defence.is_random, self.count)
            successes.sure = sure
        pgd = AdaptivePgd(attack, images, eot, successes)
        if isinstance(target, GuardedTarget) and attack.kind != "transfer":
            pgd.longest_step = 3 / 255  # longer ones leave noise that spoils the agreement, and is slow to undo
        if restarts:
            attacked, curve = pgd.with_restarts(pgd.run(images)[0] if earlier is None else earlier)
        elif earlier is not None and before:
            grown = attack.in_8_bits(images + (earlier - images) * min(attack.size / before.size, 2), images)
            start = torch.where(sure.view(-1, 1, 1, 1), earlier, grown)
            attacked, curve = pgd.run(start, is_warm=attack.size <= 2 * before.size)
        else:
            attacked, curve = pgd.run(images)
        values: Result = {"steps": len(curve), "curve": curve} | ({"sure": sure.tolist()} if successes else {})
        if len(curve) == attack.steps and len(pgd.open_cases()):
            values["rising"] = True
        if surrogates := self.surrogates_of(attack):
            values["surrogates"] = surrogates
        return attacked, values
