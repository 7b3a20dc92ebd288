"""What became of the files of a job, or of a part of it."""

import dataclasses
from typing import Any

from ._step import Result


@dataclasses.dataclass
class Tally:
    """It passes through JSON as its `vars`."""

    counts: dict[str, int] = dataclasses.field(default_factory=dict)
    fields: dict[str, dict[str, dict[str, Any]]] = dataclasses.field(default_factory=dict)  # by topic, then by field
    failed: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    verdicts: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)  # of loose files
    warnings: list[str] = dataclasses.field(default_factory=list)
    scales: list[int] = dataclasses.field(default_factory=lambda: [0, 0])  # the largest finest and coarsest

    def count(self, what: str, number: int = 1) -> None:
        self.counts[what] = self.counts.get(what, 0) + number

    def note(self, topic: str, field: str, example: str, number: int = 1) -> None:
        entry = self.fields.setdefault(topic, {}).setdefault(field, {"count": 0, "example": example})
        entry["count"] += number
        entry["example"] = min(entry["example"], example)  # whichever part finishes first

    def fail(self, file: str, error: object, **place: Any) -> None:
        self.count("failed")
        self.failed.append({"file": file, **place, "error": " ".join(str(error).split()) or type(error).__name__})

    def image(self, result: Result, field: str, example: str) -> None:
        self.count("images")
        self.note("purified", field, example)
        self.scales = list(map(max, self.scales, result.scales))
        for alarm in sorted(result.verdict.keys() - {"agreement"}):
            self.count(alarm, result.verdict[alarm])

    def add(self, other: "Tally") -> None:
        for what, number in other.counts.items():
            self.count(what, number)
        for topic, fields in other.fields.items():
            for field, entry in fields.items():
                self.note(topic, field, entry["example"], entry["count"])
        self.scales = list(map(max, self.scales, other.scales))
        self.failed += other.failed
        self.verdicts |= other.verdicts
        self.warnings += [warning for warning in other.warnings if warning not in self.warnings]
