"""What has been measured so far, kept in a folder so that a long run can stop and go on."""

import json
from pathlib import Path
from typing import Any

from .._errors import InputError, SettingError

VERSION = 1  # of the format
REVISION = 3  # of the measurements, in each line. The first release wrote none
FILE, USUAL_FRR = "results.jsonl", 0.05
CLEAN = "clean"  # in place of an attack
Result = dict[str, Any]


def is_old(result: Result) -> bool:
    """Earlier releases did not record the purifier's weights, so such a result is measured again when asked for."""
    return result.get("revision", 1) < REVISION


def is_too_weak(result: Result) -> bool:
    """The first release's Square stopped improving at the threshold."""
    return "revision" not in result and result["attack"].startswith("square:")


def read_lines(file: Path) -> list[Result]:
    try:
        return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()] or [{}]
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from error


def frr_for(given: float | None, task: str, folder: Path | None) -> float | None:
    """The FRR at which defences are compared, or None for each one's own. A run that has begun keeps its own."""
    if given is not None or task == "classification":
        return given or None
    return read_lines(folder / FILE)[0].get("frr") if folder and (folder / FILE).exists() else USUAL_FRR


class Results:
    """results.jsonl: the set-up, then one line for each defence, under the key "row", and each attack."""

    def __init__(self, folder: Path, setup: Result) -> None:
        self.file = folder / FILE
        self.setup: Result = {"version": VERSION} | setup
        folder.mkdir(parents=True, exist_ok=True)
        if not self.file.exists():
            self.add(self.setup)
        stored = self.lines()[0]
        for key, value in self.setup.items():
            is_known = stored.get(key) is not None or key in (
                "version",
                "labels",
                "slice",
                "frr",
            )  # releases have added keys
            if is_known and stored.get(key) != value:
                raise self.of_another({"digest": "model", "data": "set of images"}.get(key, key))

    def of_another(self, what: str) -> SettingError:
        return SettingError(f"{self.file.parent} holds results for another {what}; choose another output folder")

    def lines(self) -> list[Result]:
        return read_lines(self.file)

    def add(self, result: Result) -> None:
        with self.file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(result) + "\n")

    def latest(self) -> dict[tuple[str, str], Result]:
        """By defence and attack. Once a defence has other weights or settings, its earlier results do not count."""
        lines = self.lines()[1:]
        digests = {line["row"]: line.get("digest") for line in lines}
        return {
            (line["row"], line["attack"]): line for line in lines if line.get("digest") in (None, digests[line["row"]])
        }

    def current(self, defence: str, attack: str, digest: str) -> Result:
        """The result that was measured with the weights and settings of this digest, or an empty one."""
        result = self.latest().get((defence, attack), {})
        return result if result.get("digest") == digest else {}
