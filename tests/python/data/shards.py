"""Small data sets, made with Pillow and tarfile, and ways to read them back."""

import io
import json
import os
import sys
import tarfile
from pathlib import Path

import iwmf
import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[3]
SHARED = Path(os.environ.get("IWMF_SHARED_DATA", ROOT.parent / "shared"))
COMMAND = [sys.executable, "-m", "iwmf.data"]


def encoded(number, format="JPEG", size=(20, 16), mode="RGB", **options):
    noise = np.random.default_rng(number).integers(0, 256, (size[1], size[0], 4), np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).convert(mode).save(file, format, **options)
    return file.getvalue()


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)) if isinstance(data, bytes) else data)


def is_purified(result, original, key):
    """Whether it is what a plain Purifier makes of the original, with the tests' seed."""
    expected = iwmf.Purifier("iwmf")(pixels(original), seed=7, ids=key)
    return np.array_equal(pixels(result), expected) and not np.array_equal(expected, pixels(original))


def samples(first, count, size=(20, 16)):
    members = {}
    for number in range(first, first + count):
        members[f"{number:05}.jpg"] = encoded(number, size=size)
        members[f"{number:05}.json"] = f'{{"file":  "{number:05}.jpg", "n": {number}}}\n'.encode()
    return members


def write_tar(path, members, mode="w", **options):
    """A member is its bytes, or the fields of a TarInfo without content."""
    with tarfile.open(path, mode, **options) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.mtime, info.mode, info.uid, info.uname = 1_700_000_000, 0o640, 1234, "owner"
            for field, value in ({"size": len(content)} if isinstance(content, bytes) else content).items():
                setattr(info, field, value)
            archive.addfile(info, io.BytesIO(content) if isinstance(content, bytes) else None)


def read_tar(path):
    with tarfile.open(path) as archive:
        members = [(info.name, archive.extractfile(info).read()) for info in archive if info.isreg()]
    assert len(dict(members)) == len(members)
    return dict(members)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def read_files(folder):
    """All but the command's own."""
    found = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()}
    return {name: file.read_bytes() for name, file in found.items() if ".iwmf-" not in name}


def manifest(target):
    return json.loads((target / ".iwmf-manifest.json").read_text())
