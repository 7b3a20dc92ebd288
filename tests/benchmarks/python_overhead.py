"""Usage: python_overhead.py REFERENCE [ROUNDS]

What Python adds to a call and to a start. REFERENCE is the built tests/python/reference.cpp. It needs Pillow, and an
idle machine. The two sides of each ratio take turns, so that a change in the machine's speed touches both.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import iwmf
import numpy as np
from PIL import Image

FACE = np.asarray(Image.open(Path(__file__).parents[2] / "examples/sample/face.png").convert("RGB"))


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def print_row(name, ours, base, rounds):
    pairs = []
    for _ in range(rounds):
        pair = []
        for measure in (ours, base):
            time.sleep(0.02)  # the other side's threads spin for a moment after a call
            pair.append(measure())
        pairs.append(pair)
    first, second = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"| {name} | {1000 * first:.1f} | {1000 * second:.1f} | {first / second:.2f} |")


def compare_calls(reference, threads, rounds):
    purify = iwmf.Purifier()
    command = [reference, "", "", *map(str, FACE.shape[:2]), "rgb", "1", "0", str(threads)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cpp:

        def send(data):
            cpp.stdin.write(data)
            cpp.stdin.flush()
            return cpp.stdout

        assert send(FACE.tobytes()).read(FACE.size) == purify(FACE, seed=1, threads=threads).tobytes()
        print_row(
            f"A face on {'all CPUs' if threads == 0 else 'one thread'}, against the C++ call",
            lambda: seconds_of(lambda: purify(FACE, seed=1, threads=threads)),
            lambda: float(send(b"\n").readline()),
            rounds,
        )


def start_of(code):
    return lambda: seconds_of(lambda: subprocess.run([sys.executable, "-c", code], input=FACE.tobytes(), check=True))


if __name__ == "__main__":
    rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    print("| | Python, ms | Base, ms | Ratio |\n| --- | --- | --- | --- |")
    for threads in (1, 0):
        compare_calls(sys.argv[1], threads, rounds)
    face = f"numpy.frombuffer(sys.stdin.buffer.read(), 'u1').reshape{FACE.shape}"
    print_row(
        "A process that imports iwmf and purifies a face, against one that imports NumPy",
        start_of(f"import sys, iwmf, numpy; iwmf.purify({face})"),
        start_of("import numpy"),
        max(1, rounds // 4),
    )
