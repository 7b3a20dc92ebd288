"""Purifies whole data sets on Ray: the command `iwmf-data`, and `Purify` for a pipeline of your own."""

import sys as _sys
import typing as _typing

from .. import _errors

__all__ = ["Purify", "main"]


def main() -> int:
    """The command `iwmf-data`. It reads `sys.argv`, and returns the exit status."""
    try:
        with _errors.needing_extra("data", "iwmf-data"):
            from . import _command
    except _errors.MissingExtraError as error:
        print(error, file=_sys.stderr)
        return 1
    return _command.main(_sys.argv[1:])


if _typing.TYPE_CHECKING:
    from ._purify import Purify
else:

    def __getattr__(name: str) -> type:
        """It waits until it is used, so that the command can say in one line that the extra is missing."""
        if name != "Purify":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _errors.needing_extra("data", __name__):
            from ._purify import Purify

        Purify.__module__ = __name__
        return Purify
