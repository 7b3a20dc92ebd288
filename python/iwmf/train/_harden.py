"""Trains a copy of your model to give the same answers under attack, and writes it as model.onnx.

    iwmf-harden --model matcher.onnx --mean 0.5 --std 0.5 --images faces -o hardened --minutes 60

It needs clean images only, with no labels. An interrupted run goes on when started again.
"""

import argparse
import copy
import os
import tempfile
from pathlib import Path
from typing import Any

import torch

from .._arguments import real
from .._errors import ModelError, SettingError
from ..models import model_options
from ._harden_figures import HeldOut, plot, table
from ._harden_objective import Hardening, first_blur
from ._own_model import add_own_model_flags, open_own_model
from ._run import Run, own_randomness, update_average
from ._trainable import Trainable

CHECKS = 12  # on the held-out images, in a run


def harden(
    model: Any,
    images: Any,
    output: str | os.PathLike[str],
    *,
    minutes: float = 30,
    classifier: bool = False,
    budget: float | None = None,
    seed: int = 0,
    bfloat16: bool | None = None,
    **options: Any,
) -> Any:
    """Trains a copy of `model` to give, for an attacked image, what `model` gives for the clean one.

    Args:
        model: A module, a file or a name, as `iwmf.models.open_model` takes them. It is not changed.
        images: A tensor or array of clean images, or a folder of them. No labels are used.
        output: Gets model.onnx, which is fed as `model` is, and figures.txt and figures.png, before and after.
        minutes: Of training in all. A second call with the same folder goes on where the first stopped.
        classifier: The model returns a score for each class, and not an embedding.
        budget: Of the training's attacks, in levels of 255: by default 8, or 2 for a classifier. More trades clean
            accuracy for robustness.
        bfloat16: By default, where the processor has it. The weights stay in float32.
        **options: `mean`, `std`, `size`, `device` and the other `iwmf.models.ModelOptions`.

    Returns:
        The state that did best on held-out images: an `OnnxModel`, or for a module a `Sequential` of a small
        convolution, `filter`, and the copy, `model`. If no state did better than `model`, that is an error.
    """
    budget = real("budget", (2 if classifier else 8) if budget is None else budget)
    if not 0 < budget <= 32:
        raise SettingError(f"budget must be above 0 and at most 32 levels of 255, but is {budget:g}")
    with own_randomness():
        own = open_own_model(model, images, classifier, options)
        run = Run(Path(output), seed, model=own.model.digest, images=own.pixels, task=classifier, budget=budget)
        blur = first_blur(own.model.size, budget)
        student, average, held_out = Trainable(own.model, blur), Trainable(own.model, blur), HeldOut(own, budget)
        with tempfile.TemporaryDirectory() as folder:  # a failure should not show only after hours
            average.write(Path(folder, "model.onnx"))
        hardening = Hardening(own, own.as_task(student.model), budget, bfloat16)
        if "best" not in run.state:
            run.state["best"] = {"score": held_out.score(own.task), "seconds": 0.0}
        best = run.state["best"]

        def take_step(progress: float) -> torch.Tensor:
            loss = hardening.step(progress, run.step)
            update_average(average.network, student.network, max(0.02, 1 / (1 + run.step / 10)))
            return loss

        def keep_best() -> None:
            if min(best["seconds"] + 60 * minutes / CHECKS, 60 * minutes) > run.state["seconds"]:
                return
            best["seconds"] = run.state["seconds"]
            if (score := held_out.score(own.as_task(average.model))) > best["score"]:
                best.update(score=score, weights=copy.deepcopy(average.network.state_dict()))

        run.train(take_step, [student.network, average.network, hardening.optimiser], minutes, "minutes", keep_best)
        if "weights" not in best:
            raise ModelError("the copy did no better than the model: give more images, more minutes or a lower budget")
        average.network.load_state_dict(best["weights"])
        figures = {"Before": held_out.figures(own.task), "After": held_out.figures(own.as_task(average.model))}
        written = average.write(run.folder / "model.onnx")
    (run.folder / "figures.txt").write_text(table(figures, classifier, len(own.held_out)))
    plot(figures, run.folder / "figures.png")
    return average.like(model) if isinstance(model, torch.nn.Module) else written


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_own_model_flags(parser)
    add = parser.add_argument
    add("--budget", type=float, help="levels of 255: more trades clean accuracy for robustness (8; a classifier 2)")
    add("--bfloat16", action=argparse.BooleanOptionalAction, help="by default, where the processor has it")


def train(args: argparse.Namespace) -> None:
    own = {name: getattr(args, name) for name in ("minutes", "classifier", "budget", "seed", "bfloat16")}
    fed = harden(args.model, args.images, args.output, **own, **model_options(args)).options
    print((args.output / "figures.txt").read_text())
    print(f"{args.output / 'model.onnx'} takes", ", ".join(f"{name} {value}" for name, value in fed.feeding().items()))
