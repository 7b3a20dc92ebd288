"""What the guard measures of N x 3 x H x W images, as in guard/measures.hpp, but with gradients."""

from typing import Any

import torch
import torch.nn.functional as F


def colour_noise(images: torch.Tensor) -> torch.Tensor:
    if min(images.shape[2:]) < 3:
        return images.new_zeros(images.shape[0])
    planes = images[:, ::2] - images[:, 1:2]
    around = planes[..., 2:, 1:-1] + planes[..., :-2, 1:-1] + planes[..., 1:-1, 2:] + planes[..., 1:-1, :-2]
    return (planes[..., 1:-1, 1:-1] - around / 4).abs().mean((1, 2, 3))


def contrast_and_sharpness(images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """As guard/usability.hpp has them."""
    grey, (height, width) = images.mean(1), images.shape[2:]
    contrast = (grey - grey.mean((1, 2), keepdim=True)).square().mean((1, 2)).sqrt()
    fine = max((min(height, width) + 18) // 37, 1)
    edge = 3 * fine
    if min(height, width) <= 2 * edge:
        return contrast, torch.ones_like(contrast)

    def at(down: int, across: int) -> torch.Tensor:
        return grey[:, edge + down : height - edge + down, edge + across : width - edge + across]

    def second_differences(lag: int) -> torch.Tensor:
        twice = 2 * at(0, 0)
        return ((at(0, -lag) + at(0, lag) - twice).abs() + (at(-lag, 0) + at(lag, 0) - twice).abs()).sum((1, 2))

    return contrast, second_differences(fine) / second_differences(edge).clamp_min(1e-6 * height * width)


def unit(rows: torch.Tensor) -> torch.Tensor:
    """A row of zeros becomes NaN, and so passes no test."""
    return rows / rows.square().sum(1, keepdim=True).sqrt()


def agreement(raw: torch.Tensor, purified: torch.Tensor, outputs: str) -> torch.Tensor:
    if outputs == "embeddings":
        return (unit(raw) * unit(purified)).sum(1)
    before, after = (
        row.log_softmax(1) if outputs == "logits" else row.clamp_min(1e-30).log() for row in (raw, purified)
    )
    return 1 / (1 + (before - after).abs().amax(1))


def blotches(images: torch.Tensor) -> torch.Tensor:
    fine = colour_noise(images)
    return (colour_noise(F.avg_pool2d(images, 2)) - fine / 2).relu().minimum(fine / 3)


def gain_for(images: torch.Tensor, exposure: float) -> torch.Tensor:
    """N x 1 x 1 x 1: what brings each ninth decile up to `exposure`, from 1 to 4."""
    if not exposure:  # which spares the search for the decile
        return torch.ones_like(images[:, :1, :1, :1])
    values = images.flatten(1)
    decile = values.topk(values.shape[1] - 9 * values.shape[1] // 10).values[:, -1]
    return (exposure / decile.clamp_min(1e-6)).clamp(1, 4).view(-1, 1, 1, 1)


def brightened(images: torch.Tensor, exposure: float) -> torch.Tensor:
    return (images * gain_for(images, exposure)).clamp_max(1)


def score_thresholds(images: torch.Tensor, verification: dict[str, Any]) -> torch.Tensor:
    """What each purified score must exceed, by this part of a calibration's file."""
    unusual = (
        gain_for(images, verification["exposure"]).flatten() * blotches(images) - verification["blotches"]["usual"]
    )
    return verification["score_threshold"] + verification["blotches"]["penalty"] * unusual.relu()
