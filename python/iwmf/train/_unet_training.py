"""How every U-Net is optimised: Muon for its hidden convolutions, Adam for the rest, and a moving average."""

import copy
from collections.abc import Callable
from typing import Any

import torch

from ..torch._patch_unet import PatchUnet
from ._run import Run, update_average
from ._unets import Unet

LARGEST_SCALE, WARM_UP_STEPS, WEIGHT_DECAY = 16, 50, 0.05
SLOW_LAYERS = {"conv_out.weight": 0.1, "conv_skip.weight": 0.05, "conv_skip.bias": 0.05}  # each moves pixels directly


def orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    """Moves every singular value near 1, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    """Jordan et al., 2024. PyTorch's takes no convolutions, and timm's computes in bfloat16, which most CPUs lack."""

    @torch.no_grad()
    def descend(self, rate: float) -> None:
        for weight in self.param_groups[0]["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 0.05)
            matrix = weight.grad.lerp(momentum, 0.95).flatten(1)
            # This scale gives the update the size of Adam's, so that both share one rate.
            update = orthogonalise(matrix) * 0.2 * max(matrix.shape) ** 0.5
            weight.mul_(1 - rate * WEIGHT_DECAY).sub_(update.reshape(weight.shape), alpha=rate)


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
    weights = dict(network.named_parameters())
    muon = Muon([weights.pop(name) for name in list(weights) if weights[name].ndim == 4 and "block" in name], {})
    slow = SLOW_LAYERS if isinstance(network, PatchUnet) else {}
    groups = [{"params": [weights.pop(name)], "share": share} for name, share in slow.items()]
    adam = torch.optim.Adam([*groups, {"params": list(weights.values()), "share": 1}], betas=(0.9, 0.99), fused=True)

    def take_step(progress: float) -> torch.Tensor:
        loss, rate = objective(progress)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        rate *= min((run.step + 1) / WARM_UP_STEPS, 1)
        for group in adam.param_groups:
            group["lr"] = rate * group["share"]
        adam.step()
        muon.descend(rate)
        update_average(average, network, max(0.005, 1 / (1 + run.step / 10)))
        return loss

    run.train(take_step, [network, average, adam, muon], length, unit, lambda: average.save(run.folder))
