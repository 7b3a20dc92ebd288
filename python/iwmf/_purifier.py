"""Every method of the registry, behind one class."""

import keyword
import sys
from typing import Any, TypeVar, cast

import numpy as np

from . import _native
from ._arguments import Ids, image_ids, method_request, run_options, whole
from ._errors import SettingError
from ._images import Images, listed_image
from ._networks import OPTIONS, Model, ModelSource

T = TypeVar("T")


def methods() -> list[str]:
    """The name of every method. The first is the default."""
    return [method.name for method in _native.methods()]


def _describe_methods() -> str:
    lines = [f"Presets: {', '.join(_native.preset_names)}. Methods, and their settings in the first preset:"]
    for method in _native.methods():
        lines += ["", f"{method.name}: {method.help}"]
        for setting in method.settings:
            name = setting.name + "_" * keyword.iskeyword(setting.name)
            choices = f" ({', '.join(setting.choices)})" if setting.choices and "true" not in setting.choices else ""
            lines.append(f"    {name}={setting.usual!r}: {setting.help}{choices}")
    return "".join(f"\n    {line}".rstrip(" ") for line in lines)


class Purifier:
    """A defence with its settings and its model. It never changes, and many threads may call it at once.

    Args:
        method: One of `methods()`, or a chain such as "iwmf,diffpure". By default, the first.
        preset: The settings to start from. By default, the first of those below.
        model: "builtin", the path of a checkpoint, a .onnx file or a model folder, a Hugging Face name, or a function
            `(x, t)` that returns the noise in `x`: float32, N x H x W x C, in [-1, 1] with the noise of timestep `t`.
        **settings: Those of the method, which override the preset, and what the model's files do not say, such as
            `any_size=True`. One that neither takes is an error. `size`, the shorter side at which your model looks,
            makes large images both cheaper and less changed.
    """

    def __init__(
        self, method: str | None = None, preset: str | None = None, *, model: ModelSource = "builtin", **settings: Any
    ) -> None:
        if isinstance(model, Purifier):
            raise SettingError("model cannot be a Purifier: to run one after another, name both, as in 'iwmf,diffpure'")
        options = {name: settings.pop(name) for name in OPTIONS if settings.get(name) is not None}
        request = method_request(method, preset, settings)
        need = _native.check_request(request)
        self._request = (method, preset, settings)
        self._model = None
        if need != _native.ModelNeed.none:
            self._model = Model(model, options, folder=need == _native.ModelNeed.folder)
        elif options or not (isinstance(model, str) and _native.is_builtin_model(model)):
            raise SettingError(f"{next(iter(options), 'model')} is not used by method {method}, which needs no model")
        folder = self._model.source if self._model and need == _native.ModelNeed.folder else ""
        network = self._model.network if self._model else None
        self._method = _native.make_method(request, network, folder, self._model)
        if self._model and "providers" in options and not self._model.callbacks:
            raise SettingError("providers is not used, since these settings run no model in ONNX")

    @property
    def method(self) -> str:
        """The method's name."""
        return self._method.name

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force, as in the command's JSON record, and any keywords of the model that were given.

        For a single method, `Purifier(p.method, **p.settings)` equals `p`. A chain has a dict for each of "stages".
        """
        import json

        record: dict[str, Any] = json.loads(self._method.settings_json())
        return record | {"model": self._model.name} | self._model.given if self._model else record

    @property
    def digest(self) -> str | None:
        """SHA-256 of its network's weights, the built-in ones included. None for a method that has no network."""
        return self._model.digest if self._model else None

    def scales(self, height: int, width: int) -> list[tuple[int, int]]:
        """The heights and widths at which an image of this size is purified, the finest first."""
        return self._method.scales((whole("height", height, 1), whole("width", width, 1)))

    def __call__(
        self,
        images: T,
        *,
        seed: int | None = None,
        ids: Ids = None,
        threads: int | None = None,
        layout: str | None = None,
        order: str = "rgb",
    ) -> T:
        """Returns the purified images, in the type, dtype, shape and layout that they came in.

        Args:
            images: A NumPy array or a torch tensor of one image or a batch, a PIL image, or a list of images of any
                sizes, in which None stays None. uint8 is from 0 to 255, and floating values are from 0 to 1. Alpha
                stays as it is. A PIL image is first turned as its EXIF orientation says.
            seed: Makes the result repeatable. Leave it out in a defence, since an attacker could use it.
            ids: A number or a name for each image; by default 0, 1, 2... With a seed, an image's result depends on
                its id, and not on its place.
            threads: The most to use; by default, one for each CPU.
            layout: "hwc", "chw" or "hw", with "n" before it for a batch. By default arrays are channels-last, and
                tensors channels-first.
            order: "bgr" for OpenCV's colour images.
        """
        compiler: Any = sys.modules.get("torch.compiler")
        if getattr(compiler, "is_dynamo_compiling", bool)():  # it would turn the NumPy below into tensors
            sys.modules["torch._dynamo"].graph_break("the native purifier is not in a graph: use iwmf.torch.protect")
            call = compiler.disable(Purifier.__call__)
            return cast(T, call(self, images, seed=seed, ids=ids, threads=threads, layout=layout, order=order))
        if not isinstance(images, list | tuple):
            given = Images(images, layout, order)
            return given.like_given(self._run(given.batch, seed, image_ids(ids, len(given.batch)), threads))

        # Images of one shape go together, since small ones share the threads better in a batch.
        results: Any = list(images)
        groups: dict[Any, list[int]] = {}
        for index, image in enumerate(images):
            if image is not None:
                one = results[index] = listed_image(index, image, layout, order)
                groups.setdefault((one.batch.shape, one.batch.dtype), []).append(index)
        numbers = image_ids(ids, len(results))
        for group in groups.values():
            batch = np.concatenate([results[index].batch for index in group])
            purified = self._run(batch, seed, [numbers[index] for index in group], threads)
            for index, image in zip(group, purified, strict=True):
                results[index] = results[index].like_given(image[None])
        return cast(T, tuple(results) if isinstance(images, tuple) else results)

    def _run(self, batch: Any, seed: int | None, ids: list[int], threads: int | None) -> Any:
        options = run_options(seed, ids, threads)
        if len(batch) == 0:
            return batch.copy()
        if self._model and self._request[2].get("size") is None:  # with it, finer detail stays
            self._model.warn_if_shrunk(batch)
        return self._method.purify(batch, options)

    def __getstate__(self) -> dict[str, Any]:
        """What it was made from. A model's files are opened again, not copied.

        Pickles key caches, such as that of `datasets`, so this also has all else that decides a result.
        """
        model = {"model": self._model.source} | self._model.given if self._model else {}
        return self.__dict__ | {"_method": None, "_model": model, "_key": (_native.version, self.digest)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        method, preset, settings = state["_request"]
        Purifier.__init__(self, method, preset, **state["_model"], **settings)

    def __repr__(self) -> str:
        settings = "".join(
            f", {name}{'_' * keyword.iskeyword(name)}={value!r}" for name, value in self.settings.items()
        )
        return f"iwmf.Purifier({self.method!r}{settings})"


Purifier.__doc__ = (Purifier.__doc__ or "") + _describe_methods()


def purify(
    images: T,
    method: str | None = None,
    preset: str | None = None,
    *,
    seed: int | None = None,
    ids: Ids = None,
    threads: int | None = None,
    layout: str | None = None,
    order: str = "rgb",
    **settings: Any,
) -> T:
    """Makes a `Purifier`, and calls it once. To open a model only once, keep the `Purifier` instead."""
    return Purifier(method, preset, **settings)(images, seed=seed, ids=ids, threads=threads, layout=layout, order=order)


def network_of(model: "ModelSource | Purifier", options: dict[str, Any]) -> tuple[Model, _native.Network]:
    """For certify and restore, where `model` may be a Purifier, which lends the network that it has opened."""
    for name in options:
        if name not in OPTIONS:
            raise SettingError(f"there is no keyword {name}; those of a model are {', '.join(OPTIONS)}")
    if isinstance(model, Purifier) and options:
        raise SettingError(f"{next(iter(options))} cannot change a Purifier's model: give it to the Purifier")
    opened = model._model if isinstance(model, Purifier) else Model(model, options)
    if opened is None or opened.network is None:
        raise SettingError("model must be a Purifier of a diffusion method, since only those have a score network")
    return opened, opened.network
