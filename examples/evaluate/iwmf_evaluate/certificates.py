"""Certified accuracy from the library's own `certify`, which asks this process for each decision."""

import shutil
import subprocess
from pathlib import Path

import torch

from .errors import EvaluationError
from .tasks import Task


def certified_radii(task: Task, count: int, threshold: float, purify: str, sigma: float, draws: int) -> list[float]:
    """For each image, the L2 radius within which the smoothed answer is right, or 0."""
    program = Path(shutil.which(purify) or purify).with_name("certify-pipe")
    if not program.exists():
        raise EvaluationError(f"{program} is missing: build the CMake target certify-pipe")
    radii = []
    for case, image in enumerate(task.images[:count].permute(0, 2, 3, 1).contiguous()):
        command = [str(word) for word in (program, *image.shape[:2], sigma, draws)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            process.stdin.write(image.numpy().tobytes())
            process.stdin.flush()
            while (line := process.stdout.readline()) == b"decide\n":
                draw = torch.frombuffer(bytearray(process.stdout.read(image.nbytes)), dtype=torch.float32)
                outputs = task.model.outputs(draw.view(1, *image.shape).permute(0, 3, 1, 2))
                process.stdin.write(b"%d\n" % task.logits(outputs, torch.tensor([case]), threshold).argmax())
                process.stdin.flush()
        if process.returncode != 0:
            raise EvaluationError(f"{program} failed")
        answer, radius = line.split()
        radii.append(float(radius) if int(answer) == task.labels[case] else 0)
    return radii
