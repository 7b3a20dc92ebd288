"""The same networks and the same defence in PyTorch, ONNX Runtime and OpenVINO, each set up to be fast."""

import copy
import random

import onnxruntime
import openvino
import torch
from diffusers import DDPMScheduler, UNet2DModel

TIMESTEP = 50


def seeded_network(config, folder):
    """Speed does not depend on the weights' values."""
    torch.manual_seed(0)
    network = UNet2DModel(**config).eval()
    network.save_pretrained(folder)
    return network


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


def window_filter(x, share):
    x = x.clone()
    height, width = x.shape[2:]
    for _ in range(int(share * height * width)):
        top, left = random.randrange(height - 2), random.randrange(width - 2)
        window = x[:, :, top : top + 3, left : left + 3]
        window.copy_(window.mean((2, 3), keepdim=True))
    return x


def paper_pipeline(network, face, sigma_y=0.15, eta=0.85):
    """IWMF-Diff as released: the filter, then all 20 steps of DDRM at 256 x 256."""

    def resize(x, size):
        return torch.nn.functional.interpolate(x, size, mode="bilinear", antialias=True)

    y = resize(window_filter(face, 0.25), (256, 256))
    alphas = DDPMScheduler().alphas_cumprod
    estimate = y
    for t in range(950, -1, -50):
        sigma, z = float((1 / alphas[t] - 1).sqrt()), torch.randn_like(y)
        if sigma >= sigma_y:
            state = y + (sigma**2 - sigma_y**2) ** 0.5 * z
        else:
            state = estimate + (1 - eta**2) ** 0.5 * sigma * (y - estimate) / sigma_y + eta * sigma * z
        estimate = state - sigma * network(state * alphas[t].sqrt(), t).sample
    return resize(estimate, face.shape[2:]).clamp(0, 1)
