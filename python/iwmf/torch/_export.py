"""Writes one ONNX file of standard operators: the purifier alone, or in front of your ONNX model.

  iwmf-export --size 112 -o purifier.onnx
  iwmf-export --model matcher.onnx --mean 0.5 --std 0.5 [--calibration door.json] -o protected.onnx

The file has one more input, `seed`, of int32 and N x 1. Give each image a new random number at each call.
"""

import argparse
import json
import logging
import os
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxscript  # noqa: F401  (PyTorch's exporter needs it, and would say so only at the end)
import torch

from .. import _purifier as native
from .._errors import Error, FileError, ModelError, SettingError, warn
from ..guard import Calibration, Guard
from ..models import Model, ModelOptions, add_model_flags, model_options, open_model
from ..models._digest import external_data
from ..models._runtime import ImageGraph, Session
from ._deployed import Feeding, PurifierAlone, PurifierAndModel, Screened
from ._graphs import OPSET, with_model
from ._purifier import Purifier

FEEDING = ("mean", "std", "scale", "bgr", "size")


def _recorded(module: torch.nn.Module, example: torch.Tensor, any_batch: bool, outputs: Any) -> onnx.ModelProto:
    batch = {0: torch.export.Dim("batch")} if any_batch else None
    program = torch.onnx.export(
        module.eval(),
        (example, torch.zeros(len(example), 1, dtype=torch.int32)),
        input_names=["images", "seed"],
        output_names=outputs,
        opset_version=OPSET,
        dynamic_shapes=(batch, batch),
        verbose=False,
    )
    graph = program.model_proto
    for part in (*graph.graph.node, *graph.graph.value_info, graph.graph):
        del part.metadata_props[:]  # stack traces, with the paths of this machine
    return graph


def _size_of(*sizes: tuple[int, int] | None) -> tuple[int, int]:
    if size := next(filter(None, sizes), None):
        return size
    raise SettingError("the file is for one size of image: give --size SIDE, or --size HEIGHT WIDTH")


def _alone(purifier: Purifier, options: ModelOptions) -> onnx.ModelProto:
    example = torch.zeros(2, 3, *_size_of(options.size))
    return _recorded(PurifierAlone(purifier, Feeding(options)), example, True, ["purified"])


def _in_front(purifier: Purifier, model: Model, calibration: Calibration | None) -> onnx.ModelProto:
    if not isinstance(graph := model.network, ImageGraph):
        raise ModelError(f"{model.source} is not in ONNX: export it to ONNX first, or use iwmf.torch.protect")
    size = _size_of(calibration.size if calibration else None, model.size)
    width = model(np.full((2, *size, 3), 0.5, np.float32)).shape[1]  # which also finds a hidden batch of one
    feeding = Feeding(model.options, getattr(torch, np.dtype(graph.dtype).name), graph.channels_last)
    module = PurifierAndModel(purifier, feeding, width)
    if calibration:
        module = Screened(purifier, feeding, json.loads(calibration.to_json()))
    example = feeding.fed(torch.zeros(graph.batch or 2, 3, *size))
    return with_model(_recorded(module, example.contiguous(), not graph.batch, module.outputs), graph.file)


def _calibrated(file: str, model: Model, keywords: dict[str, Any]) -> tuple[Calibration, dict[str, Any]]:
    """The calibration, as the native guard has checked and completed it, and the keywords of its purifier."""
    calibration = Calibration.load(file)
    stored = json.loads(calibration.to_json())["purifier"]
    if not (keywords["method"] or keywords["preset"] or "," in stored["method"]):
        keywords = stored["settings"] | keywords | {"method": stored["method"] or None}
    keywords |= {"size": None, "multiscale": False}  # a guard purifies at the model's size alone
    if calibration.hardened_score_threshold is not None:
        warn("the file leaves out the hardened copy: run that too, and hold it to hardened_score_threshold")
    guard = Guard(model, native.Purifier(**keywords), calibration)._native
    return Calibration(guard.calibration), keywords | ({"distilled": False} if guard.sets_students_aside else {})


def _check_output(output: Path, sources: list[Path]) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise FileError(f"{output}: -o must name a file in a folder that exists")
    for source in (source for source in sources if source.is_file()):
        if output.exists() and any(output.samefile(file) for file in (source, *external_data(source))):
            raise SettingError(f"{output} is an input, and is never overwritten: give -o another name")


def _save(graph: onnx.ModelProto, output: Path) -> None:
    """Whole or not at all, and only once ONNX Runtime has opened it."""
    if graph.ByteSize() >= onnx.checker.MAXIMUM_PROTOBUF:
        raise ModelError("one ONNX file holds at most 2 GB: export the purifier alone, and run the model after it")
    with tempfile.TemporaryDirectory(prefix=".iwmf-", dir=output.parent) as folder:
        with (partial := Path(folder, "exported.onnx")).open("wb") as file:
            file.write(graph.SerializeToString())
            file.flush()
            os.fsync(file.fileno())
        Session(partial, threads=1)
        partial.replace(output)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or name in ("method", "preset"):
        raise argparse.ArgumentTypeError(f"expected one of the method's settings, such as sigma=0.1, but got {text}")
    return name.replace("-", "_").rstrip("_"), value


def export(flags: argparse.Namespace) -> None:
    _check_output(flags.output, [Path(name).expanduser() for name in (flags.model, flags.calibration) if name])
    keywords, options = (
        {"method": flags.method, "preset": flags.preset} | dict(flags.set),
        model_options(flags, FEEDING),
    )
    model, calibration = open_model(flags.model, **options) if flags.model else None, None
    if flags.calibration:
        if not model:
            raise SettingError("--calibration needs the --model that it was made for")
        calibration, keywords = _calibrated(flags.calibration, model, keywords)
    purifier = Purifier(**keywords)
    graph = _in_front(purifier, model, calibration) if model else _alone(purifier, ModelOptions.checked(options))
    graph.metadata_props.add(key="iwmf", value=repr(purifier))
    _save(graph, flags.output)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("iwmf-export", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the ONNX file to write")
    parser.add_argument("--model", help="your matcher or classifier, in ONNX")
    add_model_flags(parser, FEEDING)
    parser.add_argument("--calibration", help="a guard's, for the outputs `suspected` and `retake`")
    parser.add_argument("--method", help="as `purify` takes it, but for avae and pin; by default the calibration's")
    parser.add_argument("--preset")
    parser.add_argument("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="a setting")
    flags = parser.parse_args(arguments)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="torch|onnx|copyreg")  # of the exporter's own workings
            export(flags)
    except (Error, OSError) as error:
        sys.exit(f"iwmf-export: {error}")
