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
        output = self.network(x, t)
        return getattr(output, "sample", output)


def openvino_call(file, feed, threads, **settings):
    settings |= {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    request = openvino.Core().compile_model(file, "CPU", settings).create_infer_request()
    return lambda: request.infer(feed)[0]


def runtimes(network, x, threads, folder, at_best):
    """For each name, a function that runs one call. Those of the second dict may use fewer bits, or a compiler."""
    t = torch.tensor([TIMESTEP])
    first = Plain(copy.deepcopy(network)).to(memory_format=torch.contiguous_format).eval()
    last = Plain(copy.deepcopy(network)).to(memory_format=torch.channels_last).eval()
    x_last = x.contiguous(memory_format=torch.channels_last)

    file = str(folder / "network.onnx")
    torch.onnx.export(first, (x, t), file, input_names=["x", "t"], opset_version=18, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    feed = {given.name: {"x": x, "t": t}[given.name].numpy() for given in session.get_inputs()}
    float32 = {
        "PyTorch": lambda: first(x, t),
        "Channels-last": lambda: last(x_last, t),
        "ONNX Runtime": lambda: session.run(None, feed)[0],
        "OpenVINO": openvino_call(file, feed, threads, INFERENCE_PRECISION_HINT="f32"),
    }
    if not at_best:
        return float32, {}

    # Left alone, OpenVINO computes in bfloat16 where the processor has it. Elsewhere that only slows PyTorch down.
    bfloat16 = "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    compiled = torch.compile(last, dynamic=False, options={"freezing": True})

    def compiled_call():
        with torch.autocast("cpu", enabled=bfloat16):
            return compiled(x_last, t).float()

    bits = "bfloat16" if bfloat16 else "float32"
    return float32, {
        f"`torch.compile`, {bits}": compiled_call,
        f"OpenVINO's default, {bits}": openvino_call(file, feed, threads),
    }
