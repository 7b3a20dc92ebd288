"""The built-in network in PyTorch, from the native module's weights."""

import math
from itertools import count, takewhile

import torch

from .. import _native
from ._network import ScoreNetwork
from ._patch_unet import PatchUnet, patch_network
from ._unet import SmallUnet


def builtin_unet() -> SmallUnet:
    """A PatchUnet, unless embed_weights.py has put a network on pixels in its place."""
    weights = _native.builtin_weights()
    names = (f"down_blocks.{level}.resnets.0.conv1.bias" for level in count())
    widths = [len(weights[name]) for name in takewhile(weights.__contains__, names)]
    patch = math.isqrt(len(weights["conv_out.bias"]) // 3)
    with torch.random.fork_rng(devices=[]):  # the initial weights must not use up the caller's random numbers
        model = PatchUnet(widths, patch) if patch > 1 else SmallUnet(widths)
    shapes = {name: weight.shape for name, weight in model.state_dict().items()}
    model.load_state_dict({name: torch.tensor(values).view(shapes[name]) for name, values in weights.items()})
    return model


def builtin_network() -> ScoreNetwork:
    model = builtin_unet().eval().requires_grad_(False).to(memory_format=torch.channels_last)
    if isinstance(model, PatchUnet):
        return patch_network(model)
    return ScoreNetwork(model, size_multiple=2 ** (len(model.down_blocks) - 1), channels=3)
