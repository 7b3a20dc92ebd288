"""Fits the built-in network to the model that it will guard, and writes a folder for `purify --model`.

    iwmf-fit --model matcher.onnx --mean 0.5 --std 0.5 --images faces/ -o mine --minutes 60

It needs clean images only, with no labels. An interrupted run goes on when started again.
"""

import argparse
from functools import partial
from pathlib import Path

import torch

from ..models import add_model_flags, model_options, open_differentiable
from ._fit import fit_model
from ._fit_figures import table
from ._learner import positive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--model", required=True, help="a file in ONNX, TorchScript or torch.export, or a timm or transformers name")
    add("--images", type=Path, required=True, help="a folder of clean images, aligned as the model needs them")
    add("-o", "--output", type=Path, required=True, help="the model folder to write")
    add("--classifier", action="store_true", help="the model returns a logit for each class, not an embedding")
    add_model_flags(parser)
    add("--minutes", type=positive, default=30, help="of training in all (30)")
    add("--start", default="builtin", help="a folder of this command's or iwmf-train-patch's to go on from")
    add("--bfloat16", action="store_true", help="faster with AVX-512 BF16 or a GPU, else far slower")
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    model = open_differentiable(args.model, **model_options(args))
    say = partial(print, flush=True)
    figures = fit_model(
        model, args.images, args.output, args.minutes, args.classifier, args.start, args.seed, args.bfloat16, say
    )
    print(table(figures, args.classifier))
