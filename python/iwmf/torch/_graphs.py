"""Puts the user's ONNX model, as it is, into a graph that PyTorch has exported."""

import itertools
from pathlib import Path

import onnx
import onnx.inliner
import torch
from onnx import TensorProto, helper

from .._errors import ModelError
from ..models._onnx_graphs import graphs_in, image_input

OPSET = 18  # the first in which a scatter can take a maximum
DOMAIN = "iwmf"  # of the placeholders, none of which is left in the file


def run_model(name: str, x: torch.Tensor, width: int) -> torch.Tensor:
    """Stands for a run of the model on `x`, and for its first output as N x `width`."""
    return torch.onnx.ops.symbolic(f"{DOMAIN}::{name}", [x], dtype=torch.float32, shape=[x.shape[0], width], version=1)


def _rename(graph: onnx.GraphProto, prefix: str, kept: set[str]) -> None:
    def renamed(name: str) -> str:
        return name if not name or name in kept else prefix + name

    for each in graphs_in(graph):
        for node in each.node:
            node.input[:], node.output[:] = [*map(renamed, node.input)], [*map(renamed, node.output)]
        for named in itertools.chain(each.node, each.input, each.output, each.initializer, each.value_info):
            named.name = renamed(named.name)


def _opset_of(model: onnx.ModelProto) -> int:
    return max(opset.version for opset in model.opset_import if opset.domain in ("", "ai.onnx"))


def _in_opset(model: onnx.ModelProto, opset: int) -> onnx.ModelProto:
    if _opset_of(model) == opset:
        return model
    return onnx.version_converter.convert_version(onnx.inliner.inline_local_functions(model), opset)


def _nodes_for(placeholder: onnx.NodeProto, model: onnx.GraphProto, image: str) -> list[onnx.NodeProto]:
    """A copy of the model's nodes, on its one set of weights."""
    prefix, copy = f"{placeholder.op_type}/", onnx.GraphProto(node=model.node)
    _rename(copy, prefix, {tensor.name for tensor in model.initializer})
    own = f"{DOMAIN}/{prefix}"
    return [
        helper.make_node("Identity", placeholder.input, [prefix + image]),
        *copy.node,
        helper.make_node("Cast", [prefix + model.output[0].name], [own + "floats"], to=TensorProto.FLOAT),
        helper.make_node("Shape", placeholder.input, [own + "batch"], end=1),
        helper.make_node("Constant", [], [own + "rest"], value_ints=[-1]),
        helper.make_node("Concat", [own + "batch", own + "rest"], [own + "shape"], axis=0),
        helper.make_node("Reshape", [own + "floats", own + "shape"], placeholder.output),
    ]


def with_model(ours: onnx.ModelProto, file: Path) -> onnx.ModelProto:
    """Our first input and output become the model's. Its other outputs are those of the run called "purified"."""
    model = onnx.load(file)
    opset = max(_opset_of(model), OPSET)
    try:
        model, ours = _in_opset(model, opset), _in_opset(ours, opset)
    except (RuntimeError, onnx.version_converter.ConvertError) as error:
        raise ModelError(f"{file}: export it in opset {OPSET}, since onnx cannot convert it: {error}") from error
    graph, weights = model.graph, {tensor.name for tensor in model.graph.initializer}
    image, first = image_input(graph).name, graph.output[0]
    inputs, outputs = ours.graph.input, ours.graph.output
    added = {port.name for port in (*inputs[1:], *outputs[1:])}
    if taken := added & {image, *weights, *(port.name for port in graph.output)}:
        raise ModelError(f"{file} already has a tensor called {min(taken)}: give the unprotected model, or rename that")
    _rename(ours.graph, f"{DOMAIN}/", added)

    nodes = [helper.make_node("Identity", [image], [inputs[0].name])]
    for node in ours.graph.node:
        nodes += _nodes_for(node, graph, image) if node.domain == DOMAIN else [node]
    nodes += [
        helper.make_node("Shape", [f"purified/{first.name}"], [f"{DOMAIN}/final shape"]),
        helper.make_node("Reshape", [outputs[0].name, f"{DOMAIN}/final shape"], [f"{DOMAIN}/final"]),
        helper.make_node("Cast", [f"{DOMAIN}/final"], [first.name], to=first.type.tensor_type.elem_type),
        *(helper.make_node("Identity", [f"purified/{port.name}"], [port.name]) for port in graph.output[1:]),
    ]
    inputs[0].name = image
    del graph.node[:], graph.input[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.input.extend(inputs)
    graph.output.extend(outputs[1:])
    graph.initializer.extend(ours.graph.initializer)
    model.ir_version = max(model.ir_version, helper.find_min_ir_version_for([helper.make_opsetid("", opset)]))
    return model
