"""Keyword arguments, checked and put in the form that the native module takes."""

import keyword
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from . import _native
from ._errors import SettingError

T = TypeVar("T")
Ids: TypeAlias = int | str | Iterable[int | str] | None


def whole(name: str, value: Any, low: int = 0, high: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = low - 1
    if isinstance(value, bool) or not low <= number <= high:
        raise SettingError(f"{name} must be a whole number from {low} to {high}, but is {value!r}")
    return number


def real(name: str, value: Any) -> float:
    if not isinstance(value, str | bytes | bool):
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            pass
    raise SettingError(f"{name} must be a number, but is {value!r}")


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise SettingError(f"{name} must be a string, but is {value!r}")
    return value


def choice(name: str, value: Any, choices: Mapping[str, Any]) -> Any:
    if not isinstance(value, str) or value not in choices:
        raise SettingError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}")
    return choices[value]


def items(name: str, value: Any) -> list[Any]:
    """Of a list, an array, a tensor, or any other iterable."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise SettingError(f"{name} must be a list of numbers, but is {value!r}")
    return list(value)


def filled(settings: T, **values: Any) -> T:
    """A native struct, with each number that is not None."""
    for name, value in values.items():
        if value is not None:
            setattr(settings, name, (whole if isinstance(getattr(settings, name), int) else real)(name, value))
    return settings


def setting_text(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple | range):
        return ",".join(map(setting_text, value))
    return str(value)


def method_request(method: str | None, preset: str | None, settings: Mapping[str, Any]) -> _native.MethodRequest:
    """A setting whose name Python reserves, such as lambda, may have an underscore after it."""
    # The registry takes an empty name for the default, which an unset variable must not pass for.
    for name, value in (("method", method), ("preset", preset)):
        if value is not None and (not isinstance(value, str) or not value):
            raise SettingError(f"{name} must be a name or None, but is {value!r}")
    texts = [
        (name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name, setting_text(value))
        for name, value in settings.items()
        if value is not None
    ]
    return _native.MethodRequest(method or "", preset or "", texts, keyword.kwlist)


def image_ids(ids: Ids, count: int) -> list[int]:
    if ids is None:
        return list(range(count))
    given = ids.tolist() if hasattr(ids, "tolist") else ids
    listed = [given] if isinstance(given, str | bytes) or not isinstance(given, Iterable) else list(given)
    if len(listed) != count:
        raise SettingError(f"ids must hold one id for each image, but has {len(listed)} for {count}")
    return [
        _native.image_id(os.fsencode(one)) if isinstance(one, str) else whole("each of ids", one, high=2**64 - 1)
        for one in listed
    ]


def run_options(seed: int | None, ids: list[int], threads: int | None) -> _native.RunOptions:
    return _native.RunOptions(
        None if seed is None else whole("seed", seed, high=2**64 - 1),
        ids,
        0 if threads is None else whole("threads", threads),
    )
