"""A U-Net on patches, which costs a fraction of one on pixels, and its model folder."""

import json
from pathlib import Path

import torch
import torch.nn.functional as F

from .._errors import needing_extra
from ._network import ScoreNetwork
from ._unet import SmallUnet, conv

WEIGHTS = "diffusion_pytorch_model.safetensors"


class PatchUnet(SmallUnet):
    """Folds each patch into one pixel's channels, and predicts the clean image.

    A convolution from the input straight to the output keeps the brightness and contrast, which normalisation loses.
    """

    def __init__(self, widths: list[int], patch: int) -> None:
        channels = 3 * patch**2
        super().__init__(widths, channels, time=2 * widths[0], middle=0)
        self.widths, self.patch, self.conv_skip = widths, patch, conv(channels, channels)

    def forward(self, x: torch.Tensor, timesteps: torch.Tensor) -> torch.Tensor:
        x = F.pixel_unshuffle(x, self.patch).contiguous(memory_format=torch.channels_last)
        return F.pixel_shuffle(super().forward(x, timesteps) + self.conv_skip(x), self.patch)

    def save(self, folder: Path) -> None:
        from safetensors.torch import save_file

        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: weight.contiguous() for name, weight in self.state_dict().items()}, folder / "weights.part")
        (folder / "weights.part").replace(folder / WEIGHTS)
        config = {"_class_name": "PatchUnet", "version": 1, "widths": self.widths, "patch": self.patch}
        (folder / "config.json").write_text(json.dumps(config) + "\n")


def holds_patch_unet(folder: Path) -> bool:
    config = folder / "config.json"
    return config.is_file() and b'"PatchUnet"' in config.read_bytes()


def load_patch_unet(folder: Path) -> PatchUnet:
    """Of a folder that the native module has checked."""
    with needing_extra("diffusers", "a checkpoint in iwmf.torch"):
        from safetensors.torch import load_file
    config = json.loads((folder / "config.json").read_bytes())
    with torch.random.fork_rng(devices=[]):
        model = PatchUnet(config["widths"], config["patch"])
    model.load_state_dict(load_file(folder / WEIGHTS))
    return model


def patch_network(model: PatchUnet) -> ScoreNetwork:
    model = model.eval().requires_grad_(False).to(memory_format=torch.channels_last)
    return ScoreNetwork(model, size_multiple=model.patch * 2 ** (len(model.widths) - 1), channels=3, prediction="clean")
