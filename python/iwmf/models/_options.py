"""The one table of a model's options. Every command's flags and every function's keywords come from it."""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from .._arguments import flag, real, whole
from .._errors import SettingError
from .._images import Array

Size = tuple[int, int]


def checked_size(name: str, value: Any) -> Size:
    """One side, or the height and the width."""
    sides = list(value) if isinstance(value, list | tuple) and len(value) in (1, 2) else [value]
    return whole(name, sides[0], 1, 99_999), whole(name, sides[-1], 1, 99_999)


def checked_providers(name: str, value: Any) -> list[Any]:
    if not isinstance(value, str | list | tuple):
        raise SettingError(f"{name} must be a list such as ['CUDAExecutionProvider'], but is {value!r}")
    return [value] if isinstance(value, str) else list(value)


def _number(low: float) -> Callable[[str, Any], float]:
    def check(name: str, value: Any) -> float:
        if not low <= real(name, value) <= 1e6:
            raise SettingError(f"{name} must be from {low:g} to 1000000, but is {value!r}")
        return float(value)

    return check


def _colours(low: float) -> Callable[[str, Any], list[float]]:
    def check(name: str, value: Any) -> list[float]:
        given = value.reshape(-1).tolist() if hasattr(value, "reshape") else value
        numbers = [_number(low)(name, one) for one in (given if isinstance(given, list | tuple) else [given])]
        if len(numbers) not in (1, 3):
            raise SettingError(f"{name} must be one number or three, but is {value!r}")
        return numbers

    return check


def _option(check: Callable[[str, Any], Any], help: str, **flag: Any) -> Any:
    return field(default=None, metadata={"check": check, "flag": flag | {"help": help}})


@dataclass(frozen=True)
class ModelOptions:
    """How a model is fed and run. It gets (pixel * scale - mean) / std, where a pixel is from 0 to 1.

    None leaves an option to the model, if it knows its own. `mean` and `std` are one number, or three in RGB order.
    """

    mean: Any = _option(_colours(-1e6), "subtracted from RGB: one value or three", type=float, nargs="+")
    std: Any = _option(_colours(1e-6), "what that is then divided by", type=float, nargs="+")
    scale: float | None = _option(_number(1e-6), "white, before that: 255 for 8-bit units (1)", type=float)
    bgr: bool | None = _option(flag, "the model takes blue first", action="store_true", default=None)
    size: Size | None = _option(checked_size, "height and width, if the model does not say", type=int, nargs="+")
    device: Any = _option(lambda _, value: value, "PyTorch's, such as cuda:1; by default the GPU if there is one")
    providers: Any = _option(checked_providers, "ONNX Runtime's; by default the CPU", nargs="+")
    threads: int | None = _option(whole, "for ONNX Runtime; by default one for each CPU", type=int)

    @classmethod
    def checked(cls, given: dict[str, Any]) -> "ModelOptions":
        checks = {option.name: option.metadata["check"] for option in fields(cls)}
        if unknown := given.keys() - checks.keys():
            raise SettingError(f"there is no keyword {min(unknown)}; those of a model are {', '.join(checks)}")
        options = cls(**{name: checks[name](name, value) for name, value in given.items() if value is not None})
        for name, most in (("mean", 2), ("std", 4)):
            if np.abs(getattr(options, name) or 0).max() > most * (white := options.scale or 1):
                raise SettingError(
                    f"{name} is {given[name]}, but pixels are from 0 to {white:g}: "
                    "for a model that takes 8-bit units, add scale=255 (in a command, --scale 255)"
                )
        return options

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def feeding(self) -> dict[str, Any]:
        """Those given that say what the model takes, and not where it runs."""
        return {name: value for name, value in self.given().items() if name not in ("device", "providers", "threads")}

    def completed(self, **own: Any) -> "ModelOptions":
        """With what the model says of itself wherever nothing was given."""
        if "mean" in own:  # it is for pixels from 0 to 1
            own |= {name: np.multiply(own[name], self.scale or 1).tolist() for name in ("mean", "std")}
        return replace(self, **(own | self.given()))

    def normalisation(self) -> tuple[Array, Array]:
        """The mean and the deviation for pixels from 0 to 1, each of 3 x 1 x 1 in RGB order."""
        mean, std = (np.full(3, np.divide(value, self.scale or 1), "f4") for value in (self.mean or 0, self.std or 1))
        return mean[:, None, None], std[:, None, None]


def add_model_flags(parser: Any, names: Iterable[str] | None = None, commas: bool = False) -> None:
    """Adds the flags of these options, by default all, to an argparse parser or group.

    With `commas`, a list is one word, such as `--mean R,G,B`, so that a positional argument may follow it.
    """
    flags = {option.name: option.metadata["flag"] for option in fields(ModelOptions)}
    for name in names or flags:
        keywords = dict(flags[name])
        if commas and keywords.pop("nargs", None):
            keywords["type"] = _listed(keywords.get("type", str))
        parser.add_argument(f"--{name}", **keywords)


def _listed(kind: type) -> Callable[[str], Any]:
    def comma_separated(text: str) -> Any:
        return [kind(word) for word in text.split(",")] if "," in text else kind(text)

    return comma_separated


def model_options(flags: argparse.Namespace, names: Iterable[str] | None = None) -> dict[str, Any]:
    """Those that were given, as keywords."""
    found = {name: getattr(flags, name) for name in names or vars(ModelOptions())}
    return {name: value for name, value in found.items() if value is not None}
