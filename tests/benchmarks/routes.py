"""Each way of deploying the purifier, against the native one: its time on a face, and what it stops.

routes.py time
routes.py photos FOLDER   # of 224 x 224, beside FOLDER.csv with `file` and `imagenet_class`; for ResNet-18
routes.py faces FOLDER    # enrolled, genuine and impostor, under a folder that has edgeface.safetensors
"""

import csv
import statistics
import sys
import tempfile
import time
from pathlib import Path

import iwmf.torch
import numpy as np
import timm
import torch
import torch.nn.functional as F
from iwmf.models._runtime import Session
from iwmf.torch._export import main as export
from PIL import Image
from safetensors.torch import load_file
from scipy.stats import binomtest

sys.modules["openvino_telemetry"] = None  # or importing OpenVINO would report that over the network
import openvino  # noqa: E402

WORK, BATCH, EPSILON = Path((_temporary := tempfile.TemporaryDirectory()).name), 10, 8 / 255


def routes_of(model, mean, std, x):
    """Functions of normalised images."""

    def to_onnx(module, name):
        torch.onnx.export(module, (x,), WORK / name, external_data=False, verbose=False)
        return WORK / name

    def seeded(run):
        return lambda x: torch.tensor(run(x.numpy(), np.random.randint(2**31, size=(len(x), 1), dtype=np.int32))[0])

    module, native, file = iwmf.torch.protect(model, mean, std), iwmf.Purifier(), WORK / "protected.onnx"
    source = ["--size", "112"] if isinstance(model, torch.nn.Identity) else ["--model", to_onnx(model, "model.onnx")]
    export([*map(str, [*source, "--mean", *mean.flatten().tolist(), "--std", *std.flatten().tolist(), "-o", file])])
    whole = Session(to_onnx(module, "whole.onnx"), threads=1)
    compiled = openvino.Core().compile_model(file, "CPU", {"INFERENCE_NUM_THREADS": 1})
    return {
        "Native": lambda x: model((native(x * std + mean, threads=1) - mean) / std),
        "`protect`": module,
        "`torch.compile`": torch.compile(module, fullgraph=True),
        "`torch.export`": torch.export.export(module, (x,)).module(),
        "`torch.onnx.export`, ONNX Runtime": lambda x: torch.tensor(whole(x.numpy())[0]),
        "`iwmf-export`, ONNX Runtime": seeded(Session(file, threads=1)),
        "`iwmf-export`, OpenVINO": seeded(lambda *inputs: compiled(inputs)),
    }


def times():
    face = torch.rand(1, 3, 112, 112)
    routes = routes_of(torch.nn.Identity().eval(), torch.zeros(1), torch.ones(1), face)
    routes["`torch.export`, compiled"] = torch.compile(routes["`torch.export`"], fullgraph=True)
    seconds = {name: [] for name in routes}
    for _ in range(30):
        for name, route in routes.items():
            route(face)
            start = time.process_time()
            route(face)
            seconds[name].append(time.process_time() - start)
    for name, each in seconds.items():
        ratio = statistics.median(np.divide(each, seconds["Native"]))
        print(f"| {name} | {1e3 * statistics.median(each):.1f} ms | {ratio:.2f}× |")


def read(files):
    return torch.stack(
        [torch.tensor(np.array(Image.open(file).convert("RGB"))).permute(2, 0, 1) / 255 for file in files]
    )


def in_batches(function, *tensors):
    return torch.cat([function(*parts) for parts in zip(*(tensor.split(BATCH) for tensor in tensors), strict=True)])


def table(model, mean, std, clean, starts, aims, gain, succeeds):
    """`succeeds(outputs)` is counted on the clean images, and after PGD from `starts` on the undefended model."""

    def pgd(start, aim):
        x = start
        for _ in range(10):
            with torch.enable_grad():
                (slope,) = torch.autograd.grad(gain(model(((x := x.clone().requires_grad_()) - mean) / std), aim), x)
            x = (x + EPSILON / 4 * slope.sign()).clamp(start - EPSILON, start + EPSILON).clamp(0, 1)
        return x

    def share(route, images):
        test = binomtest(int(succeeds(in_batches(route, (images - mean) / std)).sum()), len(images))
        return "{:.0%} ({:.0%} to {:.0%})".format(test.statistic, *test.proportion_ci())

    attacked = in_batches(pgd, starts, aims)
    for name, route in ({"No defence": model} | routes_of(model, mean, std, clean[:BATCH])).items():
        print(f"| {name} | {share(route, clean)} | {share(route, attacked)} |", flush=True)


def photos(folder):
    """The share that is classified rightly."""
    rows = list(csv.DictReader(folder.with_suffix(".csv").read_text().splitlines()))
    images, labels = read(folder / row["file"] for row in rows), torch.tensor([int(r["imagenet_class"]) for r in rows])
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    mean, std = (torch.tensor(model.pretrained_cfg[name])[:, None, None] for name in ("mean", "std"))
    table(model, mean, std, images, images, labels, F.cross_entropy, lambda logits: logits.argmax(1) == labels)


def faces(folder):
    """The share that is accepted, at the threshold that lets in 0.1% of ordinary impostors without a defence."""
    enrolled, genuine, impostor = (
        read(sorted((folder / kind).iterdir())) for kind in ("enrolled", "genuine", "impostor")
    )
    model, half = timm.create_model("edgenext_xx_small", num_classes=512).eval(), torch.tensor([0.5])
    model.load_state_dict(load_file(folder.parent / "edgeface.safetensors"))
    templates, others = (F.normalize(in_batches(model, 2 * images - 1)) for images in (enrolled, genuine))
    threshold = (templates @ others.T)[~torch.eye(len(others), dtype=torch.bool)].quantile(0.999)

    def gain(outputs, aims):
        return F.cosine_similarity(outputs, aims).sum()

    table(
        model, half, half, genuine, impostor, templates, gain, lambda y: F.cosine_similarity(y, templates) > threshold
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    {"time": times, "photos": photos, "faces": faces}[sys.argv[1]](*map(Path, sys.argv[2:]))
