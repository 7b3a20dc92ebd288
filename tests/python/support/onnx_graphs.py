"""One network in ONNX, as each converter writes it, and the same in PyTorch."""

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(0)
WEIGHTS = {"w": RANDOM.normal(size=(4, 3, 3, 3)), "slope": RANDOM.random((4, 1, 1))}
WEIGHTS |= {name: 0.5 + RANDOM.random(4) for name in ("gain", "bias", "mean", "variance")}


def reference(x):
    w, slope, gain, bias, mean, variance = (torch.tensor(value, dtype=torch.float32) for value in WEIGHTS.values())
    x = F.batch_norm(F.conv2d(F.pad(x, (0, 1, 0, 1)), w, stride=2), mean, variance, gain, bias)
    return F.max_pool2d(F.pad(F.prelu(x, slope.flatten()) - 9, (0, 1, 0, 1), value=-torch.inf), 3, 2).mean((2, 3))


def save(file, shape, kind=TensorProto.FLOAT, opset=13, one_image=False, weights_first=False, external=False):
    inner = TensorProto.FLOAT if kind == TensorProto.UINT8 else kind
    dtype, nodes = helper.tensor_dtype_to_np_dtype(inner), []
    weights = [numpy_helper.from_array(np.array(v, dtype), name) for name, v in (WEIGHTS | {"nine": 9}).items()]

    def add(operator, *inputs, **attributes):
        nodes.append(helper.make_node(operator, [f"x{len(nodes)}", *inputs], [f"x{len(nodes) + 1}"], **attributes))

    if kind != inner:
        add("Cast", to=inner)
    if shape[3] == 3:
        add("Transpose", perm=[0, 3, 1, 2])
    add("Conv", "w", strides=[2, 2], auto_pad="SAME_UPPER")
    add("BatchNormalization", "gain", "bias", "mean", "variance", **{"spatial": 1} if opset < 9 else {})
    add("PRelu", "slope")
    add("Sub", "nine")
    add("MaxPool", kernel_shape=[3, 3], strides=[2, 2], auto_pad="SAME_UPPER")
    add("GlobalAveragePool")
    add("Reshape", "shape")
    weights.append(numpy_helper.from_array(np.array([1, -1] if one_image else [-1, 4]), "shape"))
    image = [helper.make_tensor_value_info("x0", kind, shape)]
    listed = [helper.make_tensor_value_info(each.name, each.data_type, each.dims) for each in weights] * (opset < 10)
    output = helper.make_tensor_value_info(f"x{len(nodes)}", inner, [1, 4])
    graph = helper.make_graph(nodes, "g", listed + image if weights_first else image + listed, [output], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=3 if listed else 8)
    onnx.save(model, file, save_as_external_data=external, size_threshold=100)


GRAPHS = {
    "symbolic channels": {"shape": ["batch_size", "num_channels", "height", "width"]},
    "a batch of -1": {"shape": [-1, 3, -1, -1], "opset": 11},
    "a batch of 2": {"shape": [2, 3, 16, 16]},
    "any batch, but one image": {"shape": ["None", 3, 16, 16], "one_image": True, "opset": 11},
    "float16": {"shape": ["N", 3, 16, 16], "kind": TensorProto.FLOAT16},
    "bytes": {"shape": ["N", 16, 16, 3], "kind": TensorProto.UINT8},
    "opset 7": {"shape": ["N", 3, 16, 16], "opset": 7},
    "weights before the image": {"shape": [1, 3, 16, 16], "opset": 9, "weights_first": True},
    "channels last": {"shape": ["unk__1", 16, 16, 3]},
    "external data": {"shape": ["N", 3, 16, 16], "external": True, "opset": 21},
}
