"""Training: `fit`, and the commands `iwmf-train` (`main`) and `iwmf-fit` (`fit_command`)."""

import typing as _typing

from .._errors import needing_extra as _needing_extra
from ._command import fit_command, main

__all__ = ["fit", "fit_command", "main"]

if _typing.TYPE_CHECKING:
    from ._fit import fit
else:

    def __getattr__(name: str) -> object:
        """`fit` imports PyTorch, whose absence a command must report in one line."""
        if name != "fit":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _needing_extra("train", "iwmf.train.fit"):
            from ._fit import fit
        return fit
