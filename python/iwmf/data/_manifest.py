"""What a job keeps in TARGET: the manifest, and a receipt for each part that is done, by which it goes on.

Workers save receipts in a folder. When a run ends they are folded into one file, since torchvision's ImageFolder would
take even a hidden folder for a class.
"""

import copy
import dataclasses
import json
import re
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .. import __version__
from .._errors import FileError, SettingError
from ._plan import Part
from ._stores import Store, is_own
from ._tally import Tally


@dataclasses.dataclass
class Receipt:
    """It passes through JSON as its `vars`."""

    tally: dict[str, Any]
    max_pixels: int
    again: bool = False  # a whole file failed, perhaps only this time


def save_receipt(target: Store, part: str, receipt: Receipt) -> None:
    target.write(f"{target.own('work')}/{part}.json", json.dumps(vars(receipt)).encode())


def _differences(before: Any, now: Any, name: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before | now:
            yield from _differences(before.get(key), now.get(key), key)
    elif before != now:
        yield f"{name} was {json.dumps(before)}, and is now {json.dumps(now)}"


def _absent(failed: list[dict[str, Any]]) -> set[str]:
    """The files that failed as a whole."""
    return {entry["file"] for entry in failed if entry.keys() == {"file", "error"}}


class Manifest:
    """`job` is all that decides the output's bytes, but for the seed. Making one writes nothing."""

    def __init__(self, target: Store, job: dict[str, Any], seed: int | None) -> None:
        self._target, self._name = target, target.own("manifest.json")
        self.address = target.address(self._name)
        self._written = {file.name: file.size for file in target.files(is_own)}
        earlier = self._read(self._name) if self._written else None
        if self._written and earlier is None:
            what = "exists" if target.only else "has files"
            raise SettingError(f"{target.address(target.only)} {what}, and no manifest: choose a new TARGET")
        if seed is None:
            seed = earlier["seed"] if earlier else secrets.randbits(53)  # 53 bits survive every reader of JSON
        self.seed = seed
        self._job = json.loads(json.dumps(job | {"seed": seed}))
        self._earlier: dict[str, Any] = earlier or {}
        self.begun_by = earlier.get("begun_by", earlier["version"]) if earlier else __version__
        if earlier and (changes := self._changes(earlier)):
            raise SettingError(
                f"{target.address(target.only)} was begun with other settings ({'; '.join(changes[:3])}): "
                "use the same, or choose a new TARGET"
            )
        self._receipts: dict[str, Receipt] = {}
        self.stale: list[str] = []  # the files in TARGET that nothing in SOURCE gives any more

    def _changes(self, earlier: dict[str, Any]) -> list[str]:
        """Patterns may be added, which is how ambiguous files are settled."""
        now = copy.deepcopy(self._job)
        for name in ("copy", "purify"):
            if set(earlier["output"].get(name, ())) <= set(now["output"][name]):
                now["output"][name] = earlier["output"].get(name)
        if earlier["version"] == "0.1.0":  # it had no scales, students, or digest of built-in or downloaded weights
            for stage in now["settings"].get("stages", [now["settings"]]):
                stage.pop("multiscale", None)
                stage.pop("distilled", None)
            now["sha256"] = {name: now["sha256"].get(name) for name in earlier["sha256"]}
        return list(_differences({key: earlier.get(key) for key in now}, now, ""))

    def _read(self, name: str) -> Any:
        if not self._target.stat(name):
            return None
        try:
            return dict(json.loads(self._target.read(name)))
        except (ValueError, TypeError):
            raise FileError(f"{self._target.address(name)} is damaged: choose a new TARGET") from None

    def _read_receipt(self, name: str) -> Any:
        try:
            return json.loads(self._target.read(name))
        except (ValueError, FileNotFoundError):  # the power failed before it reached the disk
            return None

    def begin(self, parts: list[Part], max_pixels: int) -> list[Part]:
        """Returns the parts that are still to do."""
        target, work = self._target, self._target.own("work")
        earlier = self._earlier
        # Verdicts that lack `retake` would give the shards two schemas.
        outdated = earlier.get("version") == "0.1.0" and earlier["guard"]
        if earlier and not outdated and earlier["output"]["copy"] == self._job["output"]["copy"]:
            saved = self._read_receipt(target.own("parts.json")) or {}
            names = [file.name for file in target.files_in(work) if file.name.endswith(".json")]
            with ThreadPoolExecutor(16) as pool:  # an object store takes a while to answer
                for name, receipt in zip(names, pool.map(self._read_receipt, names), strict=True):
                    saved[name.removeprefix(f"{work}/").removesuffix(".json")] = receipt
            for part in parts:
                if saved.get(part.id) and self._is_done(part, receipt := Receipt(**saved[part.id]), max_pixels):
                    self._receipts[part.id] = receipt
        self._save({"finished": False})
        return [part for part in parts if part.id not in self._receipts]

    def _is_done(self, part: Part, receipt: Receipt, max_pixels: int) -> bool:
        failed = receipt.tally["failed"]
        patterns = self._earlier["output"].get("purify", []), self._job["output"]["purify"]
        if receipt.again or (failed and (receipt.max_pixels != max_pixels or patterns[0] != patterns[1])):
            return False
        absent = _absent(failed)
        # Small files are not synced, so a power failure can leave one empty though its receipt is whole.
        return all(self._written.get(new, -1) >= min(size, 1) or name in absent for name, new, size in part.files)

    def add(self, part: str, receipt: Receipt) -> None:
        self._receipts[part] = receipt

    def finish(self, parts: list[Part], tally: Tally) -> None:
        """Adds every part to `tally`."""
        for part in parts:
            tally.add(Tally(**self._receipts[part.id].tally))
        tally.failed.sort(key=lambda entry: entry["file"])
        absent = _absent(tally.failed)
        current = {output for part in parts for name, output, _ in part.files if name not in absent}
        self.stale = sorted(name for name in self._written.keys() - current if not re.search(r"(^|/)\.[^/]*/", name))
        counts = dict.fromkeys(("images", "failed", "records", "shards", "other_files"), 0) | tally.counts
        verdicts = {"verdicts": dict(sorted(tally.verdicts.items()))} if tally.verdicts else {}
        self._save(
            {"finished": True, "counts": counts, "failed": tally.failed, "scales": tally.scales, "stale": self.stale}
            | tally.fields
            | verdicts
        )

    def _save(self, outcome: dict[str, Any]) -> None:
        """In this order, a kill at any point loses no receipt, and leaves none of other settings."""
        receipts = {part: vars(receipt) for part, receipt in self._receipts.items()}
        self._target.write(self._target.own("parts.json"), json.dumps(receipts).encode())
        self._target.remove_folder(self._target.own("work"))
        versions = {"version": __version__, "begun_by": self.begun_by}
        self._target.write(self._name, json.dumps(versions | self._job | outcome, indent=1).encode() + b"\n")
        self._target.remove_folder(self._target.own("work"))
