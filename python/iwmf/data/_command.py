"""The command `iwmf-data`."""

import argparse
import dataclasses
import json
import signal
import sys
import time
from pathlib import Path
from typing import Any

from tqdm import tqdm

import iwmf

from ..models import digest, open_model
from ._claim import claimed
from ._cluster import Cluster, run_parts
from ._columns import row_keys
from ._files import is_named_as_tar, shard_suffix
from ._flags import GUARD_OPTIONS, given, parse, purifier_keywords, with_flags
from ._manifest import Manifest
from ._parquet import open_parquet
from ._plan import Part, open_places, plan
from ._step import Options, Step
from ._stores import Store
from ._tally import Tally
from ._worker import has_photo

_LISTED = 10
_FACE_SIDE = 112  # no common model shrinks an image further
_UNREAD = "copied, though they may hold images in a form that is not read"


def _options(flags: argparse.Namespace) -> Options:
    purifier, guard = iwmf.Purifier(**purifier_keywords(flags)), None
    if flags.guard:
        guard = iwmf.Guard(open_model(flags.guard, **given(flags, GUARD_OPTIONS)), purifier, flags.calibration)
    patterns: dict[str, Any] = {name: tuple(sorted(set(getattr(flags, name)))) for name in ("copy", "purify")}
    return Options(purifier, guard, **patterns, **given(flags, ["format", "quality", "max_pixels", "key", "rename"]))


def _digest(path: str) -> str | None:
    """A model that is given by its name has none: the calibration is what notices its weights."""
    return digest(Path(path)) if path and Path(path).exists() else None


def _job(flags: argparse.Namespace, options: Options, source: Store) -> dict[str, Any]:
    digests = {
        "model": options.purifier.digest,
        "guard": _digest(flags.guard),
        "calibration": _digest(flags.calibration),
    }
    return {
        "source": source.address(source.only),
        "method": options.purifier.method,
        "settings": options.purifier.settings,
        "output": {name: getattr(options, name) for name in ("format", "quality", "rename", "copy", "purify", "key")},
        "guard": given(flags, ["guard", "calibration", *GUARD_OPTIONS]) or None,
        "sha256": {f"{name}'s content": value for name, value in digests.items() if value},
    }


def _has_photos(source: Store, parts: list[Part], options: Options, quiet: bool) -> bool:
    """It looks only as far as the first one."""
    files = [file for part in parts for file in part.files]
    if any(has_photo(source, name, size) for name, _, size in files[:1]):  # as is usual: eight shards cost memory
        return True
    found = Step(options, 8).map(lambda file: has_photo(source, file[0], file[2]), files[1:])
    task = "looking for colour photos, which --purify '*' makes needless"
    return any(tqdm(found, task, len(files) - 1, leave=False, delay=5, disable=quiet or None))


def _check_key(key: str, source: Store, parts: list[Part]) -> None:
    """Before anything is written, since a job cannot go on with another key."""
    names = [name for part in parts for name, _, _ in part.files if shard_suffix(name)]
    tables = [name for name in names if not is_named_as_tar(name)]
    if names and not tables:
        raise iwmf.SettingError("key is for Parquet files, and SOURCE has none: a tar's keys are its members' names")
    for name in tables[:1]:
        with source.open(name) as file:
            row_keys(open_parquet(file).schema_arrow.names, lambda name: [], key)


def _some(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)


def _summary(tally: Tally, options: Options, manifest: Manifest) -> tuple[list[str], list[str]]:
    """The lines that are always printed, and the others."""

    def by_field(topic: str, examples: bool) -> str:
        entries = sorted(tally.fields[topic].items(), key=lambda entry: -entry[1]["count"])[:_LISTED]
        shown = [f"{one['count']:,} {field}" + f" (as in {one['example']})" * examples for field, one in entries]
        return ", ".join(shown)

    urgent = []
    for entry in tally.failed[:_LISTED]:
        row = f"row {entry['row']} of {entry['column']}" if "row" in entry else ""
        others = [name for name in entry.get("left_out", ()) if name != entry["member"]]
        urgent.append(": ".join(filter(None, [entry["file"], entry.get("member"), row, entry["error"]])))
        urgent[-1] += f"; left out with it: {_some(others)}" if others else ""
    if len(tally.failed) > _LISTED:
        urgent.append(f"and {len(tally.failed) - _LISTED:,} more failed, which the manifest lists")
    if "may_hold_images" in tally.fields:
        urgent.append(f"{_UNREAD}: {by_field('may_hold_images', True)}")
    if manifest.stale:
        urgent.append(f"still in TARGET, though their source is gone or has failed: {_some(manifest.stale)}")
    if manifest.begun_by != iwmf.__version__:
        urgent.append(
            f"iwmf {manifest.begun_by} began this job, and what it finished was purified at one scale, undistilled"
        )
    urgent += map(with_flags, tally.warnings)
    if options.copy and "copied_by_request" not in tally.fields:
        urgent.append("--copy matched nothing")
    if not tally.counts.get("images") and not tally.failed:
        urgent.append("no images were found")
    labels = {
        "purified": "purified",
        "copied_by_request": "copied as asked",
        "left_out": "left out, as hidden or out of date",
    }
    others = [f"{label}: {by_field(topic, False)}" for topic, label in labels.items() if topic in tally.fields]
    if (finest := tally.scales[0]) > 0:
        coarsest = tally.scales[1]
        may_miss = coarsest > _FACE_SIDE and '"multiscale"' in json.dumps(options.purifier.settings)
        others.append(
            f"covered shorter sides of {finest}{f' down to {coarsest}' * (coarsest < finest)} pixels"
            + "; for a model that looks at less, as a face matcher does at 112, give --size" * may_miss
        )
    return urgent, others


def _run(arguments: list[str]) -> int:
    flags, start = parse(arguments), time.monotonic()
    options = _options(flags)
    source, target = open_places(flags.source, flags.output)
    parts = plan(source, target, options, tally := Tally())
    if options.key:
        _check_key(options.key, source, parts)

    with claimed(target):
        manifest = Manifest(target, _job(flags, options, source), flags.seed)
        left = manifest.begin(parts, options.max_pixels)
        if len(left) < len(parts) and not flags.quiet:
            print(f"going on: {len(parts) - len(left):,} of {len(parts):,} parts are done", file=sys.stderr)
        has_photos = bool(left) and "*" not in options.purify and _has_photos(source, parts, options, flags.quiet)
        options = dataclasses.replace(options, seed=manifest.seed, has_photos=has_photos)
        cluster = Cluster(flags.address, flags.cpus, flags.worker_cpus, flags.dashboard, flags.quiet)
        for part, receipt in run_parts(left, source, target, options, cluster) if left else ():
            manifest.add(part, receipt)
        manifest.finish(parts, tally)

    urgent, others = _summary(tally, options, manifest)
    images, failed = tally.counts.get("images", 0), len(tally.failed)
    suspected = f", {tally.counts.get('suspected', 0):,} suspected" if options.guard is not None else ""
    suspected += f", {tally.counts['retake']:,} to retake" if tally.counts.get("retake") else ""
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
