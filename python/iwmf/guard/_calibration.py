"""What a guard learns from clean photos. The native module makes it, reads it and writes it."""

import json
import os
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._arguments import text as checked_text
from .._errors import MissingFileError, SettingError, needing_extra


class Rate(NamedTuple):
    """A share, and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        value, low, high = (np.format_float_positional(100 * share, 3, fractional=False, trim="-") for share in self)
        return f"{value}% ({low} to {high})"


def path_of(file: Any) -> str:
    if not isinstance(file, str | os.PathLike):
        raise SettingError(f"file must be a path, but is {type(file).__name__}")
    return os.path.expanduser(os.fsdecode(file))


def existing_path(file: Any) -> str:
    if not os.path.lexists(path := path_of(file)):
        raise MissingFileError(f"{path}: there is no such file")
    return path


class Calibration:
    """A guard's thresholds, what they cost, and what they were made for. `Guard.calibrated` makes one."""

    def __init__(self, native: _native.Calibration) -> None:
        if not isinstance(native, _native.Calibration):
            raise SettingError("a Calibration comes from Guard.calibrated, Calibration.load or Calibration.from_json")
        self._native = native
        self._record: dict[str, Any] = json.loads(native.to_json())
        self._pairs: dict[str, Any] = self._record["verification"] or {}

    @staticmethod
    def load(file: "str | os.PathLike[str]") -> "Calibration":
        """Reads what `save` wrote, in any interface and any earlier release."""
        return Calibration(_native.Calibration.load(existing_path(file)))

    def save(self, file: "str | os.PathLike[str]") -> None:
        """Writes it as JSON. It holds no photo, and no one's embedding."""
        self._native.save(path_of(file))

    @staticmethod
    def from_json(text: str) -> "Calibration":
        """Reads what `to_json` returned."""
        return Calibration(_native.Calibration.from_json(checked_text("text", text)))

    def to_json(self) -> str:
        """The text of its file."""
        return self._native.to_json()

    def plot(self, file: "str | os.PathLike[str] | None" = None) -> Any:
        """Draws the distributions of its scores and their ROC curves. Returns the Matplotlib figure, and saves it."""
        if not self._pairs.get("scores", {}).get("genuine"):
            raise SettingError("this calibration holds no scores: calibrate with people, or on pairs")
        with needing_extra("evaluate", "a plot"):
            from ._plot import plot_scores
        figure = plot_scores(self._pairs)
        if file is not None:
            figure.savefig(path_of(file), dpi=110)
        return figure

    @property
    def outputs(self) -> str:
        """What the model returns: "embeddings", "logits" or "probabilities"."""
        return str(self._record["model"]["outputs"])

    @property
    def size(self) -> tuple[int, int]:
        """The height and width that every image is resized to, before it is purified."""
        size = self._record["model"]["size"]
        return size["height"], size["width"]

    @property
    def agreement_threshold(self) -> float:
        """An image whose agreement is lower is suspected."""
        return float(self._record["agreement_threshold"])

    @property
    def noise_threshold(self) -> float | None:
        """An image whose noise is higher is suspected. None if there is no such test."""
        threshold: float | None = self._record["noise_threshold"]
        return threshold

    @property
    def score_threshold(self) -> float | None:
        """The purified photo's score must be above it. None if there were no pairs."""
        return self._pairs.get("score_threshold")

    @property
    def raw_score_threshold(self) -> float | None:
        """The raw photo's score must be above it. None if there were no pairs."""
        return self._pairs.get("raw_score_threshold")

    @property
    def hardened_score_threshold(self) -> float | None:
        """The hardened copy's score must be above it. None if there was no such copy."""
        return (self._pairs.get("hardened") or {}).get("score_threshold")

    @property
    def false_alarms(self) -> Rate:
        """The share of clean images that are suspected."""
        return Rate(**self._record["false_alarms"])

    @property
    def false_accepts(self) -> Rate | None:
        """The share of ordinary impostors who get in. None if there were no pairs."""
        return Rate(**self._pairs["false_accepts"]) if self._pairs else None

    @property
    def genuine_rejected(self) -> Rate | None:
        """The share of genuine photos that fail any test. None if there were no pairs."""
        return Rate(**self._pairs["genuine_rejected"]) if self._pairs else None

    @property
    def left_out(self) -> dict[int, str]:
        """The photos, or with pairs the people, that were not used: each one's place in its list, and why."""
        return {item["index"]: item["reason"] for item in self._record["left_out"]}

    def __reduce__(self) -> tuple[Any, ...]:
        return Calibration.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        rates = [(name, getattr(self, name)) for name in ("genuine_rejected", "false_accepts", "false_alarms")]
        listed = ", ".join(f"{name.replace('_', ' ')} {rate}" for name, rate in rates if rate)
        listed += f"; left out: {list(self.left_out)}" if self.left_out else ""
        return f"<iwmf.Calibration on {self._record['photos']} photos: {listed}>"
