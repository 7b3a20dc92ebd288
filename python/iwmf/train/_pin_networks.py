"""PIN's networks (Ren, Zhu, Wang and Sun, 2022), with every convolution's width divided by `thinning`."""

import torch
from torch import nn


def conv(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.PReLU(outputs)]


def denoiser(channels: int, thinning: int) -> nn.Sequential:
    widths, layers = [channels, *(width // thinning for width in (64, 128, 256))], nn.Sequential()
    levels = list(zip(widths, widths[1:], strict=False))
    for outer, inner in levels:
        layers.extend(conv(outer, inner) + conv(inner, inner, 2))
    for outer, inner in reversed(levels):
        layers.extend([nn.ConvTranspose2d(inner, inner, 3, 2, 1, 1, bias=False), nn.PReLU(inner), *conv(inner, outer)])
    layers[-1] = nn.Tanh()
    for layer in layers:  # fourteen layers without a shortcut would start out silent
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    return layers


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(*conv(inputs, outputs, stride), *conv(outputs, outputs))
        # A strided 1 x 1 convolution is the same, but oneDNN crashes on its gradient with few channels.
        self.shortcut = nn.Sequential(nn.MaxPool2d(1, stride), nn.Conv2d(inputs, outputs, 1, bias=False))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.branch(x) + self.shortcut(x)


class Agent(nn.Module):
    """From a face in [-1, 1] to the probability of keeping each eigenface."""

    def __init__(self, channels: int, side: int, eigenfaces: int, thinning: int) -> None:
        super().__init__()
        widths = [width // thinning for width in (64, 64, 64, 128, 128, 256, 256, 512, 512)]
        blocks = [Block(widths[i], widths[i + 1], 2 - i % 2) for i in range(8)]
        hidden = 512 if thinning == 1 else min(256, 2048 // thinning)
        head = [
            nn.Flatten(),
            nn.Linear(widths[-1] * (side // 16) ** 2, hidden),
            nn.PReLU(),
            nn.Linear(hidden, eigenfaces),
        ]
        self.denoiser = denoiser(channels, thinning)
        self.logits = nn.Sequential(*conv(channels, widths[0]), *blocks, *head)

    def denoised(self, faces: torch.Tensor) -> torch.Tensor:
        return self.denoiser(self.denoiser(faces))

    def forward(self, faces: torch.Tensor) -> torch.Tensor:
        return self.logits(self.denoised(faces)).sigmoid()
