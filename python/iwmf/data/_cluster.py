"""Runs the parts of a job on Ray, which places them, and tries them again when a worker dies.

Only names and receipts pass through Ray. Each worker reads and writes its own files.
"""

import contextlib
import dataclasses
import functools
import logging
import os
import pickle
import socket
import sys
import time
from collections.abc import Iterator
from typing import Any
from unittest import mock

from tqdm import tqdm

from .. import _native
from .._errors import FileError, SettingError, needing_extra
from ._manifest import Receipt
from ._plan import Part
from ._purify import take_assigned_cpus
from ._step import Options
from ._stores import Store
from ._tally import Tally
from ._worker import Worker

_MOST_TRIES = 5
_MOST_QUEUED = 10_000


@dataclasses.dataclass(frozen=True)
class Cluster:
    address: str | None = None
    cpus: int | None = None
    worker_cpus: int | None = None
    dashboard: bool = False
    quiet: bool = False


def without_api_server() -> Any:
    """Without a dashboard, this process of Ray's only gathers usage statistics. Even when they are off, it
    asks the metadata services of three clouds where it runs, and Ray has no setting against that.
    The call is private, so pyproject.toml admits only the versions of Ray that have been tested."""
    return mock.patch("ray._private.node.Node.start_api_server")


@contextlib.contextmanager
def connected(cluster: Cluster) -> Iterator[None]:
    # Ray reads these when it is imported. The last makes it listen on loopback alone.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not cluster.address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needing_extra("data", "iwmf-data"):
        import ray

    silent = {"logging_level": logging.CRITICAL, "log_to_driver": False}
    try:
        if cluster.address:
            host, colon, port = cluster.address.rpartition(":")
            if colon:  # Ray would go on trying for many minutes
                socket.create_connection((host.strip("[]"), int(port)), timeout=20).close()
            ray.init(cluster.address, **silent)
        else:
            local = {"num_cpus": cluster.cpus or _native.available_cpus(), "object_store_memory": 256 << 20}
            with contextlib.nullcontext() if cluster.dashboard else without_api_server():
                started = ray.init("local", include_dashboard=cluster.dashboard, **local, **silent)
            if cluster.dashboard:
                print(f"Ray's dashboard is at http://{started.dashboard_url}", file=sys.stderr)
    except Exception as error:
        ray.shutdown()
        action = f"join Ray at {cluster.address}" if cluster.address else "start Ray"
        raise FileError(f"cannot {action}: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


def cpus_for_worker(nodes: list[int], parts: int) -> int:
    """The number that keeps most CPUs busy, and of those the nearest to four. Threads share one model and finish a
    shard sooner, but many of them wait for the GIL. A worker fits on every node, so that it can move."""
    sizes = range(1, min(nodes, default=1) + 1)
    return max(sizes, key=lambda size: (size * min(parts, sum(node // size for node in nodes)), -abs(size - 4)))


@functools.lru_cache(maxsize=1)
def _worker(job: bytes) -> Worker:
    """Ray keeps a process for many tasks, and the model stays open in it. Unlike an actor's task, which waits for its
    actor to get a place again, a plain one is tried again on any node that is free."""
    source, target, options = pickle.loads(job)
    return Worker(source, target, options, take_assigned_cpus())


class Board:
    """An actor, which workers tell how many images and bytes of a part are done. A second try replaces the first's."""

    def __init__(self) -> None:
        self._parts: dict[str, tuple[int, int]] = {}

    def post(self, part: str, images: int, size: int) -> None:
        self._parts[part] = images, size

    def read(self) -> tuple[int, int]:
        return sum(images for images, _ in self._parts.values()), sum(size for _, size in self._parts.values())


def _failure(part: Part, error: object) -> Receipt:
    tally = Tally()
    for name, _, _ in part.files:
        tally.fail(name, error)
    return Receipt(vars(tally), 0, again=True)


def _do_part(part: Part, job: bytes, board: Any) -> Receipt:
    due = 0.0

    def report(images: int, size: int) -> None:
        nonlocal due
        if time.monotonic() >= due or size >= part.size:
            board.post.remote(part.id, images, size)
            due = time.monotonic() + 0.5

    try:
        return _worker(job).do(part, report)
    except Exception as error:
        return _failure(part, error)


def run_parts(
    parts: list[Part], source: Store, target: Store, options: Options, cluster: Cluster
) -> Iterator[tuple[str, Receipt]]:
    """Yields each part's id and receipt."""
    shown = {"unit": "B", "unit_scale": True, "mininterval": 0.5 if sys.stderr.isatty() else 30, "smoothing": 0}
    with connected(cluster), tqdm(total=sum(part.size for part in parts), disable=cluster.quiet, **shown) as bar:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        nodes = [cpus for node in ray.nodes() if node["Alive"] and (cpus := int(node["Resources"].get("CPU", 0)))]
        nodes = [min(cpus, cluster.cpus or cpus) for cpus in nodes]
        cpus = cluster.worker_cpus or cpus_for_worker(nodes, len(parts))
        if nodes and cpus > max(nodes):
            raise SettingError(f"--worker-cpus is {cpus}, but no node has more than {max(nodes)} to give")

        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        board = ray.remote(num_cpus=0, scheduling_strategy=here, max_restarts=-1, max_task_retries=-1)(Board).remote()
        task = ray.remote(num_cpus=cpus, max_retries=_MOST_TRIES - 1)(_do_part)
        job, waiting, failed = pickle.dumps((source, target, options)), parts[::-1], 0
        running: dict[Any, Part] = {}
        while waiting or running:
            while waiting and len(running) < (max(cluster.cpus // cpus, 1) if cluster.cpus else _MOST_QUEUED):
                part = waiting.pop()
                running[task.remote(part, job, board)] = part
            ray.wait(list(running), timeout=0.5)
            for ended in ray.wait(list(running), num_returns=len(running), timeout=0)[0]:
                part = running.pop(ended)
                try:
                    receipt = ray.get(ended)
                except ray.exceptions.RayTaskError as error:
                    reason = str(error).strip().splitlines()[-1]
                    raise FileError(f"Ray stopped the job, for which every node needs iwmf[data]: {reason}") from None
                except ray.exceptions.RayError:
                    receipt = _failure(part, "its worker died each time, perhaps for lack of memory")
                failed += len(receipt.tally["failed"])
                yield part.id, receipt
            with contextlib.suppress(ray.exceptions.RayError):  # the job goes on without its board
                images, size = ray.get(board.read.remote(), timeout=10)
                bar.set_postfix_str(f"{images:,} images, {failed:,} failed", refresh=False)
                bar.update(size - bar.n)
