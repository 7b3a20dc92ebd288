"""The same networks in PyTorch, ONNX Runtime and OpenVINO, each set up to be fast."""

import copy

import onnxruntime
import openvino
import torch
from onnxruntime import quantization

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


def onnx_runtime_call(file, feed, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, feed)[0]


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def int8_calls(file, feed, threads):
    """Static quantisation, calibrated on the timed input. Both runtimes turn its QDQ graph into integer kernels."""
    calls, folded = {}, file.replace(".onnx", "-folded.onnx")
    quantization.quant_pre_process(file, folded, skip_symbolic_shape=True)
    for name, operators in (("convolutions", ["Conv"]), ("all", None)):
        quantised = file.replace(".onnx", f"-{name}.onnx")
        quantization.quantize_static(
            folded,
            quantised,
            Samples([feed]),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=operators,
        )
        calls[f"ONNX Runtime, int8 {name}"] = onnx_runtime_call(quantised, feed, threads)
        calls[f"OpenVINO, int8 {name}"] = openvino_call(quantised, feed, threads)
    return calls


def runtimes(network, x, threads, folder, at_best):
    """For each name, a function that runs one call. Those of the second dict are `at_best`: in "int8" or "bfloat16"."""
    t = torch.tensor([TIMESTEP])
    first = Plain(copy.deepcopy(network)).to(memory_format=torch.contiguous_format).eval()
    last = Plain(copy.deepcopy(network)).to(memory_format=torch.channels_last).eval()
    x_last = x.contiguous(memory_format=torch.channels_last)

    file = str(folder / "network.onnx")
    torch.onnx.export(first, (x, t), file, input_names=["x", "t"], opset_version=18, dynamo=False)
    feed = {"x": x.numpy(), "t": t.numpy()}
    float32 = {
        "PyTorch": lambda: first(x, t),
        "Channels-last": lambda: last(x_last, t),
        "ONNX Runtime": onnx_runtime_call(file, feed, threads),
        "OpenVINO": openvino_call(file, feed, threads, INFERENCE_PRECISION_HINT="f32"),
    }
    if not at_best:
        return float32, {}
    if at_best == "int8":
        return float32, int8_calls(file, feed, threads)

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
