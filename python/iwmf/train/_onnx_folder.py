"""The model folders of A-VAE and PIN."""

import json
import warnings
from pathlib import Path

import torch

FORMAT_VERSION = 1


def export(module: torch.nn.Module, inputs: dict[str, torch.Tensor], file: Path, batched: str = "") -> None:
    """The input that `batched` names takes any batch."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.cpu().eval(),
            tuple(inputs.values()),
            file,
            input_names=list(inputs),
            dynamic_axes={batched: {0: "batch"}} if batched else None,
            opset_version=17,
            dynamo=False,
        )


def write_config(folder: Path, method: str) -> None:
    """Last, so that a folder with a config is whole."""
    (folder / "config.json").write_text(json.dumps({"method": method, "version": FORMAT_VERSION}) + "\n")
