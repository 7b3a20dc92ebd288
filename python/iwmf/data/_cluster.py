"""Runs the parts of a job on Ray Data, which places them, and tries them again when a worker dies.

Only names and receipts pass through Ray. Each worker reads and writes its own files.
"""

import contextlib
import dataclasses
import functools
import json
import logging
import os
import pickle
import socket
import sys
import time
from collections.abc import Iterator
from typing import Any
from unittest import mock

from .. import _native
from .._errors import FileError, SettingError, needing_extra
from ._manifest import Receipt
from ._plan import Part
from ._progress import Board, showing
from ._purify import take_assigned_cpus
from ._step import Options
from ._stores import Store
from ._tally import Tally
from ._worker import Worker

_MOST_TRIES = 5  # Ray would try for ever
_UNDYING = {"max_restarts": -1, "max_task_retries": -1}


@dataclasses.dataclass(frozen=True)
class Cluster:
    address: str | None = None
    cpus: int | None = None
    worker_cpus: int | None = None
    dashboard: bool = False
    quiet: bool = False


def without_api_server() -> Any:
    """Without a dashboard, this process of Ray's only gathers usage statistics. Even when they are off, it
    asks the metadata services of three clouds where it runs, and Ray has no setting against that."""
    return mock.patch("ray._private.node.Node.start_api_server")


@contextlib.contextmanager
def connected(cluster: Cluster) -> Iterator[None]:
    # Ray reads these when it is imported. The last makes it listen on loopback alone.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not cluster.address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needing_extra("data", "iwmf-data"):
        import ray.data

    for name in ("ray", "ray.data"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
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


def _do_part(row: dict[str, Any], job: bytes, board: Any) -> dict[str, str]:
    import ray

    part = Part(**json.loads(row["part"]))
    due = 0.0

    def report(images: int, size: int) -> None:
        nonlocal due
        if time.monotonic() >= due or size >= part.size:
            board.post.remote(part.id, images, size)
            due = time.monotonic() + 0.5

    try:
        if ray.get(board.begin.remote(part.id)) > _MOST_TRIES:
            raise FileError("its worker died each time, perhaps for lack of memory")
        receipt = _worker(job).do(part, report)
    except Exception as error:
        tally = Tally()
        for name, _, _ in part.files:
            tally.fail(name, error)
        receipt = Receipt(vars(tally), 0, again=True)
    return {"id": part.id, "receipt": json.dumps(vars(receipt))}


def run_parts(
    parts: list[Part], source: Store, target: Store, options: Options, cluster: Cluster
) -> Iterator[tuple[str, Receipt]]:
    """Yields each part's id and receipt."""
    with connected(cluster), contextlib.ExitStack() as stack:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_no_progress_timeout_s = -1  # a large shard may take hours

        nodes = [cpus for node in ray.nodes() if node["Alive"] and (cpus := int(node["Resources"].get("CPU", 0)))]
        nodes = [min(cpus, cluster.cpus or cpus) for cpus in nodes]
        cpus = cluster.worker_cpus or cpus_for_worker(nodes, len(parts))
        if nodes and cpus > max(nodes):
            raise SettingError(f"--worker-cpus is {cpus}, but no node has more than {max(nodes)} to give")

        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        board = ray.remote(Board).options(num_cpus=0, scheduling_strategy=here, **_UNDYING).remote()
        if not cluster.quiet:
            total = sum(part.size for part in parts)
            stack.enter_context(showing(lambda: ray.get(board.read.remote(), timeout=10), total))

        rows = ray.data.from_items([{"part": json.dumps(vars(part))} for part in parts], override_num_blocks=len(parts))
        rows = rows.map(
            _do_part,
            fn_args=(pickle.dumps((source, target, options)), board),
            compute=ray.data.TaskPoolStrategy(size=cluster.cpus // cpus if cluster.cpus else None),
            num_cpus=cpus,
        )
        try:
            for row in rows.iter_rows():
                yield row["id"], Receipt(**json.loads(row["receipt"]))
        except ray.exceptions.RayError as error:
            reason = str(error).strip().splitlines()[-1]
            raise FileError(f"Ray stopped the job, for which every node needs iwmf[data]: {reason}") from None
