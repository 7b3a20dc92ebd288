"""Checks and times everything that runs on a GPU. Run it from the folder that gpu.sh packs.

It needs PyTorch with NumPy, and g++ 12 or CXX, but no network. It stops before ten minutes.
"""

import argparse
import faulthandler
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
import traceback
import zipfile
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", type=torch.device, default="cuda", help="cpu rehearses the checks")
parser.add_argument("--faces", type=int, default=512, help="in a timed batch")
FLAGS = parser.parse_args()
DEVICE, WORK = FLAGS.device, Path((_temporary := tempfile.TemporaryDirectory()).name)
if DEVICE.type == "cuda" and not torch.cuda.is_available():
    sys.exit("PyTorch finds no GPU; --device cpu rehearses the checks")
zipfile.ZipFile(next(HERE.glob("iwmf-*.whl"))).extractall(WORK)
sys.path.insert(0, str(WORK))

import iwmf.torch  # noqa: E402
from iwmf.models import open_differentiable, open_model  # noqa: E402
from iwmf.torch._methods import METHODS  # noqa: E402


def pictures(count, side=112):
    return nn.functional.interpolate(torch.rand(count, 3, 14, 14), side, mode="bilinear")


def within(limit, found, expected):
    difference = float((found.detach().cpu().float() - expected).abs().max())
    assert difference <= limit, f"off by {difference:.1e}"
    return difference


def on_device(**settings):
    module = iwmf.torch.Purifier(**settings).to(DEVICE)
    module._request = None  # so that a rehearsal too runs PyTorch's operations
    return module


def convolutions(layers):
    pairs = [(nn.Conv2d(64 if layer else 3, 64, 3, padding=1), nn.PReLU()) for layer in range(layers)]
    return nn.Sequential(*sum(pairs, ()), nn.AdaptiveAvgPool2d(2), nn.Flatten()).eval()


def every_method_gives_the_native_image():
    x, cases = pictures(2, 48), [{"method": method} for method in METHODS] + [{"preset": "paper"}, {"size": 20}]
    worst = max(within(1e-3, on_device(**c)(x.to(DEVICE), seed=1), iwmf.purify(x, seed=1, **c)) for c in cases)
    return f"off by {worst:.1e}"


def gradients_are_the_cpu_s():
    def gradient(module, x):
        return torch.autograd.grad(module(x.requires_grad_(), seed=1).square().sum(), x)[0]

    x, cases = pictures(2, 32), [{}, {"method": "ddim", "steps": 6}]
    pairs = [(gradient(on_device(**c), x.to(DEVICE)), gradient(iwmf.torch.Purifier(**c), x)) for c in cases]
    return f"off by {max(within(0.02 * expected.abs().max(), found, expected) for found, expected in pairs):.1e}"


def recorded_models_move_and_keep_float32():
    model, x = convolutions(3), pictures(2, 32)
    torch.jit.freeze(torch.jit.trace(model, x)).save(WORK / "frozen.pt")
    torch.export.save(torch.export.export(model, (x,)), WORK / "exported.pt2")
    for source in (model, WORK / "frozen.pt", WORK / "exported.pt2"):
        opened = open_differentiable(source, mean=0, std=1, size=32, device=DEVICE)
        within(1e-5, opened.outputs(x), model(x).detach())  # TF32 would be off by about 1e-4


def the_evaluator_s_batch_fits():
    model = open_differentiable(convolutions(100 if DEVICE.type == "cuda" else 2), size=112, device=DEVICE)
    model(pictures(model.batch).requires_grad_()).sum().backward()
    return f"{model.batch} images"


def onnx_runtime_agrees():
    if not importlib.util.find_spec("onnxruntime"):
        return "NOT RUN: it needs onnxruntime-gpu"
    cuda = ("CUDAExecutionProvider", {"device_id": DEVICE.index or 0})
    x, providers = pictures(4, 32).permute(0, 2, 3, 1).numpy(), [cuda] if DEVICE.type == "cuda" else None
    found, expected = (open_model(HERE / "matcher.onnx", mean=0.5, std=0.5, providers=p)(x) for p in (providers, None))
    assert np.abs(found - expected).max() < 1e-5


def rate_of(module, x):
    def seconds(calls):
        start = time.perf_counter()
        for _ in range(calls):
            result = module(x)
        result.sum().item()  # waits for the device
        return time.perf_counter() - start

    seconds(2)
    return f"{5 * len(x) / seconds(5):,.0f}"


def protect_is_fresh_and_fast_by_each_route():
    def protected(dtype):
        return iwmf.torch.protect(nn.Identity(), 0, 1, on_device()).to(dtype)

    x, half = pictures(FLAGS.faces).to(DEVICE), torch.float16 if DEVICE.type == "cuda" else torch.float32
    routes = {
        "eager": (protected(torch.float32), x),
        "eager in half precision": (protected(half), x.to(half)),
        "exported": (torch.export.export(protected(torch.float32), (x,)).module(), x),
        "compiled in half precision": (
            torch.compile(protected(half), fullgraph=True, mode="reduce-overhead"),
            x.to(half),
        ),
    }
    usual, rates = (iwmf.purify(x[:4].cpu()) - x[:4].cpu()).std(), []
    for name, (module, given) in routes.items():
        with torch.no_grad():
            rates.append(f"{name} {rate_of(module, given)}")
            first, second = (torch.manual_seed(0) and module(given)[:4].float().clone() for _ in range(2))
        assert (first - second).std() > usual / 10, f"{name}: the noise repeats"
        within(0.1 * usual, (first - x[:4]).std(), usual)
    return f"faces a second: {', '.join(rates)}"


def a_compiled_purifier_gives_the_native_image():
    x = pictures(3, 48)
    found = torch.compile(on_device(method="iwmf"), fullgraph=True)(x.to(DEVICE), seed=1)
    return f"off by {within(1e-3, found, iwmf.purify(x, 'iwmf', seed=1)):.1e}"


def start_compiler():
    folder = Path(torch.__path__[0], "lib/libtorch.so").resolve().parent  # conda's is a link
    command = [os.environ.get("CXX", "g++"), "-std=c++20", "-O2", "-pthread", HERE / "gpu.cpp", "-o", WORK / "gpu"]
    command += [f"-I{each}" for each in (HERE / "include", *cpp_extension.include_paths(), f"{sys.prefix}/include")]
    command += [f"-L{folder}", f"-Wl,-rpath,{folder}"]
    return subprocess.Popen([*command, "-Wl,--no-as-needed", "-ltorch", "-ltorch_cpu", "-lc10"])


def main():
    def the_libtorch_backend_agrees():
        assert compiler.wait() == 0, "gpu.cpp does not compile"
        torch.cuda.empty_cache()
        command = [WORK / "gpu", str(DEVICE), HERE / "pipeline", str(FLAGS.faces)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    faulthandler.dump_traceback_later(590, exit=True)
    compiler, failed = start_compiler(), 0
    print(torch.cuda.get_device_name(DEVICE) if DEVICE.type == "cuda" else DEVICE, "with PyTorch", torch.__version__)
    for check in (
        every_method_gives_the_native_image,
        gradients_are_the_cpu_s,
        recorded_models_move_and_keep_float32,
        the_evaluator_s_batch_fits,
        onnx_runtime_agrees,
        a_compiled_purifier_gives_the_native_image,
        the_libtorch_backend_agrees,
        protect_is_fresh_and_fast_by_each_route,
    ):
        torch.manual_seed(0)
        start = time.perf_counter()
        try:
            result = check() or "passed"
        except Exception:
            result, failed = f"FAILED\n{traceback.format_exc()}", failed + 1
        print(f"{check.__name__} ({time.perf_counter() - start:.0f} s): {result}", flush=True)
    sys.exit(f"{failed} of the checks failed" if failed else 0)


if __name__ == "__main__":
    main()
