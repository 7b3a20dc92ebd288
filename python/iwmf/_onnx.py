"""The models that are in ONNX, run by the onnxruntime package. The native module calls them channels-last."""

import ctypes
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._errors import FileError, ModelError, SettingError, needing_extra
from ._images import Array

# Its telemetry starts a thread at import, which makes every forked process abort as it exits.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
with needing_extra("onnx", "a model in ONNX"):
    import onnxruntime

_DTYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}


def _fixed(port: Any) -> list[int]:
    """The shape of an input, with 0 for an axis of any length."""
    return [length if isinstance(length, int) and length > 0 else 0 for length in port.shape]


def _to_channels_last(images: Array) -> Array:
    return np.ascontiguousarray(images.transpose(0, 2, 3, 1))


class _Session:
    """A model as a function from arrays to arrays of float32."""

    _all: "weakref.WeakSet[_Session]" = weakref.WeakSet()
    _threads = 0  # or one for each CPU

    def __init__(self, file: Path, providers: list[Any] | None) -> None:
        self._file, self._providers = file, providers or ["CPUExecutionProvider"]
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
        if cls._threads != 1:
            cls._threads = 1
            for session in cls._all:
                session._opened = session._open()

    def _open(self) -> Any:
        options = onnxruntime.SessionOptions()
        # Its own count ignores a container's limit.
        options.intra_op_num_threads = self._threads or _native.available_cpus()
        options.log_severity_level = 4  # its errors are raised too
        options.add_session_config_entry(
            "session.force_spinning_stop", "1"
        )  # between calls, the sampler needs the CPUs
        wanted = [provider if isinstance(provider, str) else provider[0] for provider in self._providers]
        self._check_providers(wanted, onnxruntime.get_available_providers())
        try:
            session = onnxruntime.InferenceSession(self._file, options, self._providers)
        except Exception as error:  # the runtime's exceptions share no other base
            raise self.error(f"ONNX Runtime: {error}") from error
        self._check_providers(wanted, session.get_providers())  # it falls back to the CPU without a word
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
    os.register_at_fork(after_in_child=_Session.abandon_all)


class ScoreNetwork:
    """It takes a batch of images and a timestep, in either order. Its first output is the prediction."""

    def __init__(
        self, file: Path, providers: list[Any] | None, layout: str | None, settings: _native.NetworkSettings
    ) -> None:
        """Completes the settings with what the graph says, and runs it once, so that a wrong model fails here."""
        self._session = session = _Session(file, providers)
        shapes = [_fixed(port) for port in session.inputs]
        self._image_first = bool(shapes) and len(shapes[0]) == 4
        image, self._time = (shapes if self._image_first else shapes[::-1]) if len(shapes) == 2 else ([], [])
        if len(image) != 4 or self._time[1:] not in ([], [1]):
            raise session.wrong_inputs("a score network takes a batch of images and a timestep")
        if layout is None and (1 <= image[1] <= 4) == (1 <= image[3] <= 4):
            raise session.error(
                f"cannot tell which axis of {image} is the channels: pass model_layout='nchw' or 'nhwc'"
            )
        self._channels_first = layout == "nchw" if layout else 1 <= image[1] <= 4
        self._batch, height, width, channels = (image[axis] for axis in (0, 2, 3, 1)) if self._channels_first else image
        if channels == 0 or (height == 0) != (width == 0):
            raise session.wrong_inputs("the images must have fixed channels, and both sides fixed or neither")
        if height != 0:
            if settings.size not in (None, (height, width)):
                raise session.error(f"the model was exported for {height} x {width}, and runs at no other size")
            settings.size = (height, width)
            settings.batch_pixels = max(settings.batch_pixels, self._batch * height * width)
        settings.channels = channels
        if self._try_out(settings) is not None:
            settings.learned_variance = True
        elif settings.learned_variance:
            raise session.error("the variance is to be learned, but the model has no output channels for it")

    def _try_out(self, settings: _native.NetworkSettings) -> "Array | None":
        """A graph does not say which sizes it takes, but a U-Net fails on a side that its stride does not divide."""
        while True:
            size = settings.size or (3 * settings.size_multiple,) * 2
            try:
                return self(np.zeros((1, *size, settings.channels), np.float32), 0)[1]
            except ModelError:
                if settings.size or settings.size_multiple == 128:
                    raise
            settings.size_multiple *= 2

    def _run(self, x: Array, timestep: int) -> Array:
        time = np.full([length or len(x) for length in self._time], timestep)
        images = x.transpose(0, 3, 1, 2) if self._channels_first else x
        (output,) = self._session(*((images, time) if self._image_first else (time, images)))
        result = output.transpose(0, 2, 3, 1) if self._channels_first and output.ndim == 4 else output
        if result.shape not in (x.shape, (*x.shape[:3], 2 * x.shape[3])):
            raise self._session.error(
                f"the model returned {output.shape} for {images.shape}, so it is no score network"
            )
        return result

    def __call__(self, x: Array, timestep: int) -> "tuple[Array, Array | None]":
        """The prediction, and the variance if it is learned. A model of fixed batch gets parts, the last one padded."""
        count, channels, batch = len(x), x.shape[3], self._batch or len(x)
        padded = np.concatenate([x, np.zeros((-count % batch, *x.shape[1:]), x.dtype)])
        output = np.concatenate([self._run(padded[i : i + batch], timestep) for i in range(0, count, batch)])[:count]
        noise, variance = (np.ascontiguousarray(part) for part in np.split(output, [channels], axis=3))
        return noise, variance if variance.size else None


class Autoencoder:
    """A-VAE's. The encoder returns a mean, a log-variance and skipped features; the decoder takes codes, then those."""

    def __init__(self, folder: Path, providers: list[Any] | None) -> None:
        self._encoder = encoder = _Session(folder / "encoder.onnx", providers)
        self._decoder = _Session(folder / "decoder.onnx", providers)
        small = _fixed(encoder.inputs[0]) if len(encoder.inputs) == 1 else []
        if len(small) != 4 or 0 in small[1:]:
            raise encoder.wrong_inputs("an encoder takes images of one size")
        if len(encoder.outputs) < 2 or len(encoder.outputs) != len(self._decoder.inputs) + 1:
            raise self._decoder.wrong_inputs(f"the encoder has {len(encoder.outputs)} outputs")
        mean, _, skipped = self.encode(np.zeros((1, small[2], small[3], small[1]), np.float32))
        self.shape = self.decode(np.zeros((2, len(mean)), np.float32), skipped).shape[1:]
        self.shrink = self.shape[0] // small[2]

    def encode(self, small: Array) -> "tuple[Array, Array, list[Array]]":
        mean, log_variance, *skipped = self._encoder(small.transpose(0, 3, 1, 2), outputs=len(self._encoder.outputs))
        return mean.ravel(), log_variance.ravel(), skipped

    def decode(self, codes: Array, skipped: "list[Array]") -> Array:
        (images,) = self._decoder(codes, *skipped)
        if images.ndim != 4:
            raise self._decoder.error(f"the model must return a batch of images, but returned {images.shape}")
        return _to_channels_last(images)


class Agent:
    """PIN's. It takes one face, and returns the chance of keeping each eigenface."""

    def __init__(self, folder: Path, providers: list[Any] | None) -> None:
        if not (folder / "agent.onnx").exists():
            raise ModelError(f"{folder}: the folder has no learned agent; pass agent='top' or agent='threshold'")
        self._session = _Session(folder / "agent.onnx", providers)
        if [len(port.shape) for port in self._session.inputs] != [4]:
            raise self._session.wrong_inputs("an agent takes one face")

    def __call__(self, face: Array) -> Array:
        chances = self._session(face.transpose(2, 0, 1)[None])[0].ravel()
        return np.where(np.abs(chances - 0.5) < 0.5001, chances.clip(0, 1), chances)  # the runtime's sigmoid overshoots


class Guarded:
    """A matcher or a classifier. It takes a batch of normalised images, and its first output is the answer."""

    def __init__(self, file: Path, providers: list[Any] | None) -> None:
        self._session = session = _Session(file, providers)
        shape = _fixed(session.inputs[0]) if len(session.inputs) == 1 else []
        if len(shape) != 4 or 3 not in shape[1::2] or np.dtype(_DTYPES.get(session.inputs[0].type, int)).kind != "f":
            raise session.wrong_inputs("a guard's model takes one batch of colour images, as floats")
        self._batch, self._channels_first = shape[0], shape[1] == 3
        height, width = shape[2:] if self._channels_first else shape[1:3]
        self.size = (height, width) if height and width else None

    def __call__(self, images: Array) -> Array:
        """Takes N x 3 x H x W. A model of fixed batch gets parts, the last one padded."""
        if self.size not in (None, images.shape[2:]):
            raise self._session.error(
                f"the model takes images of {self.size}, but got {images.shape[2:]}: calibrate with that size"
            )
        x = images if self._channels_first else images.transpose(0, 2, 3, 1)
        count, batch = len(x), self._batch or len(x)
        if count % batch:
            x = np.concatenate([x, np.zeros((-count % batch, *x.shape[1:]), x.dtype)])
        parts = [self._session(x[i : i + batch])[0] for i in range(0, count, batch)]
        if parts[0].shape[:1] != (batch,):
            raise self._session.error(f"the model returned {parts[0].shape} for {batch} images")
        return np.concatenate(parts)[:count].reshape(count, -1)
