"""The model that a guard protects: a function, a PyTorch module, or a file in ONNX."""

import itertools
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _arguments as arguments
from ._errors import MissingFileError, ModelError, SettingError
from ._images import Array, is_instance, is_tensor, tensor_values
from ._models import checked_providers


def _for_each_channel(name: str, value: Any, low: float) -> Array:
    value = value.tolist() if hasattr(value, "tolist") else value
    numbers = [arguments.real(name, one) for one in (value if isinstance(value, list | tuple) else [value])]
    if len(numbers) not in (1, 3) or not all(low <= number <= 1e6 for number in numbers):
        raise SettingError(f"{name} must be one or three numbers from {low:g} to 1e+06, but is {value!r}")
    return np.array(numbers, np.float32)


class OnnxModel:
    """A matcher or a classifier in ONNX, for a `Guard`. Its input is N x 3 x H x W or N x H x W x 3.

    Args:
        file: The .onnx file.
        mean, std: The model gets (pixel - mean) / std, with pixels from 0 to 1. One number, or three in RGB order.
        bgr: The model takes blue first.
        providers: ONNX Runtime's, such as ["CUDAExecutionProvider"]. By default, the CPU.
    """

    def __init__(
        self,
        file: "str | os.PathLike[str]",
        *,
        mean: float | Sequence[float] = 0,
        std: float | Sequence[float] = 1,
        bgr: bool = False,
        providers: Any = None,
    ) -> None:
        self._mean, self._std = _for_each_channel("mean", mean, -1e6), _for_each_channel("std", std, 1e-6)
        self._bgr = arguments.flag("bgr", bgr)
        self._providers = None if providers is None else checked_providers("providers", providers)
        self._file = (
            Path(file if isinstance(file, os.PathLike) else arguments.text("file", file)).expanduser().absolute()
        )
        self.__setstate__({})

    @property
    def size(self) -> tuple[int, int] | None:
        """The height and width that it takes, or None for any."""
        return self._opened.size

    def __call__(self, images: Array) -> Array:
        """From floats of N x H x W x 3, RGB from 0 to 1, to N x D."""
        # NumPy is several times as fast along a row of pixels as along three channels.
        x = np.array(images.transpose(0, 3, 1, 2), np.float32, order="C")
        x -= self._mean[:, None, None]
        x /= self._std[:, None, None]
        return self._opened(x[:, ::-1] if self._bgr else x)

    def __getstate__(self) -> dict[str, Any]:
        """The file is opened again, not copied."""
        return self.__dict__ | {"_opened": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from . import _onnx

        self.__dict__.update(state)
        if not self._file.exists():
            raise MissingFileError(f"{self._file}: there is no such file")
        self._opened = _onnx.Guarded(self._file, self._providers)


def numbers_of(value: Any) -> "Array | None":
    """As the native module takes them, or None for anything but an array of real numbers."""
    if isinstance(value, list | tuple):
        value = [tensor_values(row) if is_tensor(row) else row for row in value]
    try:
        array = tensor_values(value) if is_tensor(value) else np.asarray(value)
    except ValueError:  # rows of different lengths
        return None
    with np.errstate(over="ignore"):  # an infinity is refused later
        return np.require(array, np.float32, ["C", "A"]) if array.dtype.kind in "fiu" else None


class Callback:
    """A user's model, as the native module calls it."""

    def __init__(self, model: Any) -> None:
        if not callable(model):
            advice = "; for a .onnx file, pass iwmf.OnnxModel(file)" * isinstance(model, str | os.PathLike)
            raise SettingError(f"model must be a function of a batch of images, but is {type(model).__name__}{advice}")
        self.model, self._is_module = model, is_instance(model, "torch.nn", "Module")

    def _run_module(self, images: Array) -> Any:
        if getattr(self.model, "training", False):  # dropout would be random, and batch norm would mix the images
            raise ModelError("the module is in training mode: call its eval() first")
        torch = sys.modules["torch"]
        x = torch.from_numpy(images).permute(0, 3, 1, 2).contiguous()
        tensors = itertools.chain(self.model.parameters(), self.model.buffers())
        with torch.no_grad():
            return self.model(x.to(next((tensor for tensor in tensors if tensor.is_floating_point()), x)))

    def __call__(self, images: Array) -> Array:
        returned = self._run_module(images) if self._is_module else self.model(images)
        outputs = numbers_of(returned)
        if outputs is None or outputs.ndim != 2:
            got = type(returned).__name__ if outputs is None else f"the shape {outputs.shape}"
            raise ModelError(f"the model must return a row of numbers for each of {len(images)} images, but gave {got}")
        return outputs
