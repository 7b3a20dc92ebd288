"""The one wrapper round ONNX Runtime."""

import ctypes
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._errors import FileError, MissingFileError, ModelError, SettingError, needing_extra
from .._images import Array
from ._batches import parts_of, scores_in

# Its telemetry starts a thread at import, which makes every forked process abort as it exits.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
with needing_extra("onnx", "a model in ONNX"):
    import onnxruntime

_DTYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}
# A folded graph keeps the file's own weights, so that trained ones can be written back.
_WEIGHT_FUSIONS = ["ConvAddFusion", "ConvBNFusion", "ConvMulFusion", "MatMul_BatchNormalization_Fusion"]


def fixed_shape(port: Any) -> list[int]:
    """The shape of an input, with 0 for an axis of any length."""
    return [length if isinstance(length, int) and length > 0 else 0 for length in port.shape]


def _in_full_precision(provider: Any) -> tuple[str, dict[str, Any]]:
    """Its name and its options. CUDA's would keep only ten bits of a float32."""
    name, options = (provider, {}) if isinstance(provider, str) else provider
    return name, {"use_tf32": "0", **options} if name == "CUDAExecutionProvider" else options


class Session:
    """A model as a function from arrays to arrays of float32. `folded` is a file to write its simplified graph to."""

    _all: "weakref.WeakSet[Session]" = weakref.WeakSet()
    _on_callers = False

    def __init__(
        self, file: Path, providers: list[Any] | None = None, threads: int | None = None, folded: Path | None = None
    ) -> None:
        self._file, self._providers = file, providers or ["CPUExecutionProvider"]
        self._threads, self._folded = threads, folded
        if not file.exists():
            raise MissingFileError(f"{file}: there is no such file")
        if not os.access(file, os.R_OK):
            raise FileError(f"{file}: cannot open the file")
        self._opened: Any = None
        self._all.add(self)
        self.inputs, self.outputs = self._session().get_inputs(), self._session().get_outputs()

    def _session(self) -> Any:
        if self._opened is None:
            self._opened = self._open()
        return self._opened

    @classmethod
    def abandon_all(cls) -> None:
        """After a fork. A session's threads are gone, and freeing it would wait for them for ever."""
        for session in cls._all:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(session._opened))
            session._opened = None

    @classmethod
    def run_on_callers(cls) -> None:
        """Leaves no session with threads of its own, in a worker that has only a share of the machine."""
        if not cls._on_callers:
            cls._on_callers = True
            for session in cls._all:
                session._opened = session._open()

    def _open(self) -> Any:
        options = onnxruntime.SessionOptions()
        # Its own count ignores a container's limit.
        options.intra_op_num_threads = 1 if self._on_callers else self._threads or _native.available_cpus()
        options.log_severity_level = 4  # its errors are raised too
        options.add_session_config_entry("session.force_spinning_stop", "1")  # between calls, others need the CPUs
        if self._folded:  # the higher levels bring in operators of the runtime's own
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = str(self._folded)
        providers = [_in_full_precision(provider) for provider in self._providers]
        wanted = [name for name, _ in providers]
        self._check_providers(wanted, onnxruntime.get_available_providers())
        try:
            unwanted = _WEIGHT_FUSIONS if self._folded else None
            session = onnxruntime.InferenceSession(  # its fallback would move to the CPU after any failure of a GPU
                self._file, options, providers, disabled_optimizers=unwanted, enable_fallback=False
            )
        except Exception as error:  # the runtime's exceptions share no other base
            raise self.error(f"ONNX Runtime: {error}") from error
        self._check_providers(wanted, session.get_providers())  # it leaves out one whose libraries do not load
        return session

    @staticmethod
    def _check_providers(wanted: list[str], present: list[str]) -> None:
        for name in wanted:
            if name not in present:
                raise SettingError(f"providers has {name!r}, but ONNX Runtime can use only {', '.join(present)}")

    def error(self, message: str) -> ModelError:
        return ModelError(f"{self._file}: {' '.join(message.split())}")

    def wrong_inputs(self, expected: str) -> ModelError:
        described = ", ".join(f"{port.name} ({port.type} of shape {port.shape})" for port in self.inputs)
        return self.error(f"{expected}, but this model takes {described or 'nothing'}")

    def __call__(self, *arrays: Array, outputs: int = 1) -> "list[Array]":
        session = self._session()
        feed = {
            port.name: np.require(array, _DTYPES.get(port.type), "C")
            for port, array in zip(self.inputs, arrays, strict=True)
        }
        try:
            returned = session.run([port.name for port in self.outputs[:outputs]], feed)
            return [np.asarray(array, np.float32) for array in returned]
        except Exception as error:
            raise self.error(f"ONNX Runtime: {error}") from error


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=Session.abandon_all)


class ImageGraph:
    """A matcher or a classifier, as a function from N x 3 x H x W to N x D, whatever its own batch and layout."""

    def __init__(self, file: Path, providers: list[Any] | None, threads: int | None) -> None:
        self.file, self._session = file, Session(file, providers, threads)
        ports = self._session.inputs
        shape, kind = (fixed_shape(ports[0]), _DTYPES.get(ports[0].type, int)) if len(ports) == 1 else ([], int)
        self.dtype, self.takes_bytes = kind, kind == np.uint8
        self.channels_last = shape[3:] == [3] and shape[1] != 3
        is_colour = len(shape) == 4 and (self.channels_last or shape[1] in (0, 3))
        if not (is_colour and (self.takes_bytes or np.dtype(kind).kind == "f")):
            raise self._session.wrong_inputs("a model must take one batch of colour images, as floats or bytes")
        height, width = shape[1:3] if self.channels_last else shape[2:]
        self.batch, self.size = shape[0], (height, width) if height and width else None

    def __call__(self, images: Array) -> Array:
        if self.size not in (None, images.shape[2:]):
            raise self._session.error(f"the model takes images of size {self.size}, but got {images.shape[2:]}")
        x = images.transpose(0, 2, 3, 1) if self.channels_last else images
        x = x.round().clip(0, 255) if self.takes_bytes else x
        try:
            return self._run(x, self.batch or len(x))
        except ModelError:
            if self.batch or len(x) == 1:
                raise
        scores, self.batch = self._run(x, 1), 1  # a graph may declare any batch, and yet have a 1 in a reshape
        return scores

    def _run(self, x: Array, batch: int) -> Array:
        return np.concatenate([scores_in(self._session(part)[0], batch) for part in parts_of(x, batch)])[: len(x)]
