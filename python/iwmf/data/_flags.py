"""The command line. The methods and their settings come from the registry."""

import argparse
import os
import re
from collections.abc import Callable
from typing import Any

from .. import __version__, _native
from .._arguments import flag
from .._networks import OPTIONS
from ..models import add_model_flags
from ._encoding import FORMATS
from ._step import MAX_PIXELS

_EXAMPLES = """examples:
  iwmf-data shards -o clean                          a folder of tars, Parquet files or images
  iwmf-data shards -o clean --copy seg.png           leave the masks as they are
  iwmf-data s3://b/raw -o s3://b/clean --address auto    on the Ray cluster that runs here

To go on after a stop, run the same command again.
Exit status: 0 when all was written, 1 when an image, a file or the model failed, 2 for wrong usage."""

GUARD_OPTIONS = ["mean", "std", "scale", "bgr"]
# The others are for a model that is a Python function, and for devices.
_MODEL_OPTIONS = [name for name in OPTIONS if name not in ("model_size_multiple", "model_channels", "providers")]


def _flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def _filled(text: str) -> str:
    """An unset shell variable must not pass for the default."""
    if not text:
        raise argparse.ArgumentTypeError("the value is empty")
    return text


def _whole(low: int, high: int = 2**63 - 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,20}", text) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"it must be a whole number from {low} to {high}, but is {text!r}")
        return int(text)

    return parse


def _number_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _settings() -> dict[str, list[tuple[str, Any]]]:
    """For each setting, the methods that take it."""
    found: dict[str, list[tuple[str, Any]]] = {}
    for method in _native.methods():
        for setting in method.settings:
            found.setdefault(setting.name, []).append((method.name, setting))
    return found


def _add_job(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("data").add_argument
    add("source", metavar="SOURCE", type=_filled, help="a folder or one shard: a path, or an address such as s3://...")
    add("-o", "--output", metavar="TARGET", type=_filled, required=True, help="a new folder, or one to go on in")
    add("--format", choices=list(FORMATS), help="default: the image's own type if it can be lossless, or else png")
    add("--quality", metavar="N", type=_whole(1, 100), help="for JPEG (default: 95) and WebP (default: lossless)")
    add("--rename", action="store_true", help="give images the extension of their new type (default: keep every name)")
    what = "copy these files, folders, members or columns as they are, such as masks; may be repeated"
    add("--copy", metavar="PATTERN", type=_filled, action="append", default=[], help=what)
    what = "purify these, though they might be masks; may be repeated"
    add("--purify", metavar="PATTERN", type=_filled, action="append", default=[], help=what)
    add("--key", metavar="COLUMN", type=_filled, help="the Parquet column that names each record")
    limit = f"refuse larger images (default: {MAX_PIXELS})"
    add("--max-pixels", metavar="N", type=_whole(1), default=MAX_PIXELS, help=limit)

    add = parser.add_argument_group("job").add_argument
    add("--seed", metavar="N", type=_whole(0, 2**64 - 1), help="default: a fresh one, which the manifest keeps")
    where = "join this Ray cluster: HOST:PORT or auto (default: RAY_ADDRESS, or else start a local Ray)"
    add("--address", type=_filled, default=os.environ.get("RAY_ADDRESS") or None, help=where)
    add("--cpus", metavar="N", type=_whole(1, 2**20), help="the most CPUs to use (default: all)")
    add("--worker-cpus", metavar="N", type=_whole(1, 2**20), help="the CPUs that share one shard (default: about 4)")
    add("--dashboard", action="store_true", help="open the local Ray's dashboard, which needs ray[default]")
    add("-q", "--quiet", action="store_true", help="no progress, and no summary unless something needs attention")


def _add_method(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("method").add_argument
    names = ", ".join(method.name for method in _native.methods())
    add("--method", metavar="NAME", type=_filled, help=f"{names}; by default the first; a list chains them")
    add("--preset", metavar="NAME", type=_filled, help=f"{', '.join(_native.preset_names)}; by default the first")
    sources = "builtin (the default), a folder, a checkpoint, a .onnx file or a Hugging Face name"
    add("--model", metavar="NAME", type=_filled, help=sources)

    add = parser.add_argument_group("settings, with each method's default").add_argument
    for name, takers in _settings().items():
        defaults = ", ".join(f"{method}: {setting.usual}" for method, setting in takers if setting.usual is not None)
        setting = takers[0][1]
        help = (f"{setting.help} ({defaults})" if defaults else setting.help).replace("%", "%%")
        add(_flag(name), dest=name, metavar="|".join(setting.choices) or "N", type=_filled, help=help)

    add = parser.add_argument_group("what a model's files do not say, as in purify").add_argument
    for name in _MODEL_OPTIONS:
        if OPTIONS[name][0] is flag:
            add(_flag(name), action="store_true", default=None)
        else:
            add(_flag(name), metavar="VALUE", type=_number_or_name)

    group = parser.add_argument_group("guard")
    group.add_argument("--guard", metavar="MODEL", type=_filled, help="add this model's verdict to each record")
    group.add_argument("--calibration", metavar="FILE", type=_filled, help="made for this model and method")
    add_model_flags(group, GUARD_OPTIONS, commas=True)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> Any:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(
        "iwmf-data",
        usage="%(prog)s SOURCE -o TARGET [options]",
        description="Purifies the images of a data set, on one machine or a Ray cluster, and copies all the rest.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    _add_job(parser)
    _add_method(parser)
    flags = parser.parse_args(arguments)
    if flags.address and "://" in flags.address:
        parser.error("--address takes HOST:PORT or auto, on a node of the cluster; from outside, use ray job submit")
    if flags.address and flags.dashboard:
        parser.error("--dashboard is for a local Ray, since a cluster has its own")
    if bool(flags.guard) != bool(flags.calibration):
        parser.error("--guard and --calibration need each other")
    for name in GUARD_OPTIONS:
        if getattr(flags, name) is not None and not flags.guard:
            parser.error(f"--{name} needs --guard")
    return flags


def given(flags: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in names if getattr(flags, name) is not None}


def purifier_keywords(flags: argparse.Namespace) -> dict[str, Any]:
    return given(flags, ["method", "preset", "model", *_settings(), *_MODEL_OPTIONS])


def with_flags(message: str) -> str:
    """The package's messages name keywords, at their start, with an underscore, or in a list of a method's settings."""
    names = {*_settings(), *_MODEL_OPTIONS, *GUARD_OPTIONS, "model", "quality", "key"}
    listed = message.find("which takes ")

    def spell(word: re.Match[str]) -> str:
        keyword = word.start() == 0 or "_" in word[1] or 0 <= listed < word.start()
        return _flag(word[1]) if keyword and word[1].rstrip("_") in names else word[0]

    return re.sub(r"(?<![\w/.-])(\w+)(?:=True)?(?![\w/-])", spell, message)
