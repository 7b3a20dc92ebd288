"""A model behind a purifier. The rule and its calibration are the native module's."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import _native
from .._arguments import Ids, flag, image_ids, real, run_options
from .._errors import InputError, SettingError, warn
from .._images import Array, Images, listed_images
from .._purifier import Purifier
from ..models import Model, open_model
from ..models._batches import numbers_of
from ..models._options import checked_size
from ._calibration import Calibration
from ._results import Classification, Screening, Verdict


class _Photos:
    """One image, a batch or a list, as a list of arrays of H x W x C."""

    def __init__(self, given: Any, layout: str | None, order: str) -> None:
        if isinstance(given, list | tuple):
            self.arrays, self.single = [one.batch[0] for one in listed_images(given, layout, order)], False
        else:
            images = Images(given, layout, order)
            self.arrays, self.single = list(images.batch), images.single

    def options(self, seed: int | None, ids: Ids, threads: int | None) -> _native.RunOptions:
        return run_options(seed, image_ids(ids, len(self.arrays)), threads)


def _rows(templates: Any) -> Array:
    rows = numbers_of(templates)
    if rows is None or rows.ndim not in (1, 2):
        got = type(templates).__name__ if rows is None else f"the shape {rows.shape}"
        raise InputError(f"templates must be what enrol returned, as one row of numbers or many, but got {got}")
    return rows.reshape(min(len(rows), 1), len(rows)) if rows.ndim == 1 else rows


def _fed_as(model: Model, copy: Any) -> Model:
    return copy if isinstance(copy, Model) else Model(copy, **model.options.given())


class Guard:
    """Decides with your model, and suspects an attack when purification changes its answer.

    It never changes, and many threads may call it if they may call the model. A failure is always an exception, and
    never a verdict. Images and the keywords of a call are as a `Purifier` takes them.

    Args:
        model: A function from a float32 array of N x H x W x 3, RGB from 0 to 1, to N x D embeddings or class scores.
            Or an `OnnxModel`, or a `torch.nn.Module`, which gets N x 3 x H x W.
        purifier: By default, `Purifier()`.
        calibration: A `Calibration` or its file. It must have been made for this model and purifier.
        hardened: What `iwmf.train.harden` made of the model, or its file. It is fed as the model is, unless it is an
            `OnnxModel` or another opened model. In verification it must match the template too.
    """

    def __init__(
        self,
        model: Callable[[Any], Any],
        purifier: Purifier | None = None,
        calibration: "Calibration | str | os.PathLike[str] | None" = None,
        *,
        hardened: Any = None,
    ) -> None:
        if not isinstance(purifier, Purifier | None):
            raise SettingError(f"purifier must be an iwmf.Purifier, but is {type(purifier).__name__}")
        if not isinstance(calibration, Calibration | None):
            calibration = Calibration.load(calibration)
        # The native guard borrows the callback, and those of the purifier.
        self._model, self._callback = model, open_model(model)
        self._hardened = None if hardened is None else _fed_as(self._callback, hardened)
        self._purifier, self._calibration = purifier or Purifier(), calibration
        self._native = _native.make_guard(
            self._callback,
            self._callback.size,
            self._purifier._method,
            calibration._native if calibration else None,
            self._hardened,
        )

    @property
    def model(self) -> Any:
        """As it was given."""
        return self._model

    @property
    def purifier(self) -> Purifier:
        """As it was given."""
        return self._purifier

    @property
    def calibration(self) -> Calibration | None:
        """Without one, there is no verdict."""
        return self._calibration

    def calibrated(
        self,
        enrolled: Any,
        genuine: Any = None,
        *,
        false_accepts: float | None = None,
        false_alarms: float | None = None,
        false_rejects: float | None = None,
        embeddings: bool = False,
        noise_test: bool | None = None,
        size: int | tuple[int, int] | None = None,
        seed: int | None = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> "Guard":
        """Returns a guard with thresholds from clean photos.

        Up to a twentieth of them may be bad: those are left out, and named in `calibration.left_out`. More, or a guard
        that would be of no use, is an error that names the likely cause.

        Args:
            enrolled, genuine: For verification, two photos of each person, in one order. For classification or
                screening, pass only the first: any clean photos, without labels.
            false_accepts: The share of ordinary impostors who may get in; by default 0.001.
            false_alarms: The share of clean images that may be suspected; by default 0.01.
            false_rejects: With a hardened copy, the share of genuine photos that may be rejected; by default 0.05.
            embeddings: Without `genuine`: the model returns embeddings, not class scores.
            noise_test: Also suspect colour noise, at half the false alarms. By default, only with `genuine`.
            size: The height and width that the model takes. By default an OnnxModel's, or else the photos' own.
        """
        settings = _native.CalibrationSettings()
        settings.embeddings = flag("embeddings", embeddings)
        if false_accepts is not None:
            if genuine is None:
                raise SettingError("false_accepts needs two photos of each person: pass enrolled and genuine")
            settings.false_accepts = real("false_accepts", false_accepts)
        if false_alarms is not None:
            settings.false_alarms = real("false_alarms", false_alarms)
        if false_rejects is not None:
            if self._hardened is None:
                raise SettingError("false_rejects sets a hardened copy's threshold: give the guard hardened=")
            settings.false_rejects = real("false_rejects", false_rejects)
        if noise_test is not None:
            settings.noise_test = flag("noise_test", noise_test)
        if size is not None:
            settings.size = checked_size("size", size)
        first = _Photos(enrolled, layout, order).arrays
        second = None if genuine is None else _Photos(genuine, layout, order).arrays
        guard = object.__new__(type(self))
        guard.__dict__.update(self.__dict__)
        guard._native = self._native.calibrated(first, second, settings, run_options(seed, [], threads))
        guard._calibration = Calibration(guard._native.calibration)
        if left_out := guard._calibration.left_out:
            warn("calibration left out " + "; ".join(f"number {index}: {why}" for index, why in left_out.items()))
        return guard

    def enrol(self, photos: Any, *, layout: str | None = None, order: str = "rgb") -> Array:
        """Returns a template, or a row for each photo: the model's plain embedding.

        It needs no calibration, but with one on pairs it refuses unusable photos, which `screen` marks as `retake`.
        """
        given = _Photos(photos, layout, order)
        templates = self._native.enrol(given.arrays)
        return templates[0] if given.single else templates

    def verify(
        self,
        presented: Any,
        templates: Any,
        *,
        seed: int | None = None,
        ids: Ids = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> Verdict:
        """Is each photo of the person whose template is in its row? One template serves a whole batch."""
        given = _Photos(presented, layout, order)
        rows = self._native.match(given.arrays, _rows(templates), False, given.options(seed, ids, threads))
        return Verdict._of(rows, given.single)

    def identify(
        self,
        presented: Any,
        gallery: Any,
        *,
        seed: int | None = None,
        ids: Ids = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> Verdict:
        """Verifies each photo against its best template, whose row is `match`.

        The threshold rises with the gallery's size, so that `false_accepts` holds for the whole search.
        """
        given = _Photos(presented, layout, order)
        rows = self._native.match(given.arrays, _rows(gallery), True, given.options(seed, ids, threads))
        return Verdict._of(rows, given.single)

    def classify(
        self,
        images: Any,
        *,
        seed: int | None = None,
        ids: Ids = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> Classification:
        """Answers from the purified image, and says whether an attack is suspected."""
        given = _Photos(images, layout, order)
        return Classification._of(self._native.classify(given.arrays, given.options(seed, ids, threads)), given.single)

    def screen(
        self,
        images: Any,
        purified: Any = None,
        *,
        seed: int | None = None,
        ids: Ids = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> Screening:
        """Only looks for an attack, with any calibration.

        `purified` is what this guard's purifier has made of the images, if you have that. They are then not purified
        again, unless one is grey or must be resized.
        """
        given = _Photos(images, layout, order)
        ready = None if purified is None else _Photos(purified, layout, order).arrays
        return Screening._of(self._native.screen(given.arrays, ready, given.options(seed, ids, threads)), given.single)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), hardened=self._hardened), (self.model, self._purifier, self._calibration)
