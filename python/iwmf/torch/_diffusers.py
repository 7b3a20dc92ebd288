"""Networks in diffusers' format."""

from pathlib import Path

import torch
from diffusers import DDPMScheduler, UNet2DModel
from diffusers.models.unets.unet_2d import UNet2DOutput

from .._errors import ModelError
from .._hub import fetch_model, is_hub_name
from ._builtin import builtin_unet
from ._network import ScoreNetwork
from ._patch_unet import PatchUnet, holds_patch_unet, load_patch_unet, patch_network
from ._unet import GROUPS

PREDICTIONS = {"epsilon": "noise", "sample": "clean", "v_prediction": "velocity"}


def wrapped(model: UNet2DModel, betas: torch.Tensor | None = None) -> ScoreNetwork:
    config, model = model.config, model.eval().requires_grad_(False).to(memory_format=torch.channels_last)
    side = config.sample_size
    size = None if side is None else (side, side) if isinstance(side, int) else (side[0], side[1])
    return ScoreNetwork(model, betas, size, 2 ** (len(config.block_out_channels) - 1), config.in_channels)


def load_network(name: str | Path, variant: str | None = None) -> ScoreNetwork:
    """A diffusers folder or a Hugging Face name, of a pipeline or of a network alone."""
    folder = fetch_model(str(name), variant or "") if is_hub_name(str(name)) else Path(name).expanduser().absolute()
    if holds_patch_unet(folder):
        return AsDiffusers(load_patch_unet(folder)).network()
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
    """What iwmf-train trains."""
    return UNet2DModel(
        sample_size=None,
        block_out_channels=tuple(widths),
        down_block_types=("DownBlock2D",) * len(widths),
        up_block_types=("UpBlock2D",) * len(widths),
        layers_per_block=1,
        norm_num_groups=GROUPS,
        add_attention=False,
    )


class AsDiffusers(torch.nn.Module):
    """A patch U-Net that is called and saved as a UNet2DModel is, and so gives the noise."""

    alpha_bars: torch.Tensor

    def __init__(self, unet: PatchUnet) -> None:
        super().__init__()
        self.unet = unet
        self.register_buffer("alpha_bars", torch.tensor(patch_network(unet).alpha_bars), persistent=False)

    def forward(self, sample: torch.Tensor, timestep: torch.Tensor | int) -> UNet2DOutput:
        timesteps = torch.as_tensor(timestep, device=sample.device).expand(sample.shape[0])
        signal = self.alpha_bars[timesteps].view(-1, 1, 1, 1)
        noise = sample - signal.sqrt().to(sample.dtype) * self.unet(sample, timesteps)
        return UNet2DOutput(noise / (1 - signal).sqrt().to(sample.dtype))

    def save_pretrained(self, folder: str | Path) -> None:
        self.unet.save(Path(folder))

    def network(self) -> ScoreNetwork:
        return ScoreNetwork(self.eval(), size_multiple=self.unet.size_multiple, channels=3)


def builtin_network() -> ScoreNetwork:
    """Its `.model` gives the noise as `.sample`, and has `save_pretrained`."""
    builtin = builtin_unet()
    if isinstance(builtin, PatchUnet):
        return AsDiffusers(builtin).network()
    model = small_unet([block.resnets[0].conv1.out_channels for block in builtin.down_blocks])
    model.load_state_dict(builtin.state_dict())
    return wrapped(model)
