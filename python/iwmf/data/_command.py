"""The command `iwmf-data`."""

import argparse
import dataclasses
import hashlib
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

import iwmf

from ._cluster import Cluster, run_parts
from ._columns import row_keys
from ._flags import given, parse, purifier_keywords, with_flags
from ._kinds import is_named_as_tar, shard_suffix
from ._manifest import Manifest
from ._parquet import open_parquet
from ._plan import Part, open_places, plan
from ._step import Options
from ._stores import Store
from ._tally import Tally

_LISTED = 10
_NOTES = {
    "like_masks": "purified, but with so few colours that they may be masks, which --copy leaves as they are",
    "may_hold_images": "copied, though they may hold images in a form that is not read",
}


def _digest(path: str) -> str:
    """Of a file, or of those in a folder."""
    root = Path(path).expanduser()
    digest = hashlib.sha256()
    for file in [root] if root.is_file() else sorted(root.rglob("*")):
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(root).parts):
            with file.open("rb") as opened:
                while block := opened.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()


def _options(flags: argparse.Namespace) -> Options:
    purifier, guard = iwmf.Purifier(**purifier_keywords(flags)), None
    if flags.guard:
        model = iwmf.OnnxModel(flags.guard, **given(flags, ["mean", "std", "bgr"]))
        guard = iwmf.Guard(model, purifier, flags.calibration)
    output = given(flags, ["format", "quality", "max_pixels", "key", "rename"])
    return Options(purifier, guard, copy=tuple(sorted(set(flags.copy))), **output)


def _job(flags: argparse.Namespace, options: Options, source: Store) -> dict[str, Any]:
    files = [name for name in ("model", "guard", "calibration") if os.path.exists(getattr(flags, name) or "")]
    return {
        "version": iwmf.__version__,
        "source": source.address(source.only),
        "method": options.purifier.method,
        "settings": options.purifier.settings,
        "output": {name: getattr(options, name) for name in ("format", "quality", "rename", "copy", "key")},
        "guard": given(flags, ["guard", "calibration", "mean", "std", "bgr"]) or None,
        "sha256": {f"{name}'s content": _digest(getattr(flags, name)) for name in files},
    }


def _check_key(key: str, source: Store, parts: list[Part]) -> None:
    """Before anything is written, since a job cannot go on with another key."""
    names = [name for part in parts for name, _, _ in part.files if shard_suffix(name)]
    tables = [name for name in names if not is_named_as_tar(name)]
    if names and not tables:
        raise iwmf.SettingError("key is for Parquet files, and SOURCE has none: a tar's keys are its members' names")
    for name in tables[:1]:
        with source.open(name) as file:
            row_keys(open_parquet(file).schema_arrow.names, lambda name: [], key)


def _summary(tally: Tally, options: Options) -> tuple[list[str], list[str]]:
    """The lines that are always printed, and the others."""

    def by_field(topic: str, examples: bool) -> str:
        entries = sorted(tally.fields[topic].items(), key=lambda entry: -entry[1]["count"])[:_LISTED]
        shown = [f"{one['count']:,} {field}" + f" (as in {one['example']})" * examples for field, one in entries]
        return ", ".join(shown)

    urgent = []
    for entry in tally.failed[:_LISTED]:
        place = [
            entry["file"],
            entry.get("member"),
            f"row {entry['row']} of {entry['column']}" if "row" in entry else "",
        ]
        urgent.append(": ".join([*filter(None, place), entry["error"]]))
    if len(tally.failed) > _LISTED:
        urgent.append(f"and {len(tally.failed) - _LISTED:,} more failed, which the manifest lists")
    urgent += [f"{note}: {by_field(topic, True)}" for topic, note in _NOTES.items() if topic in tally.fields]
    urgent += map(with_flags, tally.warnings)
    if options.copy and "copied_by_request" not in tally.fields:
        urgent.append("--copy matched nothing")
    if not tally.counts.get("images") and not tally.failed:
        urgent.append("no images were found")
    labels = {"purified": "purified", "copied_by_request": "copied as asked", "left_out": "left out, as out of date"}
    return urgent, [f"{label}: {by_field(topic, False)}" for topic, label in labels.items() if topic in tally.fields]


def _run(arguments: list[str]) -> int:
    flags, start = parse(arguments), time.monotonic()
    options = _options(flags)
    source, target = open_places(flags.source, flags.output)
    manifest = Manifest(target, _job(flags, options, source), flags.seed)
    options = dataclasses.replace(options, seed=manifest.seed)
    tally = Tally()
    parts = plan(source, target, options, tally)
    if options.key:
        _check_key(options.key, source, parts)

    left = manifest.begin(parts, options.max_pixels)
    if len(left) < len(parts) and not flags.quiet:
        print(f"going on: {len(parts) - len(left):,} of {len(parts):,} parts are done", file=sys.stderr)
    cluster = Cluster(flags.address, flags.cpus, flags.worker_cpus, flags.dashboard, flags.quiet)
    for part, receipt in run_parts(left, source, target, options, cluster) if left else ():
        manifest.add(part, receipt)
    manifest.finish(parts, tally)

    urgent, others = _summary(tally, options)
    images, failed = tally.counts.get("images", 0), len(tally.failed)
    suspected = f", {tally.counts.get('suspected', 0):,} suspected" if options.guard is not None else ""
    total = f"{images:,} images{suspected}, {failed:,} failed, {time.monotonic() - start:,.1f} s"
    if urgent or not flags.quiet:
        print(*others, *urgent, f"{total}; the manifest is {manifest.address}", sep="\n", file=sys.stderr)
    return 1 if failed or not images else 0


def main(arguments: list[str]) -> int:
    try:
        return _run(arguments)
    except (iwmf.Error, OSError, ValueError) as error:
        print(f"iwmf-data: {with_flags(' '.join(str(error).split()))}", file=sys.stderr)
        return 2 if isinstance(error, iwmf.SettingError) else 1
    except KeyboardInterrupt:
        print("iwmf-data: stopped; to go on, run the same command again", file=sys.stderr)
        return 128 + signal.SIGINT
