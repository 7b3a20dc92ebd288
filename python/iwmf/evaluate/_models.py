"""The user's model, as a differentiable function of RGB images in [0, 1]."""

from collections.abc import Sequence
from pathlib import Path

import torch

from ._errors import EvaluationError

NEWEST_OPSET = 17  # that onnx2torch reads


class Model(torch.nn.Module):
    def __init__(
        self, network: torch.nn.Module, size: tuple[int, int], mean: Sequence[float], std: Sequence[float], bgr: bool
    ) -> None:
        super().__init__()
        self.network, self.size, self.bgr = network, size, bgr
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std).view(-1, 1, 1))
        self.batch = max(1, 150_000 // (size[0] * size[1])) * (32 if torch.cuda.is_available() else 1)
        self.eval().requires_grad_(False).to(memory_format=torch.channels_last)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = (images.to(self.mean.device) - self.mean) / self.std
        x = (x.flip(1) if self.bgr else x).contiguous(memory_format=torch.channels_last)
        return self.network(x).flatten(1).to(images.device)

    @torch.no_grad()
    def outputs(self, images: torch.Tensor) -> torch.Tensor:
        return torch.cat([self(batch) for batch in images.split(self.batch)])


class AnyBatch(torch.nn.Module):
    """A graph that was exported for a fixed batch may have that number in its reshapes."""

    def __init__(self, network: torch.nn.Module, batch: int) -> None:
        super().__init__()
        self.network, self.batch = network, batch

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        padded = torch.cat([x, x.new_zeros(-len(x) % self.batch, *x.shape[1:])])
        padded = padded.contiguous(memory_format=torch.channels_last)
        return torch.vmap(self.network)(padded.unflatten(0, (-1, self.batch))).flatten(0, 1)[: len(x)]


def open_onnx(path: Path, size: tuple[int, int] | None) -> tuple[torch.nn.Module, tuple[int, int]]:
    import onnx
    import onnx2torch
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load(path)
        if any(not opset.domain and opset.version > NEWEST_OPSET for opset in graph.opset_import):
            graph = onnx.version_converter.convert_version(graph, NEWEST_OPSET)
        network = onnx2torch.convert(graph)
    except (
        OSError,
        DecodeError,
        RuntimeError,
        onnx.version_converter.ConvertError,
        IndexError,
        KeyError,
        ValueError,
    ) as error:
        raise EvaluationError(f"{path}: cannot turn it into a PyTorch model: {error}") from error
    shape = [axis.dim_value for axis in graph.graph.input[0].type.tensor_type.shape.dim] if graph.graph.input else []
    if len(shape) != 4 or shape[1] != 3:
        raise EvaluationError(f"{path}: its input must be N x 3 x H x W, but is {shape}")
    if not (size or all(shape[2:])):
        raise EvaluationError(f"{path}: its input has no fixed size, so give --size")
    return AnyBatch(network, shape[0]) if shape[0] else network, size or (shape[2], shape[3])


def open_model(
    name: str, size: tuple[int, int] | None, mean: Sequence[float] | None, std: Sequence[float] | None, bgr: bool
) -> Model:
    """An ONNX file, or a timm name. A timm model knows its size and normalisation."""
    if name.lower().endswith(".onnx") or Path(name).is_file():
        if mean is None or std is None:
            raise EvaluationError("an ONNX model needs --mean and --std; 0 and 1 leave pixels in [0, 1]")
        network, size = open_onnx(Path(name), size)
    else:
        import timm

        try:
            network = timm.create_model(f"hf-hub:{name}" if "/" in name else name, pretrained=True)
        except (OSError, RuntimeError, ValueError) as error:
            raise EvaluationError(f"{name}: timm cannot load it: {str(error).splitlines()[0]}") from error
        config = network.pretrained_cfg
        size, mean, std = size or config["input_size"][1:], mean or config["mean"], std or config["std"]
    return Model(network, (size[0], size[1]), mean, std, bgr).to("cuda" if torch.cuda.is_available() else "cpu")
