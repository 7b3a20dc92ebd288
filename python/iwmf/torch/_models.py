"""From `model` and the keywords that go with it, which `iwmf.Purifier` has checked, to a network in PyTorch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .._errors import SettingError, needing_extra
from ._builtin import builtin_network
from ._network import ScoreNetwork
from ._patch_unet import holds_patch_unet, load_patch_unet, patch_network

OPTIONS = {
    "any_size",
    "model_channels",
    "model_variant",
    "model_prediction",
    "model_schedule",
    "model_size",
    "model_size_multiple",
}


def betas_of(schedule: Any) -> torch.Tensor:
    """A list of them, or the name of one of diffusion/schedule.hpp."""
    if not isinstance(schedule, str):
        return torch.as_tensor(schedule, dtype=torch.double)
    signal = np.cos((np.linspace(0, 1, 1001) + 0.008) / 1.008 * np.pi / 2) ** 2
    named = {
        "linear": np.linspace(1e-4, 0.02, 1000),
        "scaled-linear": np.linspace(0.00085**0.5, 0.012**0.5, 1000) ** 2,
        "cosine": np.minimum(1 - signal[1:] / signal[:-1], 0.999),
    }
    return torch.from_numpy(named[schedule])


def open_network(model: Any, options: Mapping[str, Any]) -> ScoreNetwork:
    if others := options.keys() - OPTIONS:
        raise SettingError(f"{min(others)} is not for iwmf.torch; open the network in PyTorch, and pass it as model")
    if model == "builtin":
        return builtin_network()
    if callable(model):
        network = ScoreNetwork(model)
    elif holds_patch_unet(folder := Path(model).expanduser()):
        network = patch_network(load_patch_unet(folder))
    else:
        with needing_extra("diffusers", "a checkpoint in iwmf.torch"):
            from ._diffusers import load_network
        network = load_network(model, options.get("model_variant"))
    size = options.get("model_size", None if options.get("any_size") else network.size)
    return ScoreNetwork(
        network.model,
        betas_of(options.get("model_schedule", network.betas)),
        size if size is None else tuple(np.broadcast_to(size, 2).tolist()),
        options.get("model_size_multiple", network.size_multiple),
        options.get("model_channels", network.channels) or None,
        options.get("model_prediction", network.prediction),
    )
