"""A model behind a purifier. The rule and its calibration are the native module's."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import _native
from .._arguments import Ids, flag, real, run_options
from .._errors import SettingError, warn
from .._purifier import Purifier
from ..models import Model, open_model
from ..models._options import checked_size
from ._align import faces_found
from ._calibration import Calibration
from ._callbacks import Progress, progress_bar, purified_by
from ._gallery import Gallery, template_rows
from ._photos import Photos
from ._results import Classification, Screening, Verdict


def _settings(**given: Any) -> _native.CalibrationSettings:
    settings = _native.CalibrationSettings()
    checks = {"embeddings": flag, "noise_test": flag, "cameras": flag, "size": checked_size}
    for name, value in given.items():
        if value is not None:
            setattr(settings, name, checks.get(name, real)(name, value))
    return settings


def _known(enrolled: Any) -> Any:
    return enrolled._native if isinstance(enrolled, Gallery) else template_rows(enrolled)


def _fed_as(model: Model, copy: Any) -> Model:
    return copy if isinstance(copy, Model) else Model(copy, **model.options.given())


class Guard:
    """Decides with your model, and suspects an attack when purification changes its answer.

    It never changes, and many threads may call it if they may call the model. A failure is always an exception, and
    never a verdict. Images and the keywords of a call are as a `Purifier` takes them. Photos may also be given
    by the paths of their files, or of their folder.

    Args:
        model: A function from a float32 array of N x H x W x 3, RGB from 0 to 1, to N x D embeddings or class scores.
            Or an `OnnxModel`, or a `torch.nn.Module`, which gets N x 3 x H x W.
        purifier: By default, `Purifier()`. Or a function of the arrays that the model gets, or a module such as
            `iwmf.torch.Purifier`.
        calibration: A `Calibration` or its file. It must have been made for this model and purifier.
        hardened: What `iwmf.train.harden` made of the model, or its file. It is fed as the model is, unless it is an
            `OnnxModel` or another opened model. In verification it must match the template too.
        detector: For whole photos. A function from one float32 image of H x W x 3, RGB from 0 to 1, to the K x 5 x 2
            landmarks of its faces, as `align` takes them. The largest face counts, and none is a `retake`.
    """

    def __init__(
        self,
        model: Callable[[Any], Any],
        purifier: Callable[[Any], Any] | None = None,
        calibration: "Calibration | str | os.PathLike[str] | None" = None,
        *,
        hardened: Any = None,
        detector: Callable[[Any], Any] | None = None,
    ) -> None:
        for name, function in (("purifier", purifier), ("detector", detector)):
            if not (function is None or callable(function)):
                raise SettingError(f"{name} must be callable, but is {type(function).__name__}")
        if not isinstance(calibration, Calibration | None):
            calibration = Calibration.load(calibration)
        # The native guard borrows the callbacks, and those of the purifier.
        self._model, self._callback = model, open_model(model)
        self._hardened = None if hardened is None else _fed_as(self._callback, hardened)
        self._purifier, self._calibration = Purifier() if purifier is None else purifier, calibration
        self._purify = (
            self._purifier._method if isinstance(self._purifier, Purifier) else partial(purified_by, purifier)
        )
        self._detector, self._detect = detector, None if detector is None else partial(faces_found, detector)
        self._native = _native.make_guard(
            self._callback,
            self._callback.size,
            self._purify,
            calibration._native if calibration else None,
            self._hardened,
            self._detect,
        )

    @property
    def model(self) -> Any:
        """As it was given."""
        return self._model

    @property
    def purifier(self) -> Any:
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
        people: Any = None,
        threshold: float | None = None,
        false_accepts: float | None = None,
        false_alarms: float | None = None,
        false_rejects: float | None = None,
        embeddings: bool = False,
        noise_test: bool | None = None,
        cameras: bool = True,
        size: int | tuple[int, int] | None = None,
        progress: bool = True,
        seed: int | None = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> "Guard":
        """Returns a guard with thresholds from clean photos.

        Up to a twentieth of them may be bad: those are left out, and named in `calibration.left_out`. More, or a guard
        that would be of no use, is an error that names the likely cause.

        Args:
            enrolled: The photos. For classification or screening they need no labels. For verification, give a folder
                for each person, or `people`, or `genuine`.
            people: A name for each photo.
            genuine: A second photo of each person, in the same order.
            threshold: The matcher's known one, as a cosine, in place of `false_accepts`.
            false_accepts: The share of ordinary impostors who may get in; by default 0.001.
            false_alarms: The share of clean images that may be suspected; by default 0.01.
            false_rejects: With a hardened copy, the share of genuine photos that may be rejected; by default 0.05.
            embeddings: Without labels: the model returns embeddings, not class scores.
            noise_test: Also suspect more colour noise than these photos have. It suits one fixed camera.
            cameras: For verification, allow for simulated cameras too.
            size: The height and width that the model takes. By default an OnnxModel's, or else the photos' own.
        """
        photos = Photos(enrolled, layout, order, people)
        if genuine is not None and people is not None:
            raise SettingError("give either genuine or people: with people, all the photos go in one list")
        if genuine is None and photos.people is None and (false_accepts is not None or threshold is not None):
            raise SettingError("false_accepts and threshold need two photos of each person: pass people, or genuine")
        if false_accepts is not None and threshold is not None:
            raise SettingError("give either false_accepts or threshold, which decides them")
        if false_rejects is not None and self._hardened is None:
            raise SettingError("false_rejects sets a hardened copy's threshold: give the guard hardened=")
        settings = _settings(
            false_accepts=false_accepts, false_alarms=false_alarms, false_rejects=false_rejects, threshold=threshold,
            embeddings=embeddings, noise_test=noise_test, cameras=cameras, size=size,
        )  # fmt: skip
        second, names = (None, photos.people) if genuine is None else (Photos(genuine, layout, order), None)
        options = run_options(seed, [], threads)
        return self._made_by(
            partial(self._native.calibrated, photos, second, names, settings, options), photos, progress
        )

    def refreshed(
        self,
        photos: Any,
        *,
        false_alarms: float | None = None,
        noise_test: bool | None = None,
        cameras: bool = True,
        progress: bool = True,
        seed: int | None = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> "Guard":
        """Returns a guard with new alarms, from clean photos without labels. The thresholds of the scores stay."""
        given = Photos(photos, layout, order)
        settings = _settings(false_alarms=false_alarms, noise_test=noise_test, cameras=cameras)
        options = run_options(seed, [], threads)
        return self._made_by(partial(self._native.refreshed, given, settings, options), given, progress)

    def _made_by(
        self, calibrate: Callable[[Progress | None], _native.Guard], photos: Photos, progress: bool
    ) -> "Guard":
        with progress_bar(flag("progress", progress)) as bar, photos.naming_files():
            native = calibrate(bar)
        guard = object.__new__(type(self))
        guard.__dict__.update(self.__dict__)
        guard._native, guard._calibration = native, Calibration(native.calibration)
        if left_out := guard._calibration.left_out:
            warn("calibration left out " + "; ".join(f"{photos.label(i)}: {why}" for i, why in left_out.items()))
        return guard

    def enrol(self, photos: Any, *, people: Any = None, layout: str | None = None, order: str = "rgb") -> Any:
        """Returns a template, or a row for each photo: the model's plain embedding.

        With `people`, a name for each photo or one for all, or with a folder for each person, it returns a `Gallery`.
        It needs no calibration, but with one for verification it refuses unusable photos, which `screen` marks as
        `retake`, and one that does not match its person's others. With a detector, each photo must have one face.
        """
        given = Photos(photos, layout, order, people)
        with given.naming_files():
            made = self._native.enrol(given, given.people)
        return Gallery(made) if given.people is not None else made[0] if given.single else made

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
        """Is each photo of the person whose template is in its row? One template, or `gallery[name]`, serves all."""
        given = Photos(presented, layout, order)
        rows = self._native.match(given, _known(templates), False, given.options(seed, ids, threads))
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
        """Verifies each photo against its best template, whose row is `match`. With a `Gallery`, it names the `person`.

        The threshold rises with the gallery's size, so that `false_accepts` holds for the whole search.
        """
        given = Photos(presented, layout, order)
        rows = self._native.match(given, _known(gallery), True, given.options(seed, ids, threads))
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
        given = Photos(images, layout, order)
        return Classification._of(self._native.classify(given, given.options(seed, ids, threads)), given.single)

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
        given = Photos(images, layout, order)
        ready = None if purified is None else Photos(purified, layout, order)
        return Screening._of(self._native.screen(given, ready, given.options(seed, ids, threads)), given.single)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), hardened=self._hardened, detector=self._detector), (
            self.model,
            self._purifier,
            self._calibration,
        )
