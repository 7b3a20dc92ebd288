"""The losses of a U-Net as a denoiser and as a purifier. Images are from 0 to 1."""

import math
import random
from collections.abc import Callable

import torch
import torch.nn.functional as F
from iwmf.attacks import FreePgd
from iwmf.torch._purifier import randomness
from iwmf.torch._windows import window_filter
from iwmf.train._unets import SIGMAS, Unet, restored, timesteps_of
from surrogates import relative_error

Features = Callable[[torch.Tensor], list[torch.Tensor]]
Error = Callable[[list[torch.Tensor], list[torch.Tensor]], torch.Tensor]  # of features from their targets
Purify = Callable[[torch.Tensor, torch.Tensor], tuple[torch.Tensor, torch.Tensor]]  # `purified`, with its settings

FILTERED_SHARE = 0.3
# Much noise is used with many draws. Trained on one, the network blurs what their mean would keep.
HIGH_SIGMAS, HIGH_SIGMA_DRAWS = (0.2, 0.55), 3
SMALL_BUDGETS, LARGE_BUDGETS = (2, 8), (4, 8)  # in levels of 255
SOFTNESS = 0.15  # of the maximum over other images' cosines


def cohort_distance(embeddings: torch.Tensor, targets: torch.Tensor, cohort: torch.Tensor) -> torch.Tensor:
    """The cosine distance, and a charge for resembling the `cohort` of unit vectors more than the target accounts for.

    Under noise, the best guess at an embedding leans towards the typical one. By the cosine alone, a network learns to
    paint the typical face of its training set over everyone.
    """

    def resemblance(x: torch.Tensor) -> torch.Tensor:
        return SOFTNESS * ((F.normalize(x) @ cohort.T / SOFTNESS).logsumexp(1) - math.log(len(cohort)))

    kept = F.cosine_similarity(embeddings, targets)
    return (1 - kept + (resemblance(embeddings) - kept.detach().relu() * resemblance(targets)).relu()).mean()


def purified(
    network: Unet,
    images: torch.Tensor,
    clean: torch.Tensor,
    sigmas: tuple[float, float],
    draws: int = 1,
    filtered_share: float = FILTERED_SHARE,
) -> tuple[torch.Tensor, torch.Tensor]:
    """IWMF-Diff at random settings, and its error in pixels, which weighs every sigma about alike."""
    images = images.repeat(draws, 1, 1, 1)
    if random.random() < filtered_share:
        stream = randomness(images, random.getrandbits(64), None)
        images = window_filter(images, random.uniform(0, 0.1), 3, False, stream)
    timesteps = timesteps_of(torch.empty(len(clean)).uniform_(*map(math.log, sigmas)).exp())
    result = restored(network, images, timesteps.repeat(draws)).unflatten(0, (draws, -1)).mean(0)
    return result, (4 * (result - clean).square().mean((1, 2, 3)) / (SIGMAS[timesteps] ** 2 + 0.01).to(clean)).mean()


def denoising_loss(network: Unet, clean: torch.Tensor) -> torch.Tensor:
    count = len(clean)
    # Mostly the noise that purifiers add; the rest keeps it a score network for every sampler.
    usual = timesteps_of((math.log(0.05) + 0.9 * torch.randn(count)).exp())
    timesteps = torch.where(torch.rand(count) < 0.12, torch.randint(len(SIGMAS), (count,)), usual)
    # The logarithm weighs every level of noise alike.
    return ((restored(network, clean, timesteps) - clean).square().mean((1, 2, 3)) + 1e-4).log().mean()


def white_box_loss(
    purify: Purify,
    images: Callable[[], torch.Tensor],
    model: Features,
    budgets: tuple[int, int],
    weight: float,
    error: Error = relative_error,
    pixel_weight: float = 1,
) -> Callable[[], torch.Tensor]:
    """In pixels and in the model's features, under an attack that raises the same loss through the network."""

    def sample() -> list[torch.Tensor]:
        clean = images()
        return [clean, *model(clean)]

    attack = FreePgd(sample, budgets)

    def loss() -> torch.Tensor:
        attacked, clean, *targets = attack.batch()
        result, pixels = purify(attacked, clean)
        return pixel_weight * pixels + weight * error(model(result), targets)

    return loss
