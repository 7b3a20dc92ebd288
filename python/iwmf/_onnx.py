"""The purifiers' own networks in ONNX. The native module calls them channels-last."""

from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._errors import ModelError
from ._images import Array
from .models._batches import parts_of
from .models._runtime import Session, fixed_shape


class ScoreNetwork:
    """It takes a batch of images and a timestep, in either order. Its first output is the prediction."""

    def __init__(
        self, file: Path, providers: list[Any] | None, layout: str | None, settings: _native.NetworkSettings
    ) -> None:
        """Completes the settings with what the graph says, and runs it once, so that a wrong model fails here."""
        self._session = session = Session(file, providers)
        shapes = [fixed_shape(port) for port in session.inputs]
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
        """The prediction, and the variance if it is learned."""
        output = np.concatenate([self._run(part, timestep) for part in parts_of(x, self._batch or len(x))])[: len(x)]
        noise, variance = (np.ascontiguousarray(part) for part in np.split(output, [x.shape[3]], axis=3))
        return noise, variance if variance.size else None


class Autoencoder:
    """A-VAE's. The encoder returns a mean, a log-variance and skipped features; the decoder takes codes, then those."""

    def __init__(self, folder: Path, providers: list[Any] | None) -> None:
        self._encoder = encoder = Session(folder / "encoder.onnx", providers)
        self._decoder = Session(folder / "decoder.onnx", providers)
        small = fixed_shape(encoder.inputs[0]) if len(encoder.inputs) == 1 else []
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
        return np.ascontiguousarray(images.transpose(0, 2, 3, 1))


class Agent:
    """PIN's. It takes one face, and returns the chance of keeping each eigenface."""

    def __init__(self, folder: Path, providers: list[Any] | None) -> None:
        if not (folder / "agent.onnx").exists():
            raise ModelError(f"{folder}: the folder has no learned agent; pass agent='top' or agent='threshold'")
        self._session = Session(folder / "agent.onnx", providers)
        if [len(port.shape) for port in self._session.inputs] != [4]:
            raise self._session.wrong_inputs("an agent takes one face")

    def __call__(self, face: Array) -> Array:
        chances = self._session(face.transpose(2, 0, 1)[None])[0].ravel()
        return np.where(np.abs(chances - 0.5) < 0.5001, chances.clip(0, 1), chances)  # the runtime's sigmoid overshoots
