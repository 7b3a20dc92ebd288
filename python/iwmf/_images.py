"""Between images as users hold them, and the batches that the native module takes."""

import struct
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ._arguments import choice
from ._errors import InputError, warn

Array: TypeAlias = "np.ndarray[Any, Any]"
Wrap: TypeAlias = "Callable[[Array], Any]"

# Resizing and the probes of attacks leave pixels a little outside [0, 1], and momentum takes a few far outside.
# Those are clipped. In a normalised image, or one from 0 to 255, many are far outside.
_MARGIN, _SHARE_PAST_MARGIN, _FARTHEST = 0.1, 0.01, 10

_EXIF, _XMP = ("exif", "Raw profile type exif"), ("xmp", "XML:com.adobe.xmp")  # Pillow's keys in `info`

# The axes of one image. Whether there is a batch of them shows in the number of axes.
_LAYOUTS = {
    **{name: name.removeprefix("n") for name in ("hwc", "nhwc", "chw", "nchw", "hw", "nhw")},
    "channels_last": "hwc",
    "channels_first": "chw",
}


def is_instance(value: object, module: str, name: str) -> bool:
    """Nobody can hold an object of a library that has not been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def tensor_values(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    if tensor.is_floating_point() and tensor.dtype != torch.float64:  # NumPy has no bfloat16
        tensor = tensor.float()
    values: Array = tensor.numpy(force=True)
    return values


def _from_tensor(tensor: Any) -> tuple[Array, Wrap]:
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        warn("the result has no gradient: use iwmf.torch.Purifier for one, or pass tensor.detach()")

    def wrap(values: Array) -> Any:
        result = torch.from_numpy(values)
        if result.shape == tensor.shape:
            return torch.empty_like(tensor).copy_(result)
        return result.to(tensor.device, tensor.dtype).contiguous()

    return tensor_values(tensor), wrap


def upright(picture: Any) -> Any:
    """A PIL image as a viewer shows it, with no orientation left in its metadata. The given one is not changed."""
    from PIL import ImageOps

    picture.load()  # a PNG's metadata may follow its pixels
    if not picture.info.keys() & {*_EXIF, *_XMP}:
        return picture
    turned = picture.copy()
    try:
        ImageOps.exif_transpose(turned, in_place=True)
        stale = [key for key in _XMP if "tiff:Orientation" in str(turned.info.get(key))]  # one that EXIF overrules
    except (SyntaxError, TypeError, ValueError, struct.error):  # damaged: any turn is made, but its tag remains
        stale = [*_EXIF, *_XMP]
    turned.info = {key: value for key, value in turned.info.items() if key not in stale}
    return turned


def _from_pillow(picture: Any) -> tuple[Array, Wrap]:
    pillow, picture = sys.modules["PIL.Image"], upright(picture)
    mode = picture.mode
    if mode == "I":
        raise InputError("a PIL image of mode I has no known range: pass picture.convert('I;16') or .convert('L')")
    deep = mode.startswith("I;16")
    if deep:
        stored = np.asarray(picture)
        values = stored / np.float32(65535)
    elif mode == "F":
        values = np.asarray(picture)
    else:
        grey = mode in ("1", "L", "LA", "La")
        alpha = mode in ("LA", "La", "PA", "RGBA", "RGBa") or "transparency" in picture.info
        alpha = alpha or (mode == "P" and picture.palette.mode == "RGBA")
        plain = ("L" if grey else "RGB") + ("A" if alpha else "")
        values = np.asarray(picture if mode == plain else picture.convert(plain))

    def wrap(result: Array) -> Any:
        if deep:
            made = pillow.frombytes(mode, result.shape[1::-1], np.rint(result * 65535).astype(stored.dtype).tobytes())
        else:
            made = pillow.fromarray(result).copy()  # or it would be read-only, over the array's memory
        # A palette, or one bit, cannot hold the result.
        if (
            mode not in (made.mode, "1", "P", "PA")
            and "transparency" not in picture.info
            and result.ndim == values.ndim
        ):
            made = made.convert(mode)
        made.info.update({key: value for key, value in picture.info.items() if key != "transparency"})
        return made

    return values, wrap


def _unwrap(given: Any, layout: str | None, order: str) -> tuple[Array, Wrap]:
    is_traced = getattr(sys.modules.get("torch.jit"), "is_tracing", bool)()
    if is_traced or (is_tensor(given) and getattr(sys.modules.get("torch.compiler"), "is_exporting", bool)()):
        raise InputError(
            "PyTorch cannot record the native library, whose one answer would become a constant: "
            "use iwmf.torch.protect(model), or iwmf.torch.Purifier"
        )
    if isinstance(given, np.ndarray):
        return np.asarray(given), lambda values: np.ascontiguousarray(values, given.dtype)
    if is_tensor(given):
        return _from_tensor(given)
    if is_instance(given, "PIL.Image", "Image"):
        if layout == "chw" or (layout == "hw" and len(given.getbands()) > 1) or order != "rgb":
            raise InputError("a PIL image knows its own layout and order: leave those keywords out")
        return _from_pillow(given)
    advice = (
        "; open a file with PIL.Image.open" if isinstance(given, str | bytes) or hasattr(given, "__fspath__") else ""
    )
    raise InputError(
        f"an image must be a NumPy array, a PIL image or a torch tensor, but got {type(given).__name__}{advice}"
    )


def _axes(shape: tuple[int, ...], layout: str | None, usual: str) -> str:
    """Those of one image."""
    if len(shape) == 2 and layout != "chw":
        return "hw"
    if not 2 < len(shape) <= len(layout or usual) + 1:
        expected = f"{layout or usual} or n{layout or usual}"
        raise InputError(f"the images have shape {shape}: pass one image or a batch, with the axes {expected}")
    if layout is not None:
        return layout
    channels = {"hwc": shape[-1], "chw": shape[-3]}
    if usual == "chw" and len(shape) == 3 and shape[0] in (2, 4):  # the last plane would be alpha, and unpurified
        raise InputError(
            f"shape {shape} is ambiguous: pass layout='nhw' for grey images, or layout='chw' for one image with alpha"
        )
    if channels[usual] <= 4:
        return usual
    batch = "n" * (len(shape) - 3)
    likely = [batch + axes for axes, count in channels.items() if count <= 4] + ["nhw"] * (len(shape) == 3)
    raise InputError(
        f"cannot tell the layout of shape {shape}, which as {batch}{usual} has {channels[usual]} channels: pass "
        + " or ".join(f"layout={axes!r}" for axes in likely or [batch + "hwc", batch + "chw"])
    )


def is_near_range(values: Any, axes: tuple[int, ...]) -> Any:
    """Whether an array or a tensor is one from 0 to 1, along these axes. One with a NaN is not."""
    past_margin, far = (values < -_MARGIN) | (values > 1 + _MARGIN), ~(abs(values) <= _FARTHEST)
    return ((1.0 * past_margin).mean(axes) <= _SHARE_PAST_MARGIN) & ((1.0 * far).sum(axes) == 0)


def needs_clipping(values: Any, advice: str | None = None) -> bool:
    """Whether an array or a tensor is slightly outside [0, 1]. Raises if it is in another range altogether."""
    if 0 in values.shape:
        return False
    low, high = float(values.min()), float(values.max())
    if low >= 0 and high <= 1:
        return False
    if not (np.isfinite(low) and np.isfinite(high)):
        raise InputError("the image holds a NaN or an infinity: pass floating values from 0 to 1")
    if is_near_range(values, tuple(range(values.ndim))):
        return True
    if advice is None and high > 2 and low >= -_MARGIN:
        advice = "divide 8-bit values by 255, or pass them as uint8"
    advice = advice or "purify before normalising, or clip the values if they are not normalised"
    raise InputError(f"floating values must be from 0 to 1, but are from {low:g} to {high:g}: {advice}")


class Images:
    """One image or a batch. `batch` is N x H x W x C, contiguous, in RGB order, and of uint8 or float32."""

    def __init__(self, given: Any, layout: str | None = None, order: str = "rgb", *, bounded: bool = True) -> None:
        if layout is not None:
            layout = choice("layout", layout.lower() if isinstance(layout, str) else layout, _LAYOUTS)
        self._bgr = choice("order", order, {"rgb": False, "bgr": True, "rgba": False, "bgra": True})
        values, self._wrap = _unwrap(given, layout, order)
        if values.dtype != np.uint8 and values.dtype.kind != "f":
            raise InputError(
                f"the dtype must be uint8, from 0 to 255, or floating, from 0 to 1, but is {values.dtype}: "
                "convert it, or divide by the value of white"
            )
        self._axes = _axes(values.shape, layout, "chw" if is_tensor(given) else "hwc")
        self.single = values.ndim == len(self._axes)
        batch = values[None] if self.single else values
        if self._axes != "hwc":
            batch = batch[..., None] if self._axes == "hw" else batch.transpose(0, 2, 3, 1)
        if 0 in batch.shape[1:]:
            raise InputError(f"the image is empty: its shape is {values.shape}")
        if values.dtype != np.uint8 and bounded and needs_clipping(values):
            batch = batch.clip(0, 1)
        self._given = batch
        self.batch = np.require(
            self._reordered(batch), np.uint8 if values.dtype == np.uint8 else np.float32, ["C", "A"]
        )

    def floats(self) -> Array:
        """The only image, from 0 to 1."""
        return self.batch[0] / np.float32(255) if self.batch.dtype == np.uint8 else self.batch[0]

    def _reordered(self, batch: Array) -> Array:
        """Between RGB and the user's order, either way."""
        channels = batch.shape[3]
        return batch.take([2, 1, 0, 3][:channels], axis=3) if self._bgr and channels in (3, 4) else batch

    def like_given(self, batch: Array) -> Any:
        """A result, in the type, dtype, layout and order that were given."""
        if self.batch.dtype == np.uint8 != batch.dtype:
            batch = (batch * 255 + 0.5).astype(np.uint8)
        batch = self._reordered(batch)
        if self._given.itemsize > 4 and batch.shape == self._given.shape and batch.shape[3] in (2, 4):
            batch = batch.astype(self._given.dtype.newbyteorder("="))
            batch[..., -1] = self._given[..., -1]  # alpha, which float32 has rounded
        if self._axes == "chw":
            batch = batch.transpose(0, 3, 1, 2)
        elif self._axes == "hw" and batch.shape[3] == 1:
            batch = batch[..., 0]
        return self._wrap(batch[0] if self.single else batch)


def one_image(given: Any, layout: str | None, order: str, *, bounded: bool = True) -> Images:
    images = Images(given, layout, order, bounded=bounded)
    if not images.single:
        raise InputError(f"expected one image, but got a batch of {len(images.batch)}: pass them one at a time")
    return images


def listed_image(index: int, image: Any, layout: str | None, order: str) -> Images:
    try:
        return one_image(image, layout, order)
    except InputError as error:
        raise InputError(f"image {index} of the list: {error}") from None
