"""A small linear filter in front of a hardened copy.

It starts as a blur, which by itself costs an attacker much, and which a trained network's layers are slow to learn.
"""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from ..models._onnx_graphs import graphs_in, image_input

RADIUS = 3
COLOUR = 2.5  # is blurred this much more than brightness


def input_filter(sigma: float) -> torch.nn.Conv2d:
    def gaussian(sigma: float) -> torch.Tensor:
        taps = (-((torch.arange(-RADIUS, RADIUS + 1) / sigma) ** 2) / 2).softmax(0)
        return torch.outer(taps, taps)

    layer = torch.nn.utils.skip_init(torch.nn.Conv2d, 3, 3, 2 * RADIUS + 1, padding=RADIUS, bias=False)
    layer.weight.data = gaussian(sigma) / 3 + (torch.eye(3) - 1 / 3)[:, :, None, None] * gaussian(COLOUR * sigma)
    return layer.eval()


def prepend(graph: onnx.GraphProto, weight: np.ndarray, channels_last: bool) -> None:
    """Its operators have one form in every opset, and the graph's input keeps its name and type."""
    port = image_input(graph)
    kind, last = port.type.tensor_type.elem_type, port.name
    nodes: list[onnx.NodeProto] = []

    def add(operator: str, constant: np.ndarray | float | None = None, **attributes: object) -> None:
        nonlocal last
        name, inputs = f"hardened/{len(graph.node) + len(nodes)}", [last]  # a copy may be hardened again
        if constant is not None:
            inputs.append(f"{name}/constant")
            value = numpy_helper.from_array(np.asarray(constant, np.float32))
            nodes.append(helper.make_node("Constant", [], inputs[1:], value=value))
        nodes.append(helper.make_node(operator, inputs, [last := name], **attributes))  # type: ignore[arg-type]

    add("Cast", to=TensorProto.FLOAT)
    if channels_last:
        add("Transpose", perm=[0, 3, 1, 2])
    add("Conv", weight, kernel_shape=weight.shape[2:], pads=[RADIUS] * 4)
    if channels_last:
        add("Transpose", perm=[0, 2, 3, 1])
    if kind == TensorProto.UINT8:  # a cast truncates
        add("Add", 0.5)
        add("Max", 0)
        add("Min", 255)
    add("Cast", to=kind)

    for node in (node for part in graphs_in(graph) for node in part.node):
        node.input[:] = [last if name == port.name else name for name in node.input]
    for index, node in enumerate(nodes):
        graph.node.insert(index, node)
