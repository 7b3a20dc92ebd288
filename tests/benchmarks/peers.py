"""The same networks in PyTorch, ONNX Runtime and OpenVINO, each set up to be fast."""

import copy

import onnxruntime
import openvino
import torch

TIMESTEP = 50


class Plain(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, x, t):
        return self.network(x, t).sample


def runtimes(network, x, threads, folder):
    """Yields a name and a function that runs one call, one runtime at a time."""
    t = torch.tensor([TIMESTEP])
    yield "PyTorch", lambda: network(x, t).sample
    last = copy.deepcopy(network).to(memory_format=torch.channels_last)
    x_last = x.contiguous(memory_format=torch.channels_last)
    yield "PyTorch, channels-last", lambda: last(x_last, t).sample

    file = str(folder / "network.onnx")
    torch.onnx.export(Plain(network).eval(), (x, t), file, input_names=["x", "t"], opset_version=18, dynamo=False)
    feed = {"x": x.numpy(), "t": t.numpy()}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    yield "ONNX Runtime", lambda: session.run(None, feed)[0]

    # Left alone, OpenVINO computes in bfloat16 where the processor has it.
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    request = openvino.Core().compile_model(file, "CPU", settings).create_infer_request()
    yield "OpenVINO", lambda: request.infer(feed)[0]
