"""What goes into a model and what comes out, for arrays and tensors alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._errors import ModelError
from .._images import Array, is_tensor, tensor_values

_OUTPUT_NAMES = ("logits", "image_embeds", "pooler_output")  # of transformers' models


def padded(images: Any, batch: int) -> Any:
    """With copies of the first image, up to a multiple of `batch`, for a model of fixed batch."""
    missing = -len(images) % batch
    return images[[*range(len(images)), *[0] * missing]] if missing else images


def parts_of(images: Any, batch: int) -> list[Any]:
    return [padded(images[start : start + batch], batch) for start in range(0, len(images), batch)]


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


def described(given: Any, numbers: Any) -> str:
    """For an error: what was `given`, of which `numbers_of` made `numbers`."""
    return type(given).__name__ if numbers is None else f"the shape {tuple(numbers.shape)}"


def scores_in(output: Any, count: int) -> Any:
    """The N x D scores or embeddings in what a model returned for `count` images. Of several, the first counts."""
    if isinstance(output, Mapping) and output:
        named = [output[name] for name in _OUTPUT_NAMES if output.get(name) is not None]
        if not named and getattr(output.get("last_hidden_state"), "ndim", 0) == 3:
            named = [output["last_hidden_state"][:, 0]]  # a transformer without a pooler answers in its class token
        output = (named or list(output.values()))[0]
    if isinstance(output, tuple | list) and output and getattr(output[0], "ndim", 0) > 1:
        output = output[0]
    scores = output if is_tensor(output) else numbers_of(output)
    if scores is None or (count > 1 and tuple(scores.shape[:1]) != (count,)):
        got = described(output, scores)
        raise ModelError(f"the model must return a row of numbers for each of {count} images, but gave {got}")
    return scores.reshape(count, -1)  # a final squeeze() takes the axis of one image, or of one logit
