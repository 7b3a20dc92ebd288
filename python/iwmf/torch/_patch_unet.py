"""A U-Net on patches, which costs a fraction of one on pixels, and its model folder."""

import json
import math
from itertools import count, takewhile
from pathlib import Path

import torch
import torch.nn.functional as F

from .. import _native
from .._errors import needing_extra
from ._unet import SmallUnet, conv

WEIGHTS = "diffusion_pytorch_model.safetensors"
FULL_NOISE = 0.08  # in the network's units, on the linear schedule


class PatchUnet(SmallUnet):
    """Folds each patch into one pixel's channels, and predicts the clean image.

    A convolution from the input straight to the output keeps the brightness and contrast, which normalisation loses.
    Under FULL_NOISE, its change to the image shrinks with the noise, so that its own error does too.
    """

    signals: torch.Tensor
    shares: torch.Tensor

    def __init__(self, widths: list[int], patch: int) -> None:
        channels = 3 * patch**2
        super().__init__(widths, channels, time=2 * widths[0], middle=0)
        self.widths, self.patch, self.conv_skip = widths, patch, conv(channels, channels)
        self.size_multiple = patch * 2 ** (len(widths) - 1)
        alpha_bars = (1 - torch.linspace(1e-4, 0.02, 1000, dtype=torch.double)).cumprod(0)
        shares = ((1 / alpha_bars - 1).sqrt() / FULL_NOISE).clamp_max(1)
        self.register_buffer("signals", alpha_bars.sqrt().float(), persistent=False)
        self.register_buffer("shares", shares.float(), persistent=False)

    def forward(self, x: torch.Tensor, timesteps: torch.Tensor) -> torch.Tensor:
        patches = F.pixel_unshuffle(x, self.patch).contiguous(memory_format=torch.channels_last)
        estimate = F.pixel_shuffle(super().forward(patches, timesteps) + self.conv_skip(patches), self.patch)
        signal, share = (values[timesteps].view(-1, 1, 1, 1) for values in (self.signals, self.shares))
        return share * estimate + (1 - share) / signal * x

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


def _with_weights(widths: list[int], patch: int, weights: dict[str, torch.Tensor]) -> PatchUnet:
    with torch.random.fork_rng(devices=[]):  # the initial weights must not use up the caller's random numbers
        model = PatchUnet(widths, patch)
    model.load_state_dict({name: weights[name].view(own.shape) for name, own in model.state_dict().items()})
    return model


def load_patch_unet(folder: Path) -> PatchUnet:
    """Of a folder that the native module has checked."""
    with needing_extra("diffusers", "a checkpoint in iwmf.torch"):
        from safetensors.torch import load_file
    config = json.loads((folder / "config.json").read_bytes())
    return _with_weights(config["widths"], config["patch"], load_file(folder / WEIGHTS))


def builtin_unet(student: _native.Student | None = None) -> PatchUnet:
    weights = {name: torch.from_numpy(values) for name, values in _native.builtin_weights(student).items()}
    names = (f"down_blocks.{level}.resnets.0.conv1.bias" for level in count())
    widths = [len(weights[name]) for name in takewhile(weights.__contains__, names)]
    return _with_weights(widths, math.isqrt(len(weights["conv_out.bias"]) // 3), weights)
