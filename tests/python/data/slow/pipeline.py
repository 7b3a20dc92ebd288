"""Usage: pipeline.py FOLDER. A user's own pipelines on FOLDER/source. It saves what they gave in FOLDER/found.pkl."""

import os
import pickle
import sys
from pathlib import Path

import iwmf
import ray
from iwmf.data._cluster import Cluster, connected

folder = Path(sys.argv[1])


class Watched(iwmf.data.Purify):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.opened = os.urandom(8).hex()

    def __call__(self, batch):
        batch = super().__call__(batch)
        threads = len(self._step._pool._threads)
        return batch | {"opened": [self.opened] * len(batch["jpg"]), "threads": [threads] * len(batch["jpg"])}


with connected(Cluster(cpus=3)):
    settings = {"method": "iwmf", "seed": 7}
    rows = ray.data.read_webdataset(str(folder / "source"), decoder=None).map_batches(
        Watched,
        fn_constructor_kwargs={"column": "jpg", **settings},
        compute=ray.data.ActorPoolStrategy(size=1),
        num_cpus=2,
        batch_size=8,
    )
    found = {"files": rows.take_all()}
    decoded = ray.data.read_images(str(folder / "images"), include_paths=True)
    found["arrays"] = decoded.map_batches(
        iwmf.data.Purify, fn_constructor_kwargs={"key": "path", **settings}
    ).take_all()
(folder / "found.pkl").write_bytes(pickle.dumps(found))
