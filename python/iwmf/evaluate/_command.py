"""Attacks a model behind each defence, and prints how often each attack succeeds.

  iwmf-evaluate impersonation faces/ --model matcher.onnx --mean 0.5 --std 0.5 -o results
  iwmf-evaluate classification photos/ --model timm/resnet50.a1_in1k --labels photos.csv -o results \\
      --rows none blur balanced 'diffpure --steps 8' --attacks pgd:linf:4 exact:linf:1,2,4 --count 30

Run it again to go on after a stop, or to add rows and attacks to the same report.
"""

import argparse
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from .._errors import Error, needing_extra
from ..models import add_model_flags, model_options
from ._errors import EvaluationError

if TYPE_CHECKING:
    from ..models import DifferentiableModel as Model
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


def python_slice(text: str) -> slice:
    start, stop = (int(edge) if edge else None for edge in text.split(":"))
    return slice(start, stop)


class SurrogateParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise EvaluationError(f"the surrogate `{self.prog}`: {message}")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("task", choices=["impersonation", "dodging", "classification"])
    add("folder", type=Path, help="images, or a .npy array; for faces, a folder for each person or each role")
    add("-o", "--output", type=Path, required=True, help="the folder for results, tables and plots")
    add("--model", required=True, help="a file in ONNX, TorchScript or torch.export, or a timm or transformers name")
    add_model_flags(parser.add_argument_group("the model"))
    add("--seed", type=int, default=0, help="of every attack and draw (0)")
    add("--labels", type=Path, help="a table, a .npy array or the word `folders`; by default the model's own answers")
    add("--slice", type=python_slice, metavar="START:STOP", help="use only these images or people")
    add("--far", type=positive(float, 1), default=0.001, help="the false-accept rate of each threshold (0.001)")
    add("--false-alarms", type=positive(float, 1), default=0.01, help="of each guard on clean images (0.01)")
    add("--purify", metavar="PROGRAM", help="run the purifiers in this purify program, not in this process")
    add("--rows", nargs="+", default=ROWS, help="none, blur:2, a preset, a quoted method with options, or guard:ROW")
    add("--tuning", type=Path, help="other images, which calibrate guards and give filters their best setting")
    add("--tuning-labels", type=Path, help="their labels")
    add("--tuning-slice", type=python_slice, metavar="START:STOP", help="use only these of them")
    add("--attacks", nargs="*", default=["pgd:linf:8"], help="KIND:NORM:SIZES[:STEPS][+RESTARTS], or all (pgd:linf:8)")
    add("--surrogates", nargs="+", default=[], metavar="MODEL", help="for transfer: dlib, or quoted with --mean etc.")
    add("--cache", type=Path, help="a folder for the images of blind attacks, which runs may share (OUTPUT/attacked)")
    add("--count", type=positive(int), help="attack only the first images")
    add("--step-draws", type=positive(int), default=10, help="draws in each step of bpda, exact and transfer (10)")
    add("--scored-draws", type=positive(int), help="draws to score (1 for blind attacks, else 10)")
    add("--certify", type=positive(float), nargs="+", default=[], metavar="SIGMA", help="certify at these levels")
    add("--certify-draws", type=positive(int), default=1000)
    return parser


def parse_arguments() -> argparse.Namespace:
    return make_parser().parse_args()


def open_task(
    args: argparse.Namespace, model: "Model", folder: Path, labels: Path | None, part: slice | None = None
) -> "Task":
    from ._tasks import Classification, Verification

    ours = tuple(path for name in ("output", "cache") if (path := getattr(args, name, None)))
    if args.task == "classification":
        return Classification(model, folder, labels, part or slice(None), ours)
    return Verification(model, folder, args.far, args.task == "dodging", part or slice(None), ours)


def open_surrogate(text: str, device: str | None, size: tuple[int, int]) -> "Model":
    from ..models import open_differentiable

    (parser := SurrogateParser(text, add_help=False)).add_argument("model")
    add_model_flags(parser)
    try:
        args = parser.parse_args(shlex.split(text))
    except ValueError as error:
        parser.error(str(error))
    return open_differentiable(args.model, size, **{"device": device} | model_options(args))


def evaluate(args: argparse.Namespace) -> None:
    # Imported late, so that --help and usage errors come at once.
    from ..attacks import parse_attacks
    from ..models import open_differentiable
    from ._attacker import Circumstances
    from ._folders import size_of_array
    from ._plan import Plan, carry_out, origin
    from ._report import write_report

    texts = [text for given in args.attacks for text in (GRID if given == "all" else [given])]
    attacks = [attack for text in texts for attack in parse_attacks(text)]
    model = open_differentiable(args.model, size_of_array(args.folder), **model_options(args))
    task = open_task(args, model, args.folder, args.labels, args.slice)
    given = Circumstances(
        args.seed,
        args.cache,
        {text: open_surrogate(text, args.device, model.size) for text in args.surrogates},
        open_task(args, model, args.tuning, args.tuning_labels, args.tuning_slice) if args.tuning else None,
        args.false_alarms,
        origin(shlex.join(["iwmf-evaluate", *sys.argv[1:]]), model.device),
    )
    setup = {key: getattr(args, key) for key in ("task", "model", "mean", "std", "bgr", "size", "far", "step_draws")}
    setup |= {key: getattr(args, key) and str(getattr(args, key).resolve()) for key in ("folder", "labels")}
    setup |= {"labels": "folders"} if str(args.labels) == "folders" and not args.labels.is_file() else {}
    setup |= {"slice": f"{args.slice.start or ''}:{args.slice.stop or ''}"} if args.slice else {}
    setup |= {"seed": args.seed, "weights": model.digest, "data": task.digest()}
    draws = args.step_draws, args.scored_draws
    plan = Plan(args.rows, attacks, args.count, *draws, args.purify, args.certify, args.certify_draws)
    evaluation = carry_out(plan, task, args.output, setup, given)
    print(write_report(evaluation.results), end="")
    if broken := evaluation.broken_attacks():
        raise EvaluationError(f"{', '.join(broken)} failed without a bound, so do not trust that attack's figures")


def main() -> None:
    try:
        with needing_extra("evaluate", "it"):
            evaluate(parse_arguments())
    except (Error, OSError) as error:
        sys.exit(f"iwmf-evaluate: {error}")
