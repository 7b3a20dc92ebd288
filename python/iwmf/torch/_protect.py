"""A PyTorch model behind a purifier."""

import functools
import inspect
from typing import Any

import torch

from .._errors import InputError, ModelError, SettingError
from ..models._modules import first_weight
from ..models._options import ModelOptions
from ..models._pretrained import own_options
from ._operators import fresh_seed
from ._purifier import Purifier, check_images, widened


class Normalisation:
    """Between pixels, RGB from 0 to 1, and what a model takes. It is no module, so that `half()` cannot round it."""

    def __init__(self, options: ModelOptions) -> None:
        self.bgr = bool(options.bgr)
        mean, std = (values.ravel().tolist() for values in options.normalisation())
        self.values = [mean[:1], std[:1]] if len(set(mean)) == len(set(std)) == 1 else [mean, std]

    def undone(self, x: torch.Tensor) -> torch.Tensor:
        if x.shape[-3] not in (3, len(self.values[0])):
            raise InputError(f"expected 3 channels first, or 1 with one mean and std, but got {tuple(x.shape)}")
        x = widened(x.flip(-3) if self.bgr else x)
        mean, std = x.new_tensor(self.values)[:, :, None, None]
        return x * std + mean

    def applied(self, pixels: torch.Tensor) -> torch.Tensor:
        mean, std = pixels.new_tensor(self.values)[:, :, None, None]
        x = (pixels - mean) / std
        return x.flip(-3) if self.bgr else x


class Protected(torch.nn.Module):
    """What `protect` returns. It has none of the model's other methods, which would go round the purifier.

    Attributes:
        model, purifier: The two parts. The model is not a copy.
    """

    def __init__(self, model: torch.nn.Module, purifier: Purifier, normalisation: Normalisation) -> None:
        super().__init__()
        self.model, self.purifier, self.training, self._normalisation = model, purifier, model.training, normalisation
        names = list(inspect.signature(self.forward).parameters)
        self._place = names.index("pixel_values") if "pixel_values" in names else 0  # CLIP's text comes first
        self._name = names[self._place]

    def _purified(self, x: Any) -> Any:
        if isinstance(x, list | tuple):  # as detectors take them
            return [self._purified(image) for image in x]
        check_images(x)
        pixels = self._normalisation.undone(x)
        seed = None if torch.onnx.is_in_onnx_export() else fresh_seed(pixels.detach())
        return self._normalisation.applied(self.purifier(pixels, seed)).to(x.dtype)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) > self._place:
            args = (*args[: self._place], self._purified(args[self._place]), *args[self._place + 1 :])
        else:
            name = self._name if self._name in kwargs else "pixel_values"
            if name not in kwargs:
                raise InputError(f"the call has no images: give them as the model's argument {self._name}")
            kwargs[name] = self._purified(kwargs[name])
        return self.model(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        """What describes the model passes through."""
        if name in ("config", "device", "dtype", "num_classes", "num_features", "pretrained_cfg"):
            return getattr(self.model, name)
        return super().__getattr__(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self.model,), self.__getstate__()


def _blank(model: torch.nn.Module) -> Protected:
    """Of a class with the model's own signature, from which the exporters take the inputs' names and order."""

    @functools.wraps(Protected.forward)
    def forward(self: Protected, *args: Any, **kwargs: Any) -> Any:
        return Protected.forward(self, *args, **kwargs)

    if not isinstance(model, torch.jit.ScriptModule):  # which has none
        itself = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        parameters = inspect.signature(model.forward).parameters.values()
        forward.__signature__ = inspect.Signature([itself, *parameters])  # type: ignore[attr-defined]
    return object.__new__(type("Protected", (Protected,), {"forward": forward}))


def protect(
    model: torch.nn.Module,
    mean: Any = None,
    std: Any = None,
    purifier: Purifier | None = None,
    *,
    scale: float | None = None,
    bgr: bool | None = None,
) -> Protected:
    """Returns a module that takes what `model` takes, purifies the images among that, and returns what it returns.

    The images are its argument `pixel_values`, or else its first. Each call's noise comes from the system, whatever
    `torch.manual_seed` says, also once it is compiled or exported.

    Args:
        model: It is neither copied nor changed.
        mean, std, scale, bgr: How its images are normalised, as in `iwmf.models.ModelOptions`. A model of timm or
            transformers knows its own.
        purifier: By default, `iwmf.torch.Purifier()`. It is moved to the model's device.
    """
    if not isinstance(model, torch.nn.Module):
        raise SettingError(f"model must be a torch.nn.Module, but is {type(model).__name__}; iwmf-export takes ONNX")
    if not isinstance(purifier, Purifier | None):
        raise SettingError(f"purifier must be an iwmf.torch.Purifier, but is {purifier!r}")
    options = ModelOptions.checked({"mean": mean, "std": std, "scale": scale, "bgr": bgr})
    if not (options.mean and options.std):
        advice = "give mean= and std=, with which its images are normalised; 0 and 1 for pixels from 0 to 1"
        try:
            own = own_options(model)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot open the image processor of {model.name_or_path}: {advice}") from error
        if not (own or options.scale):
            raise SettingError(f"the model does not say how it is fed: {advice}")
        options = options.completed(**own)
    protected = _blank(model)
    Protected.__init__(
        protected, model, (purifier or Purifier()).to(first_weight(model).device), Normalisation(options)
    )
    return protected
