"""What has been measured so far, kept in a folder so that a long run can stop and go on."""

import json
from pathlib import Path
from typing import Any

from ._errors import EvaluationError

VERSION = 1  # of the format
REVISION = 2  # of the attacks and intervals, in each line. Release 0.1.0 wrote none.
CLEAN = "clean"  # in place of an attack
LATER_KEYS = {"seed", "weights", "data"}  # of the set-up, which release 0.1.0 did not record
Result = dict[str, Any]


def is_old(result: Result) -> bool:
    return "revision" not in result


def is_too_weak(result: Result) -> bool:
    """Square used to stop improving at the threshold."""
    return is_old(result) and result["attack"].startswith("square:")


def is_wrong(result: Result) -> bool:
    """The EER's interval used to be far too narrow."""
    return is_too_weak(result) or (is_old(result) and "EER" in result.get("figures", {}))


class Results:
    """results.jsonl: the set-up, then one line for each row under each attack."""

    def __init__(self, folder: Path, setup: dict[str, Any]) -> None:
        self.file = folder / "results.jsonl"
        self.setup: dict[str, Any] = {"version": VERSION} | setup
        folder.mkdir(parents=True, exist_ok=True)
        if not self.file.exists():
            self.add(self.setup)
        stored = {key: self.setup.get(key) for key in LATER_KEYS} | self.lines()[0]
        if differing := [key for key in [*self.setup, "slice"] if stored.get(key) != self.setup.get(key)]:
            what = {"weights": "model", "data": "set of images"}.get(differing[0], differing[0])
            raise EvaluationError(f"{folder} holds results for another {what}; choose another output folder")

    def lines(self) -> list[Result]:
        try:
            return [json.loads(line) for line in self.file.read_text(encoding="utf-8").splitlines()] or [{}]
        except ValueError as error:
            raise EvaluationError(f"{self.file} is damaged: {error}") from error

    def add(self, result: Result) -> None:
        with self.file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(result) + "\n")

    def latest(self) -> dict[tuple[str, str], Result]:
        return {(result["row"], result["attack"]): result for result in self.lines()[1:]}

    def has(self, row: str, attack: str, images: int) -> bool:
        """A wrong result does not count, so it is measured again."""
        result = self.latest().get((row, attack))
        return result is not None and result.get("images") == images and not is_wrong(result)
