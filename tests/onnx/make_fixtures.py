#!/usr/bin/env python3
"""Writes tests/fixtures/onnx: seeded models, and what PyTorch makes of them. Needs iwmf[train]."""

from pathlib import Path

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from diffusers import UNet2DModel
from iwmf.train import _avae, _pin
from iwmf.train._avae_networks import Generator
from iwmf.train._pin_networks import Agent

DATA = Path(__file__).parents[1] / "fixtures"
FOLDER = DATA / "onnx"


class Formula(torch.nn.Module):
    """`formula` in network.cpp, behind one of several signatures."""

    def __init__(self, channels_last=False, time_first=False, variance=False):
        super().__init__()
        self.channels_last, self.time_first, self.variance = channels_last, time_first, variance

    def forward(self, *inputs):
        x, t = reversed(inputs) if self.time_first else inputs
        rows, columns, channels = (1, 2, 3) if self.channels_last else (2, 3, 1)
        noise = x * (t.to(x.dtype).view(-1, 1, 1, 1) / 1000) + x.flip(rows) / 2 - x.flip(columns).flip(channels) / 4
        return torch.cat([noise, x / 8], channels) if self.variance else noise


def export(name, module, inputs, axes=None):
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        FOLDER / name,
        input_names=list(inputs),
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )


def score_networks():
    x, any_size = torch.zeros(2, 3, 6, 5), {"x": {0: "n", 2: "h", 3: "w"}, "t": {0: "n"}}
    export("any_size.onnx", Formula(), {"x": x, "t": torch.tensor([1, 1])}, any_size)
    export("batch_of_two.onnx", Formula(), {"x": x, "t": torch.tensor(1.0)})
    export("half.onnx", Formula(), {"x": x[:1].half(), "t": torch.ones(1, 1).half()})
    inputs = {"t": torch.ones(1, dtype=torch.int32), "x": x.permute(0, 2, 3, 1)}
    export("keras_style.onnx", Formula(True, True, True), inputs, {"x": {0: "n"}})
    export("ambiguous.onnx", Formula(), {"x": torch.zeros(1, 3, 4, 4), "t": torch.tensor([1])})
    export("classifier.onnx", torch.nn.Flatten(), {"pixels": x})
    unet = UNet2DModel.from_pretrained(DATA / "checkpoints/files/pipeline/unet")
    export(
        "unet.onnx", unet, {"x": torch.zeros(2, unet.config.in_channels, 16, 16), "t": torch.tensor([1, 1])}, any_size
    )


def supplied_noise(step, count):
    """`supplied_noise` in autoencoders.cpp."""
    return (1.5 * (1.3 * torch.arange(count, dtype=torch.double) + 2.1 * step).sin()).float()


def resized(images, size):
    return F.interpolate(images, size, mode="bilinear", antialias=True)


def save_image(name, images):
    np.save(FOLDER / name, images.permute(0, 2, 3, 1).contiguous().numpy())


def avae(image):
    generator = Generator(128)
    generator.decoder.to_rgb.parametrizations.weight.original *= 0.3  # or most pixels would be clamped
    (FOLDER / "avae").mkdir(exist_ok=True)
    _avae.save(generator, FOLDER / "avae")
    x = 2 * resized(image, 128) - 1
    mean, log_variance, skip = generator.encoder(F.avg_pool2d(x, 4))
    noise = torch.stack([supplied_noise(step, mean.shape[1]) for step in range(7)])
    decoded = generator.decoder(mean + (log_variance / 2).exp() * noise, skip)
    nearest = (decoded - x).square().mean((1, 2, 3)).argmin()
    assert nearest > 0
    save_image("avae.npy", resized(((decoded[nearest, None] + 1) / 2).clamp(0, 1), image.shape[2:]))


def pin(image):
    faces = torch.randint(256, (30, 3, 16, 16), dtype=torch.uint8)
    mean, eigenfaces = _pin.fit_eigenfaces(_pin.prepared(faces, False), 20)
    agent = Agent(1, 16, 20, 64)
    (FOLDER / "pin").mkdir(exist_ok=True)
    _pin.save(agent, mean, eigenfaces, FOLDER / "pin")
    x, basis = _pin.prepared(255 * resized(image, 16), False), eigenfaces.flatten(1)
    kept = torch.special.ndtr(supplied_noise(0, 20)) < agent(x)
    assert 0 < kept.sum() < 20
    y = mean + (((x - mean).flatten(1) @ basis.T * kept) @ basis).view_as(x)
    save_image("pin.npy", resized((y + 1) / 2, image.shape[2:]).clamp(0, 1).expand_as(image))

    few = faces[:12, :, :5, :4] / 255
    save_image("faces.npy", few)
    rows = few.permute(0, 2, 3, 1).flatten(1).double().numpy()
    np.save(FOLDER / "subspace.npy", np.linalg.svd(rows - rows.mean(0))[2][:5].astype("f4"))


def drop_notes(file):
    """The exporter notes the paths of the source files."""
    model = onnx.load(file)
    onnx.helper.strip_doc_string(model)
    onnx.save(model, file)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    score_networks()
    save_image("face.npy", face := torch.rand(1, 3, 21, 18))
    avae(face)
    pin(face)
    for file in FOLDER.rglob("*.onnx"):
        drop_notes(file)
