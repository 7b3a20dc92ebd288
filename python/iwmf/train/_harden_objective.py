"""Adversarial fine-tuning without labels, as in FARE (Schlarmann et al., 2024): the original gives the targets."""

import random
from typing import Any

import torch
import torch.nn.functional as F

from .._errors import ModelError
from ..attacks import Budget, gaussian_blur, grey_step, pgd, random_warp
from ..models import DifferentiableModel
from ..models._differentiable import probe_images
from ._images import augmented, random_crops
from ._own_model import OwnModel
from ._run import falling
from ._soap import Soap

RATE, CLASSIFIER_RATE = 0.004, 0.002  # of each tensor's RMS
FIRST_LAYERS, VECTORS = 5, 0.3  # its shares; the filter and the first layer have the most to unlearn
WARM_UP_STEPS, GROWTH = 20, 0.3  # the attacks grow for this share of the run
BATCH, CLEAN, GREY, CLASSIFIER_GREY = 16, 0.25, 0.2, 0.07
STEPS, MOMENTUM = (1, 1, 1), 0.5  # of PGD from a random start; against fewer, a copy learns to foil just those
CONTRAST, TEMPERATURE, VICTIM = 0.1, 0.1, 0.5
COHORT = 4096
EARLY, CROP = 0.2, 96  # of a classifier: the share of its weights that learns, and the side that it learns on


def varied(images: torch.Tensor, others: torch.Tensor, blended: float, warp: float) -> torch.Tensor:
    """New images from few: blended, warped, sharpened and recoloured. The original model labels each anew."""
    blend, is_blended, sharpening = torch.rand(3, len(images), 1, 1, 1)
    images = images.lerp(others, blend / 2 * (is_blended < blended))
    images = F.grid_sample(images, random_warp(images, warp), "bicubic", "border", False)
    return augmented((images + 1.5 * sharpening * (images - gaussian_blur(images, 1))).clamp(0, 1))


def first_blur(size: tuple[int, int], budget: float) -> float:
    """Of the input filter, in pixels: 1.3 for a face of 112 at a budget of 8, and for a photo of 224 at 2."""
    return 0.073 * min(size) ** 0.5 * budget**0.25


def freeze_late_matrices(network: torch.nn.Module) -> None:
    """A classifier's late layers hold its classes, which a few images cannot teach again."""
    total, before = sum(weight.numel() for weight in network.parameters()), 0
    for weight in network.parameters():
        if before > EARLY * total and weight.squeeze().ndim > 1:
            weight.requires_grad_(False)
        before += weight.numel()


def on_crops(model: DifferentiableModel) -> DifferentiableModel | None:
    """A convolutional network takes a small crop as it is, and learns as much from it, at a fraction of the cost."""
    small = model.at_size((CROP, CROP))
    try:
        widths = {each.outputs(probe_images(each.size)).shape[1] for each in (model, small)}
    except ModelError:
        return None
    return small if len(widths) == 1 else None


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class Hardening:
    def __init__(self, own: OwnModel, student: DifferentiableModel, budget: float, bfloat16: bool | None) -> None:
        self.own, self.teacher, self.student, self.budget = own, own.task, student, budget
        self.rate, self.grey = (CLASSIFIER_RATE, CLASSIFIER_GREY) if own.classifier else (RATE, GREY)
        if own.classifier:
            freeze_late_matrices(student.network)
            if min(student.size) >= 2 * CROP and (teacher := on_crops(own.task)):
                self.teacher, self.student = teacher, student.at_size(teacher.size)
        self.bfloat16 = has_bfloat16(student.device) if bfloat16 is None else bfloat16
        self.batch = BATCH * (max(torch.get_num_threads() // 4, 1) if student.device.type == "cpu" else 4)
        self.weights = [weight for weight in student.network.parameters() if weight.requires_grad]
        # Layers differ in scale by orders of magnitude, above all where batch normalisation is folded in.
        scales = [float(weight.detach().square().mean().sqrt().clamp_min(1e-3)) for weight in self.weights]
        groups: list[dict[str, Any]] = [
            {"params": [weight], "share": scale * (VECTORS if weight.squeeze().ndim < 2 else 1)}
            for weight, scale in zip(self.weights, scales, strict=True)
        ]
        for group in (group for group in groups[:2] if group["params"][0].ndim == 4):
            group["share"] *= FIRST_LAYERS
        self.optimiser = Soap(groups)
        if not own.classifier:
            self.cohort = F.normalize(own.task.outputs(own.training[: 4 * BATCH] / 255)).to(student.device)

    def outputs(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast(images.device.type, torch.bfloat16, self.bfloat16):
            return self.student(images)

    def gain(self, outputs: torch.Tensor, aims: torch.Tensor) -> torch.Tensor:
        """The attacker's: to leave the original's class, or to reach a victim's embedding."""
        if self.own.classifier:
            return F.cross_entropy(outputs, aims, reduction="none")
        return F.cosine_similarity(outputs, aims)

    def attacked(self, images: torch.Tensor, aims: torch.Tensor, budget: Budget) -> torch.Tensor:
        """No attack for the first few, then a grey and smooth step, and PGD for the rest."""
        clean, grey = round(CLEAN * len(images)), round((CLEAN + self.grey) * len(images))
        shaded = grey_step(
            lambda x: self.gain(self.outputs(x), aims[clean:grey]), images[clean:grey], budget, random.uniform(0.3, 3)
        )
        start = images[grey:] + budget.random_perturbation(images[grey:])
        noisy = pgd(lambda x: self.gain(self.outputs(x), aims[grey:]), images[grey:], budget, STEPS, start, MOMENTUM)
        return torch.cat([images[:clean], shaded, noisy])

    def loss(self, budget: Budget, done: int) -> torch.Tensor:
        own = self.own
        pairs = own.training[torch.randint(len(own.training), (2, self.batch))] / 255
        if self.teacher is not own.task:
            pairs = random_crops(pairs.flatten(0, 1), CROP).unflatten(0, (2, -1))
        blended = min(done * self.batch / len(own.training) / 16, 0.5)  # real images teach more, until they repeat
        images = varied(pairs[0], pairs[1], blended, 0.2 if own.classifier else 0.05).to(self.student.device)
        targets = self.teacher.outputs(images)
        if own.classifier:
            outputs = self.outputs(self.attacked(images, targets.argmax(1), budget))
            # All the logits teach far more than the few probabilities that are not near 0.
            alike = F.cosine_similarity(*(logits - logits.mean(1, keepdim=True) for logits in (outputs, targets)))
            return 1 - alike.mean() + CONTRAST * F.cross_entropy(outputs, targets.softmax(1))

        victims, targets = self.cohort[torch.randint(len(self.cohort), (self.batch,))], F.normalize(targets)
        outputs = F.normalize(self.outputs(self.attacked(images, victims, budget)))
        self.cohort = torch.cat([targets, self.cohort])[:COHORT]
        # By the cosine alone, the best guess under attack leans towards the typical embedding, which matches everyone.
        contrast = F.cross_entropy(outputs @ self.cohort.T / TEMPERATURE, torch.arange(self.batch).to(images.device))
        return 1 + (outputs * (VICTIM * victims - targets)).sum(1).mean() + CONTRAST * contrast

    def step(self, progress: float, done: int) -> torch.Tensor:
        loss = self.loss(Budget("linf", self.budget * min(0.3 + 0.7 * progress / GROWTH, 1)), done)
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        self.optimiser.descend(self.rate * min((done + 1) / WARM_UP_STEPS, falling(progress)))
        return loss
