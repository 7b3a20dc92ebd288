"""What a compiled graph must not look into: the system's randomness, and the native library."""

import functools
import json
import secrets

import torch

from .._images import needs_clipping
from .._purifier import Purifier
from ._randomness import as_int64

ON_THE_HOST = (torch.Tag.cudagraph_unsafe,)  # a CUDA graph would replay one result


def is_recorded() -> bool:
    """Whether this call is becoming a graph, in which nothing may depend on a tensor's values."""
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


@torch.library.custom_op("iwmf::fresh_seed", mutates_args=(), tags=(*ON_THE_HOST, torch.Tag.nondeterministic_seeded))
def fresh_seed(images: torch.Tensor) -> torch.Tensor:
    """A seed from the system. It runs at every call of a graph, so it is also where the images are checked."""
    needs_clipping(images, "that is after undoing protect's mean and std, which must be those that the images have")
    return as_int64([secrets.randbits(64)], images.device)


@fresh_seed.register_fake
def _(images: torch.Tensor) -> torch.Tensor:
    return images.new_empty(1, dtype=torch.int64)


@functools.lru_cache(16)
def _opened(request: str) -> Purifier:
    return Purifier(**json.loads(request))


@torch.library.custom_op("iwmf::purify", mutates_args=(), tags=ON_THE_HOST)
def purify_natively(images: torch.Tensor, seed: torch.Tensor, ids: torch.Tensor, request: str) -> torch.Tensor:
    """`request` is the keywords of `iwmf.Purifier`, in JSON."""
    numbers, threads = [number % 2**64 for number in ids.tolist()], torch.get_num_threads()
    return _opened(request)(images, seed=int(seed) % 2**64, ids=numbers, threads=threads, layout="nchw").contiguous()


@purify_natively.register_fake
def _(images: torch.Tensor, seed: torch.Tensor, ids: torch.Tensor, request: str) -> torch.Tensor:
    return images.new_empty(images.shape)
