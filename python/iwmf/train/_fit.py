"""Fits the built-in network to the model that it will guard, and writes a folder for `purify --model`.

    iwmf-fit --model matcher.onnx --mean 0.5 --std 0.5 --images faces/ -o mine --minutes 60

It needs clean images only, with no labels. An interrupted run goes on when started again.
"""

import argparse
import os
from pathlib import Path
from typing import Any

from ..models import model_options
from ._command import BFLOAT16_HELP
from ._fit_figures import Figures, held_out_figures, table
from ._fit_objective import fit_objective
from ._own_model import add_own_model_flags, open_own_model
from ._run import Run, own_randomness
from ._unet_training import batch_scale, train_unet
from ._unets import open_unet


def fit(
    model: Any,
    images: Any,
    output: str | os.PathLike[str],
    *,
    minutes: float = 30,
    classifier: bool = False,
    start: str | os.PathLike[str] = "builtin",
    seed: int = 0,
    bfloat16: bool = False,
    **options: Any,
) -> dict[str, Figures]:
    """Trains a purifier's network to keep `model`'s output under attack, and writes a folder for `Purifier(model=)`.

    Args:
        model: A module, a file or a name, as `iwmf.models.open_model` takes them. It is not changed.
        images: A tensor or array of clean images, or a folder of them. No labels are used.
        minutes: Of training in all. A second call with the same folder goes on where the first stopped.
        classifier: The model returns a score for each class, and not an embedding.
        start: A network's folder to train further, in place of the built-in network.
        bfloat16: Trains faster with AVX-512 BF16 or a GPU, and far slower without. `model` stays in float32.
        **options: `mean`, `std`, `size`, `device` and the other `iwmf.models.ModelOptions`.

    Returns:
        "before" and "after", each with "clean", "non-adaptive" and "adaptive": on held-out images, the mean cosine to
        the clean embedding, or the share of answers kept.
    """
    with own_randomness():
        own, start = open_own_model(model, images, classifier, options), os.fspath(start)
        model, held_out = own.task, own.held_out
        network = open_unet(start).to(model.device)
        run = Run(Path(output), seed, model=model.digest, images=own.pixels, task=classifier, start=network)
        if "before" not in run.state:
            run.state["before"] = held_out_figures(start, model, held_out, classifier)
        objective = fit_objective(network, model, own.training, classifier, batch_scale(model.device, bfloat16))
        train_unet(run, network, objective, minutes, "minutes", bfloat16)
        return {"before": run.state["before"], "after": held_out_figures(run.folder, model, held_out, classifier)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_own_model_flags(parser)
    add = parser.add_argument
    add("--start", default="builtin", help="a network's folder to train further, in place of the built-in network")
    add("--bfloat16", action="store_true", help=BFLOAT16_HELP)


def train(args: argparse.Namespace) -> None:
    own = {name: getattr(args, name) for name in ("minutes", "classifier", "start", "seed", "bfloat16")}
    print(table(fit(args.model, args.images, args.output, **own, **model_options(args)), args.classifier))
