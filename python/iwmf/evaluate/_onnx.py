"""An ONNX file as a PyTorch module. onnx2torch reads opset 17 and plain weights, so newer graphs are rewritten."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnx2torch
import onnxruntime
import torch
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from ._errors import EvaluationError
from ._models import AnyBatch, scores_in

NEWEST_OPSET = 17
# onnx2torch refuses these. They seldom change a result, and `runtime_of` sees when they do.
LATER_ATTRIBUTES = {"allowzero", "num_outputs", "noop_with_empty_axes", "keep_aspect_ratio_policy", "saturate"}


def hoist_constants(graph: onnx.GraphProto) -> None:
    """Weights in Constant nodes, or shared through Identity nodes, become initializers."""
    weights, outputs = {tensor.name: tensor for tensor in graph.initializer}, {value.name for value in graph.output}
    for node in [node for node in graph.node if node.output[0] not in outputs]:
        if node.op_type == "Constant":
            value = helper.get_attribute_value(node.attribute[0])
            if not isinstance(value, onnx.TensorProto):
                value = numpy_helper.from_array(np.array(value, "f4" if "float" in node.attribute[0].name else "i8"))
        elif node.op_type == "Identity" and node.input[0] in weights:
            value = weights[node.input[0]]
        else:
            continue
        (hoisted := graph.initializer.add()).CopyFrom(value)
        hoisted.name, weights[node.output[0]] = node.output[0], hoisted
        graph.node.remove(node)


def gelu_nodes(node: onnx.NodeProto, graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    nodes: list[onnx.NodeProto] = []

    def apply(operator: str, *inputs: str | float) -> str:
        name = f"{node.output[0]}/part/{len(nodes)}"
        for number in (value for value in inputs if isinstance(value, float)):
            graph.initializer.append(numpy_helper.from_array(np.array(number, "f4"), f"{name}_by"))
        names = [value if isinstance(value, str) else f"{name}_by" for value in inputs]
        nodes.append(helper.make_node(operator, names, [name]))
        return name

    x = node.input[0]
    if any(attribute.s == b"tanh" for attribute in node.attribute):
        cubic = apply("Add", x, apply("Mul", apply("Mul", apply("Mul", x, x), x), 0.044715))
        gate = apply("Tanh", apply("Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        gate = apply("Erf", apply("Mul", x, math.sqrt(0.5)))
    apply("Mul", x, apply("Mul", apply("Add", gate, 1.0), 0.5))
    nodes[-1].output[0] = node.output[0]
    return nodes


def lower(model: onnx.ModelProto) -> None:
    """Most operators only gained types after opset 17. onnx's own converter refuses to take those back."""
    graph, nodes = model.graph, []
    hoist_constants(graph)
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        for attribute in [attribute for attribute in node.attribute if attribute.name in LATER_ATTRIBUTES]:
            node.attribute.remove(attribute)
        takes_axes = node.op_type.startswith("Reduce") and node.op_type != "ReduceSum"
        if takes_axes and len(node.input) == 2 and node.input[1] in weights:
            axes = numpy_helper.to_array(weights[node.input.pop()])
            node.attribute.append(helper.make_attribute("axes", axes.tolist()))
        nodes += gelu_nodes(node, graph) if node.op_type == "Gelu" else [node]
    for number, node in enumerate(nodes):  # onnx2torch confuses some names, such as an eighth Mul with Mul_8
        node.name = f"{node.op_type}{number}"
    graph.ClearField("node")
    graph.node.extend(nodes)
    for opset in (opset for opset in model.opset_import if not opset.domain):
        opset.version = min(opset.version, NEWEST_OPSET)


def open_onnx(
    path: Path, size: tuple[int, int] | None, fallback: tuple[int, int] | None = None
) -> tuple[torch.nn.Module, tuple[int, int]]:
    try:
        lower(model := onnx.load(path))
        network = onnx2torch.convert(model)
    except (OSError, DecodeError, onnx.checker.ValidationError, RuntimeError, LookupError, ValueError) as error:
        raise EvaluationError(f"{path}: cannot turn it into a PyTorch model: {error}") from error
    for layer in network.modules():
        if isinstance(layer, torch.nn.LayerNorm):  # onnx2torch takes this from a shape that may be unknown
            layer.normalized_shape = tuple(layer.weight.shape)
    shape = [axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim] if model.graph.input else []
    if len(shape) != 4 or shape[1] != 3:
        raise EvaluationError(f"{path}: its input must be N x 3 x H x W, but is {shape}")
    if not (size := size or ((shape[2], shape[3]) if all(shape[2:]) else fallback)):
        raise EvaluationError(f"{path}: its input has no fixed size, so give --size")
    return AnyBatch(network, shape[0]) if shape[0] else network, size


def runtime_of(
    path: Path, network: torch.nn.Module, size: tuple[int, int]
) -> Callable[[torch.Tensor], torch.Tensor] | None:
    """The file in ONNX Runtime, which is faster, after a check that the conversion computes the same.

    None if the runtime refuses the file or the size, as it does a size that the file does not declare.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # it takes turns with PyTorch

    def run(x: torch.Tensor) -> torch.Tensor:
        batch = port.shape[0] if isinstance(port.shape[0], int) else len(x)
        padded = torch.cat([x, x.new_zeros(-len(x) % batch, *x.shape[1:])]).contiguous().numpy()
        parts = [session.run(None, {port.name: part})[0] for part in np.split(padded, len(padded) // batch)]
        return torch.from_numpy(np.concatenate(parts)[: len(x)])

    probe = torch.rand(2, 3, *size, generator=torch.Generator().manual_seed(0))
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        port = session.get_inputs()[0]
        expected = run(probe).flatten(1)
    except Exception:  # the runtime's errors have no other base
        return None
    try:
        with torch.no_grad():
            if (scores_in(network.eval()(probe)) - expected).norm() > 0.01 * expected.norm():
                raise RuntimeError("the result differs from ONNX Runtime's")
    except (RuntimeError, TypeError) as error:
        raise EvaluationError(f"{path}: cannot turn it into a PyTorch model: {error}") from error
    return run
