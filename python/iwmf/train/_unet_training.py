"""How every U-Net is optimised: SOAP, and a moving average of the weights."""

import copy
from collections.abc import Callable
from typing import Any

import torch

from ..torch._patch_unet import PatchUnet
from ._run import Run, update_average
from ._soap import Soap
from ._unets import Unet

LARGEST_SCALE, WARM_UP_STEPS, WEIGHT_DECAY = 16, 50, 0.05
SLOW_LAYERS = {"conv_out.weight": 0.1, "conv_skip.weight": 0.05, "conv_skip.bias": 0.05}  # each moves pixels directly


def compute_in_bfloat16(module: torch.nn.Module) -> None:
    """Its weights and results stay float32, and so do the losses, which are small differences of those."""
    forward = module.forward

    def narrowed(images: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor | list[torch.Tensor]:
        with torch.autocast(images.device.type, torch.bfloat16):
            result = forward(images, *args, **options)
        return [layer.float() for layer in result] if isinstance(result, list) else result.float()

    module.forward = narrowed


def batch_scale(device: torch.device, bfloat16: bool) -> int:
    """Multiplies the size of each batch, so that the optimiser's own work stays a small share of a step."""
    scale = torch.get_num_threads() * (2 if bfloat16 else 1)
    return min(scale, LARGEST_SCALE) if device.type == "cpu" else LARGEST_SCALE


def train_unet(
    run: Run,
    network: Unet,
    objective: Callable[[float], tuple[torch.Tensor, float]],
    length: float,
    unit: str,
    bfloat16: bool,
) -> None:
    """`objective(progress)` gives one batch's loss, and the learning rate. The folder gets the average weights."""
    network.to(memory_format=torch.channels_last).requires_grad_()  # type: ignore[call-overload]
    average = copy.deepcopy(network).requires_grad_(False)
    if bfloat16:
        compute_in_bfloat16(network)
    slow = SLOW_LAYERS if isinstance(network, PatchUnet) else {}
    optimiser = Soap(
        [
            {
                "params": [weight],
                "share": slow.get(name, 1),
                "decay": WEIGHT_DECAY * (weight.ndim == 4 and "block" in name),
            }
            for name, weight in network.named_parameters()
        ]
    )

    def take_step(progress: float) -> torch.Tensor:
        loss, rate = objective(progress)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.descend(rate * min((run.step + 1) / WARM_UP_STEPS, 1))
        update_average(average, network, max(0.005, 1 / (1 + run.step / 10)))
        return loss

    run.train(take_step, [network, average, optimiser], length, unit, lambda: average.save(run.folder))
