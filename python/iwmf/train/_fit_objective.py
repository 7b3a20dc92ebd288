"""The losses under which a network is fitted to the user's model."""

import math
import random
from collections.abc import Callable

import torch
import torch.nn.functional as F

from ..attacks import Budget, FreePgd, pgd
from ..models import DifferentiableModel
from ._images import augmented
from ._run import falling
from ._unets import (
    HIGH_SIGMA_DRAWS,
    HIGH_SIGMAS,
    LARGE_BUDGETS,
    SMALL_BUDGETS,
    Unet,
    adversarial_loss,
    denoising_loss,
    purified,
)

RATE, WEIGHT = 6e-4, 4  # at a higher rate, a short run does not win back what its first steps spoil
LOW_SIGMAS, IMPOSTOR_SIGMAS = (0.05, 0.2), (0.28, 0.5)  # the latter are round the strong preset's
BATCH_PIXELS, COHORT = 50_000, 1024
SOFTNESS = 0.15  # of the maximum over other images' cosines


def cosine_distance(embeddings: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return 1 - F.cosine_similarity(embeddings, targets).mean()


def divergence(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Kullback and Leibler's, scaled to about the size of the cosine distance."""
    return F.kl_div(logits.log_softmax(1), targets.log_softmax(1), reduction="batchmean", log_target=True) / 4


def cohort_distance(embeddings: torch.Tensor, targets: torch.Tensor, cohort: torch.Tensor) -> torch.Tensor:
    """The cosine distance, and a charge for resembling the `cohort` of unit vectors more than the target accounts for.

    Under noise, the best guess at an embedding leans towards the typical one. By the cosine alone, a network learns to
    paint the typical face of its training set over everyone.
    """

    def resemblance(x: torch.Tensor) -> torch.Tensor:
        return SOFTNESS * ((F.normalize(x) @ cohort.T / SOFTNESS).logsumexp(1) - math.log(len(cohort)))

    kept = F.cosine_similarity(embeddings, targets)
    return (1 - kept + (resemblance(embeddings) - kept.detach().relu() * resemblance(targets)).relu()).mean()


def impersonation_distance(embeddings: torch.Tensor, own: torch.Tensor, victims: torch.Tensor) -> torch.Tensor:
    """An impostor gains by leaving their own embedding, and again by reaching the victim's."""
    return 1 - (F.normalize(embeddings) * (F.normalize(own) - victims)).sum(1).mean()


def fit_objective(
    network: Unet, model: DifferentiableModel, images: torch.Tensor, classifier: bool, scale: int
) -> Callable[[float], tuple[torch.Tensor, float]]:
    """For `train_unet`. `images` are bytes, and `scale` multiplies the size of every batch."""
    count = min(max(2, BATCH_PIXELS // images[0, 0].numel()), 32) * scale
    batches = images[: 1 if classifier else COHORT].split(model.batch)
    cohort = F.normalize(torch.cat([model.outputs(batch / 255) for batch in batches])).to(model.device)

    def clean_batch(size: int) -> torch.Tensor:
        return augmented(images[torch.randint(len(images), (size,))] / 255).to(model.device)

    def with_targets(size: int) -> list[torch.Tensor]:
        return [clean := clean_batch(size), model(clean)]

    def with_victims(size: int) -> list[torch.Tensor]:
        return [*with_targets(size), cohort[torch.randint(len(cohort), (size,))]]

    def distance(x: torch.Tensor, targets: torch.Tensor, victims: torch.Tensor | None = None) -> torch.Tensor:
        if victims is not None:
            return impersonation_distance(model(x), targets, victims)
        return divergence(model(x), targets) if classifier else cohort_distance(model(x), targets, cohort)

    def non_adaptive() -> torch.Tensor:
        """Two steps on the model alone, towards the next image's output."""
        clean, targets = with_targets(count)
        attacked = pgd(lambda x: -distance(x, targets.roll(1, 0)), clean, Budget("linf", random.uniform(4, 10)), [1, 1])
        result, pixels = purified(network, attacked, clean, LOW_SIGMAS)
        return pixels + WEIGHT * distance(result, targets)

    weak = FreePgd(lambda: with_targets(count), SMALL_BUDGETS)
    strong = FreePgd(lambda: (with_targets if classifier else with_victims)(count // 2), LARGE_BUDGETS)
    sigmas, pixel_weight, share = (HIGH_SIGMAS, 30, 72) if classifier else (IMPOSTOR_SIGMAS, 2, 150)
    shares: dict[Callable[[], torch.Tensor], int] = {
        lambda: 0.3 * denoising_loss(network, clean_batch(count)): 5,  # suits it to every sampler
        non_adaptive: 8,
        lambda: adversarial_loss(network, weak, distance, LOW_SIGMAS, WEIGHT): 15,
        lambda: adversarial_loss(network, strong, distance, sigmas, WEIGHT, pixel_weight, HIGH_SIGMA_DRAWS): share,
    }
    return lambda progress: (random.choices(list(shares), list(shares.values()))[0](), RATE * falling(progress))
