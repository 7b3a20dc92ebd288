#!/usr/bin/env python3
"""Times each preset on a face, in turns with the matcher that it guards. It needs iwmf and onnxruntime.

tests/benchmarks/presets.py mobilefacenet.onnx
"""

import os
import statistics
import sys
import time
from functools import partial

import iwmf
import numpy as np
import onnxruntime

TURNS, CALLS = 12, 10
SETTLE_SECONDS = 0.3  # ONNX Runtime's threads keep spinning after its call


def median_milliseconds(works):
    times = {name: [] for name in works}
    for _ in range(TURNS):
        for name, work in works.items():
            time.sleep(SETTLE_SECONDS)
            work()
            for _ in range(CALLS):
                start = time.perf_counter()
                work()
                times[name].append(1e3 * (time.perf_counter() - start))
    return {name: statistics.median(each) for name, each in times.items()}


def main():
    face = np.random.default_rng(0).integers(256, size=(112, 112, 3), dtype=np.uint8)
    presets = {f"`{preset}`": iwmf.Purifier(preset=preset) for preset in ("fast", "balanced", "strong")}
    presets["`fast` in int16"] = iwmf.Purifier(preset="fast", precision="int16")
    print("| Threads | Matcher, ms |", *(f"{preset} |" for preset in presets))
    print("| --- " * (2 + len(presets)) + "|")
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        matcher = onnxruntime.InferenceSession(sys.argv[1], options)
        feed = {matcher.get_inputs()[0].name: face.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255}
        works = {preset: partial(purify, face, threads=threads) for preset, purify in presets.items()}
        times = median_milliseconds(works | {"matcher": partial(matcher.run, None, feed)})
        cells = (f"{times[preset]:.1f} ({times[preset] / times['matcher']:.2f}×) |" for preset in presets)
        print(f"| {threads} | {times['matcher']:.1f} |", *cells)


if __name__ == "__main__":
    main()
