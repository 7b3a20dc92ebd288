"""Rows whose verdicts come from `iwmf.Guard`, and the loss of an attacker who knows its rule."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

import iwmf

from ..torch._purifier import next_seed
from ._defences import Native
from ._figures import rate
from ._filters import to_bytes
from ._models import Model
from ._results import Result
from ._rows import Row
from ._tasks import Calibration, Task, Verification, margins_of, success_figures

SOFTNESS = 0.05  # of the minimum over margins, in units of cosine


def purifier_row(row: str) -> str | None:
    """What follows `guard:`. None for a row that is no guard."""
    name, _, rest = row.partition(":")
    return (rest or "iwmf-diff") if name == "guard" else None


def soft_minimum(*margins: torch.Tensor) -> torch.Tensor:
    return -SOFTNESS * (torch.stack(margins) / -SOFTNESS).logsumexp(0)


class GuardRow(Row):
    """The attacker wins only by a wrong verdict that is not suspected. `stored` is a calibration, as JSON."""

    def __init__(self, task: Task, defence: Native, tuning: Task, false_alarms: float, stored: str | None) -> None:
        super().__init__(task, defence, Calibration({}))
        self.native, self.tuning, self.false_alarms = defence, tuning, false_alarms

        def model(pixels: np.ndarray) -> np.ndarray:
            return task.model.outputs(torch.tensor(pixels).permute(0, 3, 1, 2)).numpy()

        self.guard = iwmf.Guard(model, defence.purifier, iwmf.Calibration.from_json(stored) if stored else None)
        if not stored:
            photos = [tuning.photos, tuning.genuine] if isinstance(tuning, Verification) else [tuning.images]
            rates = {"false_accepts": tuning.false_accept_rate} if isinstance(tuning, Verification) else {}
            self.guard = self.guard.calibrated(
                *map(to_bytes, photos), false_alarms=false_alarms, **rates, **self.call()
            )
        self.rule: Any = self.guard.calibration

    def call(self) -> dict[str, Any]:
        seed = next_seed() if self.native.seed is None else self.native.seed
        return {"seed": seed, "threads": self.native.threads, "layout": "nhwc"}

    def with_model(self, model: Model) -> Row:
        return GuardRow(self.task.with_model(model), self.native, self.tuning, self.false_alarms, None)

    def verdicts(self, images: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Whether the guard says yes (accepted, or the right class), whether it suspects, the agreement and margin."""
        task, verdict = self.task, None
        if isinstance(task, Verification):
            verdict = self.guard.verify(to_bytes(images), task.enrolled[cases].numpy(), **self.call())
            yes, scores = verdict.accepted, (torch.tensor(verdict.score), torch.tensor(verdict.raw_score))
            margins = self.face_margins(*scores, torch.tensor(verdict.agreement))
        else:
            verdict = self.guard.classify(to_bytes(images), **self.call())
            yes = verdict.label == task.labels[cases].numpy()
            wrong = margins_of(self.logits_of(torch.tensor(verdict.scores)), task.labels[cases])
            margins = [SOFTNESS * wrong, torch.tensor(verdict.agreement) - self.rule.agreement_threshold]
        margin = torch.stack(margins).amin(0).float()
        return torch.tensor(yes), torch.tensor(verdict.suspected), torch.tensor(verdict.agreement), margin

    def margins(self, images: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        return self.verdicts(images, cases)[3]

    def face_margins(self, score: torch.Tensor, raw: torch.Tensor, agreement: torch.Tensor) -> list[torch.Tensor]:
        """All must be over 0. An impostor must pass both scores, and one who dodges need only fail one."""
        passing = [score - self.rule.score_threshold, raw - self.rule.raw_score_threshold]
        unsuspected = agreement - self.rule.agreement_threshold
        return [-torch.minimum(*passing), unsuspected] if self.task.labels[0] else [*passing, unsuspected]

    def logits_of(self, scores: torch.Tensor) -> torch.Tensor:
        return scores.clamp_min(1e-30).log() if self.rule.outputs == "probabilities" else scores

    def judge(self, images: torch.Tensor, defended: torch.Tensor, cases: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """A soft minimum of the margins."""
        raw, purified = self.task.model(torch.cat([images, defended])).chunk(2)
        if isinstance(self.task, Verification):
            scores = [self.task.logits(outputs, cases, 0)[:, 1] for outputs in (purified, raw)]
            margins = self.face_margins(scores[0], scores[1], F.cosine_similarity(raw, purified))
            return soft_minimum(*margins), torch.stack(margins).amin(0)
        raise NotImplementedError("the guard's agreement of class scores")

    def on_clean_images(self) -> Result:
        """A suspected image counts as an error, since its answer is not used."""
        images = self.task.genuine if isinstance(self.task, Verification) else self.task.images
        yes, suspected, agreement, _ = self.verdicts(images, torch.arange(len(images)))
        figures = {"clean error": rate(~yes | suspected), "false alarms": rate(suspected)}
        thresholds = {"threshold": self.rule.score_threshold or 0, "least agreement": self.rule.agreement_threshold}
        kept = {"scores": [], "agreements": agreement.tolist(), "calibration": self.rule.to_json()}
        return {"figures": figures | {"unsuspected error": rate(~yes & ~suspected)}} | thresholds | kept

    def score(self, attacked: torch.Tensor, draws: int) -> Result:
        verdicts = self.verdicts(attacked.repeat(draws, 1, 1, 1), torch.arange(len(attacked)).repeat(draws))
        yes, suspected, agreement, _ = (field.view(draws, -1) for field in verdicts)
        is_face = isinstance(self.task, Verification)
        impersonates = is_face and not self.task.labels[0]
        wins = yes if impersonates else ~yes & ~suspected
        figures = success_figures(wins, 2 * wins.sum(0) >= draws) | {"suspected": rate(suspected)}
        if not impersonates:
            figures[f"{'recognised' if is_face else 'right'} or suspected"] = rate(~wins)
        return {"figures": figures, "wins": wins.double().mean(0).tolist(), "agreements": agreement[0].tolist()}
