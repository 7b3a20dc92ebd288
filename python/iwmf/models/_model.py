"""The user's model as a function of NumPy arrays."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import MissingFileError, SettingError, needing_extra, warn
from .._images import Array, is_instance, tensor_values
from ._batches import scores_in
from ._digest import OpenedFiles, digest
from ._options import ModelOptions, Size

_ARCHIVES = (".pt", ".pt2", ".pth")


def _is_file(path: Path) -> bool:
    return path.suffix.lower() in (".onnx", *_ARCHIVES) or path.expanduser().is_file()


class Model:
    """A matcher or a classifier: a function from floats of N x H x W x 3, RGB from 0 to 1, to N x D.

    Attributes:
        source: What it was opened from.
        options: The `ModelOptions` in force, with those that the model knows itself.
        class_names: In the order of the scores, if the model knows them.
        network: What takes the normalised images: the function, the PyTorch module or the ONNX graph.
    """

    def __init__(self, source: Any, **options: Any) -> None:
        self.source, self.options, self._given = source, ModelOptions.checked(options), options
        self.network: Any = source
        self.class_names: list[str] = []
        self._files: OpenedFiles | None = None
        if isinstance(source, str | os.PathLike):
            self._open(Path(source).expanduser().absolute())
        elif not callable(source):
            raise SettingError(f"model must be a function, a module, a path or a name, but is {type(source).__name__}")
        self.is_module = is_instance(self.network, "torch.nn", "Module")
        if self.is_module and self.options.device is not None and self.network is not source:
            from ._devices import checked_device, moved

            self.network = moved(self.network, checked_device(self.options.device))
        self._mean, self._std = self.options.normalisation()

    def _open(self, path: Path) -> None:
        self.source = path if path.exists() else os.fspath(self.source)
        if _is_file(path):
            if not path.is_file():
                raise MissingFileError(f"{path}: there is no such file")
            self._files = OpenedFiles(path)
            with path.open("rb") as file:
                is_archive = file.read(2) == b"PK" or path.suffix.lower() in _ARCHIVES
            if not is_archive:
                return self._open_onnx(path)
        with needing_extra("evaluate", f"the model {self.source}"):
            from ._pretrained import open_archive, open_pretrained

            self.network, own = open_archive(path) if path.is_file() else open_pretrained(str(self.source))
        self.class_names = own.pop("class_names", [])
        self.options = self.options.completed(**own)

    def _open_onnx(self, file: Path) -> None:
        from ._runtime import ImageGraph

        self.network = graph = ImageGraph(file, self.options.providers, self.options.threads)
        if graph.size and self.options.size not in (None, graph.size):
            raise SettingError(f"{file} takes images of size {graph.size}, but size is {self.options.size}")
        if graph.takes_bytes:
            if np.any(self.options.mean or 0):
                warn(f"{file} takes bytes, and so gets the pixels as they are: mean and std are not used")
            self.options = replace(self.options, mean=[0.0], std=[1.0], scale=255.0)
        self.options = self.options.completed(size=graph.size)

    @property
    def size(self) -> Size | None:
        """The height and width that it takes, or None for any."""
        return self.options.size

    @property
    def digest(self) -> str:
        """Of its weights, and of how it is fed. A function shows no weights."""
        weights = self._files.digest if self._files else self.network if self.is_module else None
        return digest(weights, self._mean, self._std, bool(self.options.bgr), self.size)

    def __call__(self, images: Array) -> Array:
        is_function = not (self.is_module or self._files)
        if is_function and not self.options.given():
            return _as_array(scores_in(self.network(images), len(images)))
        # NumPy is several times as fast along a row of pixels as along three channels.
        x = np.array(images.transpose(0, 3, 1, 2), np.float32, order="C")
        x -= self._mean
        x /= self._std
        x = x[:, ::-1].copy() if self.options.bgr else x
        if self.is_module:
            from ._modules import outputs_of

            return _as_array(outputs_of(self.network, x))
        return _as_array(scores_in(self.network(x.transpose(0, 2, 3, 1) if is_function else x), len(x)))

    def __getstate__(self) -> dict[str, Any]:
        """A file is opened again, not copied. The digest makes the pickle, which keys caches, follow the weights."""
        return {"source": self.source, "options": self._given, "digest": self.digest}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, state["source"], **state["options"])


def _as_array(scores: Any) -> Array:
    return scores if isinstance(scores, np.ndarray) else np.require(tensor_values(scores), np.float32, ["C", "A"])


class OnnxModel(Model):
    """A matcher or a classifier in ONNX. Its input is N x 3 x H x W or N x H x W x 3, and its first output counts.

    Args:
        file: The .onnx file.
        **options: `mean`, `std`, `scale`, `bgr`, `providers`, `threads` and the other `ModelOptions`. By default, the
            model gets RGB from 0 to 1, on the CPU.
    """

    def __init__(self, file: "str | os.PathLike[str]", **options: Any) -> None:
        if not isinstance(file, str | os.PathLike):
            raise SettingError(f"file must be a path, but is {file!r}")
        super().__init__(file, **options)

    def _open(self, path: Path) -> None:
        self.source, self._files = path, OpenedFiles(path)
        self._open_onnx(path)


def open_model(source: Any, **options: Any) -> Model:
    """Opens any model for its outputs. Only those of PyTorch need PyTorch.

    Args:
        source: A function of N x H x W x 3 arrays; a PyTorch module, which is neither copied nor changed; a file in
            ONNX, TorchScript or torch.export; a timm or transformers model, by name or folder; or an opened `Model`.
        **options: The `ModelOptions`. A file does not say how it is fed, so it needs `mean` and `std`, or `scale`.
    """
    if isinstance(source, Model):
        return type(source)(source.source, **source._given | options) if options else source
    given = ModelOptions.checked(options)
    if (
        isinstance(source, str | os.PathLike)
        and _is_file(Path(source))
        and not (given.scale or (given.mean and given.std))
    ):
        raise SettingError(
            f"{source} needs --mean and --std, or in Python mean= and std=, as iwmf.OnnxModel and "
            "iwmf.models.open_model take them; 0 and 1 leave pixels in [0, 1]"
        )
    return Model(source, **options)
