#!/usr/bin/env python3
"""Writes tests/fixtures/guard: the toy matcher in ONNX, and calibrations for it. Needs iwmf and onnx.

A calibration that exists is left as it is, since it shows that a user's old file still opens.
"""

import json
import sys
from pathlib import Path

import iwmf
import numpy as np
import onnx
from onnx import helper, numpy_helper

sys.path.insert(0, str(Path(__file__).parents[1] / "python/support"))
import toy_faces as toy


def export(name, shape, nodes, kind=onnx.TensorProto.FLOAT):
    """It takes pixels in [-1, 1]. `nodes` make "planes", RGB and channels-first, of "x"."""
    kernel = (1 + toy.GAIN * toy.CHECKERBOARD[: toy.BLOCK, : toy.BLOCK]) / toy.BLOCK**2
    constants = {"kernel": np.tile(kernel, (3, 1, 1, 1)).astype(np.float32), "order": np.array([2, 1, 0])}
    if nodes[0].op_type == "Reshape":
        constants["one"] = np.array([1, *shape[1:]])
    graph = helper.make_graph(
        [*nodes, helper.make_node("Conv", ["planes", "kernel"], ["y"], group=3, strides=[toy.BLOCK] * 2)],
        "matcher",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [shape[0], 3, "rows", "columns"])],
        [numpy_helper.from_array(value, key) for key, value in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), toy.FIXTURES / name)


def store(kind, guard):
    file = toy.FIXTURES / f"version-{json.loads(guard.calibration.to_json())['version']}-{kind}.json"
    if not file.exists():
        guard.calibration.save(file)


if __name__ == "__main__":
    export("matcher.onnx", ["n", 3, "h", "w"], [helper.make_node("Identity", ["x"], ["planes"])])
    transpose = helper.make_node("Transpose", ["x"], ["bgr"], perm=[0, 3, 1, 2])
    reorder = helper.make_node("Gather", ["bgr", "order"], ["planes"], axis=1)
    export("three_in_bgr.onnx", [3, toy.SIDE, toy.SIDE, 3], [transpose, reorder])

    planes = helper.make_node("Cast", ["x"], ["planes"], to=onnx.TensorProto.FLOAT)
    export("bytes.onnx", [-1, "channels", "h", "w"], [planes], onnx.TensorProto.UINT8)
    export("one_image.onnx", ["n", 3, toy.SIDE, toy.SIDE], [helper.make_node("Reshape", ["x", "one"], ["planes"])])

    guard = iwmf.Guard(toy.embed, iwmf.Purifier("iwmf", "paper"))
    enrolled, genuine = (toy.photos(range(200), shot) for shot in (0, 1))
    store("faces", guard.calibrated(enrolled, genuine, seed=1))
