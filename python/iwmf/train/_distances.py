"""How far a model's outputs for purified images are from those for the clean ones. Each comes in a list of one."""

import math

import torch
import torch.nn.functional as F

SOFTNESS = 0.15  # of the maximum over other images' cosines


def distance(classifier: bool, outputs: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
    if not classifier:
        return 1 - F.cosine_similarity(outputs[0], targets[0]).mean()
    own, wanted = (logits[0].log_softmax(1) for logits in (outputs, targets))
    return F.kl_div(own, wanted, reduction="batchmean", log_target=True) / 4  # about the size of the other


class DistanceInCrowd:
    """The cosine distance, and a charge for resembling other images more than the clean embedding accounts for.

    Under noise, the best guess at an embedding leans towards the typical one. By the cosine alone, a network learns to
    paint the typical face of its training set over everyone.
    """

    def __init__(self, embeddings: torch.Tensor) -> None:
        self.crowd = F.normalize(embeddings)

    def resemblance(self, embeddings: torch.Tensor) -> torch.Tensor:
        cosines = F.normalize(embeddings) @ self.crowd.T
        return SOFTNESS * ((cosines / SOFTNESS).logsumexp(1) - math.log(len(self.crowd)))

    def __call__(self, outputs: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
        kept = F.cosine_similarity(outputs[0], targets[0])
        excess = self.resemblance(outputs[0]) - kept.detach().relu() * self.resemblance(targets[0])
        return (1 - kept + excess.relu()).mean()
