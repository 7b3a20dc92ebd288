"""What a network is taught when it is fitted to the user's model."""

import random
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F

from ..evaluate._models import Model
from ..torch._patch_unet import PatchUnet
from ._crops import vary_colours
from ._learner import GPU_SCALE, falling
from ._patch_losses import denoising_loss, purified
from ._sparring import Sparring

RATE, WEIGHT = 6e-4, 4  # at a higher rate, a short run does not win back what its first steps spoil
BOUNDS, SIGMAS = (2 / 255, 8 / 255), (0.05, 0.25)
BATCH_PIXELS = 50_000


def distance(classifier: bool, outputs: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
    """Between the model's outputs, each in a list of one."""
    if not classifier:
        return 1 - F.cosine_similarity(outputs[0], targets[0]).mean()
    own, wanted = (logits[0].log_softmax(1) for logits in (outputs, targets))
    return F.kl_div(own, wanted, reduction="batchmean", log_target=True) / 4  # about the size of the other


class FitLesson:
    """A lesson for `train_for`. `images` are bytes."""

    def __init__(self, network: PatchUnet, model: Model, images: torch.Tensor, classifier: bool) -> None:
        self.network, self.model, self.images, self.distance = network, model, images, partial(distance, classifier)
        self.count = min(max(2, BATCH_PIXELS // images[0, 0].numel()), 32) * (1 if model.mean.is_cpu else GPU_SCALE)
        sparring = Sparring(self.draw, lambda batch: [model(batch)], self.distance, BOUNDS, SIGMAS)
        self.exercises: dict[Callable[[], object], int] = {
            lambda: (0.3 * denoising_loss(network, self.draw())).backward(): 6,  # keeps it fit for every sampler
            self.blind_attack: 12,
            partial(sparring.backward, network, WEIGHT): 82,
        }

    def draw(self) -> torch.Tensor:
        batch = vary_colours(self.images[torch.randint(len(self.images), (self.count,))] / 255)
        return (batch.flip(3) if random.random() < 0.5 else batch).to(self.model.mean.device)

    def blind_attack(self) -> None:
        """Two steps on the model alone, towards the next image's output."""
        attacked = clean = self.draw()
        targets, bound = self.model(clean), random.uniform(4 / 255, 10 / 255)
        for _ in range(2):
            attacked = attacked.detach().requires_grad_()
            [gradient] = torch.autograd.grad(self.distance([self.model(attacked)], [targets.roll(1, 0)]), attacked)
            attacked = (attacked - bound * gradient.sign()).clamp(clean - bound, clean + bound).clamp(0, 1)
        result, pixels = purified(self.network, attacked.detach(), clean, SIGMAS)
        (pixels + WEIGHT * self.distance([self.model(result)], [targets])).backward()

    def __call__(self, progress: float) -> float:
        random.choices(list(self.exercises), list(self.exercises.values()))[0]()
        return RATE * falling(progress)
