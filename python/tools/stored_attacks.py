"""Training against non-adaptive attacks, which ignore the purifier, and so can be made once and stored."""

import random
from functools import partial
from itertools import cycle, pairwise

import torch
import torch.nn.functional as F
from iwmf.attacks import Budget, pgd
from iwmf.train._unets import Unet
from losses import Features, purified
from surrogates import Surrogates, relative_error
from training_set import TrainingSet, random_window

Attacks = dict[str, list[torch.Tensor]]  # by kind: the images, and their perturbations
STRENGTHS = {"faces": (0.5, 1.4), "photos": (0.3, 1.0)}
SIGMAS = {"faces": (0.045, 0.13), "photos": (0.04, 0.11)}
LEAK_WEIGHTS = {"faces": (3.0, 12.0, 4.0), "photos": (1.0, 1.0, 0.2)}  # by band
BAND_EDGES = (1, 2, 4)  # the widths of Gaussian blurs, in pixels
PATCH = 16


def perturbations(images: torch.Tensor, models: list[Features], steps: int) -> torch.Tensor:
    """PGD towards the features of the next image in the batch. The models take turns."""
    turns = cycle([(model, model(images.roll(1, 0))[-1]) for model in models])

    def loss(x: torch.Tensor) -> torch.Tensor:
        model, targets = next(turns)
        return -(model(x)[-1] - targets).square()

    return pgd(loss, images, Budget("linf", 8), [0.25] * steps) - images


def make_attacks(images: TrainingSet, surrogates: Surrogates, batches: int, device: torch.device) -> Attacks:
    matcher = surrogates["dlib"]
    plans: dict[str, list[tuple[list[Features], int, int]]] = {  # models, steps and batches
        "faces": [([partial(matcher, whole=True), matcher], 10, 2 * batches), ([surrogates["mobile"]], 8, batches)],
        "photos": [([surrogates["detr"]], 5, batches), ([surrogates["mobile"]], 6, batches)],
    }
    attacks = {}
    for kind, parts in plans.items():
        pairs = [
            (clean := images.batch(kind, 8), perturbations(clean.to(device), models, steps).cpu())
            for models, steps, count in parts
            for _ in range(count)
        ]
        attacks[kind] = [torch.cat(tensors) for tensors in zip(*pairs, strict=True)]
    return attacks


def varied(perturbation: torch.Tensor) -> torch.Tensor:
    """Other models' attacks are coarser, in other colours, or gathered in other places."""
    bound, size = perturbation.abs().max(), perturbation.shape[-1]
    if random.random() < 0.75:
        side = round(size * random.uniform(1, 2))
        top, left = (random.randint(0, side - size) for _ in range(2))
        perturbation = F.interpolate(perturbation[None], side, mode="bicubic")[0, :, top:, left:][:, :size, :size]
    if random.random() < 0.5:
        perturbation = perturbation[torch.randperm(3)]
    if random.random() < 0.7:
        gain = (0.5 * torch.randn(1, 1, 5, 5) + random.uniform(0, 0.5)).exp()
        perturbation = (perturbation * F.interpolate(gain, size, mode="bilinear")[0]).clamp(-bound, bound)
    return perturbation


def bands(squares: torch.Tensor) -> list[torch.Tensor]:
    """From fine to coarse."""
    index = torch.arange(squares.shape[-1], device=squares.device)
    blurs = [(-((index[:, None] - index) / width).square() / 2).softmax(1) for width in BAND_EDGES]
    return [fine - coarse for fine, coarse in pairwise([squares, *(blur @ squares @ blur.T for blur in blurs)])]


def leaks(errors: torch.Tensor, perturbations: torch.Tensor, margin: float = 0) -> torch.Tensor:
    """For each band, the share of the perturbations' energy that is left in the errors.

    It is taken by band and by patch. Over a whole image, a network makes up for what it leaves at the eyes by
    removing too much from the background. A `margin` keeps up the pressure on a small share, which still moves a model.
    """

    def by_patch(values: torch.Tensor) -> torch.Tensor:
        return F.avg_pool2d(values.sum(1, keepdim=True), PATCH).flatten(1)

    shares = []
    for error, change in zip(bands(errors), bands(perturbations), strict=True):
        energy = by_patch(change.square()) + 1e-10
        left = by_patch((error + margin * change) * change).relu()
        shares.append(((left.square() / energy).sum(1) / energy.sum(1)).mean())
    return torch.stack(shares)


def example(images: TrainingSet, attacks: Attacks, kind: str, size: int) -> torch.Tensor:
    """A clean crop and a perturbation: mostly another image's, so that pairs cannot be learned by heart."""
    index = random.randrange(len(attacks[kind][0]))
    clean, change = (tensors[index] for tensors in attacks[kind])
    if random.random() > 0.08:
        others = attacks[kind if random.random() < 0.7 else random.choice(list(attacks))][1]
        clean, change = images.batch(kind, 1)[0], random.choice([-1, 1]) * varied(random.choice(others))
    strength = 0 if random.random() < 0.35 else random.uniform(*STRENGTHS[kind])
    return random_window(torch.stack([clean, strength * change]), size)


def non_adaptive_loss(
    network: Unet,
    images: TrainingSet,
    attacks: Attacks,
    kind: str,
    size: int,
    count: int,
    model: Features,
    weight: float,
) -> torch.Tensor:
    """The error in pixels, the share of the attacks that is left, and the error of a surrogate's features."""
    examples = torch.stack([example(images, attacks, kind, size) for _ in range(count)], 1)
    clean, change = examples.to(next(network.parameters()).device)
    attacked = (clean + change).clamp(0, 1)
    result, loss = purified(network, attacked, clean, SIGMAS[kind])
    loss = loss + (loss.new_tensor(LEAK_WEIGHTS[kind]) * leaks(result - clean, attacked - clean)).sum()
    return loss + weight * relative_error(model(result), model(clean))
