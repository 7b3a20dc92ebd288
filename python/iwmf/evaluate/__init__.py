"""Attacks a model behind each defence: `run` from Python, and `main`, the command `iwmf-evaluate`.

print(iwmf.evaluate.run(model, (images, labels), rows=["none", "balanced"], attacks=["exact:linf:2,4,8"]))
"""

import typing as _typing

from .._errors import needing_extra as _needing_extra
from ._command import main

__all__ = ["Report", "main", "run"]

if _typing.TYPE_CHECKING:
    from ._run import Report, run
else:

    def __getattr__(name: str) -> object:
        """These import PyTorch, which the command's `--help` must not wait for."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _needing_extra("evaluate", "iwmf.evaluate"):
            from . import _run
        return getattr(_run, name)
