"""Attacks a model behind each defence, and prints how often each attack succeeds.

  iwmf-evaluate impersonation faces/ --model matcher.onnx --mean 0.5 --std 0.5 -o results
  iwmf-evaluate classification photos/ --model timm/resnet50.a1_in1k --labels photos.csv -o results \\
      --rows none blur balanced 'diffpure --steps 8' --attacks pgd:linf:4 exact:linf:1,2,4 --count 30

Run it again to go on after a stop, or to add defences and attacks to the same report.
"""

import argparse
import shlex
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from .._errors import Error, SettingError, needing_extra
from ..models import add_model_flags, model_options

ROWS = ["none", "jpeg", "blur", "median", "iwmf", "balanced", "strong", "ddrm", "one-shot", "diffpure", "ddpm", "ddim"]


def python_slice(text: str) -> slice:
    start, stop = (int(edge) if edge else None for edge in text.split(":"))
    return slice(start, stop)


def surrogate_flags(text: str) -> argparse.Namespace:
    (parser := argparse.ArgumentParser(add_help=False, exit_on_error=False)).add_argument("model")
    add_model_flags(parser)
    try:
        return parser.parse_args(shlex.split(text))
    except (ValueError, argparse.ArgumentError) as error:
        raise SettingError(f"the surrogate `{text}`: {error}") from error


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("task", choices=["impersonation", "dodging", "classification"])
    add("folder", type=Path, help="images, or a .npy array; for faces, a folder for each person or each role")
    add("-o", "--output", type=Path, required=True, help="the folder for results, tables and plots")
    add("--model", required=True, help="a file in ONNX, TorchScript or torch.export, or a timm or transformers name")
    add_model_flags(parser.add_argument_group("the model"))
    add("--seed", type=int, default=0, help="of every attack and defence (0)")
    add("--labels", type=Path, help="a table, a .npy array or the word `folders`; by default the model's own answers")
    add("--label-column", metavar="HEADING", help="or number, from 1, of the table's column of classes")
    add("--slice", type=python_slice, metavar="START:STOP", help="use only these images or people")
    add("--far", type=float, default=0.001, help="the FAR of each threshold (0.001)")
    add("--frr", type=float, help="raise each threshold to this FRR, and add the best blur and JPEG (0.05), or 0")
    add("--hardened", type=Path, help="the model's hardened copy, for the defences hardened and hardened:THAT")
    add("--false-alarms", type=float, default=0.01, help="of each guard on clean images (0.01)")
    add("--cameras", action="store_true", help="also the clean error under noise, JPEG, dim light and the like")
    add(
        "--rows",
        nargs="+",
        default=ROWS,
        help="defences: none, blur:2, a preset, a quoted method with options, or guard:THAT",
    )
    add("--tuning", type=Path, help="other images, which calibrate guards and give filters their best setting")
    add("--tuning-labels", type=Path, help="their labels")
    add("--tuning-slice", type=python_slice, metavar="START:STOP", help="use only these of them")
    add("--attacks", nargs="*", default=["pgd:linf:8"], help="KIND:NORM:SIZES[:STEPS][+RESTARTS], or all (pgd:linf:8)")
    add("--surrogates", nargs="+", default=[], metavar="MODEL", help="for transfer: dlib, or quoted with --mean etc.")
    add("--cache", type=Path, help="a folder for the non-adaptive attacks, which runs may share (OUTPUT/attacked)")
    add("--count", type=int, help="attack only the first images")
    add("--step-draws", type=int, default=10, help="EOT samples in each step of bpda, exact and transfer (10)")
    add("--scored-draws", type=int, help="samples to score (1 for non-adaptive attacks, else 10)")
    add("--certify", type=float, nargs="+", default=[], metavar="SIGMA", help="certify at these levels")
    add("--certify-draws", type=int, default=1000)
    return parser


def evaluate(args: argparse.Namespace) -> None:
    # Imported late, so that --help and usage errors come at once.
    from .._pictures import read_pictures
    from ..models import open_differentiable
    from ._data import as_images, face_files, is_array, labelled_images, read_array
    from ._evaluation import Evaluation
    from ._plan import Plan
    from ._report import write_report
    from ._results import frr_for
    from ._tasks import Task, task_of
    from ._warnings import broken_attacks

    def open_task(source: Path, labels: Path | None, part: slice | None) -> Task:
        part, ours = part or slice(None), [path for path in (args.output, args.cache) if path]
        if args.task == "classification":
            columns = labelled_images(model, source, labels, args.label_column, part, ours)
        else:
            columns = [read_pictures(paths, model.size) for paths in face_files(source, part, ours)]
        return task_of(args.task, model, columns, args.far, args.frr)

    args.frr = frr_for(args.frr, args.task, args.output)
    plan = Plan(**{field.name: getattr(args, field.name) for field in fields(Plan)})
    size: Any = as_images(read_array(args.folder)[:1], args.folder).shape[2:] if is_array(args.folder) else None
    model, surrogates = open_differentiable(args.model, size, **model_options(args)), {}
    for text in args.surrogates:
        flags = surrogate_flags(text)
        surrogates[text] = open_differentiable(
            flags.model, model.size, **{"device": args.device} | model_options(flags)
        )
    hardened = args.hardened and open_differentiable(args.hardened, model.size, **model.options.given())
    task = open_task(args.folder, args.labels, args.slice)
    tuning = open_task(args.tuning, args.tuning_labels, args.tuning_slice) if args.tuning else None
    labels = args.labels and str(args.labels.resolve() if args.labels.is_file() else args.labels)
    part = args.slice and f"{args.slice.start or ''}:{args.slice.stop or ''}"
    setup = {"model": args.model, "folder": str(args.folder.resolve()), "labels": labels, "slice": part}
    command = shlex.join(["iwmf-evaluate", *sys.argv[1:]])
    results = Evaluation(plan, task, tuning, surrogates, args.output, setup, command, hardened).run()
    print(write_report(results), end="")
    if broken := broken_attacks(list(results.latest().values())):
        raise Error(f"{', '.join(broken)} failed without a bound, so do not trust that attack's figures")


def main() -> None:
    try:
        with needing_extra("evaluate", "it"):
            evaluate(make_parser().parse_args())
    except (Error, OSError) as error:
        sys.exit(f"iwmf-evaluate: {error}")
