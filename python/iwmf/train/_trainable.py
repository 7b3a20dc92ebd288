"""A copy of the user's model whose weights can be trained, and its way back into a file of ONNX."""

import copy
import tempfile
from collections import Counter, OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from .._errors import ModelError
from ..models import DifferentiableModel, OnnxModel
from ..models._batches import scores_in
from ..models._convert import FLOATS, Converted, tensors_of
from ..models._differentiable import probe_images
from ..models._modules import first_weight
from ._input_filter import input_filter, prepend
from ._onnx_folder import export


class Scores(torch.nn.Module):
    """The one output that counts, of a module that may have several."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def train(self, mode: bool = True) -> "Scores":
        return self  # the exporter sets a mode, and then sets it back

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return scores_in(self.network(images), images.shape[0])


def places_in(graph: onnx.GraphProto, network: torch.nn.Module) -> dict[str, tuple[int, bool]]:
    """For each parameter: its tensor's number in the graph, and whether it is transposed.

    The conversion loses names, so they are matched by value. One that is not found, or not alone, stays as it is.
    """

    def key(values: np.ndarray) -> bytes:
        return values.astype(np.float32).tobytes()

    for layer in network.modules():  # the matrices of MatMul
        for name, buffer in list(layer.named_buffers(recurse=False)):
            if buffer.ndim == 2 and buffer.is_floating_point():
                setattr(layer, name, torch.nn.Parameter(buffer))
    keys = [key(numpy_helper.to_array(tensor)) if tensor.data_type in FLOATS else b"" for tensor in tensors_of(graph)]
    numbers, counts, found = {each: number for number, each in enumerate(keys)}, Counter(keys), {}
    for name, weight in network.named_parameters():
        values = weight.detach().cpu().numpy()
        for transposed, own in ((True, key(values.T)), (False, key(values))):
            if counts[own] == 1:
                found[name] = numbers[own], transposed
    users = Counter(number for number, _ in found.values())
    return {name: place for name, place in found.items() if users[place[0]] == 1}


class Trainable:
    """An input filter, and then the copy. It stays in evaluation mode, so batch normalisation keeps its statistics."""

    def __init__(self, original: DifferentiableModel, blur: float) -> None:
        self.model, self.places = original.copied(), {}
        self.copy, self.filter = self.model.network, input_filter(blur).to(original.device)
        if isinstance(self.copy, Converted):
            self.onnx = onnx.load(self.copy.file)
            self.places = places_in(self.onnx.graph, self.copy)
        for name, weight in self.copy.named_parameters():
            weight.requires_grad_(
                name in self.places if isinstance(self.copy, Converted) else weight.is_floating_point()
            )
        if not any(weight.requires_grad for weight in self.copy.parameters()):
            raise ModelError("the model has no weights to train: give it as it was before freezing or quantisation")
        self.model.network = self.network = torch.nn.Sequential(OrderedDict(filter=self.filter, model=self.copy)).eval()

    def write(self, file: Path) -> OnnxModel:
        """The file appears only once ONNX Runtime has given the copy's answers with it."""
        options, probes = self.model.options.completed(size=self.model.size).feeding(), probe_images(self.model.size)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:
            partial = Path(folder, file.name)
            try:
                self._save(partial, self.model.normalised(probes[:1]))
                got, expected = (
                    OnnxModel(partial, **options)(probes.permute(0, 2, 3, 1).numpy()),
                    self.model.outputs(probes),
                )
                if not np.linalg.norm(got - expected.numpy()) <= 0.02 * expected.norm():
                    raise RuntimeError("ONNX Runtime gives other answers with it")
            except RuntimeError as error:
                raise ModelError(
                    f"the model cannot be written in ONNX: {str(error).strip().splitlines()[0]}"
                ) from error
            partial.replace(file)
        return OnnxModel(file, **options)

    def _save(self, file: Path, example: torch.Tensor) -> None:
        """A graph keeps its ports, nodes and metadata."""
        if not isinstance(self.copy, Converted):
            return export(Scores(self.model.copied().network), {"images": example.cpu()}, file, "images")
        written = copy.deepcopy(self.onnx)
        tensors = tensors_of(written.graph)
        for name, (number, transposed) in self.places.items():
            values, old = self.copy.get_parameter(name).detach().cpu().numpy(), numpy_helper.to_array(tensors[number])
            values = (values.T if transposed else values).reshape(old.shape).astype(old.dtype)
            tensors[number].CopyFrom(numpy_helper.from_array(values, tensors[number].name))
        prepend(written.graph, self.filter.weight.detach().cpu().numpy(), self.copy.channels_last)
        onnx.save(written, file)

    def like(self, module: torch.nn.Module) -> Any:
        """The trained module, on the device and in the precision of the user's."""
        for weight in self.network.parameters():
            weight.requires_grad_(False)
        return self.network.to(first_weight(module))
