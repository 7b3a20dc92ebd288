"""The user's model as a differentiable function of RGB images in [0, 1]."""

import copy
import functools
import os
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from .._errors import ModelError, SettingError, needing_extra
from ._batches import scores_in
from ._devices import batch_that_fits, checked_device, full_precision, moved
from ._logits import as_logits
from ._model import Model, open_model
from ._modules import first_weight, frozen_copy
from ._options import Size


def probe_images(size: Size) -> torch.Tensor:
    """A few fixed images, from smooth to noisy."""
    generator = torch.Generator().manual_seed(0)
    grids = (torch.rand(1, 3, *sides, generator=generator) for sides in ((2, 2), (8, 8), size))
    return (255 * torch.cat([F.interpolate(grid, size, mode="bilinear") for grid in grids])).round() / 255


class DifferentiableModel(torch.nn.Module):
    """From N x 3 x H x W, RGB from 0 to 1, to N x D on the images' device. It resizes images of another size.

    Attributes:
        network: A frozen module in float32, which takes the normalised images.
        size: The height and width that it looks at.
        options, class_names, digest: As a `Model` has them.
    """

    def __init__(self, model: Model, size: Size) -> None:
        super().__init__()
        self.size, self.options, self.class_names, self.digest = size, model.options, model.class_names, model.digest
        self.mean, self.std = (torch.nn.Parameter(torch.tensor(each), False) for each in self.options.normalisation())
        self.centre: torch.Tensor | float = 0
        # The model as it is deployed, if `network` only follows it: in ONNX Runtime, or in lower precision.
        self.deployed: Callable[[torch.Tensor], torch.Tensor] | None = None
        device = checked_device(self.options.device)
        if model.is_module:
            self.network = frozen_copy(model.network)
            if device.type != "cpu" or not first_weight(self.network).is_cpu:
                self.network = moved(self.network, device)
            if (dtype := first_weight(self.network).dtype) != torch.float32:
                own, self.network = self.network, frozen_copy(self.network).float()
                self.deployed = lambda x: own(x.to(dtype))
        elif callable(model.source):
            raise SettingError("a function gives no gradients: the model must be a torch.nn.Module, a file or a name")
        else:
            with needing_extra("evaluate", "the gradient of a model in ONNX"):
                from ._convert import converted
            self.network = converted(model.network, self.normalised(probe_images(size)))
            if device.type == "cpu" or self.options.providers:
                self.deployed = lambda x: torch.from_numpy(model.network(x.cpu().numpy()))
        self.training = False
        self.to(device)

    @property
    def device(self) -> torch.device:
        return self.mean.device

    @functools.cached_property
    def batch(self) -> int:
        """How many images to take the gradient of at once."""
        cached = max(1, 150_000 // (self.size[0] * self.size[1]))
        if self.mean.is_cpu:
            return cached
        return min(32 * cached, batch_that_fits(self, probe_images(self.size)[:1].to(self.device), self.device))

    def normalised(self, images: torch.Tensor) -> torch.Tensor:
        x = images.to(self.device)
        x = x if x.shape[2:] == self.size else F.interpolate(x, self.size, mode="bilinear", antialias=True)
        x = (x - self.mean) / self.std
        return (x.flip(1) if self.options.bgr else x).contiguous()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = self.normalised(images)
        network = self.network if x.requires_grad else self.deployed or self.network
        with full_precision(x):
            return scores_in(network(x), len(x)).float().to(images.device) - self.centre

    @torch.no_grad()
    def outputs(self, images: torch.Tensor) -> torch.Tensor:
        """Without gradients, for any number of images, and checked."""
        try:
            outputs = torch.cat([self(batch) for batch in images.split(self.batch)])
        except (RuntimeError, AssertionError, ValueError, torch.jit.Error) as error:
            reason = str(error).strip().splitlines()[-1:] or [type(error).__name__]
            raise ModelError(f"the model fails on images of size {self.size}: {reason[0]}") from error
        if not outputs.isfinite().all():
            raise ModelError("the model returned NaN or infinity")
        return outputs

    def _shallow_copy(self) -> "DifferentiableModel":
        other = copy.copy(self)
        other._modules = dict(self._modules)
        return other

    def copied(self) -> "DifferentiableModel":
        """With weights of its own, which are all that it runs."""
        other = self._shallow_copy()
        other.network, other.deployed = frozen_copy(self.network), None
        return other

    def at_size(self, size: Size) -> "DifferentiableModel":
        """The same weights, given images of another size. Not every network takes them."""
        other = self._shallow_copy()
        other.size, other.deployed = size, None
        other.__dict__.pop("batch", None)  # it follows from the size
        return other

    def centred_on(self, images: torch.Tensor) -> "DifferentiableModel":
        """The same, with the mean of its outputs for these images subtracted."""
        centred = self._shallow_copy()
        centred.centre = self.centre + self.outputs(images).mean(0)
        return centred

    def as_classifier(self, images: torch.Tensor) -> "DifferentiableModel":
        """The same, with a logit for each class, even if it ends in a softmax, a sigmoid or a single logit.

        `images` are some that it is meant for.
        """
        probes = torch.cat([self.normalised(each) for each in (images[:8], probe_images(self.size))])
        classifier = self._shallow_copy()
        classifier.network = as_logits(self.network, probes)
        classifier.deployed = self.deployed if classifier.network is self.network else None
        return classifier

    def check(self) -> None:
        """Refuses what would make every figure wrong."""
        probes = probe_images(self.size)
        together, alone = self.outputs(probes), self.outputs(probes[[0, 0, 0]])
        if (together[0] - alone[0]).norm() > 0.01 * together[0].norm():
            raise ModelError("the model's answer for an image is random, or depends on the others in its batch")
        with torch.enable_grad():
            if not self(probes[:2].requires_grad_()).requires_grad:
                raise ModelError("the model gives no gradient: take torch.no_grad() and detach() out of its forward")


def open_differentiable(source: Any, image_size: Size | None = None, **options: Any) -> DifferentiableModel:
    """Opens a model for its gradients. A module is copied, and the copy is put in evaluation mode.

    Args:
        source, **options: As `open_model` takes them, but for a function.
        image_size: That of the images at hand, for a model that has no size of its own.
    """
    if isinstance(source, DifferentiableModel) and not options:
        return source
    if isinstance(source, str | os.PathLike):  # ONNX Runtime takes turns with PyTorch, on as many threads
        options = {"threads": torch.get_num_threads()} | options
    model = open_model(source, **options)
    if not (size := model.size or image_size):
        raise SettingError("the model has no fixed size, so give --size, or size=(height, width)")
    opened = DifferentiableModel(model, (int(size[0]), int(size[1])))
    opened.check()
    return opened
