"""The batches of a student, which does one preset of IWMF-Diff in a single call, and how often each is used."""

import random
from collections.abc import Callable
from functools import partial

import iwmf
import torch
from iwmf._native import Student, student_sigma
from iwmf.train._run import falling
from iwmf.train._unets import Unet
from losses import purified, white_box_loss
from shading import shading
from stored_attacks import Attacks, example, leaks
from surrogates import Surrogates, relative_error
from training_set import SIDE, TrainingSet, random_window

DISTILLING_SHARE, RATE = 0.08, 2.5e-3
REFINING_RATE = 1e-3
SHADED_SHARES = {"faces": 0.3, "photos": 0.05}
LEAK_WEIGHTS = {"faces": (30, 34, 12), "photos": (1, 1, 0.2), "shading": (5, 5, 4)}  # by band
MARGIN = 0.15
BUDGETS = (2, 6)  # of the white-box attack


def student_objective(
    network: Unet,
    preset: str,
    images: TrainingSet,
    surrogates: Surrogates,
    attacks: Attacks,
    gradients: torch.Tensor,
    refining: bool,
    scale: int,
) -> Callable[[float], tuple[torch.Tensor, float]]:
    """For `train_unet`: the teacher's results for a share of the time, unless `refining`, and then clean images."""
    device, teacher = next(network.parameters()).device, iwmf.Purifier(preset=preset, distilled=False)
    # Without the filter, which would hide the traces by which it tells an attack from a clean image.
    purify = partial(purified, network, sigmas=(student_sigma(Student[preset]),) * 2, filtered_share=0)

    def distilling() -> torch.Tensor:
        examples = [example(images, attacks, random.choice(list(attacks)), 64) for _ in range(12 * scale)]
        attacked = torch.stack(examples).sum(1).clamp(0, 1)
        return purify(attacked.to(device), teacher(attacked, threads=torch.get_num_threads()).to(device))[1]

    def non_adaptive(kind: str, size: int, count: int, name: str = "", weight: float = 0) -> torch.Tensor:
        shaded = torch.rand(scale * count) < SHADED_SHARES[kind]
        examples = [
            random_window(torch.stack([images.batch(kind, 1)[0], shading(gradients)]), size)
            if is_shaded
            else example(images, attacks, kind, size)
            for is_shaded in shaded
        ]
        clean, change = torch.stack(examples, 1).to(device)
        attacked = (clean + change).clamp(0, 1)
        result, loss = purify(attacked, clean)
        for chosen, weights in ((~shaded, LEAK_WEIGHTS[kind]), (shaded, LEAK_WEIGHTS["shading"])):
            if chosen.any():
                left = leaks((result - clean)[chosen], (attacked - clean)[chosen], MARGIN)
                loss = loss + float(chosen.float().mean()) * (left.new_tensor(weights) * left).sum()
        return loss + weight * relative_error(surrogates[name](result), surrogates[name](clean)) if name else loss

    def white_box(name: str, size: int, count: int, weight: float) -> Callable[[], torch.Tensor]:
        return white_box_loss(
            purify, lambda: images.batch("faces", scale * count, size).to(device), surrogates[name], BUDGETS, weight
        )

    # A surrogate costs more than the student, so many batches do without.
    shares: dict[Callable[[], torch.Tensor], int] = {
        partial(non_adaptive, "faces", 64, 16): 18,
        partial(non_adaptive, "faces", SIDE, 5): 14,
        partial(non_adaptive, "photos", 64, 16): 7,
        partial(non_adaptive, "faces", SIDE, 5, "dlib", 2): 10,
        partial(non_adaptive, "photos", 64, 6, "detr", 3): 9,
        partial(non_adaptive, "photos", 96, 5, "mobile", 2): 7,
        white_box("dlib", SIDE, 5, 5): 22,
        white_box("mobile", 80, 8, 2): 12,
        lambda: 8 * distilling(): 20,
    }

    rate = REFINING_RATE if refining else RATE

    def objective(progress: float) -> tuple[torch.Tensor, float]:
        if progress < DISTILLING_SHARE and not refining:
            return distilling(), RATE
        return random.choices(list(shares), list(shares.values()))[0](), rate * falling(progress)

    return objective
