"""Usage: interfaces.py BUILD MATCHER.onnx PEOPLE

Times the presets and a verdict beside the matcher, and then the default through each interface beside a JPEG round
trip. BUILD has the targets purify, iwmf_c and python_reference. The matcher takes faces with ImageNet's normalisation,
and PEOPLE has the folders enrolled and genuine. It needs iwmf with all its extras, and an idle machine.
"""

import ctypes
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import iwmf
import numpy as np
import onnxruntime
import torch
from iwmf.torch._export import main as export
from PIL import Image

FACE = Image.open(Path(__file__).parents[2] / "examples/sample/face.png").convert("RGB")
INPUTS = {  # count, height and width
    "32 × 32": (1, 32, 32),
    "A face": (1, 112, 112),
    "64 faces": (64, 112, 112),
    "1080p": (1, 1080, 1920),
    "12 megapixels": (1, 3000, 4000),
}
COLUMNS = ("JPEG", "C++", "C", "Python", "PyTorch", "ONNX", "`purify`", "`iwmf-data`")
SETTLE_SECONDS = 0.3  # a runtime's threads spin for a moment after its call


def timed(work):
    def seconds():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return seconds


def milliseconds(measures, turns, budget=0.1):
    """Medians. They take turns, so that a change in the machine's speed touches all."""
    times = {name: [] for name in measures}
    for _ in range(turns):
        for name, measure in measures.items():
            time.sleep(SETTLE_SECONDS)
            own = []
            while sum(own) < budget:
                own.append(measure())
            times[name] += own
    return {name: 1e3 * statistics.median(each) for name, each in times.items()}


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def session(file, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(file, options)


def beside_the_matcher(file, people):
    face, calibration = np.asarray(FACE), None
    presets = {f"`{preset}`": iwmf.Purifier(preset=preset) for preset in ("fast", "balanced", "strong")}
    presets["Undistilled"] = iwmf.Purifier(distilled=False)
    print_row("Threads", "Matcher, ms", *presets, "Verdict")
    print_row(*["---"] * (3 + len(presets)))
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        model = iwmf.OnnxModel(file, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225), threads=threads)
        photos = (sorted((people / role).iterdir())[:40] for role in ("enrolled", "genuine"))
        calibration = calibration or iwmf.Guard(model).calibrated(*photos, progress=False).calibration
        guard, bare = iwmf.Guard(model, calibration=calibration), session(file, threads)
        feed = {bare.get_inputs()[0].name: face.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255}
        works = {name: partial(purify, face, threads=threads) for name, purify in presets.items()}
        works["Verdict"] = partial(guard.verify, face, guard.enrol(face), threads=threads)
        measures = {name: timed(work) for name, work in (works | {"": partial(bare.run, None, feed)}).items()}
        times = milliseconds(measures, 7)
        print_row(
            threads, f"{times['']:.1f}", *(f"{times[name]:.1f} ({times[name] / times['']:.2f}×)" for name in works)
        )


def jpeg_round_trip(images):
    for image in images:
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=30)
        np.asarray(Image.open(file))


def in_cpp(build, images, stack):
    """The program times itself, one image at a time."""
    command = [build / "tests/python/python_reference", "", "", *map(str, images.shape[1:3]), "rgb", "1", "0", "0"]
    program = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def send(data):
        program.stdin.write(data)
        program.stdin.flush()
        return program.stdout

    send(images[0].tobytes()).read(images[0].size)
    return lambda: sum(float(send(b"\n").readline()) for _ in images)


def in_c(build, images):
    library, purifier = ctypes.CDLL(next(build.rglob("libiwmf.so"))), ctypes.c_void_p()
    assert library.iwmf_purifier_create(None, None, None, None, ctypes.byref(purifier)) == 0
    out, (height, width, stride) = np.empty_like(images[0]), map(ctypes.c_size_t, (*images.shape[1:3], 0))

    def work():
        for image in images:
            assert library.iwmf_purify_bytes(purifier, image.ctypes, out.ctypes, height, width, 0, stride, None) == 0

    return work


def as_command(command, images, folder):
    """The whole process, on JPEG files."""
    source = Path(tempfile.mkdtemp(dir=folder))
    for index, image in enumerate(images):
        Image.fromarray(image).save(source / f"{index}.jpg", quality=90)
    return lambda: subprocess.run(
        [*command(source), Path(tempfile.mkdtemp(dir=folder), "out")], check=True, capture_output=True
    )


def through_each_interface(build, folder):
    print_row("Input", *COLUMNS)
    print_row(*["---"] * (1 + len(COLUMNS)))
    for name, (count, height, width) in INPUTS.items():
        images = np.stack([np.asarray(FACE.resize((width, height)))] * count)
        tensor = torch.from_numpy(images).permute(0, 3, 1, 2).contiguous() / 255
        works = {
            "JPEG": partial(jpeg_round_trip, images),
            "C": in_c(build, images),
            "Python": partial(iwmf.Purifier(), images),
            "PyTorch": partial(iwmf.torch.Purifier(), tensor),
            "`purify`": as_command(lambda source: [build / "purify", source, "-o"], images, folder),
        }
        if height <= FACE.height:
            if not (file := folder / f"{height}.onnx").exists():
                export(["--size", str(height), "-o", str(file)])
            feed = {"images": tensor.numpy(), "seed": np.ones((count, 1), np.int32)}
            works["ONNX"] = partial(session(file, len(os.sched_getaffinity(0))).run, None, feed)
        with ExitStack() as stack:
            measures = {column: timed(work) for column, work in works.items()} | {"C++": in_cpp(build, images, stack)}
            times = milliseconds(measures, 1 if height > 2000 else 3 if height > 1000 else 5)
        if count > 1:
            job = as_command(lambda source: [sys.executable, "-m", "iwmf.data", source, "-o"], images, folder)
            times["`iwmf-data`"] = 1e3 * timed(job)()
        print_row(
            name, *(f"{times[column]:,.{int(times[column] < 20)}f}" if column in times else "" for column in COLUMNS)
        )


if __name__ == "__main__":
    beside_the_matcher(sys.argv[2], Path(sys.argv[3]))
    print()
    with tempfile.TemporaryDirectory() as temporary:
        through_each_interface(Path(sys.argv[1]).resolve(), Path(temporary))
