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
from pathlib import Path

import numpy as np
import peers
import pipeline
import torch
from architectures import CELEBA_HQ, CIFAR10
from iwmf.torch._diffusers import builtin_network

THREADS = len(os.sched_getaffinity(0))
SETTLE_SECONDS = 0.5  # a runtime's threads keep spinning after its call


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work, budget=1.5):
    """As timing.hpp measures."""
    work()
    times = []
    while len(times) < 3 or sum(times) < budget:
        times.append(seconds_of(work))
    time.sleep(SETTLE_SECONDS)
    return statistics.median(times)


class Bench:
    def __init__(self, programs, folder):
        self.programs, self.folder, self.ratios = programs, folder, {}
        sets = self.run("native", "sets")
        self.sets = [name for name in reversed(sets) if name != "baseline"] or sets

    def run(self, program, *arguments):
        printed = subprocess.check_output([self.programs / f"bench_{program}", *map(str, arguments)], text=True)
        return json.loads(printed.splitlines()[-1])

    def native(self, work, model, x, instruction_set=None):
        source, result = self.folder / "in.npy", self.folder / "out.npy"
        np.save(source, x.permute(0, 2, 3, 1).contiguous().numpy())
        figures = self.run("native", work, model, instruction_set or self.sets[0], source, result)
        return figures | {"output": torch.from_numpy(np.load(result)).permute(0, 3, 1, 2)}

    def compare(self, name, model, network, batch, side):
        """Prints a row for each instruction set. Returns our figures with the best one, and the peers' times."""
        x = torch.rand(batch, 3, side, side)
        expected = network(x, peers.TIMESTEP).sample
        times = {peer: median_seconds(call) for peer, call in peers.runtimes(network, x, THREADS, self.folder)}
        results = []
        for instruction_set in self.sets:
            ours = self.native("network", model, x, instruction_set)
            profile = self.run("layers", model, instruction_set, batch, side)
            error = float((ours["output"] - expected).abs().max() / expected.square().mean().sqrt())
            cells = [f"{1e3 * seconds:,.1f}" for seconds in (ours["seconds"], *times.values())]
            share = (
                f"{profile['flops'] / ours['seconds'] / profile['peak_flops']:.0%} of {profile['peak_flops'] / 1e9:.0f}"
            )
            print(f"| {name} | {instruction_set} | {' | '.join(cells)} | {share} | {error:.0e} |", flush=True)
            if not error < 1e-3:
                sys.exit(f"{name}: the output is not PyTorch's")
            results.append(ours)
        self.ratios[f"{name}, against the fastest peer"] = min(times.values()) / results[0]["seconds"]
        return results[0], times


def best_pytorch(times):
    return min(seconds for peer, seconds in times.items() if peer.startswith("PyTorch"))


def small_networks(bench):
    ours, times = bench.compare(
        "Built-in, 112 × 112", "builtin", builtin_network().model.to(memory_format=torch.contiguous_format), 1, 112
    )
    bench.ratios["Built-in, against PyTorch"] = best_pytorch(times) / ours["seconds"]
    network = pipeline.seeded_network(CIFAR10, bench.folder / "cifar")
    for batch in (1, 16):
        bench.compare(f"CIFAR-10, batch of {batch}", bench.folder / "cifar", network, batch, 32)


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
    ours, times = bench.compare("CelebA-HQ 256", model, network, 1, 256)
    if times["PyTorch, channels-last"] < times["PyTorch"]:
        network = network.to(memory_format=torch.channels_last)
    theirs = seconds_of(lambda: pipeline.paper_pipeline(network, face))
    time.sleep(SETTLE_SECONDS)
    paper = bench.native("paper", model, face)
    bench.ratios["CelebA-HQ 256, against PyTorch"] = best_pytorch(times) / ours["seconds"]
    bench.ratios["IWMF-Diff, `paper`, against 20 steps in PyTorch"] = theirs / paper["seconds"]
    bench.ratios["Loading CelebA-HQ, against one PyTorch call"] = best_pytorch(times) / ours["load_seconds"]
    return [
        f"IWMF-Diff, `paper`, with CelebA-HQ: {paper['seconds']:.1f} s a face, and {theirs:.0f} s in PyTorch.",
        f"That network loads in {ours['load_seconds']:.1f} s; the process peaks at {paper['peak_megabytes']:.0f} MB.",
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
    print(
        "| Network | Kernels | iwmf | PyTorch | Channels-last | ONNX Runtime | OpenVINO | FMA peak, GFLOP/s | Error |"
    )
    print("| --- " * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        bench, face = Bench(args.programs, Path(folder)), torch.rand(1, 3, 112, 112)
        small_networks(bench)
        notes = filter_and_face(bench, face) + ([] if args.quick else face_network(bench, face))
    print("", *notes, "", "| Work | Ratio |", "| --- | --- |", sep="\n")
    for what, value in bench.ratios.items():
        print(f"| {what} | {value:,.2f}× |")


if __name__ == "__main__":
    main()
