"""A-VAE's networks (Zhou, Liang and Chen, 2020), as the authors test them, with every width divided by `thinning`.

Their training script builds another network. The one that they test matches the paper's figure.
"""

import math

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import parametrize

SIDE, SHRINK, SLOPE = 128, 4, 0.2


class Scale(nn.Module):
    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return self.factor * weight


def scaled(layer: nn.Module, fan_in: float) -> nn.Module:
    """Gives a layer unit weights that are scaled at use, so that all layers learn at one rate."""
    nn.init.normal_(layer.weight)
    nn.init.zeros_(layer.bias)
    return parametrize.register_parametrization(layer, "weight", Scale(math.sqrt(2 / fan_in)))


def dense(inputs: int, outputs: int) -> nn.Module:
    return scaled(nn.Linear(inputs, outputs), inputs)


def conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    return scaled(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2), inputs * kernel**2)


def halving(inputs: int, outputs: int, norm: type[nn.Module] = nn.Identity) -> nn.Sequential:
    first = conv(inputs, outputs), norm(outputs), nn.LeakyReLU(SLOPE)
    return nn.Sequential(*first, conv(outputs, outputs, 2), norm(outputs), nn.LeakyReLU(SLOPE))


class InstanceNorm(nn.GroupNorm):
    """Unlike nn.InstanceNorm2d, it keeps the faster channels-last layout."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, affine=False)


class Encoder(nn.Module):
    """From 32 x 32 to the code's mean and log-variance, and the features that skip it."""

    def __init__(self, thinning: int) -> None:
        super().__init__()
        widths = [3, *(width // thinning for width in (256, 512, 1024))]
        self.blocks = nn.ModuleList(map(halving, widths, widths[1:]))

    def forward(self, small: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        skip = self.blocks[0](small)
        mean, log_variance = self.blocks[2](self.blocks[1](skip)).flatten(1).chunk(2, 1)
        return mean, log_variance, skip


class Blur(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        taps = torch.tensor([1, 2, 1]) / 4
        self.register_buffer("kernel", taps.outer(taps).repeat(channels, 1, 1, 1), persistent=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return F.conv2d(x, self.kernel, padding=1, groups=len(self.kernel))


class HalfBlock(nn.Module):
    def __init__(self, layer: nn.Module, width: int, style_width: int | None) -> None:
        super().__init__()
        self.layer, self.norm = layer, InstanceNorm(width)
        self.style = dense(style_width, 2 * width) if style_width else None

    def forward(self, x: torch.Tensor, style: torch.Tensor) -> torch.Tensor:
        x = F.leaky_relu(self.layer(x), SLOPE)
        if self.style is None:
            return x
        scale, shift = self.style(style)[:, :, None, None].chunk(2, 1)
        return torch.addcmul(shift, self.norm(x), 1 + scale)


class Decoder(nn.Module):
    """From a batch of codes, and the skipped features of each or of one image, to 128 x 128."""

    SKIP_LEVEL = 2  # 16 x 16

    def __init__(self, thinning: int) -> None:
        super().__init__()
        widths, style = [width // thinning for width in (512, 512, 512, 256, 256, 128)], 512 // thinning
        self.mapping = nn.Sequential()
        for inputs in (16 * style, style, style, style):
            self.mapping.extend([dense(inputs, style), nn.LeakyReLU(SLOPE)])
        self.constant, self.halves = nn.Parameter(torch.randn(1, widths[0], 4, 4)), nn.ModuleList()
        for level, width in enumerate(widths):
            inputs = widths[level - 1] + (256 // thinning if level == self.SKIP_LEVEL + 1 else 0)
            if level == 0:
                doubling = nn.Sequential()
            elif level <= self.SKIP_LEVEL:
                doubling = nn.Sequential(nn.Upsample(scale_factor=2), conv(inputs, width), Blur(width))
            else:
                transposed = nn.ConvTranspose2d(inputs, width, 3, 2, 1, output_padding=1)
                doubling = nn.Sequential(scaled(transposed, 9 * inputs / 4), Blur(width))
            styled = style if level + 1 < len(widths) else None
            self.halves.extend([HalfBlock(doubling, width, styled), HalfBlock(conv(width, width), width, styled)])
        self.to_rgb = conv(widths[-1], 3, kernel=1)

    def forward(self, codes: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        style, x = self.mapping(codes), self.constant.expand(codes.shape[0], -1, -1, -1)
        for index, half in enumerate(self.halves):
            if index == 2 * (self.SKIP_LEVEL + 1):
                x = torch.cat([x, skip.expand(codes.shape[0], -1, -1, -1)], 1)
            x = half(x.contiguous(memory_format=torch.channels_last), style)
        return self.to_rgb(x)


class Generator(nn.Module):
    def __init__(self, thinning: int) -> None:
        super().__init__()
        self.encoder, self.decoder = Encoder(thinning), Decoder(thinning)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """One draw for each image, and the KL term."""
        mean, log_variance, skip = self.encoder(F.avg_pool2d(images, SHRINK))
        codes = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        return self.decoder(codes, skip), (mean.square() + log_variance.exp() - log_variance - 1).mean() / 2


def critic(thinning: int) -> nn.Module:
    widths = [3, *(max(1, width // thinning) for width in (64, 128, 256, 512, 512))]
    blocks = [halving(inputs, outputs, InstanceNorm) for inputs, outputs in zip(widths, widths[1:], strict=False)]
    last = widths[-1]
    return nn.Sequential(*blocks, nn.Flatten(), dense(16 * last, last), nn.LeakyReLU(SLOPE), dense(last, 1))
