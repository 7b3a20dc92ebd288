"""Usage: data_sets.py PURIFY SHARDS [--count N] [--repeats N] [METHOD_FLAG...]

Times iwmf-data on a folder of WebDataset tars, and purify on the same files unpacked, both on all the CPUs. Each also
runs on a few images, and that time is taken off as its start-up. It prints the figures of docs/speed.md.
"""

import argparse
import io
import itertools
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import iwmf
from iwmf._pictures import decode
from iwmf.data._encoding import encode
from iwmf.data._flags import parse, purifier_keywords
from PIL import Image

FEW = 4  # in each shard
IMAGENET = 1_281_167  # the training set


def cut(shards: list[Path], count: int, folder: Path) -> list[bytes]:
    """The first `count` members of each shard, as tars and as loose files."""
    (folder / "tars").mkdir(parents=True)
    (folder / "files").mkdir()
    images = []
    for shard in shards:
        with tarfile.open(shard) as whole, tarfile.open(folder / "tars" / shard.name, "w") as part:
            for info in itertools.islice(whole, count):
                images.append(whole.extractfile(info).read())
                part.addfile(info, io.BytesIO(images[-1]))
                (folder / "files" / Path(info.name).name).write_bytes(images[-1])
    return images


def busy_seconds() -> float:
    """Of the whole machine, since nothing waits for Ray's workers, and so nothing collects their time."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def timed(command: list[str], source: Path) -> tuple[float, float]:
    """Seconds, and the CPUs' seconds."""
    target = source.with_name("target")
    shutil.rmtree(target, ignore_errors=True)
    start = time.perf_counter(), busy_seconds()
    subprocess.run([*command, source, "-o", target, "--seed", "1", "--quiet"], check=True)
    return time.perf_counter() - start[0], busy_seconds() - start[1]


def stages(images: list[bytes], flags: list[str]) -> dict[str, float]:
    """Milliseconds an image, on one thread."""
    purify = iwmf.Purifier(**purifier_keywords(parse(["source", "-o", "target", *flags])))
    spent = dict.fromkeys(("decoding", "purifying", "encoding"), 0.0)
    for data in images:
        times = [time.process_time()]
        picture = decode(data, lambda width, height: None)
        times.append(time.process_time())
        picture.pixels = purify(picture.pixels, threads=1)
        times.append(time.process_time())
        encode(picture, None, None, None)
        times.append(time.process_time())
        for stage, (start, end) in zip(spent, itertools.pairwise(times), strict=True):
            spent[stage] += 1000 * (end - start) / len(images)
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("purify")
    parser.add_argument("shards", type=Path)
    parser.add_argument("--count", type=int, default=4200, help="images in all")
    parser.add_argument("--repeats", type=int, default=1, help="the best counts")
    options, flags = parser.parse_known_args()
    shards, cpus = sorted(options.shards.glob("*.tar")), iwmf._native.available_cpus()
    commands = {"files": [options.purify, *flags], "tars": [sys.executable, "-m", "iwmf.data", *flags]}

    rates, core_seconds = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        few, many = Path(scratch, "few"), Path(scratch, "many")
        images = cut(shards, options.count // len(shards), many)
        count = len(images) - len(cut(shards, FEW, few))
        for form, command in commands.items():
            start_up = min(timed(command, few / form) for _ in range(options.repeats + 1))  # the first fills the caches
            whole = min(timed(command, many / form) for _ in range(options.repeats))
            rates[form], core_seconds[form] = count / (whole[0] - start_up[0]), (whole[1] - start_up[1]) / count
            name = "iwmf-data" if form == "tars" else "purify"
            print(
                f"{name}: {rates[form]:.1f} images/s on {cpus} CPUs, {1000 * core_seconds[form]:.1f} CPU ms an image,",
                end=" ",
            )
            print(f"{start_up[0]:.1f} s to start")
        written = sum(file.stat().st_size for file in (many / "target").glob("*.tar")) / len(images)

    width, height = Image.open(io.BytesIO(images[0])).size
    hours = cpus / rates["tars"] / 3600
    print(f"ratio: {rates['tars'] / rates['files']:.2f}")
    print(", ".join(f"{stage} {spent:.1f} ms" for stage, spent in stages(images[:100], flags).items()))
    print(f"written: {written / 1000:.0f} kB an image, {written * rates['tars'] / cpus / 1e6:.1f} MB/s for each core")
    print("| Images | Core-hours | Output |")
    for name, number, pixels in (
        (f"A billion of {width} × {height}", 1e9, width * height),
        ("ImageNet's 1,281,167, shrunk to 224 × 224", IMAGENET, 224 * 224),
        ("The same at 500 × 375", IMAGENET, 500 * 375),
        ("A billion of 256 × 256", 1e9, 256 * 256),
    ):
        scale = number * pixels / (width * height)
        print(f"| {name} | {float(f'{scale * hours:.2g}'):,g} | {float(f'{scale * written / 1e12:.2g}'):,g} TB |")


if __name__ == "__main__":
    main()
