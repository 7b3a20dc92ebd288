"""The exceptions. The native module raises them by name, one for each kind of the library's errors."""

import contextlib
import sys
import warnings
from collections.abc import Iterator


class Error(Exception):
    """Every failure of iwmf. The message says what was wrong, and what to do."""


class SettingError(Error, ValueError, TypeError):
    """A method, preset or keyword is unknown, or has a value that it cannot take."""


class InputError(Error, ValueError, TypeError):
    """An image has the wrong type, dtype, shape or range."""


class ModelError(Error, ValueError):
    """A model is damaged, is of another kind, or returned something that it should not."""


class FileError(Error, OSError):
    """A file could not be read or downloaded."""


class MissingFileError(FileError, FileNotFoundError):
    """The FileError of a path where there is nothing."""


class OutOfMemoryError(Error, MemoryError):
    """There was not enough memory."""


class MissingExtraError(Error, ModuleNotFoundError):
    """An optional dependency is not installed. The message names the extra that has it."""


def warn(message: str) -> None:
    """Blames the user's line, however deep in the package this is called."""
    level = 1
    while str(sys._getframe(level - 1).f_globals.get("__package__")).partition(".")[0] == __package__:
        level += 1
    warnings.warn(message, stacklevel=level)


@contextlib.contextmanager
def needing_extra(extra: str, user: str) -> Iterator[None]:
    """Goes around the imports that `user` needs: `with needing_extra("torch", "iwmf.torch"): import torch`."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{user} needs {error.name}, which is not installed: pip install 'iwmf[{extra}]'"
        raise MissingExtraError(message, name=error.name) from error
