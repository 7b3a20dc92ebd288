"""The one digest of weights. Resumed jobs, stored results and pickles all depend on it."""

import functools
import hashlib
import mmap
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import _native
from .._images import is_instance, is_tensor

# In protobuf, an entry of TensorProto.external_data: the key "location", then the value's tag and length.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")


def external_data(file: Path) -> list[Path]:
    """The files beside an ONNX file that hold its weights. This needs neither the onnx package nor the memory."""
    if file.suffix.lower() != ".onnx" or not file.stat().st_size:
        return []
    names = set()
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for found in _LOCATION.finditer(content):
            length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1]))
            names.add(os.fsdecode(content[found.end() : found.end() + length]))
    return [file.parent / name for name in sorted(names) if os.path.isfile(file.parent / name)]


def files_of(root: Path) -> list[Path]:
    """A file itself, or those in a folder that are not hidden."""
    if not root.is_dir():
        return [root]
    inside = (Path(folder, name) for folder, _, names in os.walk(root, followlinks=True) for name in names)
    return sorted(file for file in inside if file.is_file() and "/." not in f"/{file.relative_to(root).as_posix()}")


def _blocks(thing: Any) -> Iterator[Any]:
    if isinstance(thing, os.PathLike):
        root = Path(thing).expanduser()
        for file in files_of(root) + ([] if root.is_dir() else external_data(root)):
            with file.open("rb") as opened:
                yield from iter(functools.partial(opened.read, 1 << 20), b"")
    elif is_tensor(thing):
        values = (thing.dequantize() if thing.is_quantized else thing).detach().to_dense().cpu().contiguous()
        yield f"{values.dtype}{list(values.shape)}".encode()
        yield values.reshape(-1).view(sys.modules["torch"].uint8).numpy()
    elif is_instance(thing, "torch.nn", "Module"):
        layers = [(type(layer).__name__, re.sub(r" at 0x\w+", "", layer.extra_repr())) for layer in thing.modules()]
        # A frozen script keeps its weights among the constants of its code.
        constants = list(thing.code_with_constants[1].const_mapping.values()) if hasattr(thing, "inlined_graph") else []
        saved = thing.state_dict()
        unsaved = [buffer for name, buffer in thing.named_buffers() if name not in saved]
        yield from _blocks([layers, list(saved.values()), unsaved, constants])
    elif isinstance(thing, list | tuple):
        for part in thing:
            yield from _blocks(part)
    else:
        yield thing.tobytes() if hasattr(thing, "tobytes") else repr(thing).encode()


def digest(*things: Any) -> str:
    """SHA-256, in hexadecimal, of the weights themselves, wherever they are kept.

    A `Path` stands for its content: a file with any external data of ONNX, or the files of a folder. A PyTorch module
    stands for its layers and tensors, and an array for its values. Anything else, a string too, stands for its `repr`.
    """
    found = hashlib.sha256()
    for block in _blocks(things):
        found.update(block)
    return found.hexdigest()


@functools.cache
def builtin_digest() -> str:
    return digest(
        [sorted(_native.builtin_weights(one).items()) for one in (None, *_native.Student.__members__.values())]
    )


class OpenedFiles:
    """The digest of files as they were when a model was opened. They are read again only once it is asked for."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._opened = self._stamps()

    def _stamps(self) -> list[tuple[int, int]]:
        statuses = [file.stat() for file in files_of(self._root) if file.exists()]
        return [(status.st_mtime_ns, status.st_size) for status in statuses]

    @functools.cached_property
    def digest(self) -> str:
        """If they have been replaced since, it must not be that of the new weights."""
        return digest(self._root) if self._stamps() == self._opened else digest(str(self._root), self._opened)
