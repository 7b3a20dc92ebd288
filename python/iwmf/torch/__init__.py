"""The purifiers as PyTorch modules, with exact gradients and the random numbers of the C++ library.

model = iwmf.torch.protect(model, mean=0.5, std=0.5)  # compiles and exports as the model did

purify = iwmf.torch.Purifier("iwmf-diff", preset="strong").to(device)
clean = purify(images, seed=7)  # N x C x H x W, in [0, 1]
"""

from .._errors import needing_extra as _needing_extra

with _needing_extra("torch", "iwmf.torch"):
    from ._protect import protect
    from ._purifier import Purifier

__all__ = ["Purifier", "protect"]
Purifier.__module__ = __name__
