"""Training in 16-bit floats, which is about twice as fast on a CPU that has matrix units for them."""

from typing import Any

import torch


def compute_in_bfloat16(module: torch.nn.Module) -> None:
    """Its weights and results stay float32, and so do the losses, which are small differences of those."""
    forward = module.forward

    def narrowed(images: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor | list[torch.Tensor]:
        with torch.autocast(images.device.type, torch.bfloat16):
            result = forward(images, *args, **options)
        return [layer.float() for layer in result] if isinstance(result, list) else result.float()

    module.forward = narrowed
