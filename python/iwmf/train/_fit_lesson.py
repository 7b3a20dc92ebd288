"""What a network is taught when it is fitted to the user's model."""

import random
from collections.abc import Callable
from functools import partial

import torch

from ..models import DifferentiableModel as Model
from ..torch._patch_unet import PatchUnet
from ._crops import vary_colours
from ._distances import DistanceInCrowd, distance
from ._impostors import impostors_of_matcher
from ._learner import falling
from ._patch_losses import denoising_loss, purified
from ._sparring import HIGH_SIGMA_DRAWS, HIGH_SIGMAS, LARGE_BOUNDS, Distance, Sparring

RATE, WEIGHT = 6e-4, 4  # at a higher rate, a short run does not win back what its first steps spoil
LOW_SIGMAS = (0.05, 0.2)
SMALL_BOUNDS = (2 / 255, 8 / 255)
BATCH_PIXELS, CROWD = 50_000, 1024


class FitLesson:
    """A lesson for `train_for`. `images` are bytes, and `scale` multiplies the size of every batch."""

    def __init__(self, network: PatchUnet, model: Model, images: torch.Tensor, classifier: bool, scale: int) -> None:
        self.network, self.model, self.images = network, model, images
        self.count = min(max(2, BATCH_PIXELS // images[0, 0].numel()), 32) * scale
        crowd = None if classifier else self.crowd()
        self.distance: Distance = partial(distance, True) if crowd is None else DistanceInCrowd(crowd)

        def sparring(count: int, bounds: tuple[float, float], sigmas: tuple[float, float]) -> Sparring:
            return Sparring(partial(self.draw, count), lambda batch: [model(batch)], self.distance, bounds, sigmas)

        gentle = sparring(self.count, SMALL_BOUNDS, LOW_SIGMAS)
        if crowd is None:
            hard, pixel_weight, share = sparring(self.count // 2, LARGE_BOUNDS, HIGH_SIGMAS), 30, 72
        else:
            hard, pixel_weight, share = impostors_of_matcher(partial(self.draw, self.count // 2), model, crowd), 2, 150
        self.exercises: dict[Callable[[], object], int] = {
            lambda: (0.3 * denoising_loss(network, self.draw(self.count))).backward(): 5,  # suits it to every sampler
            self.blind_attack: 8,
            partial(gentle.backward, network, WEIGHT): 15,
            partial(hard.backward, network, WEIGHT, pixel_weight, HIGH_SIGMA_DRAWS): share,
        }

    def crowd(self) -> torch.Tensor:
        batches = self.images[:CROWD].split(self.model.batch)
        return torch.cat([self.model.outputs((batch / 255).to(self.model.mean.device)) for batch in batches])

    def draw(self, count: int) -> torch.Tensor:
        batch = vary_colours(self.images[torch.randint(len(self.images), (count,))] / 255)
        return (batch.flip(3) if random.random() < 0.5 else batch).to(self.model.mean.device)

    def blind_attack(self) -> None:
        """Two steps on the model alone, towards the next image's output."""
        attacked = clean = self.draw(self.count)
        targets, bound = self.model(clean), random.uniform(4 / 255, 10 / 255)
        for _ in range(2):
            attacked = attacked.detach().requires_grad_()
            [gradient] = torch.autograd.grad(self.distance([self.model(attacked)], [targets.roll(1, 0)]), attacked)
            attacked = (attacked - bound * gradient.sign()).clamp(clean - bound, clean + bound).clamp(0, 1)
        result, pixels = purified(self.network, attacked.detach(), clean, LOW_SIGMAS)
        (pixels + WEIGHT * self.distance([self.model(result)], [targets])).backward()

    def __call__(self, progress: float) -> float:
        random.choices(list(self.exercises), list(self.exercises.values()))[0]()
        return RATE * falling(progress)
