"""What a guard answers. For one image each field is a scalar; for a batch or a list, an array with one for each."""

import dataclasses
from typing import Any, ClassVar, TypeVar

import numpy as np

T = TypeVar("T", bound="Screening")


@dataclasses.dataclass(frozen=True, eq=False)
class Screening:
    """Of `Guard.screen`, and a part of every other answer."""

    suspected: Any
    """The agreement or the noise has not passed."""
    agreement: Any
    """Between the model's outputs for the raw and the purified image; 1 at most."""
    noise: Any
    """How far the raw image's colour jumps from pixel to pixel, with pixels from 0 to 1."""
    agreement_passed: Any
    noise_passed: Any
    """True too if the calibration has no such test."""
    retake: Any
    """The photo is unusable for matching. It takes a detector, or a calibration for verification."""
    retake_reason: Any
    """Why, or empty; a list for a batch. The person may be told, since no template affects it."""

    _dtypes: ClassVar[tuple[Any, ...]] = (bool, float, float, bool, bool, bool, str)

    @classmethod
    def _of(cls: type[T], rows: list[tuple[Any, ...]], single: bool) -> T:
        if single:
            return cls(*rows[0])
        columns = [([row[i] for row in rows], dtype) for i, dtype in enumerate(cls._dtypes)]
        return cls(*(values if dtype is str else np.array(values, dtype) for values, dtype in columns))


@dataclasses.dataclass(frozen=True, eq=False)
class Verdict(Screening):
    """Of `Guard.verify` and `Guard.identify`. Tell the person only `accepted` and `retake`: more guides an attack."""

    accepted: Any
    """Every score passed, the photo is usable, and no attack is suspected. It is the verdict's truth value too."""
    score: Any
    """The cosine of the purified photo's embedding with the template."""
    raw_score: Any
    """That of the raw photo's."""
    score_passed: Any
    """Its threshold rises for a photo with blotches of colour."""
    raw_score_passed: Any
    """Its threshold rises with a gallery's size, and for two photos that are spoilt alike."""
    match: Any
    """The template's row."""
    reason: Any
    """The tests that failed, for the operator's log; empty if it was accepted. A list for a batch."""
    hardened_score: Any
    """The cosine of the hardened copy's embedding, or -1 if the guard has none."""
    hardened_score_passed: Any
    """True too if it has none."""
    person: Any
    """Who was accepted, from a `Gallery`; otherwise None. A list for a batch."""

    _dtypes = (*Screening._dtypes, bool, float, float, bool, bool, int, str, float, bool, str)

    def __bool__(self) -> bool:
        return bool(self.accepted)


@dataclasses.dataclass(frozen=True, eq=False)
class Classification(Screening):
    """Of `Guard.classify`."""

    label: Any
    """The class of the purified image."""
    raw_label: Any
    """What the model alone would say."""
    scores: Any
    """The model's, for the purified image."""

    _dtypes = (*Screening._dtypes, int, int, np.float32)
