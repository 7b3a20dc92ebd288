"""Attacks a model behind each defence, and prints how often each attack succeeds.

  iwmf-evaluate impersonation faces/ --model matcher.onnx --mean 0.5 --std 0.5 -o results
  iwmf-evaluate classification photos/ --model timm/resnet50.a1_in1k --labels photos.csv -o results \\
      --rows none blur balanced 'diffpure --steps 8' --attacks pgd:linf:4 exact:linf:4 --count 30

Run it again to go on after a stop, or to add rows and attacks to the same report.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .._errors import Error, needing_extra
from ._errors import EvaluationError

if TYPE_CHECKING:
    from ._models import Model
    from ._tasks import Task

ROWS = ["none", "jpeg", "blur", "median", "iwmf", "balanced", "strong", "ddrm", "one-shot", "diffpure", "ddpm", "ddim"]
KINDS, BUDGETS = ("fgsm", "pgd", "apgd", "square", "bpda", "exact"), ("linf:4", "linf:8", "linf:16", "l2:2")
GRID = [f"{kind}:{budget}" for kind in KINDS for budget in BUDGETS] + ["bpda:linf:255", "exact:linf:255"]


def positive(kind: type, below: float = float("inf")) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < below:
            raise argparse.ArgumentTypeError(f"{text} is not above 0 and below {below}")
        return kind(text)

    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("task", choices=["impersonation", "dodging", "classification"])
    add("folder", type=Path, help="images; for faces a folder for each person, or enrolled/, genuine/ and impostor/")
    add("-o", "--output", type=Path, required=True, help="the folder for results, tables and plots")
    add("--model", required=True, help="an ONNX file or a timm name")
    add("--mean", type=float, nargs="+", help="subtracted from RGB in [0, 1]: one value or three")
    add("--std", type=positive(float), nargs="+", help="then divided by")
    add("--bgr", action="store_true", help="the model takes blue first")
    add("--size", type=positive(int), nargs=2, metavar=("HEIGHT", "WIDTH"), help="if the model does not say")
    add("--labels", type=Path, help="a CSV of names and class numbers; by default the model's own answers")
    add("--far", type=positive(float, 1), default=0.001, help="the false-accept rate of each threshold (0.001)")
    add("--purify", metavar="PROGRAM", help="run the purifiers in this purify program, not in this process")
    add("--rows", nargs="+", default=ROWS, help="none, blur:2, a preset, or a quoted method with purify's options")
    add("--tuning", type=Path, help="images on which filters get their best setting; by default the same ones")
    add("--tuning-labels", type=Path, help="their labels")
    add("--attacks", nargs="*", default=["pgd:linf:8"], help="KIND:NORM:SIZE[:STEPS], or all (pgd:linf:8)")
    add("--count", type=positive(int), help="attack only the first images")
    add("--step-draws", type=positive(int), default=10, help="draws in each step of bpda and exact (10)")
    add("--scored-draws", type=positive(int), help="draws to score (10 for bpda and exact, else 1)")
    add("--certify", type=positive(float), nargs="+", default=[], metavar="SIGMA", help="certify at these levels")
    add("--certify-draws", type=positive(int), default=1000)
    args = parser.parse_args()
    if any(values and len(values) not in (1, 3) for values in (args.mean, args.std)):
        parser.error("--mean and --std take one value or three")
    return args


def open_task(args: argparse.Namespace, model: "Model", folder: Path, labels: Path | None) -> "Task":
    from ._tasks import Classification, Verification

    if args.task == "classification":
        return Classification(model, folder, labels)
    return Verification(model, folder, args.far, args.task == "dodging")


def evaluate(args: argparse.Namespace) -> None:
    # Imported late, so that --help and usage errors come at once.
    from ._attack import Attack
    from ._defences import make_defence
    from ._evaluation import Evaluation, at_best_settings
    from ._filters import FILTERS
    from ._models import open_model
    from ._report import write_report
    from ._results import Results

    attacks = [Attack.parse(text) for given in args.attacks for text in (GRID if given == "all" else [given])]
    model = open_model(args.model, args.size, args.mean, args.std, args.bgr)
    task = open_task(args, model, args.folder, args.labels)
    for row in set(args.rows) - FILTERS.keys():  # a mistake should not show only after hours
        make_defence(row, args.purify)(task.images[:1])
    setup = {key: getattr(args, key) for key in ("task", "model", "mean", "std", "bgr", "size", "far", "step_draws")}
    paths = {key: getattr(args, key) and str(getattr(args, key).resolve()) for key in ("folder", "labels")}
    results = Results(args.output, setup | paths)

    rows = args.rows
    if FILTERS.keys() & rows:
        rows = at_best_settings(rows, open_task(args, model, args.tuning, args.tuning_labels) if args.tuning else task)
    evaluation = Evaluation(task, results, args.purify, args.count)
    for row in rows:
        evaluation.calibration(row)
    for attack in attacks:
        evaluation.run(attack, rows, args.step_draws, args.scored_draws)
    for sigma in args.certify:
        evaluation.certify(sigma, args.certify_draws)
    print(write_report(results), end="")
    if broken := evaluation.broken_attacks():
        raise EvaluationError(f"{', '.join(broken)} failed without a bound, so do not trust that attack's figures")


def main() -> None:
    try:
        with needing_extra("evaluate", "it"):
            evaluate(parse_arguments())
    except (Error, EvaluationError, OSError) as error:
        sys.exit(f"iwmf-evaluate: {error}")
