"""Opens in PyTorch the network that `iwmf.Purifier` has opened, checked and described."""

from pathlib import Path
from typing import Any

import torch

from .. import _native
from .._errors import ModelError, SettingError, needing_extra
from .._hub import fetch_model
from .._networks import Model
from ._network import ScoreNetwork
from ._patch_unet import builtin_unet, holds_patch_unet, load_patch_unet

OPTIONS = {
    "any_size",
    *(f"model_{name}" for name in ("channels", "prediction", "schedule", "size", "size_multiple", "variant")),
}
PREDICTIONS = {"epsilon": "noise", "sample": "clean", "v_prediction": "velocity"}


def check_options(opened: Model) -> None:
    if others := opened.given.keys() - OPTIONS:
        raise SettingError(f"{min(others)} is not for iwmf.torch; open the network in PyTorch, and pass it as model")


def open_network(opened: Model) -> ScoreNetwork:
    model, prediction = opened.source, "noise"
    if not callable(model):
        model, prediction = _load(model, opened.given.get("model_variant"))
        model.requires_grad_(False)
        if opened.source != "builtin":  # it pays only for large weights, and torch.export.save warns of it
            model.to(memory_format=torch.channels_last)
    return ScoreNetwork(model, opened.network, opened.given.get("model_prediction", prediction)).eval()


def open_student(opened: Model, draws: int) -> tuple[ScoreNetwork, int]:
    """For settings in which `distilled` is in force. It comes with the timestep whose noise it takes."""
    student = _native.Student.fast if draws == 1 else _native.Student.balanced
    model = builtin_unet(student).requires_grad_(False)
    network = ScoreNetwork(model, opened.network, "clean").eval()
    return network, network.first_timestep_with(2 * _native.student_sigma(student))


def _load(source: str | Path, variant: str | None) -> tuple[Any, str]:
    """The module, and what it predicts."""
    if source == "builtin":
        return builtin_unet(), "clean"
    folder = source if isinstance(source, Path) else fetch_model(source, variant or "")
    if holds_patch_unet(folder):
        return load_patch_unet(folder), "clean"
    with needing_extra("diffusers", "a checkpoint in iwmf.torch"):
        from diffusers import DDPMScheduler, UNet2DModel

    folder = folder / "unet" if (folder / "unet/config.json").is_file() else folder
    if not (folder / "config.json").is_file():
        raise ModelError(f"{source} is no diffusers folder; open the network in PyTorch, and pass it as the model")
    with torch.random.fork_rng(devices=[]):
        model = UNet2DModel.from_pretrained(folder, variant=variant, low_cpu_mem_usage=False)
    pipeline = folder.parent if folder.name.startswith("unet") else folder
    places = (folder, pipeline / "scheduler", pipeline)
    found = next((place for place in places if (place / DDPMScheduler.config_name).is_file()), None)
    config = DDPMScheduler.load_config(found) if found else {}
    older_spelling = config.get("predict_epsilon") is False
    return model, "clean" if older_spelling else PREDICTIONS[config.get("prediction_type", "epsilon")]
