#!/usr/bin/env python3
"""Prints the tables of docs/speed.md. run.sh sets it up."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import peers
import pipeline
import torch
from architectures import CELEBA_HQ, CIFAR10
from ddpm_plus_plus import DdpmPlusPlus, save_as_score_sde
from iwmf._native import Student
from iwmf.torch._patch_unet import builtin_unet
from seeded import seeded

THREADS = len(os.sched_getaffinity(0))
SETTLE_SECONDS = 0.3  # a runtime's threads keep spinning after its call


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work, budget=0.5):
    times = []
    while sum(times) < budget:
        times.append(seconds_of(work))
    time.sleep(SETTLE_SECONDS)
    return statistics.median(times)


class Bench:
    def __init__(self, programs, folder):
        self.programs, self.folder, self.ratios, self.best_rows = programs, folder, {}, []
        self.instruction_set = self.run("native", "sets")[-1]

    def run(self, program, *arguments):
        printed = subprocess.check_output([self.programs / f"bench_{program}", *map(str, arguments)], text=True)
        return json.loads(printed.splitlines()[-1])

    def native(self, work, model, x, precision="float32"):
        source, result = self.folder / "in.npy", self.folder / "out.npy"
        np.save(source, x.permute(0, 2, 3, 1).contiguous().numpy())
        figures = self.run("native", work, model, self.instruction_set, precision, source, result)
        return figures | {"output": torch.from_numpy(np.load(result)).permute(0, 3, 1, 2)}

    def compare(self, name, model, network, batch, side, rounds=3, at_best=None):
        """Prints a row. Returns everyone's seconds."""
        x = torch.rand(batch, 3, side, side)
        float32, best = peers.runtimes(network, x, THREADS, self.folder, at_best)
        outputs = {peer: torch.as_tensor(call()).clone() for peer, call in (float32 | best).items()}  # and warms up
        samples = defaultdict(list)
        for _ in range(rounds):  # in turns, since a shared machine's speed drifts
            for precision in ("float32", "int16"):
                time.sleep(SETTLE_SECONDS)
                ours = self.native("network", model, x, precision)
                samples[precision].append(ours["seconds"])
                outputs[precision] = ours["output"]
            for peer, call in (float32 | best).items():
                samples[peer].append(median_seconds(call))
        times = {who: statistics.median(seconds) for who, seconds in samples.items()}
        rms = outputs["PyTorch"].square().mean().sqrt()
        errors = {who: float((output - outputs["PyTorch"]).abs().max() / rms) for who, output in outputs.items()}
        if not errors["float32"] < 1e-3:
            sys.exit(f"{name}: the output is not PyTorch's")

        profile = self.run("layers", model, self.instruction_set, batch, side)
        share = (
            f"{profile['flops'] / times['float32'] / profile['peak_flops']:.0%} of {profile['peak_flops'] / 1e9:.0f}"
        )
        lead = min(times[peer] for peer in float32) / times["float32"]
        cells = [f"{1e3 * times[who]:,.1f}" for who in ("float32", *float32)]
        print(f"| {name} | {' | '.join(cells)} | {lead:.2f}× | {share} | {errors['float32']:.0e} |", flush=True)
        fastest = min(float32, key=times.get)
        for who in ("int16", *([*best, fastest] if best else [])):
            title = "**iwmf, int16**" if who == "int16" else f"{who}, float32" if who == fastest else who
            lead = f"{min(times[peer] for peer in float32 | best) / times[who]:.2f}×" if who == "int16" else ""
            self.best_rows.append(f"| {name} | {title} | {1e3 * times[who]:,.1f} | {errors[who]:.0e} | {lead} |")
        return times


def best_pytorch(times):
    return min(times["PyTorch"], times["Channels-last"])


class BuiltinNoise(torch.nn.Module):
    """The built-in network, which predicts the clean image, as one that gives the noise."""

    def __init__(self, student=None):
        super().__init__()
        self.unet = builtin_unet(student).eval().requires_grad_(False)

    def forward(self, x, t):
        signal = self.unet.signals[t].view(-1, 1, 1, 1)
        return (x - signal * self.unet(x, t)) / (1 - signal**2).sqrt()


def small_networks(bench):
    bench.compare("The default's student", "student", BuiltinNoise(Student.balanced), 1, 112, 9, "int8")
    bench.compare("Built-in, full", "builtin", BuiltinNoise(), 1, 112, 9, "int8")
    network = pipeline.seeded_network(CIFAR10, bench.folder / "cifar")
    bench.compare("CIFAR-10, batch of 1", bench.folder / "cifar", network, 1, 32, 9, "bfloat16")
    bench.compare("CIFAR-10, batch of 16", bench.folder / "cifar", network, 16, 32)
    network = seeded(DdpmPlusPlus())
    save_as_score_sde(network, bench.folder / "checkpoint_8.pth")
    times = bench.compare("DDPM++, batch of 1", bench.folder / "checkpoint_8.pth", network, 1, 32)
    bench.ratios["DDPM++, against PyTorch"] = best_pytorch(times) / times["float32"]


def filter_and_face(bench, face):
    ours, loop = (
        bench.native("iwmf", "builtin", face)["seconds"],
        median_seconds(lambda: pipeline.window_filter(face, 0.4)),
    )
    bench.ratios["IWMF, against a PyTorch loop"] = loop / ours
    return [
        f"IWMF on a face: {1e6 * ours:.0f} µs, and {1e3 * loop:.0f} ms in PyTorch.",
        f"IWMF-Diff on a face, with the defaults: {1e3 * bench.native('balanced', 'builtin', face)['seconds']:.1f} ms.",
    ]


def face_network(bench, face):
    model = bench.folder / "celeba"
    network = pipeline.seeded_network(CELEBA_HQ, model)
    times = bench.compare("CelebA-HQ 256", model, network, 1, 256, at_best="bfloat16")
    if times["Channels-last"] < times["PyTorch"]:
        network = network.to(memory_format=torch.channels_last)
    theirs = seconds_of(lambda: pipeline.paper_pipeline(network, face))
    time.sleep(SETTLE_SECONDS)
    paper = bench.native("paper", model, face)
    bench.ratios["CelebA-HQ 256, against PyTorch"] = best_pytorch(times) / times["float32"]
    bench.ratios["IWMF-Diff, `paper`, against 20 steps in PyTorch"] = theirs / paper["seconds"]
    return [
        f"IWMF-Diff, `paper`, with CelebA-HQ: {paper['seconds']:.1f} s a face, and {theirs:.0f} s in PyTorch.",
        f"That network loads in {paper['load_seconds']:.1f} s; the process peaks at {paper['peak_megabytes']:.0f} MB.",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of bench_native and bench_layers")
    parser.add_argument("--quick", action="store_true", help="leave out the CelebA-HQ network")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # the ONNX exporter's
    torch.set_num_threads(THREADS)
    torch.set_grad_enabled(False)
    versions = (torch.__version__, peers.onnxruntime.__version__, peers.openvino.__version__.split("-")[0])
    print("{} threads, PyTorch {}, ONNX Runtime {}, OpenVINO {}. Milliseconds a call:\n".format(THREADS, *versions))
    print("| Network | iwmf | PyTorch | Channels-last | ONNX Runtime | OpenVINO | Lead | Peak, GFLOP/s | Error |")
    print("| --- " * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        bench, face = Bench(args.programs, Path(folder)), torch.rand(1, 3, 112, 112)
        small_networks(bench)
        notes = filter_and_face(bench, face) + ([] if args.quick else face_network(bench, face))
    print("", "| Network | Runtime | ms | Error | Lead |", "| --- " * 5 + "|", *bench.best_rows, sep="\n")
    print("", f"The kernels are {bench.instruction_set}.", *notes, "", "| Work | Ratio |", "| --- | --- |", sep="\n")
    for what, value in bench.ratios.items():
        print(f"| {what} | {value:,.2f}× |")


if __name__ == "__main__":
    main()
