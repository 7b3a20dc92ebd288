"""What has been measured so far, kept in a folder so that a long run can stop and go on."""

import json
from pathlib import Path
from typing import Any

from ._errors import EvaluationError

VERSION = 1
CLEAN = "clean"  # in place of an attack
Result = dict[str, Any]


class Results:
    """results.jsonl: the set-up, then one line for each row under each attack."""

    def __init__(self, folder: Path, setup: dict[str, Any]) -> None:
        self.file = folder / "results.jsonl"
        self.setup: dict[str, Any] = {"version": VERSION} | setup
        folder.mkdir(parents=True, exist_ok=True)
        if not self.file.exists():
            self.add(self.setup)
        stored = self.lines()[0]
        if differing := [key for key, value in self.setup.items() if stored.get(key) != value]:
            raise EvaluationError(f"{folder} holds results for another {differing[0]}; choose another output folder")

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
        return self.latest().get((row, attack), {}).get("images") == images
