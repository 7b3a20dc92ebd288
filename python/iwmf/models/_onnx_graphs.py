"""The parts of an ONNX graph, for those who edit one."""

from collections.abc import Iterator

import onnx


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """Itself, and the bodies of its loops and branches."""
    yield graph
    for attribute in (attribute for node in graph.node for attribute in node.attribute if attribute.HasField("g")):
        yield from graphs_in(attribute.g)


def image_input(graph: onnx.GraphProto) -> onnx.ValueInfoProto:
    """Old graphs list their weights among the inputs."""
    weights = {tensor.name for tensor in graph.initializer}
    return next(port for port in graph.input if port.name not in weights)
