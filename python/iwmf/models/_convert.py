"""An ONNX graph as a PyTorch module, for its gradients.

onnx2torch reads only plain graphs of opset 17 or less. So the input's shape is fixed, ONNX Runtime folds all that
depends on shapes into constants, and the rest is mended here. The result must then agree with ONNX Runtime.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
import onnx2torch
import torch
from onnx import TensorProto, helper, numpy_helper

from .._errors import ModelError
from ._batches import padded, scores_in
from ._onnx_graphs import image_input
from ._options import Size
from ._runtime import ImageGraph, Session

OPSETS = range(13, 18)
# onnx2torch lacks these, and ONNX defines them by other operators.
COMPOSITES = ("Attention", "Gelu", "GroupNormalization", "LpNormalization", "Mish", "RMSNormalization", "Swish")
# It refuses these. They seldom change a result, and the check sees when they do.
LATER_ATTRIBUTES = {"allowzero", "num_outputs", "noop_with_empty_axes", "keep_aspect_ratio_policy", "saturate"}
OTHER_FLOATS = (TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE)
FLOATS = (TensorProto.FLOAT, *OTHER_FLOATS)


def fix_ports(model: onnx.ModelProto, shape: list[int]) -> None:
    """Leaves one input, of floats in this shape, and one output. Declared shapes are often wrong, so they go."""
    graph = model.graph
    image, scores = image_input(graph).name, graph.output[0].name
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.input.append(helper.make_tensor_value_info(image, TensorProto.FLOAT, shape))
    graph.output.append(helper.make_tensor_value_info(scores, TensorProto.FLOAT, None))
    model.ir_version = max(model.ir_version, 4)  # before that, every weight had to be an input


def tensors_of(graph: onnx.GraphProto) -> list[TensorProto]:
    """Some converters keep the weights in nodes."""
    return [*graph.initializer, *(attribute.t for node in graph.node for attribute in node.attribute)]


def use_float32(graph: onnx.GraphProto) -> None:
    """Gradients underflow in half precision, which would weaken an attack."""
    for tensor in tensors_of(graph):
        if tensor.data_type in OTHER_FLOATS:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name))
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.name == "to" and attribute.i in OTHER_FLOATS:
            attribute.i = TensorProto.FLOAT


def folded(model: onnx.ModelProto) -> onnx.ModelProto:
    if any(not opset.domain and opset.version < OPSETS[0] for opset in model.opset_import):
        model = onnx.version_converter.convert_version(model, OPSETS[0])
    composites = [("", name) for name in COMPOSITES]
    model = onnx.inliner.inline_local_functions(model)
    model = onnx.inliner.inline_selected_functions(model, composites, inline_schema_functions=True)
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, before := Path(folder, "before.onnx"))
        Session(before, threads=1, folded=(after := Path(folder, "after.onnx")))
        return onnx.shape_inference.infer_shapes(onnx.load(after))


def explicit_pads(node: onnx.NodeProto, given: dict[str, Any], shapes: dict[str, list[int]]) -> list[int]:
    """What auto_pad's SAME_UPPER and SAME_LOWER stand for."""
    kernel = np.array(given.get("kernel_shape") or shapes[node.input[1]][2:])
    sides, strides = np.array(shapes[node.input[0]][2:]), np.array(given.get("strides", 1))
    total = np.maximum((kernel - 1) * given.get("dilations", 1) - (sides - 1) % strides, 0)
    start = (total + (given["auto_pad"] == b"SAME_LOWER")) // 2
    return [*start.tolist(), *(total - start).tolist()]


def mend(model: onnx.ModelProto) -> None:
    """Most operators only gained types after opset 17. onnx's own converter refuses to take those back."""
    graph, weights = model.graph, {tensor.name: tensor for tensor in model.graph.initializer}
    values = [*graph.input, *graph.value_info]
    shapes = {value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim] for value in values}
    shapes |= {name: list(tensor.dims) for name, tensor in weights.items()}
    graph.initializer.append(numpy_helper.from_array(np.array(-np.inf, np.float32), "no minimum"))
    for number, node in enumerate(graph.node):
        node.name = f"{node.op_type}{number}"  # onnx2torch confuses some names, such as an eighth Mul with Mul_8
        given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        while node.input and not node.input[-1]:
            node.input.pop()
        if node.op_type == "Sum" and len(node.input) == 2:  # its Sum adds in place, which vmap refuses
            node.op_type = "Add"
        if node.op_type == "Clip" and node.input[1:2] == [""]:
            node.input[1] = "no minimum"
        if node.op_type.startswith("Reduce") and node.op_type != "ReduceSum" and len(node.input) == 2:
            given["axes"] = numpy_helper.to_array(weights[node.input.pop()]).tolist()
        if given.get("auto_pad", b"").startswith(b"SAME"):
            given |= {"pads": explicit_pads(node, given, shapes), "auto_pad": "NOTSET"}
        del node.attribute[:]
        node.attribute.extend(helper.make_attribute(name, given[name]) for name in given.keys() - LATER_ATTRIBUTES)
    for opset in (opset for opset in model.opset_import if not opset.domain):
        opset.version = min(opset.version, OPSETS[-1])


class Converted(torch.nn.Module):
    """The graph for a fixed batch, mapped over any."""

    def __init__(self, graph: ImageGraph, size: Size) -> None:
        super().__init__()
        self.file, self.batch, self.channels_last = graph.file, graph.batch or 1, graph.channels_last
        model = onnx.load(graph.file)
        fix_ports(model, [self.batch, *size, 3] if self.channels_last else [self.batch, 3, *size])
        use_float32(model.graph)
        mend(model := folded(model))
        self.network = onnx2torch.convert(model)
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.LayerNorm):  # onnx2torch takes this from a shape that may be unknown
                layer.normalized_shape = tuple(layer.weight.shape)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = padded(images, self.batch).contiguous(memory_format=torch.channels_last)
        x = (x.permute(0, 2, 3, 1) if self.channels_last else x).unflatten(0, (-1, self.batch))
        return torch.vmap(lambda part: scores_in(self.network(part), self.batch))(x).flatten(0, 1)[: len(images)]


def converted(graph: ImageGraph, probes: torch.Tensor) -> torch.nn.Module:
    """For images of the size of the `probes`, on which it is checked."""
    expected = torch.from_numpy(graph(probes.numpy()))
    try:
        network = Converted(graph, (probes.shape[2], probes.shape[3])).eval().requires_grad_(False)
        if not (network(probes) - expected).norm() <= 0.01 * expected.norm():
            raise RuntimeError("the result differs from ONNX Runtime's")
    except Exception as error:  # those of onnx, protobuf and PyTorch share no other base
        raise ModelError(f"{graph.file}: cannot turn it into a PyTorch model, for gradients: {error}") from error
    return network
