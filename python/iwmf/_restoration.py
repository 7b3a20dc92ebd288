"""Denoising Diffusion Restoration Models: Kawar, Elad, Ermon and Song, 2022."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._arguments import filled, items, real, run_options, whole
from ._errors import InputError, SettingError
from ._images import Array, Images, one_image
from ._networks import ModelSource
from ._purifier import Purifier, network_of

T = TypeVar("T")


def _shape(shape: Sequence[int]) -> list[int]:
    lengths = [whole("each length of shape", length, 1, 99_999) for length in items("shape", shape)]
    if len(lengths) not in (2, 3):
        raise SettingError(f"shape must be (height, width, channels) or (height, width), but is {shape!r}")
    return (lengths + [1])[:3]


def _kernel(name: str, kernel: Any) -> list[float]:
    if np.ndim(kernel) == 0:
        return _native.gaussian_kernel(real(name, kernel))
    return [real(f"each weight of {name}", weight) for weight in items(name, kernel)]


def _cutoff(cutoff: float | None) -> float:
    return _native.usual_cutoff if cutoff is None else real("cutoff", cutoff)


class Degradation:
    """A known linear loss, which `restore` undoes. Make one with a class method, and call it to degrade an image.

    `shape` is always that of the whole image: (height, width, channels). A `cutoff` is the singular value under which
    a detail is given up as lost, since bringing it back would only amplify noise.
    """

    def __init__(self, _kind: str, /, *_arguments: Any) -> None:
        if not isinstance(_kind, str) or not _arguments:
            raise SettingError("make a Degradation with a class method, such as Degradation.blur(shape, 1.5)")
        self._made_from = (_kind, *_arguments)
        self._native: _native.Degradation = getattr(_native.Degradation, _kind)(*_arguments)

    @classmethod
    def identity(cls, shape: Sequence[int]) -> "Degradation":
        """Loses nothing, for denoising."""
        return cls("identity", _shape(shape))

    @classmethod
    def inpainting(cls, shape: Sequence[int], mask: Any) -> "Degradation":
        """Keeps the values where the mask, of (height, width) or the image's shape, is 1 or True."""
        kept = np.array(mask, np.float32, order="C")
        if kept.ndim not in (2, 3):
            raise InputError(f"the mask must have shape (height, width), or the image's, but has {kept.shape}")
        return cls("inpainting", _shape(shape), np.atleast_3d(kept))

    @classmethod
    def blur(
        cls,
        shape: Sequence[int],
        vertical: float | Iterable[float],
        horizontal: float | Iterable[float] | None = None,
        cutoff: float | None = None,
    ) -> "Degradation":
        """A separable blur with zeros outside the image. A kernel is an odd number of weights, or a Gaussian's
        deviation in pixels. By default the horizontal kernel is the vertical one."""
        down = _kernel("vertical", vertical)
        across = down if horizontal is None else _kernel("horizontal", horizontal)
        return cls("blur", _shape(shape), down, across, _cutoff(cutoff))

    @classmethod
    def block_downscale(cls, shape: Sequence[int], factor: int) -> "Degradation":
        """The mean of each `factor` x `factor` pixels."""
        return cls("block_downscale", _shape(shape), whole("factor", factor))

    @classmethod
    def bicubic_downscale(cls, shape: Sequence[int], factor: int, cutoff: float | None = None) -> "Degradation":
        """Pillow's bicubic shrinking, to the sides divided by `factor` and rounded down."""
        return cls("bicubic_downscale", _shape(shape), whole("factor", factor), _cutoff(cutoff))

    @classmethod
    def greyscale(cls, shape: Sequence[int]) -> "Degradation":
        """The mean of the channels."""
        return cls("greyscale", _shape(shape))

    @classmethod
    def walsh_hadamard(cls, shape: Sequence[int], share: float, seed: int = 0) -> "Degradation":
        """A random share of each channel's Walsh-Hadamard coefficients. The sides must be powers of two."""
        return cls("walsh_hadamard", _shape(shape), real("share", share), whole("seed", seed, high=2**64 - 1))

    @classmethod
    def dense(cls, shape: Sequence[int], matrix: Any) -> "Degradation":
        """Any small matrix, with a column for each value of the image."""
        values = np.array(matrix, np.float64, order="C")
        if values.ndim != 2:
            raise InputError(f"the matrix must have two axes, but has shape {values.shape}")
        return cls("dense", _shape(shape), values)

    @property
    def image_shape(self) -> tuple[int, ...]:
        """Height, width and channels."""
        return tuple(self._native.image_shape)

    @property
    def measurement_shape(self) -> tuple[int, ...]:
        """Height, width and channels."""
        return tuple(self._native.measurement_shape)

    def __call__(self, image: Any, *, layout: str | None = None, order: str = "rgb") -> Array:
        """The measurement of one image, without noise: a float32 array of `measurement_shape`, in RGB order."""
        return self._native.degrade(one_image(image, layout, order).floats())

    def pseudo_inverse(self, measurement: Any, *, layout: str | None = None, order: str = "rgb") -> Array:
        """The smallest image that fits best, unclamped, which `restore` should beat: float32, of `image_shape`."""
        return self._native.pseudo_inverse(self._measurement(measurement, layout, order).floats())

    def _measurement(self, measurement: Any, layout: str | None, order: str, sigma: float = 0) -> Images:
        given = one_image(measurement, layout, order, bounded=False)
        # Noise takes values past 1, and so do the operators that sum pixels; the others only average them.
        if given.batch.dtype != np.uint8 and self._made_from[0] not in ("walsh_hadamard", "dense"):
            kernels = self._made_from[2:4] if self._made_from[0] == "blur" else []
            gain = np.prod([np.abs(kernel).sum() for kernel in kernels])
            if (highest := given.batch.max()) > 10 * (max(gain, 1) + sigma):
                raise InputError(f"the measurement reaches {highest:g}, where white is 1: divide 8-bit values by 255")
        return given

    def __reduce__(self) -> tuple[Any, ...]:
        return Degradation, self._made_from


def restore(
    measurement: T,
    degradation: Degradation,
    *,
    sigma: float | None = None,
    steps: int | None = None,
    eta: float | None = None,
    eta_b: float | None = None,
    timesteps: Iterable[int] | None = None,
    model: "ModelSource | Purifier" = "builtin",
    seed: int | None = None,
    threads: int | None = None,
    layout: str | None = None,
    order: str = "rgb",
    **model_options: Any,
) -> T:
    """Restores one image from `degradation(image) + noise`, in the measurement's type, dtype and layout.

    Args:
        measurement: As a `Purifier` takes an image, but floating values may lie outside 0 to 1.
        sigma: The deviation of its noise, with pixels from 0 to 1.
        steps: The network calls, spread over its schedule.
        eta, eta_b: From 0 to 1: the fresh noise of each step, and the trust in the measurement.
        timesteps: A descending list, in place of `steps`.
        model: As in `Purifier`, or a `Purifier`, whose network is then not opened again.

    A setting that is None has the library's default. The other keywords are those of `Purifier` and its call.
    """
    if not isinstance(degradation, Degradation):
        raise SettingError(f"degradation must be an iwmf.Degradation, but is a {type(degradation).__name__}")
    if steps is not None and timesteps is not None:
        raise SettingError("steps cannot go with timesteps")
    settings = filled(_native.DdrmSettings(), sigma=sigma, steps=steps, eta=eta, eta_b=eta_b)
    if timesteps is not None:
        settings.timesteps = [whole("each of timesteps", step) for step in items("timesteps", timesteps)]
    given = degradation._measurement(measurement, layout, order, settings.sigma)
    _opened, network = network_of(model, model_options)  # the first owns what the second borrows
    restored = _native.restore(network, degradation._native, given.floats(), settings, run_options(seed, [0], threads))
    return given.like_given(restored[None])
