"""Grey, smooth perturbations of any smoothness, as `iwmf.attacks.grey_step` makes them, from stored gradients."""

import random
from functools import partial

import torch
from iwmf.attacks import gaussian_blur
from iwmf.attacks._pgd import gradient_of
from losses import Features
from surrogates import Surrogates
from training_set import TrainingSet

BUDGETS = (5.5, 13)  # in levels of 255
SOFTENED_SHARE = 0.2  # or a network would learn only the sharp edges, which an attacker can leave out


def grey_gradients(images: TrainingSet, surrogates: Surrogates, batches: int, device: torch.device) -> torch.Tensor:
    """Towards the features of another image, in brightness alone."""

    def gradients(kind: str, model: Features) -> torch.Tensor:
        clean = images.batch(kind, 8).to(device)
        targets = model(clean.roll(1, 0))[-1]
        return gradient_of(lambda x: -(model(x)[-1] - targets).square(), clean).sum(1, keepdim=True).cpu()

    matcher, mobile = partial(surrogates["dlib"], whole=True), surrogates["mobile"]
    plan = [("faces", matcher)] * 3 + [("faces", mobile)] * 4 + [("photos", mobile)]
    found = torch.cat([gradients(*part) for part in plan * batches])
    return found / found.std((1, 2, 3), keepdim=True)


def shading(gradients: torch.Tensor) -> torch.Tensor:
    """3 x H x W. Its smoothness is from 0.4 to 4 pixels."""
    gradient = random.choice([-1, 1]) * random.choice(gradients)[None]
    gradient = gradient.flip(3) if random.random() < 0.5 else gradient
    gradient = gradient.roll((random.randint(-6, 6), random.randint(-6, 6)), (2, 3))
    if random.random() < 0.5:
        gradient = gradient + random.choice(gradients)
    signs = gaussian_blur(gradient, 0.4 * 10 ** random.random()).sign()
    if random.random() < SOFTENED_SHARE:
        signs = gaussian_blur(signs, random.uniform(0.4, 1.2))
    return signs[0].expand(3, -1, -1) * random.uniform(*BUDGETS) / 255
