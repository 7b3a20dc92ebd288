"""A small U-Net in plain PyTorch. Its layers have the names of diffusers' UNet2DModel."""

import torch
import torch.nn.functional as F
from torch import nn

GROUPS = 8


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, 1)


def doubled(layer: nn.Conv2d, x: torch.Tensor) -> torch.Tensor:
    """The convolution of `x` with each pixel repeated 2 x 2, in 4 products for each 9."""
    weight = F.pad(layer.weight.transpose(0, 1).flip(2, 3), (1, 1, 1, 1))
    weight = weight[:, :, 1:] + weight[:, :, :-1]
    weight = (weight[..., 1:] + weight[..., :-1]).reshape(layer.in_channels, layer.out_channels, 4, 4)  # for a tracer
    return F.conv_transpose2d(x, weight, layer.bias, stride=2, padding=1)


class Resnet(nn.Module):
    def __init__(self, inputs: int, outputs: int, time_width: int) -> None:
        super().__init__()
        self.norm1, self.conv1 = nn.GroupNorm(GROUPS, inputs), conv(inputs, outputs)
        self.norm2, self.conv2 = nn.GroupNorm(GROUPS, outputs), conv(outputs, outputs)
        self.time_emb_proj = nn.Linear(time_width, outputs)
        self.conv_shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        hidden = self.conv1(F.silu(self.norm1(x))) + self.time_emb_proj(time)[:, :, None, None]
        return self.conv_shortcut(x) + self.conv2(F.silu(self.norm2(hidden)))


def block(resnets: list[Resnet], **resampling: list[nn.Conv2d]) -> nn.ModuleDict:
    lists = {name: nn.ModuleList(nn.ModuleDict({"conv": one}) for one in convs) for name, convs in resampling.items()}
    return nn.ModuleDict({"resnets": nn.ModuleList(resnets)} | lists)


class SmallUnet(nn.Module):
    """No attention and no fixed size: the cost is linear in the pixels, at any size."""

    def __init__(self, widths: list[int], channels: int = 3, time: int | None = None, middle: int = 2) -> None:
        super().__init__()
        first, last, time = widths[0], widths[-1], time or 4 * widths[0]
        self.time_embedding = nn.ModuleDict({"linear_1": nn.Linear(first, time), "linear_2": nn.Linear(time, time)})
        self.conv_in = conv(channels, first)
        self.down_blocks, self.up_blocks = nn.ModuleList(), nn.ModuleList()
        levels = zip([first, *widths[:-1]], widths, [*widths[1:], last], strict=True)
        for level, (above, width, below) in enumerate(levels):
            halving = [conv(width, width, 2)] if level + 1 < len(widths) else []
            self.down_blocks.append(block([Resnet(above, width, time)], downsamplers=halving))
            resnets = [Resnet(below + width, width, time), Resnet(width + above, width, time)]
            self.up_blocks.insert(0, block(resnets, upsamplers=[conv(width, width)] if level else []))
        self.mid_block = block([Resnet(last, last, time) for _ in range(middle)])
        self.conv_norm_out, self.conv_out = nn.GroupNorm(GROUPS, first), conv(first, channels)

    def embedded(self, timesteps: torch.Tensor) -> torch.Tensor:
        half = self.conv_in.out_channels // 2
        angles = timesteps[:, None] * 10000.0 ** (-torch.arange(half, device=timesteps.device) / half)
        features = torch.cat([angles.cos(), angles.sin()], 1).to(self.conv_in.weight.dtype)
        return F.silu(self.time_embedding.linear_2(F.silu(self.time_embedding.linear_1(features))))

    def forward(self, x: torch.Tensor, timesteps: torch.Tensor) -> torch.Tensor:
        time, skips = self.embedded(timesteps), [self.conv_in(x)]
        for down in self.down_blocks:
            skips.append(down.resnets[0](skips[-1], time))
            for halving in down.downsamplers:
                skips.append(halving.conv(skips[-1]))
        x = skips[-1]
        for resnet in self.mid_block.resnets:
            x = resnet(x, time)
        for up in self.up_blocks:
            for resnet in up.resnets:
                x = resnet(torch.cat([x, skips.pop()], 1), time)
            for doubling in up.upsamplers:
                x = doubled(doubling.conv, x)
        return self.conv_out(F.silu(self.conv_norm_out(x)))
