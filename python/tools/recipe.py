"""The batches of the built-in network, and how often each is used."""

import random
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from iwmf.train._run import falling
from iwmf.train._unets import Unet
from losses import (
    HIGH_SIGMA_DRAWS,
    HIGH_SIGMAS,
    LARGE_BUDGETS,
    SMALL_BUDGETS,
    cohort_distance,
    denoising_loss,
    purified,
    white_box_loss,
)
from stored_attacks import Attacks, non_adaptive_loss
from surrogates import Surrogates, relative_error
from training_set import SIDE, TrainingSet

DENOISING_SHARE = 1 / 6
DENOISING_RATE, HARDENING_RATE, REFINING_RATE = 3e-3, 1.5e-3, 1e-3
DENOISING_SHAPES = [(32, 48), (48, 24), (64, 14), (SIDE, 6)]  # size, count: normalisation must meet several sizes
SIGMAS = (0.07, 0.3)
Loss = Callable[[], torch.Tensor]


def face_error(matcher: torch.nn.Module, images: TrainingSet, device: torch.device) -> Callable[..., torch.Tensor]:
    """That of the feature maps, and the distance of the embeddings, which are the last of them."""
    embeddings = torch.cat([matcher(images.batch("faces", 16).to(device))[-1].flatten(1) for _ in range(32)])
    centre = embeddings.mean(0)  # dlib's embeddings all lie in a narrow cone
    cohort = F.normalize(embeddings - centre)

    def error(own: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
        identity = cohort_distance(own[-1].flatten(1) - centre, targets[-1].flatten(1) - centre, cohort)
        return relative_error(own[:-1], targets[:-1]) + identity

    return error


def builtin_objective(
    network: Unet, images: TrainingSet, surrogates: Surrogates, attacks: Attacks, refining: bool, scale: int
) -> Callable[[float], tuple[torch.Tensor, float]]:
    """For `train_unet`: removing noise for a share of the time, and then mostly removing attacks.

    `refining` skips the first part, and adds attacks under much noise. `scale` multiplies the size of every batch.
    """
    device = next(network.parameters()).device

    def denoising() -> torch.Tensor:
        size, count = random.choice(DENOISING_SHAPES)
        clean = torch.cat([images.batch(kind, scale * count // 2, size) for kind in ("faces", "photos")])
        return denoising_loss(network, clean.to(device))

    def non_adaptive(kind: str, size: int, count: int, name: str, weight: float) -> Loss:
        return partial(non_adaptive_loss, network, images, attacks, kind, size, scale * count, surrogates[name], weight)

    def white_box(kind: str, size: int, count: int, name: str, weight: float, noisy: bool = False) -> Loss:
        model = surrogates[name]
        error = face_error(model, images, device) if noisy and name == "dlib" else relative_error
        sigmas, draws, pixel_weight = (HIGH_SIGMAS, HIGH_SIGMA_DRAWS, 10) if noisy else (SIGMAS, 1, 1)
        purify = partial(purified, network, sigmas=sigmas, draws=draws)
        budgets = LARGE_BUDGETS if noisy else SMALL_BUDGETS
        return white_box_loss(
            purify,
            lambda: images.batch(kind, scale * count, size).to(device),
            model,
            budgets,
            weight,
            error,
            pixel_weight,
        )

    # Small crops teach more for their cost, but only a whole face has an identity.
    shares: dict[Loss, int] = {
        lambda: 0.3 * denoising(): 14,
        non_adaptive("faces", SIDE, 4, "dlib", 1): 20,
        non_adaptive("faces", 64, 12, "mobile", 0.5): 20,
        non_adaptive("photos", 64, 6, "detr", 3): 12,
        non_adaptive("photos", 96, 5, "mobile", 2): 12,
        white_box("faces", SIDE, 4, "dlib", 3): 19,
        white_box("faces", SIDE, 4, "mobile", 1): 5,
        white_box("photos", 96, 5, "mobile", 1.5): 4,
    }
    if refining:
        shares[non_adaptive("photos", 96, 4, "detr", 4)] = 12
        shares[white_box("faces", SIDE, 2, "dlib", 2.7, noisy=True)] = 45
        shares[white_box("faces", SIDE, 2, "mobile", 0.9, noisy=True)] = 12
    first, rate = (0, REFINING_RATE) if refining else (DENOISING_SHARE, HARDENING_RATE)

    def objective(progress: float) -> tuple[torch.Tensor, float]:
        if progress < first:
            return denoising(), DENOISING_RATE
        return random.choices(list(shares), list(shares.values()))[0](), rate * falling(
            (progress - first) / (1 - first)
        )

    return objective
