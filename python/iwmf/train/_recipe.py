"""What the built-in network is taught, and how often."""

import random
from collections.abc import Callable
from functools import partial

import torch

from ..torch._patch_unet import PatchUnet
from ._distances import DistanceInCrowd
from ._hardening import relative_error
from ._learner import falling
from ._patch_losses import denoising_loss
from ._pictures import SIDE, Pictures
from ._sparring import HIGH_SIGMA_DRAWS, HIGH_SIGMAS, LARGE_BOUNDS, Distance, Sparring
from ._stored_attacks import Attacks, StoredAttacks

DENOISING_SHARE = 1 / 6
DENOISING_RATE, HARDENING_RATE, REFINING_RATE = 3e-3, 1.5e-3, 1e-3
DENOISING_SHAPES = [(32, 48), (48, 24), (64, 14), (SIDE, 6)]  # size, count: normalisation must meet several sizes
BOUNDS = (2 / 255, 8 / 255)
SIGMAS = (0.07, 0.3)


def face_distance(matcher: torch.nn.Module, pictures: Pictures, device: str) -> Distance:
    """The error of the feature maps, and the distance of the embeddings, which are the last of them."""
    with torch.no_grad():
        embeddings = torch.cat([matcher(pictures.batch("faces", 16).to(device))[-1].flatten(1) for _ in range(32)])
    centre = embeddings.mean(0)  # dlib's embeddings all lie in a narrow cone
    in_crowd = DistanceInCrowd(embeddings - centre)

    def distance(own: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
        identity = in_crowd([own[-1].flatten(1) - centre], [targets[-1].flatten(1) - centre])
        return relative_error(own[:-1], targets[:-1]) + identity

    return distance


class Recipe:
    """A lesson for `train_for`: removing noise for a share of the time, and then mostly removing attacks.

    `refining` is for a network that has had this lesson. It skips the first part, and adds attacks under much noise.
    `scale` multiplies the size of every batch.
    """

    def __init__(
        self,
        network: PatchUnet,
        pictures: Pictures,
        surrogates: dict[str, torch.nn.Module],
        attacks: Attacks,
        refining: bool,
        scale: int,
    ) -> None:
        device = str(network.conv_in.weight.device)
        stored = StoredAttacks(pictures, attacks, device)

        def blind(kind: str, size: int, count: int, surrogate: str = "", weight: float = 0) -> Callable[[], object]:
            model = surrogates.get(surrogate)
            return lambda: stored.loss(network, kind, size, scale * count, model, weight).backward()

        def knowing(kind: str, size: int, count: int, surrogate: str, weight: float) -> Callable[[], object]:
            def draw() -> torch.Tensor:
                return pictures.batch(kind, scale * count, size).to(device)

            sparring = Sparring(draw, surrogates[surrogate], relative_error, BOUNDS, SIGMAS)
            return partial(sparring.backward, network, weight)

        def knowing_under_noise(surrogate: str, distance: Distance, weight: float) -> Callable[[], object]:
            def draw() -> torch.Tensor:
                return pictures.batch("faces", scale * 2).to(device)

            sparring = Sparring(draw, surrogates[surrogate], distance, LARGE_BOUNDS, HIGH_SIGMAS)
            return partial(sparring.backward, network, weight, pixel_weight=10, draws=HIGH_SIGMA_DRAWS)

        def denoising(weight: float) -> None:
            size, count = random.choice(DENOISING_SHAPES)
            clean = torch.cat([pictures.batch(kind, scale * count // 2, size) for kind in ("faces", "photos")])
            (weight * denoising_loss(network, clean.to(device))).backward()

        self.denoising = denoising
        self.denoising_share = 0.0 if refining else DENOISING_SHARE
        self.rate = REFINING_RATE if refining else HARDENING_RATE
        # Small crops teach more for their cost, but only a whole face has an identity.
        self.exercises: dict[Callable[[], object], int] = {
            partial(denoising, 0.3): 14,
            blind("faces", SIDE, 4, "dlib", 1): 20,
            blind("faces", 64, 12, "mobile", 0.5): 20,
            blind("photos", 64, 6, "detr", 3): 12,
            blind("photos", 96, 5, "mobile", 2): 12,
            knowing("faces", SIDE, 4, "dlib", 3): 19,
            knowing("faces", SIDE, 4, "mobile", 1): 5,
            knowing("photos", 96, 5, "mobile", 1.5): 4,
        }
        if refining:
            self.exercises |= {
                blind("photos", 96, 4, "detr", 4): 12,
                knowing_under_noise("dlib", face_distance(surrogates["dlib"], pictures, device), 2.7): 45,
                knowing_under_noise("mobile", relative_error, 0.9): 12,
            }

    def __call__(self, progress: float) -> float:
        if progress < self.denoising_share:
            self.denoising(1)
            return DENOISING_RATE
        random.choices(list(self.exercises), list(self.exercises.values()))[0]()
        return self.rate * falling((progress - self.denoising_share) / (1 - self.denoising_share))
