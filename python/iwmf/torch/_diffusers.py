"""Networks in diffusers' format."""

from pathlib import Path

import torch
from diffusers import DDPMScheduler, UNet2DModel

from .._errors import ModelError
from .._hub import fetch_model, is_hub_name
from ._network import ScoreNetwork
from ._unet import GROUPS, builtin_unet

PREDICTIONS = {"epsilon": "noise", "sample": "clean", "v_prediction": "velocity"}


def wrapped(model: UNet2DModel, betas: torch.Tensor | None = None) -> ScoreNetwork:
    config, model = model.config, model.eval().requires_grad_(False).to(memory_format=torch.channels_last)
    side = config.sample_size
    size = None if side is None else (side, side) if isinstance(side, int) else (side[0], side[1])
    return ScoreNetwork(model, betas, size, 2 ** (len(config.block_out_channels) - 1), config.in_channels)


def load_network(name: str | Path, variant: str | None = None) -> ScoreNetwork:
    """A diffusers folder or a Hugging Face name, of a pipeline or of a network alone."""
    folder = fetch_model(str(name), variant or "") if is_hub_name(str(name)) else Path(name).expanduser().absolute()
    folder = folder / "unet" if (folder / "unet/config.json").is_file() else folder
    if not (folder / "config.json").is_file():
        raise ModelError(f"{name} is no diffusers folder; open the network in PyTorch, and pass it as the model")
    pipeline = folder.parent if folder.name.startswith("unet") else folder
    places = (folder, pipeline / "scheduler", pipeline)
    found = next((place for place in places if (place / DDPMScheduler.config_name).is_file()), None)
    config = DDPMScheduler.load_config(found) if found else {}
    scheduler = DDPMScheduler.from_config(config)
    with torch.random.fork_rng(devices=[]):
        model = UNet2DModel.from_pretrained(folder, variant=variant, low_cpu_mem_usage=False)
    network = wrapped(model, scheduler.betas)
    older_spelling = config.get("predict_epsilon") is False
    network.prediction = "clean" if older_spelling else PREDICTIONS[scheduler.config.prediction_type]
    return network


def small_unet(widths: list[int]) -> UNet2DModel:
    """The built-in architecture, at any widths."""
    return UNet2DModel(
        sample_size=None,
        block_out_channels=tuple(widths),
        down_block_types=("DownBlock2D",) * len(widths),
        up_block_types=("UpBlock2D",) * len(widths),
        layers_per_block=1,
        norm_num_groups=GROUPS,
        add_attention=False,
    )


def builtin_network() -> ScoreNetwork:
    """Its `.model` is a UNet2DModel, which diffusers can save."""
    builtin = builtin_unet()
    model = small_unet([block.resnets[0].conv1.out_channels for block in builtin.down_blocks])
    model.load_state_dict(builtin.state_dict())
    return wrapped(model)
