"""Runs iwmf-export, and its file in ONNX Runtime and OpenVINO. Importing this skips a test that lacks them."""

import sys

import numpy as np
import pytest

sys.modules["openvino_telemetry"] = None  # or importing OpenVINO would report that over the network
onnx, openvino, _ = map(pytest.importorskip, ("onnx", "openvino", "onnxscript"))

from iwmf.models._runtime import onnxruntime  # noqa: E402
from iwmf.torch._export import main  # noqa: E402


def in_onnx_runtime(model):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda **feed: session.run(None, feed)


def in_openvino(model):
    core = openvino.Core()
    compiled = core.compile_model(
        core.read_model(model.SerializeToString()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    return lambda **feed: compiled(feed).to_tuple()


RUNTIMES = [in_onnx_runtime, in_openvino]


def export(folder, *flags):
    main([*map(str, flags), "-o", str(folder / "out.onnx")])
    model = onnx.load(folder / "out.onnx")
    onnx.checker.check_model(model)
    assert {node.domain for node in model.graph.node} == {""} and not model.functions
    return model


def repeating(model):
    """A copy whose runtime draws the same numbers whenever it is loaded."""
    model = onnx.load_from_string(model.SerializeToString())
    for number, node in enumerate(node for node in model.graph.node if node.op_type.startswith("Random")):
        node.attribute.append(onnx.helper.make_attribute("seed", number + 1.0))
    return model


def seeds(count):
    return np.random.default_rng(0).integers(-(2**31), 2**31, (count, 1), np.int32)
