"""What the native guard calls back: a purifier that is not the registry's, and a progress bar."""

import contextlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._errors import ModelError
from .._images import Array, is_instance, needs_clipping
from ..models._batches import described, numbers_of

Progress = Callable[[int, int], Any]


def purified_by(purifier: Any, images: Array, seed: int, ids: list[int]) -> Array:
    """A function gets N x H x W x 3, and a module N x 3 x H x W on its own device. Ours takes the seed too."""
    if is_instance(purifier, "torch.nn", "Module"):
        torch = sys.modules["torch"]
        device = next((tensor.device for tensor in (*purifier.parameters(), *purifier.buffers())), None)
        seeded = (seed, ids) if is_instance(purifier, "iwmf.torch", "Purifier") else ()
        with torch.no_grad():
            result = purifier(torch.tensor(images, device=device).permute(0, 3, 1, 2), *seeded).movedim(1, -1)
    else:
        result = purifier(images)
    values = numbers_of(result)
    if values is None or values.shape != images.shape:
        got = described(result, values)
        raise ModelError(f"the purifier must return its images, of the shape {images.shape}, but gave {got}")
    return np.clip(values, 0, 1) if needs_clipping(values, "the purifier must return them as it got them") else values


@contextlib.contextmanager
def progress_bar(wanted: bool) -> Iterator[Progress | None]:
    """It shows after two seconds. The package itself needs only NumPy, so there is none without tqdm."""
    if not (wanted and importlib.util.find_spec("tqdm")):
        yield None
        return
    from tqdm import tqdm

    style = "Calibrating {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1, delay=2, leave=False, bar_format=style, mininterval=0.2 if sys.stderr.isatty() else 30) as bar:
        yield lambda done, total: bar.update(done / total - bar.n)
