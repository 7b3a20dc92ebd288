"""The LibTorch backend on a device: its agreement with the native one, and its speed. gpu.sh sets it up."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pipeline
import torch
from architectures import CELEBA_HQ
from PIL import Image

FACE = Path(__file__).parents[2] / "examples/sample/face.png"
METHODS = ("iwmf-diff", "ddrm", "one-shot", "diffpure", "ddpm", "ddim")


class Command:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        self.face = np.asarray(Image.open(FACE).convert("RGB"), np.float32) / 255

    def run(self, faces, *options):
        """Returns the images, and the seconds that the whole process took."""
        source, result = self.folder / "in.npy", self.folder / "out.npy"
        np.save(source, np.stack([self.face] * faces))
        start = time.perf_counter()
        subprocess.run([self.program, source, "-o", result, "--seed", "1", "--quiet", *options], check=True)
        return np.load(result), time.perf_counter() - start


def agrees(command, device, name, *options):
    native = command.run(2, *options)[0]
    errors = [
        np.abs(command.run(2, *options, "--device", device, "--precision", precision)[0] - native).max()
        for precision in ("float32", "bfloat16", "float16")
    ]
    print(f"| {name} | {' | '.join(f'{error:.1e}' for error in errors)} |", flush=True)
    return errors[0] < 1e-3


def pytorch_rate(network, face):
    pipeline.paper_pipeline(network, face)
    start = time.perf_counter()
    for _ in range(3):
        pipeline.paper_pipeline(network, face)
    return 3 / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("purify", type=Path)
    parser.add_argument("--device", default="cuda", help="torch-cpu rehearses the checks, with a narrow network")
    parser.add_argument("--faces", type=int, default=256, help="to time")
    args = parser.parse_args()
    rehearsal = args.device == "torch-cpu"
    config = CELEBA_HQ | ({"block_out_channels": [32] * 6, "layers_per_block": 1} if rehearsal else {})
    torch.set_grad_enabled(False)
    with tempfile.TemporaryDirectory() as folder:
        command, model = Command(args.purify, Path(folder)), Path(folder, "celeba")
        network, paper = pipeline.seeded_network(config, model), ("--model", model, "--preset", "paper")

        print("| Largest difference from the native backend | float32 | bfloat16 | float16 |\n" + "| --- " * 4 + "|")
        passed = [agrees(command, args.device, method, "--method", method) for method in METHODS]
        passed.append(agrees(command, args.device, "iwmf-diff, CelebA-HQ", *paper))

        face = torch.from_numpy(command.face).permute(2, 0, 1)[None]
        theirs = pytorch_rate(network.to("cpu" if rehearsal else args.device), face)
        print(f"\nPyTorch, 20 steps: {theirs:.2f} faces a second")
        ratios = []
        for precision in ("float32",) if rehearsal else ("float32", "bfloat16", "float16"):
            options = (*paper, "--device", args.device, "--precision", precision)
            # The difference of two runs leaves out loading and the first call's set-up.
            short, long = (command.run(faces, *options)[1] for faces in (args.faces // 4, args.faces))
            ours = (args.faces - args.faces // 4) / (long - short)
            ratios.append(ours / theirs)
            print(f"purify, {precision}: {ours:.2f} faces a second, {ratios[-1]:.1f} times as many")
    if not all(passed):
        sys.exit("float32 differs from the native backend by more than 1e-3")
    if not rehearsal and max(ratios) < 10:
        sys.exit("no precision is 10 times as fast as PyTorch")


if __name__ == "__main__":
    main()
