"""Removes adversarial perturbations from images, before a model sees them.

    clean = iwmf.purify(image)

    purify = iwmf.Purifier("iwmf-diff", preset="strong")
    clean = purify(images)

`iwmf.Guard` puts your model behind a purifier, decides, and says when it is being attacked. `iwmf.torch` has the
purifiers as modules with gradients, and `iwmf.art` as preprocessors for the Adversarial Robustness Toolbox.
"""

import importlib as _importlib
import types as _types
import typing as _typing

from . import _native
from ._certify import Certificate, certify
from ._errors import Error, FileError, InputError, MissingExtraError, ModelError, OutOfMemoryError, SettingError
from ._purifier import Purifier, methods, purify
from ._restoration import Degradation, restore
from .guard import Calibration, Classification, Gallery, Guard, Rate, Screening, Verdict, align
from .models import OnnxModel

__version__: str = _native.version
__all__ = [
    "Calibration",
    "Certificate",
    "Classification",
    "Degradation",
    "Error",
    "FileError",
    "Gallery",
    "Guard",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "OnnxModel",
    "OutOfMemoryError",
    "Purifier",
    "Rate",
    "Screening",
    "SettingError",
    "Verdict",
    "align",
    "certify",
    "methods",
    "purify",
    "restore",
]

# Pickles and tracebacks then hold the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__

if _typing.TYPE_CHECKING:
    from . import art as art
    from . import data as data
    from . import torch as torch
else:

    def __getattr__(name: str) -> _types.ModuleType:
        """The subpackages import large libraries, so each waits until it is used."""
        if name in ("art", "data", "evaluate", "torch", "train"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
