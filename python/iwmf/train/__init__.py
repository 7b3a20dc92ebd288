"""Training: `harden`, its command, and `iwmf-train` (`main`)."""

import importlib as _importlib
import typing as _typing

from .._errors import needing_extra as _needing_extra
from ._command import harden_command, main

__all__ = ["harden", "harden_command", "main"]

if _typing.TYPE_CHECKING:
    from ._harden import harden
else:

    def __getattr__(name: str) -> object:
        """It imports PyTorch, whose absence a command must report in one line."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _needing_extra("train", f"iwmf.train.{name}"):
            return getattr(_importlib.import_module(f"{__name__}._{name}"), name)
