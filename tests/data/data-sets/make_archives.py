"""Writes archives/ with Python's own modules and NumPy. A file whose name starts with "images" holds some."""

import gzip
import io
import lzma
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np

here = Path(__file__).parent
out = here / "archives"
out.mkdir(exist_ok=True)
picture = (here / "labelled/a.png").read_bytes()
labels = {"a.txt": b"P1 34 left\n" * 70, "long" * 40 + ".npy": (here / "labelled/one_hot.npy").read_bytes()}

for name, members in {"labels": labels, "images": labels | {"no extension": picture}}.items():
    for extension, mode in ((".tar", "w"), (".tgz", "w:gz")):
        with tarfile.open(out / (name + extension), mode) as tar:
            for member, content in members.items():
                info = tarfile.TarInfo(member)
                info.size = len(content)
                tar.addfile(info, io.BytesIO(content))
    with zipfile.ZipFile(out / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)

np.savez(out / "labels.npz", y=np.arange(9), boxes=np.ones((20, 4), np.float32))
np.savez_compressed(out / "images.npz", y=np.arange(9), x=np.full((9, 28, 28), 7, np.uint8))
(out / "labels.csv.gz").write_bytes(gzip.compress(b"a.png,3\n" * 1000))
(out / "images.png.gz").write_bytes(gzip.compress(picture))
(out / "images.tar.xz").write_bytes(lzma.compress((out / "images.tar").read_bytes()))
(out / "labels.pkl").write_bytes(pickle.dumps({"a.png": 3}))
(out / "images.pkl").write_bytes(pickle.dumps({"a.png": picture}))
