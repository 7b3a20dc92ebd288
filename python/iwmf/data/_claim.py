"""Keeps two runs out of one TARGET. Object stores have no locks, so a run keeps rewriting a file of its own there."""

import _thread
import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator

from .._errors import FileError
from ._stores import Store

_BEAT_SECONDS = 2.0
_SILENT_BEATS = 15  # after which a run counts as killed
_PROCESSES = "/proc/self/ns/pid"


def _wait_until_alone(target: Store, mine: str, machine: str) -> None:
    """Of two runs that start together, the one with the later name gives way."""
    seen: dict[str, tuple[bytes, float]] = {}
    while others := [name for name in target.names() if name.startswith(target.own("run-")) and name != mine]:
        for name in others:
            with contextlib.suppress(FileNotFoundError):  # it has ended meanwhile
                beat = target.read(name)
                first, since = seen.setdefault(name, (beat, time.monotonic()))
                waited = time.monotonic() - since > _SILENT_BEATS * _BEAT_SECONDS
                process, _, place = name.removeprefix(target.own("run-")).partition("-")[2].partition("-")
                gone = place == machine and os.path.exists(_PROCESSES) and not os.path.exists(f"/proc/{process}")
                if gone or (waited and beat == first):
                    target.remove(name)
                elif beat != first and (name < mine or waited):
                    raise FileError(
                        f"another run, on {place.rpartition('-')[0]}, is writing {target.address(target.only)}: "
                        "start only one, and give it --address to use more machines"
                    )
        time.sleep(_BEAT_SECONDS / 4)


@contextlib.contextmanager
def claimed(target: Store) -> Iterator[None]:
    # Containers may share a host's name, and not see each other's processes.
    space = f"{os.getuid()}.{os.stat(_PROCESSES).st_ino}" if os.path.exists(_PROCESSES) else ""
    machine = f"{socket.gethostname()}-{space}"
    mine, ended = target.own(f"run-{time.time_ns()}-{os.getpid()}-{machine}"), threading.Event()

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            with contextlib.suppress(OSError):  # the next one may get through
                if not target.stat(mine):  # this run was suspended, and another has taken over
                    return _thread.interrupt_main()
                target.put(mine, str(time.time_ns()).encode())

    target.put(mine, b"0")
    (heart := threading.Thread(target=beat, daemon=True)).start()
    try:
        _wait_until_alone(target, mine, machine)
        yield
    finally:
        ended.set()
        heart.join()
        with contextlib.suppress(OSError):
            target.remove(mine)
