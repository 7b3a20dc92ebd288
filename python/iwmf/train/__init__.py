"""The training commands, each of which reads `sys.argv`. Their `--help` says more."""

import sys as _sys
from importlib import import_module as _import_module

from .._errors import MissingExtraError as _MissingExtraError
from .._errors import needing_extra as _needing_extra


def _run(module: str) -> None:
    try:
        with _needing_extra("train", "training"):
            _import_module(f"{__name__}.{module}").main()
    except _MissingExtraError as error:
        _sys.exit(str(error))


def score_network() -> None:
    """`iwmf-train`: a small diffusion model."""
    _run("_score")


def patch_unet() -> None:
    """`iwmf-train-patch`: a faster one, on patches."""
    _run("_patch")


def attacks() -> None:
    """`iwmf-train-attacks`: the perturbations to harden one against."""
    _run("_attack")


def embed() -> None:
    """`iwmf-train-embed`: the header that makes one the built-in network."""
    _run("_embed")


def avae() -> None:
    """`iwmf-train-avae`: a model folder for A-VAE."""
    _run("_avae")


def pin() -> None:
    """`iwmf-train-pin`: a model folder for PIN."""
    _run("_pin")
