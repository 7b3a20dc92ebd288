"""The share that is done, the rate and the time left, on standard error."""

import collections
import contextlib
import datetime
import sys
import threading
import time
from collections.abc import Callable, Iterator


class Board:
    """An actor, which workers tell how far they are. A part that is tried again replaces its earlier numbers."""

    def __init__(self) -> None:
        self._parts: dict[str, tuple[int, int]] = {}
        self._images = self._size = 0
        self._start: float | None = None
        self._tries: collections.Counter[str] = collections.Counter()

    def begin(self, part: str) -> int:
        """Returns how often the part has been begun."""
        self._start = self._start or time.monotonic()
        self._tries[part] += 1
        return self._tries[part]

    def post(self, part: str, images: int, size: int) -> None:
        before = self._parts.get(part, (0, 0))
        self._parts[part] = images, size
        self._images += images - before[0]
        self._size += size - before[1]

    def read(self) -> tuple[int, int, float]:
        """The images, the bytes, and the seconds since the first worker began."""
        return self._images, self._size, time.monotonic() - self._start if self._start else 0


def progress_line(images: int, size: int, seconds: float, total: int) -> str:
    if not size or not seconds:
        return "starting the workers"
    left = datetime.timedelta(seconds=round(seconds * max(total - size, 0) / size))
    return f"{min(100 * size // total, 100)}%, {images:,} images, {images / seconds:,.1f} images/s, {left} left"


@contextlib.contextmanager
def showing(read: Callable[[], tuple[int, int, float]], total: int) -> Iterator[None]:
    """A terminal's line is redrawn. A log gets new lines, less and less often."""
    terminal, ended = sys.stderr.isatty(), threading.Event()

    def draw() -> None:
        line = progress_line(*read(), total)
        print(f"\r{line}\x1b[K" if terminal else f"{line}\n", end="", file=sys.stderr, flush=True)

    def redraw() -> None:
        wait = 0.5 if terminal else 5
        while not ended.wait(wait):
            with contextlib.suppress(Exception):  # the job goes on without its board
                draw()
            wait = wait if terminal else min(2 * wait, 60)

    thread = threading.Thread(target=redraw, daemon=True)
    thread.start()
    try:
        yield
        ended.set()
        thread.join()
        with contextlib.suppress(Exception):
            draw()
    finally:
        ended.set()
        print(end="\n" * terminal, file=sys.stderr)
