"""Opens the user's model, for the guard, the evaluator, the trainers and iwmf-data.

    model = iwmf.models.open_model("matcher.onnx", mean=0.5, std=0.5)  # NumPy in, NumPy out
    module = iwmf.models.open_differentiable(model)                    # PyTorch, with gradients

Only the second needs PyTorch. `ModelOptions` lists the keywords of both.
"""

import typing as _typing

from .._errors import needing_extra as _needing_extra
from ._digest import digest
from ._model import Model, OnnxModel, open_model
from ._options import ModelOptions, add_model_flags, model_options

__all__ = [
    "DifferentiableModel",
    "Model",
    "ModelOptions",
    "OnnxModel",
    "add_model_flags",
    "checked_device",
    "digest",
    "model_options",
    "open_differentiable",
    "open_model",
]

if _typing.TYPE_CHECKING:
    from ._devices import checked_device
    from ._differentiable import DifferentiableModel, open_differentiable
else:

    def __getattr__(name: str) -> object:
        """These import PyTorch."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _needing_extra("torch", "a model with gradients"):
            from . import _differentiable
        return getattr(_differentiable, name)
