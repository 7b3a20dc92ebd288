"""Rows whose verdicts come from `iwmf.Guard`, and the loss of an attacker who knows its rule."""

from typing import Any, NamedTuple, cast

import numpy as np
import torch
import torch.nn.functional as F

from .. import Calibration as Rule
from .. import Guard
from ..models import DifferentiableModel as Model
from ..torch._purifier import next_seed
from ._defences import Native
from ._figures import rate
from ._filters import to_bytes
from ._results import Result
from ._rows import Row
from ._tasks import Calibration, Task, Verification, margins_of, success_figures

SOFTNESS = 0.05  # of the minimum over margins, in units of cosine
SOFTNESS_IN_TRANSFER = 0.3  # nearly their mean: which margin is smallest for one model says little of another


def purifier_row(row: str) -> str | None:
    """What follows `guard:`. None for a row that is no guard."""
    name, _, rest = row.partition(":")
    return (rest or "iwmf-diff") if name == "guard" else None


class Verdicts(NamedTuple):
    yes: torch.Tensor  # accepted, or of the right class
    suspected: torch.Tensor
    agreement: torch.Tensor
    noisy: torch.Tensor
    margin: torch.Tensor


class GuardRow(Row):
    """The attacker wins only by a wrong verdict that is not suspected. `stored` is a calibration, as JSON."""

    softness = SOFTNESS

    def __init__(self, task: Task, defence: Native, tuning: Task, false_alarms: float, stored: str | None) -> None:
        super().__init__(task, defence, Calibration({}))
        self.native, self.tuning, self.false_alarms = defence, tuning, false_alarms

        def model(pixels: np.ndarray) -> np.ndarray:
            return task.model.outputs(torch.tensor(pixels).permute(0, 3, 1, 2)).numpy()

        self.guard = Guard(model, defence.purifier, Rule.from_json(stored) if stored else None)
        if not stored:
            options: dict[str, Any] = self.call() | {"false_alarms": false_alarms}
            if isinstance(tuning, Verification):
                options |= {"genuine": to_bytes(tuning.genuine), "false_accepts": tuning.false_accept_rate}
            photos = tuning.photos if isinstance(tuning, Verification) else tuning.images
            self.guard = self.guard.calibrated(to_bytes(photos), **options)
        self.rule = cast(Any, self.guard.calibration)
        self.noise_limit = self.rule.noise_threshold

    def call(self) -> dict[str, Any]:
        seed = next_seed() if self.native.seed is None else self.native.seed
        return {"seed": seed, "threads": self.native.threads, "layout": "nhwc"}

    def with_model(self, model: Model) -> Row:
        other = GuardRow(self.task.with_model(model), self.native, self.tuning, self.false_alarms, None)
        other.softness = SOFTNESS_IN_TRANSFER
        return other

    def verdicts(self, images: torch.Tensor, cases: torch.Tensor) -> Verdicts:
        task, pixels = self.task, to_bytes(images)
        if isinstance(task, Verification):
            verdict: Any = self.guard.verify(pixels, task.enrolled[cases].numpy(), **self.call())
            yes = torch.tensor(verdict.accepted)
            margins = self.face_margins(*map(torch.tensor, (verdict.score, verdict.raw_score, verdict.agreement)))
        else:
            verdict = self.guard.classify(pixels, **self.call())
            yes = torch.tensor(verdict.label.astype(np.int64)) == task.labels[cases]
            gaps = 1 / torch.tensor(verdict.agreement) - 1
            margins = self.class_margins(self.log_chances(torch.tensor(verdict.scores)), gaps, cases)
        margin, noisy = margins.amin(1).float(), ~torch.tensor(verdict.noise_passed)
        if noisy.any():  # it is the same in every draw, so it matters only when it fails
            margin[noisy] = margin.minimum(1 - torch.tensor(verdict.noise).float() / self.noise_limit)[noisy]
        return Verdicts(yes, torch.tensor(verdict.suspected), torch.tensor(verdict.agreement), noisy, margin)

    def margins(self, images: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        return self.verdicts(images, cases).margin

    def face_margins(self, score: torch.Tensor, raw: torch.Tensor, agreement: torch.Tensor) -> torch.Tensor:
        """All of a row must be over 0. An impostor must pass both scores, and one who dodges need only fail one."""
        passing = [score - self.rule.score_threshold, raw - self.rule.raw_score_threshold]
        scores = [-torch.minimum(*passing)] if self.task.labels[0] else passing
        return torch.stack([*scores, agreement - self.rule.agreement_threshold], 1)

    def class_margins(self, purified: torch.Tensor, gaps: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        """The agreement is 1 / (1 + the largest gap between a class's raw and purified log-probabilities)."""
        wrong = margins_of(purified, self.task.labels[cases])
        widest = max(1 / self.rule.agreement_threshold - 1, 1e-6)
        return torch.stack([wrong, widest - gaps], 1) / (2 * widest)  # which puts them on a cosine's scale

    def log_chances(self, scores: torch.Tensor) -> torch.Tensor:
        return scores.clamp_min(1e-30).log() if self.rule.outputs == "probabilities" else scores.log_softmax(1)

    def judge(self, images: torch.Tensor, defended: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """A soft minimum of the margins. The raw model is easy to move, so its tests settle a little further ahead."""
        raw, purified = self.task.model(torch.cat([images, defended])).chunk(2)
        if isinstance(self.task, Verification):
            scores = [self.task.logits(outputs, cases, 0)[:, 1] for outputs in (purified, raw)]
            margins = self.face_margins(scores[0], scores[1], F.cosine_similarity(raw, purified))
        else:
            raw, purified = self.log_chances(raw), self.log_chances(purified)
            gaps = (raw - purified).abs()
            margins = self.class_margins(
                purified, (gaps * (10 * F.normalize(gaps.detach(), torch.inf)).softmax(1)).sum(1), cases
            )
        return -self.softness * (margins / -self.softness).logsumexp(1), margins.amin(1)

    def on_clean_images(self) -> Result:
        """A suspected image counts as an error, since its answer is not used."""
        images = self.task.genuine if isinstance(self.task, Verification) else self.task.images
        yes, suspected, agreement, noisy, _ = self.verdicts(images, torch.arange(len(images)))
        figures = {"clean error": rate(~yes | suspected), "false alarms": rate(suspected)}
        thresholds = {"threshold": self.rule.score_threshold or 0, "least agreement": self.rule.agreement_threshold}
        kept = {
            "scores": [],
            "agreements": agreement.tolist(),
            "noisy": noisy.tolist(),
            "calibration": self.rule.to_json(),
        }
        return {"figures": figures | {"unsuspected error": rate(~yes & ~suspected)}} | thresholds | kept

    def score(self, attacked: torch.Tensor, draws: int) -> Result:
        verdicts = self.verdicts(attacked.repeat(draws, 1, 1, 1), torch.arange(len(attacked)).repeat(draws))
        yes, suspected, agreement, noisy, _ = (field.view(draws, -1) for field in verdicts)
        is_face = isinstance(self.task, Verification)
        impersonates = is_face and not self.task.labels[0]
        wins = yes if impersonates else ~yes & ~suspected
        figures = success_figures(wins, 2 * wins.sum(0) >= draws) | {"suspected": rate(suspected)}
        if not impersonates:
            figures[f"{'recognised' if is_face else 'right'} or suspected"] = rate(~wins)
        first = {"agreements": agreement[0].tolist(), "noisy": noisy[0].tolist()}
        return {"figures": figures, "wins": wins.double().mean(0).tolist()} | first
