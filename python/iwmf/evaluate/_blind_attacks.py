"""Attackers who do not know the defence, from the Adversarial Robustness Toolbox."""

from functools import lru_cache

import numpy as np
import torch
from art.attacks import evasion
from art.estimators.classification import BlackBoxClassifierNeuralNetwork, PyTorchClassifier

from ._attack import Attack
from ._tasks import Task


class OneCase(torch.nn.Module):
    """The toolbox reorders its batches, which would part a face from its enrolled one."""

    def __init__(self, task: Task, case: int, threshold: float) -> None:
        super().__init__()
        self.task, self.case, self.threshold = task, case, threshold

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.task.logits(self.task.model(images), torch.full((len(images),), self.case), self.threshold)


def square(case: OneCase, shape: tuple[int, ...], classes: int, **budget: float) -> evasion.SquareAttack:
    @lru_cache(4)  # the toolbox asks about its best image again at every step
    @torch.no_grad()
    def scores(pixels: bytes) -> np.ndarray:
        return case(torch.frombuffer(bytearray(pixels), dtype=torch.float32).view(-1, *shape)).numpy()

    box = BlackBoxClassifierNeuralNetwork(
        lambda x: scores(x.astype(np.float32).tobytes()), shape, classes, channels_first=True, clip_values=(0, 1)
    )
    # It spends all its queries: one that stopped at the first success would be undone by any change at all.
    return evasion.SquareAttack(box, adv_criterion=lambda _, y: np.zeros(len(y), bool), verbose=False, **budget)


def attack_blindly(attack: Attack, task: Task, count: int, threshold: float) -> torch.Tensor:
    np.random.seed(0)
    images, results = task.images[:count], []
    shape, classes = tuple(images.shape[1:]), OneCase(task, 0, threshold)(images[:1]).shape[1]
    budget = {"norm": np.inf if attack.norm == "linf" else 2, "eps": attack.epsilon}
    for index, image in enumerate(images.split(1)):
        case = OneCase(task, index, threshold)
        model = PyTorchClassifier(
            case, torch.nn.CrossEntropyLoss(), shape, classes, clip_values=(0, 1), device_type="cpu"
        )
        steps = {"max_iter": attack.steps, "verbose": False}
        match attack.kind:
            case "fgsm":
                attacker = evasion.FastGradientMethod(model, **budget)
            case "pgd":
                step = max(2.5 / attack.steps, 0.01) * attack.epsilon
                attacker = evasion.ProjectedGradientDescent(model, eps_step=step, **budget, **steps)
            case "apgd":
                step = 2 * attack.epsilon
                attacker = evasion.AutoProjectedGradientDescent(
                    model, eps_step=step, nb_random_init=1, **budget, **steps
                )
            case _:
                attacker = square(case, shape, classes, max_iter=attack.steps, **budget)
        label = np.eye(classes, dtype=np.float32)[[int(task.labels[index])]]
        results.append(torch.from_numpy(attacker.generate(image.contiguous().numpy(), label)))
    return attack.in_8_bits(torch.cat(results), images)
