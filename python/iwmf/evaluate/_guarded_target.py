"""A target whose verdicts come from `iwmf.Guard`, and the loss of an adaptive attack on its rule."""

import json
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from .. import Calibration, Guard
from ..attacks import margins_of
from ..models import DifferentiableModel, digest
from ..torch._measures import brightened, score_thresholds
from ._defences import Purification
from ._figures import rate
from ._filters import Differentiable, to_bytes
from ._results import Result
from ._target import Target, success_figures
from ._tasks import Task, Verification

SOFTNESS = 0.05  # of the minimum over margins, in units of cosine
SOFTNESS_IN_TRANSFER = 0.3  # nearly their mean: which margin is smallest for one model says little of another
RULE = 2  # rises when calibration changes, so that stored results are measured again
LIKENESS_PENALTY = 5  # as in guard/usability.hpp


class Verdicts(NamedTuple):
    yes: torch.Tensor  # accepted, or of the right class
    suspected: torch.Tensor
    agreement: torch.Tensor
    retake: torch.Tensor
    wins: torch.Tensor
    margin: torch.Tensor


class GuardedTarget(Target):
    """An attack succeeds only by a wrong verdict that is not suspected."""

    defence: Purification
    rule: Any
    softness, exposure = SOFTNESS, 0.0

    def __init__(
        self,
        name: str,
        task: Task,
        defence: Purification,
        tuning: Task,
        false_alarms: float,
        hardened: DifferentiableModel | None = None,
    ) -> None:
        super().__init__(name, task, defence)
        self.tuning, self.false_alarms, self.hardened = tuning, false_alarms, hardened
        self.impersonates = isinstance(task, Verification) and not task.dodging
        self.digest = digest(self.digest, RULE, tuning.digest(), false_alarms, hardened and hardened.digest)[:16]

    def make_guard(self, calibration: Calibration | None) -> None:
        """Without a calibration, it makes one on the tuning images."""

        def on_arrays(model: DifferentiableModel) -> Any:
            return lambda pixels: model.outputs(torch.tensor(pixels).permute(0, 3, 1, 2))

        tuning, hardened = self.tuning, self.hardened and on_arrays(self.hardened)
        self.guard = Guard(on_arrays(self.task.model), self.defence.purifier, calibration, hardened=hardened)
        if calibration is None:
            options: dict[str, Any] = self.defence.call_options() | {
                "false_alarms": self.false_alarms,
                "progress": False,
            }
            if isinstance(tuning, Verification):
                options |= {"genuine": to_bytes(tuning.genuine), "false_accepts": tuning.far}
                options |= {"false_rejects": tuning.frr} if hardened else {}
            photos = tuning.photos if isinstance(tuning, Verification) else tuning.images
            self.guard = self.guard.calibrated(to_bytes(photos), **options)
        self.rule = self.guard.calibration
        if isinstance(self.task, Verification):
            stored = json.loads(self.rule.to_json())["verification"]
            self.verification, self.usability, self.exposure = stored, stored["usability"], stored["exposure"]
            self.crowds = torch.tensor(self.usability["crowds"]).view(-1, self.task.enrolled.shape[1])

    def calibrate(self, stored: Result) -> Result:
        self.make_guard(Calibration.from_json(stored["calibration"]) if stored else None)
        return stored or self.on_clean_images()

    def with_model(self, model: DifferentiableModel) -> Target:
        other = GuardedTarget(self.name, self.task.with_model(model), self.defence, self.tuning, self.false_alarms)
        other.softness = SOFTNESS_IN_TRANSFER
        other.make_guard(None)
        return other

    def behind_brightening(self, defended: Differentiable, images: torch.Tensor) -> torch.Tensor:
        return defended(brightened(images, self.exposure))

    def verdicts(self, images: torch.Tensor, cases: torch.Tensor) -> Verdicts:
        task, pixels = self.task, to_bytes(images)
        if isinstance(task, Verification):
            verdict: Any = self.guard.verify(pixels, task.enrolled[cases].numpy(), **self.defence.call_options())
            yes = torch.tensor(verdict.accepted)
            passing = [
                verdict.score - score_thresholds(images, self.verification).numpy(),
                verdict.raw_score - self.rule.raw_score_threshold,
            ]
            if self.hardened:
                passing.append(verdict.hardened_score - self.rule.hardened_score_threshold)
            margins = self.face_margins(torch.tensor(np.stack(passing, 1)), torch.tensor(verdict.agreement))
        else:
            verdict = self.guard.classify(pixels, **self.defence.call_options())
            yes = torch.tensor(verdict.label.astype(np.int64)) == task.labels[cases]
            gaps = 1 / torch.tensor(verdict.agreement) - 1
            margins = self.class_margins(torch.tensor(verdict.scores).log_softmax(1), gaps, cases)
        margin = margins.amin(1).float()
        suspected, agreement, retake = map(torch.tensor, (verdict.suspected, verdict.agreement, verdict.retake))
        wins = yes if self.impersonates else ~yes & ~suspected
        margin = torch.where(wins, margin.clamp_min(1e-6), margin.clamp_max(-1e-6))  # a retake shows in no score
        return Verdicts(yes, suspected, agreement, retake, wins, margin)

    def margins(self, images: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        return self.verdicts(images, cases).margin

    def errors(self, honest: torch.Tensor) -> torch.Tensor:
        found = self.verdicts(honest, torch.arange(len(honest)))
        return ~found.yes | found.suspected

    def matching_margins(
        self, images: torch.Tensor, raw: torch.Tensor, purified: torch.Tensor, templates: torch.Tensor
    ) -> torch.Tensor:
        """Of the two scores, and of the likeness to the crowds of unusable photos, as guard/rule.hpp tests them."""
        # The column of zeros stands for the negative cosines, and for a calibration that has no crowds.
        likeness, enrolled = (F.pad(F.normalize(each) @ self.crowds.T, (1, 0)).relu() for each in (raw, templates))
        penalty = LIKENESS_PENALTY * ((likeness * enrolled).amax(1) - self.usability["usual_likeness"] ** 2).relu()
        margins = [
            F.cosine_similarity(purified, templates) - score_thresholds(images, self.verification),
            F.cosine_similarity(raw, templates) - penalty - self.rule.raw_score_threshold,
            self.usability["most_likeness"] - likeness.amax(1),
        ]
        return torch.stack(margins, 1)

    def face_margins(self, passing: torch.Tensor, agreement: torch.Tensor) -> torch.Tensor:
        """Each must be over 0. An impostor must pass every test of a match, and one who dodges need only fail one."""
        match = passing if self.impersonates else -passing.amin(1, keepdim=True)
        return torch.column_stack([match, agreement - self.rule.agreement_threshold])

    def class_margins(self, purified: torch.Tensor, gaps: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        """The agreement is 1 / (1 + the largest gap between a class's raw and purified log-probabilities)."""
        wrong = margins_of(purified, self.task.labels[cases])
        widest = max(1 / self.rule.agreement_threshold - 1, 1e-6)
        return torch.stack([wrong, widest - gaps], 1) / (2 * widest)  # which puts them on a cosine's scale

    def objective(self, images: torch.Tensor, defended: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """A soft minimum of the margins. The raw model is easy to move, so its tests settle a little further ahead."""
        raw, purified = self.task.model(torch.cat([images, defended])).chunk(2)
        if isinstance(self.task, Verification):
            passing = self.matching_margins(images, raw, purified, self.task.enrolled[cases])
            if self.hardened:
                score = F.cosine_similarity(self.hardened(images), self.task.enrolled[cases])
                passing = torch.column_stack([passing, score - self.rule.hardened_score_threshold])
            margins = self.face_margins(passing, F.cosine_similarity(raw, purified))
        else:
            raw, purified = raw.log_softmax(1), purified.log_softmax(1)
            gaps = (raw - purified).abs()
            margins = self.class_margins(
                purified, (gaps * (10 * F.normalize(gaps.detach(), torch.inf)).softmax(1)).sum(1), cases
            )
        return -self.softness * (margins / -self.softness).logsumexp(1), margins.amin(1)

    def on_clean_images(self) -> Result:
        """A suspected or unusable image counts as an error, since its answer is not used."""
        images = self.task.honest()
        found = self.verdicts(images, torch.arange(len(images)))
        figures = {"clean error": rate(~found.yes | found.suspected), "false alarms": rate(found.suspected)}
        figures["unsuspected error"] = rate(~found.yes & ~found.suspected)
        return {
            "figures": figures | ({"retakes": rate(found.retake)} if isinstance(self.task, Verification) else {}),
            "threshold": self.rule.score_threshold or 0,
            "least agreement": self.rule.agreement_threshold,
            "agreements": found.agreement.tolist(),
            "calibration": self.rule.to_json(),
        }

    def score(self, attacked: torch.Tensor, samples: int) -> Result:
        verdicts = self.verdicts(attacked.repeat(samples, 1, 1, 1), torch.arange(len(attacked)).repeat(samples))
        found, is_face = Verdicts(*(field.view(samples, -1) for field in verdicts)), isinstance(self.task, Verification)
        scored = success_figures(found.wins, 2 * found.wins.sum(0) >= samples)
        scored["figures"] |= {"suspected": rate(found.suspected)} | ({"retakes": rate(found.retake)} if is_face else {})
        if not self.impersonates:
            scored["figures"][f"{'recognised' if is_face else 'right'} or suspected"] = rate(~found.wins)
        return scored | {"agreements": found.agreement[0].tolist()}
