"""Training: `fit`, and the commands, each of which reads `sys.argv`. Their `--help` says more."""

import sys as _sys
import typing as _typing
from importlib import import_module as _import_module

from .._errors import Error as _Error
from .._errors import needing_extra as _needing_extra

if _typing.TYPE_CHECKING:
    from ._fit import fit as fit
else:

    def __getattr__(name: str) -> object:
        """`fit` imports PyTorch, whose absence a command must report in one line."""
        if name != "fit":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _needing_extra("train", "iwmf.train.fit"):
            return _import_module(f"{__name__}._fit").fit


def _run(module: str) -> None:
    try:
        with _needing_extra("train", "training"):
            _import_module(f"{__name__}.{module}").main()
    except (_Error, OSError) as error:
        _sys.exit(str(error))
    except KeyboardInterrupt:
        _sys.exit(130)


def score_network() -> None:
    """`iwmf-train`: a small diffusion model."""
    _run("_score")


def patch_unet() -> None:
    """`iwmf-train-patch`: a network like the built-in one."""
    _run("_patch")


def fit_command() -> None:
    """`iwmf-fit`: the built-in network, fitted to the user's model."""
    _run("_fit_command")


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
