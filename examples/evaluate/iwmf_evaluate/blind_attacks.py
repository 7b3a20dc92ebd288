"""Release 0.1.0 attacked through the Adversarial Robustness Toolbox, with the two names that are defined here."""

from functools import lru_cache

import numpy as np
import torch
from art.attacks.evasion import SquareAttack
from art.estimators.classification import BlackBoxClassifierNeuralNetwork
from iwmf.evaluate._blind_attacks import attack_blindly as attack_blindly
from iwmf.evaluate._tasks import Task, margins_of


class OneCase(torch.nn.Module):
    """The toolbox reorders its batches, which would part a face from its enrolled one."""

    def __init__(self, task: Task, case: int, threshold: float) -> None:
        super().__init__()
        self.task, self.case, self.threshold = task, case, threshold

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.task.logits(self.task.model(images), torch.full((len(images),), self.case), self.threshold)


def square(case: OneCase, shape: tuple[int, ...], classes: int, **budget: float) -> SquareAttack:
    """The Square attack of the Adversarial Robustness Toolbox."""

    @lru_cache(4)  # the toolbox asks about its best image again at every step
    @torch.no_grad()
    def scores(pixels: bytes) -> np.ndarray:
        return case(torch.frombuffer(bytearray(pixels), dtype=torch.float32).view(-1, *shape)).numpy()

    def predict(x: np.ndarray) -> np.ndarray:
        return scores(x.astype(np.float32).tobytes())

    def loss(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The toolbox's own is flat once the answer is wrong."""
        return -margins_of(torch.tensor(predict(x)), torch.from_numpy(y.argmax(1))).numpy()

    box = BlackBoxClassifierNeuralNetwork(predict, shape, classes, channels_first=True, clip_values=(0, 1))
    # It spends all its queries: one that stopped at the first success would be undone by any change at all.
    return SquareAttack(box, adv_criterion=lambda _, y: np.zeros(len(y), bool), loss=loss, verbose=False, **budget)
