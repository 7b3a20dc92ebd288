"""SOURCE and TARGET: a folder, or one file in it, on disk or in any file system of PyArrow."""

import contextlib
import mmap
import os
import posixpath
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pyarrow import fs

from .._errors import SettingError


def is_own(name: str) -> bool:
    """Whether `Store.own` gave this name, or that of a folder on the way."""
    return bool(re.search(r"(^|/)(\.[^/]*)?\.iwmf-", name))


class File(NamedTuple):
    name: str  # from the root, with slashes
    size: int
    changed: int  # in nanoseconds


class Store:
    """On disk. PyArrow's own file system cannot name a file that is not UTF-8, or leave a loop of links."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.only = ""  # the one file that is meant, if not the whole folder

    def narrow_to_file(self) -> None:
        self.root, self.only = posixpath.split(self.root)

    def path(self, name: str = "") -> str:
        return posixpath.join(self.root, name) if name else self.root

    def address(self, name: str = "") -> str:
        """For messages and the manifest, so without credentials."""
        return self.path(name)

    def own(self, what: str) -> str:
        """The name of one of the command's own files. Readers of data sets pass over hidden ones."""
        return f".{self.only}.iwmf-{what}" if self.only else f".iwmf-{what}"

    def is_folder(self, name: str = "") -> bool:
        return os.path.isdir(self.path(name))

    def stat(self, name: str = "") -> File | None:
        """None unless it is a file."""
        if not os.path.isfile(self.path(name)):
            return None
        found = os.stat(self.path(name))
        return File(name, found.st_size, found.st_mtime_ns)

    def files(self, skip: Callable[[str], bool] = lambda name: False) -> Iterator[File]:
        """`skip` is asked about folders too, whose names end in a slash."""
        if not self.only:
            yield from self.files_in("", skip)
        elif file := self.stat(self.only):
            yield file

    def files_in(self, folder: str, skip: Callable[[str], bool] = lambda name: False) -> Iterator[File]:
        def walk(folder: str, above: tuple[str, ...]) -> Iterator[File]:
            if (real := os.path.realpath(self.path(folder))) in above:
                return
            for entry in sorted(os.scandir(self.path(folder)), key=lambda entry: entry.name):
                if skip((name := posixpath.join(folder, entry.name)) + "/" * entry.is_dir()):
                    continue
                if entry.is_dir():
                    yield from walk(name, (*above, real))
                elif entry.is_file() or not os.path.exists(entry.path):  # a broken link fails when it is read
                    found = entry.stat(follow_symlinks=entry.is_file())
                    yield File(name, found.st_size, found.st_mtime_ns)

        return walk(folder, ()) if self.is_folder(folder) else iter(())

    def names(self) -> list[str]:
        """Of what lies in the root itself."""
        return os.listdir(self.root)

    def open(self, name: str) -> Any:
        return open(self.path(name), "rb")

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return bytes(file.read())

    def put(self, name: str, data: Any) -> None:
        """In place, so a reader may see a part of it."""
        os.makedirs(self.root, exist_ok=True)
        Path(self.path(name)).write_bytes(data)

    def write(self, name: str, data: bytes) -> None:
        with self.create(name) as file:
            file.write(data)

    @contextlib.contextmanager
    def create(self, name: str) -> Iterator[Any]:
        """The file appears whole or not at all, even if two workers write it."""
        partial = self.path(f"{self.own('work')}/{uuid.uuid4().hex}.partial")
        for path in (partial, self.path(name)):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        try:
            with open(partial, "wb") as file:
                yield file
                if file.tell() > 1 << 20:  # for each small file, the wait would cost more than the work
                    file.flush()
                    os.fsync(file.fileno())
            os.replace(partial, self.path(name))
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(partial)

    def remove(self, name: str) -> None:
        os.remove(self.path(name))

    def remove_folder(self, name: str) -> None:
        shutil.rmtree(self.path(name), ignore_errors=True)


class ArrowStore(Store):
    def __init__(self, system: Any, root: str, scheme: str) -> None:
        super().__init__(root)
        self._system, self._scheme = system, scheme
        self._atomic = system.type_name in ("s3", "gcs")  # an upload appears whole, and there are no folders
        self._renames = not self._atomic

    def address(self, name: str = "") -> str:
        return f"{self._scheme}://{self.path(name)}"

    def is_folder(self, name: str = "") -> bool:
        return bool(self._system.get_file_info(self.path(name)).type == fs.FileType.Directory)

    def stat(self, name: str = "") -> File | None:
        found = self._system.get_file_info(self.path(name))
        return File(name, found.size, found.mtime_ns or 0) if found.is_file else None

    def files_in(self, folder: str, skip: Callable[[str], bool] = lambda name: False) -> Iterator[File]:
        listed = self._system.get_file_info(fs.FileSelector(self.path(folder), allow_not_found=True, recursive=True))
        for found in sorted(listed, key=lambda found: found.path):
            name = found.path.removeprefix(self.root).lstrip("/")
            folders = [name[: end + 1] for end, letter in enumerate(name) if letter == "/"]
            if found.is_file and not any(map(skip, [*folders, name])):
                yield File(name, found.size, found.mtime_ns or 0)

    def names(self) -> list[str]:
        return [found.base_name for found in self._system.get_file_info(fs.FileSelector(self.root))]

    def open(self, name: str) -> Any:
        return self._system.open_input_file(self.path(name))

    def put(self, name: str, data: Any) -> None:
        if not self._atomic:
            self._system.create_dir(posixpath.dirname(self.path(name)))
        with self._system.open_output_stream(self.path(name), compression=None) as stream:
            stream.write(data)

    @contextlib.contextmanager
    def create(self, name: str) -> Iterator[Any]:
        # PyArrow cannot abandon an upload: a stream that is closed or collected after an error publishes what it has.
        # So the upload starts when the file is whole, and is one call. fs.copy_files would not report its failure.
        with tempfile.TemporaryFile() as file:
            yield file
            file.flush()
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b""
            if self._renames:
                self.put(partial := f"{self.own('work')}/{uuid.uuid4().hex}.partial", content)
                self._system.create_dir(posixpath.dirname(self.path(name)))
                try:
                    return self._system.move(self.path(partial), self.path(name))
                except NotImplementedError:  # as on Azure Blob without a hierarchical namespace
                    self._renames = False
            try:
                self.put(name, content)
            except OSError:
                if not self._atomic and self.stat(name):
                    self.remove(name)
                raise

    def remove(self, name: str) -> None:
        self._system.delete_file(self.path(name))

    def remove_folder(self, name: str) -> None:
        with contextlib.suppress(OSError):
            self._system.delete_dir(self.path(name))


def open_store(text: str) -> Store:
    if "://" not in text:
        # A file keeps its own name, though it may be a link into a cache.
        path = os.path.abspath(os.path.expanduser(text))
        folder, name = os.path.split(path)
        return Store(os.path.join(os.path.realpath(folder), name) if os.path.isfile(path) else os.path.realpath(path))
    scheme = text.partition("://")[0]
    try:
        system, root = fs.FileSystem.from_uri(text)
    except (ValueError, ImportError, NotImplementedError) as error:
        reason = str(error).replace(text, f"{scheme}://...")  # it may hold a password
        raise SettingError(f"PyArrow cannot open the {scheme}:// address: {reason}") from None
    return open_store(root) if system.type_name == "local" else ArrowStore(system, root.rstrip("/"), scheme)
