"""From `model` and the keywords that go with it to a network that the native module runs."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from . import _arguments as arguments
from . import _native
from ._errors import MissingFileError, ModelError, SettingError, warn
from ._hub import fetch_model, is_hub_name
from ._images import Array, is_instance, is_tensor, tensor_values
from .models._digest import OpenedFiles, builtin_digest, digest
from .models._options import checked_providers, checked_size

if TYPE_CHECKING:
    from . import _onnx

T = TypeVar("T")
ModelSource: TypeAlias = "str | os.PathLike[str] | Callable[[Array, int], Any]"

_BUILTIN, _CHECKPOINT, _ONNX, _FUNCTION, _FOLDER = (
    "the built-in model",
    "a checkpoint",
    "a .onnx file",
    "a function",
    "a model folder",
)


def _schedule(name: str, value: Any) -> _native.Schedule:
    kinds = _native.Schedule
    if isinstance(value, str):
        named = {"linear": kinds.linear, "scaled-linear": kinds.scaled_linear, "cosine": kinds.cosine}
        schedule: _native.Schedule = arguments.choice(name, value, named)()
        return schedule
    return kinds([arguments.real(f"each beta of {name}", beta) for beta in arguments.items(name, value)])


def _path(name: str, value: Any) -> str:
    return os.path.abspath(os.path.expanduser(value if isinstance(value, os.PathLike) else arguments.text(name, value)))


def _one_of(choices: Mapping[str, Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: arguments.choice(name, value, choices)


# Each keyword's check, and the kinds of model that take it. As in the command, the prefix keeps them apart from the
# methods' settings: DiffPure has a `variant` too.
OPTIONS: dict[str, tuple[Callable[[str, Any], Any], tuple[str, ...]]] = {
    "any_size": (arguments.flag, (_CHECKPOINT, _BUILTIN)),
    "precision": (_one_of(_native.Precision.__members__), (_CHECKPOINT, _BUILTIN)),
    "model_size": (checked_size, (_CHECKPOINT, _ONNX, _FUNCTION)),
    "model_schedule": (_schedule, (_CHECKPOINT, _ONNX, _FUNCTION)),
    "model_prediction": (_one_of(_native.PredictionType.__members__), (_CHECKPOINT, _ONNX, _FUNCTION)),
    "model_variant": (arguments.text, (_CHECKPOINT,)),
    "model_prefix": (arguments.text, (_CHECKPOINT,)),
    "model_config": (_path, (_CHECKPOINT,)),
    "model_groups": (arguments.whole, (_CHECKPOINT,)),
    "model_head_width": (arguments.whole, (_CHECKPOINT,)),
    "model_heads": (arguments.whole, (_CHECKPOINT,)),
    "model_up_heads": (arguments.whole, (_CHECKPOINT,)),
    "model_new_attention_order": (arguments.flag, (_CHECKPOINT,)),
    "model_max_parameters": (lambda name, value: arguments.whole(name, value, high=2**64 - 1), (_CHECKPOINT,)),
    "model_instruction_set": (_one_of(_native.InstructionSet.__members__), (_CHECKPOINT, _BUILTIN)),
    "model_layout": (_one_of({"nchw": "nchw", "nhwc": "nhwc"}), (_ONNX, _FUNCTION)),
    "model_size_multiple": (lambda name, value: arguments.whole(name, value, 1, 1024), (_FUNCTION,)),
    "model_channels": (arguments.whole, (_FUNCTION,)),
    "providers": (checked_providers, (_ONNX, _FOLDER)),
}


def _filled(options: Any, values: Mapping[str, Any]) -> Any:
    for name, value in values.items():
        if hasattr(options, name):
            setattr(options, name, value)
    return options


class _Function:
    """A user's function, as the native module calls it."""

    def __init__(self, function: "Callable[[Array, int], Any]", channels_first: bool) -> None:
        self._function, self._channels_first = function, channels_first

    def __call__(self, x: Array, timestep: int) -> "tuple[Array, None]":
        x = np.ascontiguousarray(x.transpose(0, 3, 1, 2)) if self._channels_first else x
        returned = self._function(x, timestep)
        noise = tensor_values(returned) if is_tensor(returned) else np.asarray(returned)
        if noise.shape != x.shape or noise.dtype.kind not in "fiu":
            got = f"{type(returned).__name__} of shape {noise.shape} and dtype {noise.dtype}"
            raise ModelError(f"the model must return numbers in the shape of x, {x.shape}, but returned {got}")
        return np.require(noise.transpose(0, 2, 3, 1) if self._channels_first else noise, np.float32, ["C", "A"]), None


class Model:
    """An opened model. It owns the callbacks that native objects made from it borrow, so it must outlive them."""

    def __init__(self, source: "ModelSource", options: Mapping[str, Any], folder: bool = False) -> None:
        self.given = {name: value for name, value in options.items() if value is not None}
        self.name: Any = os.fspath(source) if isinstance(source, os.PathLike) else source
        self.source: Any = self.name  # what opens it again, from any working directory
        self._kind = self._locate(source, folder)
        self._options = {}
        for name, value in self.given.items():
            check, kinds = OPTIONS[name]
            if self._kind not in kinds:
                raise SettingError(f"{name} is for {' or '.join(kinds)}, but the model is {self._kind}")
            self._options[name.removeprefix("model_")] = check(name, value)
        if self._options.get("any_size") and "size" in self._options:
            raise SettingError("model_size cannot go with any_size")
        if "config" in self._options:
            self.given["model_config"] = self._options["config"]
        self.callbacks: list[Any] = []
        self._files: OpenedFiles | None = OpenedFiles(self.source) if isinstance(self.source, Path) else None
        self.network = None if folder else self._open_network()

    @property
    def digest(self) -> str:
        """Of the weights. A function shows none, unless it is a PyTorch module."""
        if self._files:
            return self._files.digest
        if self._kind == _BUILTIN:
            return builtin_digest()
        return digest(self.source if is_instance(self.source, "torch.nn", "Module") else None)

    def _locate(self, source: "ModelSource", folder: bool) -> str:
        if callable(source) and not folder:
            return _FUNCTION
        if not isinstance(self.name, str) or not self.name:
            wanted = "the path of a model folder" if folder else "'builtin', a path, a Hugging Face name or a function"
            raise SettingError(f"model must be {wanted}, but is {source!r}")
        if isinstance(source, str) and _native.is_builtin_model(source):
            return _BUILTIN
        if isinstance(source, str) and not folder and is_hub_name(source):
            return _CHECKPOINT
        self.source = Path(_path("model", source))
        if not os.path.exists(self.source):
            raise MissingFileError(f"{self.name}: there is no such file or folder for the model")
        return _FOLDER if folder else _ONNX if _native.is_onnx_model(self.source) else _CHECKPOINT

    def _keep(self, callback: T) -> T:
        self.callbacks.append(callback)
        return callback

    def _open_network(self) -> _native.Network:
        options, layout = self._options, self._options.get("layout")
        if self._kind == _FUNCTION:
            function = self._keep(_Function(self.source, layout == "nchw"))
            return _native.function_network(function, _filled(_native.NetworkSettings(), options))
        load = _filled(_native.LoadOptions(), options)
        if self._kind == _ONNX:
            from . import _onnx

            settings = _native.read_network_settings(self.source, load)
            network = _onnx.ScoreNetwork(self.source, options.get("providers"), layout, settings)
            return _native.function_network(self._keep(network), settings)
        place = self.source
        try:
            if self._kind == _CHECKPOINT and isinstance(place, str):
                self._files = OpenedFiles(place := fetch_model(place, load.variant))
            return _native.open_network(place, load)
        except ModelError as error:  # the library's advice names the fields of its LoadOptions
            raise ModelError(re.sub(r"\bthe option (?=\w)", "model_", str(error))) from None

    def autoencoder(self) -> "_onnx.Autoencoder":
        from . import _onnx

        return self._keep(_onnx.Autoencoder(self.source, self._options.get("providers")))

    def agent(self) -> "_onnx.Agent":
        from . import _onnx

        return self._keep(_onnx.Agent(self.source, self._options.get("providers")))

    def warn_if_shrunk(self, batch: Array) -> None:
        size = self.network.size if self.network is not None else None
        if size is not None and (batch.shape[1] > size[0] or batch.shape[2] > size[1]):
            advice = "pass any_size=True" if self._kind == _CHECKPOINT else "any_size works only with a checkpoint"
            message = f"the model shrinks larger pictures to {size[0]} x {size[1]} and back, which loses detail"
            warn(f"{message}; {advice}")
