"""From the name of a defence to a filter, or to one of the library's purifiers."""

import shlex
from typing import Any

import torch

from .. import Error, Purifier, SettingError, _native
from .. import torch as with_gradients
from .._networks import OPTIONS
from ..models import digest
from ..torch._purifier import next_seed
from ._filters import FILTERS, Defence, Differentiable, from_bytes, to_bytes


def keywords_of(arguments: list[str]) -> dict[str, Any]:
    """purify's options, as `iwmf.Purifier` takes them. A method's settings stay text, which the registry reads."""
    given: dict[str, list[str]] = {}
    for word in arguments:  # the first is a flag
        if word.startswith("--"):
            flag, *inline = word[2:].split("=", 1)
            (values := given.setdefault(flag.replace("-", "_"), [])).extend(inline)
        else:
            values.append(word)
    keywords: dict[str, Any] = {name: ",".join(values) for name, values in given.items()}
    for name in keywords.keys() & {"seed", "threads", *OPTIONS}:
        text = keywords[name]
        keywords[name] = int(text) if text.isdecimal() else {"": True, "true": True, "false": False}.get(text, text)
    return keywords


class Purification(Defence):
    """One of the library's purifiers, on fresh seeds from PyTorch's generator. Its gradient runs on `device`."""

    is_random = True

    def __init__(self, keywords: dict[str, Any], device: torch.device | str) -> None:
        self.seed, self.threads = keywords.pop("seed", None), keywords.pop("threads", None)
        self.keywords, self.device, self.purifier = keywords, device, Purifier(**keywords)
        self.digest = digest(self.purifier.digest, self.purifier.settings)

    def call_options(self) -> dict[str, Any]:
        return {"seed": next_seed() if self.seed is None else self.seed, "threads": self.threads, "layout": "nhwc"}

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        return from_bytes(self.purifier(to_bytes(images), **self.call_options()))

    def differentiable(self, sample: torch.Tensor) -> tuple[Differentiable, int]:
        # A lower precision approximates the same network, so it is attacked with the gradients of float32.
        keywords = {name: value for name, value in self.keywords.items() if name != "precision"}
        try:
            module = with_gradients.Purifier(**keywords).to(self.device)
        except (OSError, ValueError) as error:
            raise NotImplementedError(error) from error
        # An attack on a module that differs would be weak, and flatter the defence.
        expected = from_bytes(self.purifier(to_bytes(sample), **(options := self.call_options())))
        found = module(sample.to(self.device, copy=True).requires_grad_(), options["seed"])  # or it might run natively
        if (found.cpu() - expected).abs().mean() > 0.4 / 255:  # 8 bits: 0.25
            raise NotImplementedError("iwmf.torch does not give this purifier's output")
        settings = self.purifier.settings
        samples = 1 if settings.get("distilled") else settings.get("draws", 1)
        return (lambda images: module(images.to(self.device)).cpu()), samples


def make_defence(name: str, device: torch.device | str = "cpu", at_model_size: bool = True) -> Defence:
    """`none`, a filter such as `blur:2`, a preset, or a method with its options as `purify` takes them."""
    if name == "none":
        return Defence()
    kind, _, setting = name.partition(":")
    try:
        if kind in FILTERS:
            if not 0 < float(setting) <= 100:
                raise ValueError("the setting must be above 0 and at most 100")
            return FILTERS[kind](float(setting))
        first, *options = shlex.split(name)
        keywords = keywords_of(["--preset" if first in _native.preset_names else "--method", first, *options])
        if at_model_size and first not in ("avae", "pin") and "size" not in keywords:
            keywords.setdefault("multiscale", False)  # the model looks at no other scale
        return Purification(keywords, device)
    except (Error, ValueError) as error:
        raise SettingError(f"the defence `{name}`: {error}") from error
