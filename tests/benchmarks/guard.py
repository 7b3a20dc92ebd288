"""Usage: guard.py MATCHER.onnx PEOPLE [PRESET] [ROUNDS]

A verdict's time over the bare matcher's, on the same threads. The matcher takes faces with ImageNet's normalisation.
PEOPLE has the folders enrolled and genuine, to calibrate on.
It needs Pillow, onnxruntime and an idle machine; taskset chooses the CPUs. The rows take turns, so that a change in
the machine's speed touches all.
"""

import statistics
import sys
import time
from pathlib import Path

import iwmf
import numpy as np
from PIL import Image

FACE = np.asarray(Image.open(Path(__file__).parents[2] / "examples/sample/face.png").convert("RGB"))


def median_times(works, rounds):
    times = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            time.sleep(0.005)  # the last row's threads spin for a moment after a call
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values) for name, values in times.items()}


if __name__ == "__main__":
    matcher = iwmf.OnnxModel(sys.argv[1], mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    purifier = iwmf.Purifier(preset=sys.argv[3] if len(sys.argv) > 3 else "fast")
    enrolled, genuine = (
        [np.asarray(Image.open(file)) for file in sorted(Path(sys.argv[2], role).iterdir())]
        for role in ("enrolled", "genuine")
    )
    guard = iwmf.Guard(matcher, purifier).calibrated(enrolled, genuine)
    template, one = guard.enrol(enrolled[0]), FACE[None] / np.float32(255)
    two = one.repeat(2, 0)
    times = median_times(
        {
            "The matcher": lambda: matcher(one),
            "The matcher on two faces": lambda: matcher(two),
            "The purifier": lambda: purifier(one),
            "A verdict": lambda: guard.verify(FACE, template),
        },
        int(sys.argv[4]) if len(sys.argv) > 4 else 200,
    )
    print("| | ms | Over the matcher's |\n| --- | --- | --- |")
    for name, seconds in times.items():
        print(f"| {name} | {1000 * seconds:.2f} | {seconds / times['The matcher']:.2f} |")
