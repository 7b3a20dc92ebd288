"""From a whole photo to the crop that face matchers take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from .. import _native
from .._errors import InputError, ModelError
from .._images import Array, one_image
from ..models._batches import described, numbers_of
from ..models._options import checked_size

T = TypeVar("T")


def align(
    image: T, landmarks: Any, size: int | tuple[int, int] = 112, *, layout: str | None = None, order: str = "rgb"
) -> T:
    """Crops a face as ArcFace does, by a similarity transform that filters as it shrinks.

    Args:
        image: One, as a `Purifier` takes it. The crop has the same type, and is black outside it.
        landmarks: 5 x 2, as (x, y) in pixels, each pair from the image's left to its right: the eyes, the nose, and
            the corners of the mouth.
        size: Of the crop: a side, or the height and width.
    """
    points = numbers_of(landmarks)
    if points is None or points.shape not in ((5, 2), (1, 5, 2)):
        got = described(landmarks, points)
        raise InputError(f"landmarks must be the five points (x, y) of one face, but got {got}")
    given = one_image(image, layout, order)
    return cast(T, given.like_given(_native.align(given.floats(), points.reshape(1, 5, 2), checked_size("size", size))))


def faces_found(detector: Callable[[Any], Any], image: Array) -> Array:
    """K x 5 x 2."""
    found = detector(image)
    points = numbers_of([] if found is None else found)
    if points is None or (points.size and (points.shape[-2:] != (5, 2) or points.ndim > 3)):
        got = described(found, points)
        raise ModelError(f"the detector must return K x 5 x 2 landmarks, or None for no face, but gave {got}")
    return points.reshape(-1, 5, 2)
