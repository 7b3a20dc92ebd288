"""A TARGET over several runs: at once, after changes to SOURCE, from an earlier release, and on other stores."""

import json
import os
import shutil
import subprocess
import sys
import threading

import fsspec.implementations.local
import iwmf
import pyarrow.fs
import pytest
from iwmf.data import _claim, _plan, _stores
from shards import ROOT, encoded, is_purified, manifest, read_files, read_tar, samples, write_files, write_tar

BEGUN = ROOT / "tests/released/0.1.0/stored/data-job"


@pytest.fixture(autouse=True)
def quick_beats(monkeypatch):
    monkeypatch.setattr(_claim, "_BEAT_SECONDS", 0.05)
    monkeypatch.setattr(_claim, "_SILENT_BEATS", 2000)


def test_a_second_run_is_refused_and_touches_nothing(command, source, target):
    write_files(source, {"a.jpg": encoded(1)})
    write_files(target, {".iwmf-work/live.partial": b"half"})
    with _claim.claimed(_stores.open_store(str(target))):
        assert "another run, on " in command(source, target, status=1)
        assert (target / ".iwmf-work/live.partial").exists() and not read_files(target)
    command(source, target)
    assert sorted(os.listdir(target)) == [".iwmf-manifest.json", ".iwmf-parts.json", "a.jpg"]


def test_of_runs_that_start_together_one_goes_on(target):
    start, refused, winners = threading.Barrier(4), threading.Semaphore(0), []

    def run():
        start.wait()
        try:
            with _claim.claimed(_stores.open_store(str(target))):
                winners.append(all(refused.acquire(timeout=60) for _ in range(3)))
        except iwmf.FileError:
            refused.release()

    threads = [threading.Thread(target=run) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert winners == [True]


def test_a_killed_run_is_taken_over(command, source, target, monkeypatch):
    write_files(source, {"a.jpg": encoded(1)})
    script = "import os, sys; from iwmf.data import _claim, _stores\n"
    script += "with _claim.claimed(_stores.open_store(sys.argv[1])): os._exit(0)"
    subprocess.run([sys.executable, "-c", script, target], check=True)
    assert list(target.glob(".iwmf-run-*"))
    command(source, target)
    monkeypatch.setattr(_claim, "_SILENT_BEATS", 2)
    write_files(target, {".iwmf-run-1-1-another-machine": b"0"})
    command(source, target)
    assert not list(target.glob(".iwmf-run-*"))


def test_no_output_outlives_its_source_unreported(command, source, target):
    write_files(source, {f"{name}.jpg": encoded(1) for name in ("a", "b", "c", ".ipynb_checkpoints/a")})
    command(source, target)
    assert (list(read_files(target)), manifest(target)["stale"]) == (["a.jpg", "b.jpg", "c.jpg"], [])
    (source / "a.jpg").unlink()
    (source / "b.jpg").write_text("junk")
    for _ in range(2):
        assert "their source is gone or has failed: a.jpg, b.jpg\n" in command(source, target, "--quiet", status=1)
        assert manifest(target)["stale"] == ["a.jpg", "b.jpg"]


def test_a_name_like_the_command_s_own_is_data(command, source, target):
    write_files(source, files := {"a.iwmf-diff.jpg": encoded(1), "b.iwmf-diff/c.jpg": encoded(2)})
    command(source, target)
    assert all(is_purified((target / name).read_bytes(), data, name) for name, data in files.items())
    command(source, target)
    assert command.done == []


def test_an_output_that_never_reached_the_disk_is_made_again(command, source, target):
    write_files(source, {"a.jpg": encoded(1), "empty.txt": b""})
    command(source, target)
    whole = read_files(target)
    (target / "a.jpg").write_bytes(b"")
    command(source, target)
    assert read_files(target) == whole


def test_other_built_in_weights_are_noticed(command, source, target, monkeypatch):
    write_files(source, {"a.png": encoded(1, "PNG", (8, 8))})
    command(source, target, method=())
    assert manifest(target)["sha256"] == {"model's content": iwmf.Purifier().digest}
    monkeypatch.setattr(iwmf.Purifier, "digest", "0" * 64)
    assert "model's content was" in command(source, target, method=(), status=2)


def test_a_job_that_0_1_0_began_goes_on(command, tmp_path):
    source, target = (shutil.copytree(BEGUN / name, tmp_path / name) for name in ("source", "target"))
    for file in source.iterdir():
        os.utime(file, (1_700_000_000, 1_700_000_000))  # git keeps no times
    begun = manifest(target) | {"source": str(source.resolve())}
    (target / ".iwmf-manifest.json").write_text(json.dumps(begun))
    first, flags = (target / "0.tar").read_bytes(), ("--copy", "seg.png")
    assert "sigma was" in command(source, target, *flags, "--sigma", 0.3, method=(), seed=(), status=2)
    assert "iwmf 0.1.0 began this job" in command(source, target, *flags, method=(), seed=())
    assert (command.done, (target / "0.tar").read_bytes()) == (["1.tar"], first)
    assert (manifest(target)["seed"], manifest(target)["counts"]["images"]) == (begun["seed"], 3)
    command(source, target, *flags, method=(), seed=())
    assert command.done == []


class Disk(fsspec.implementations.local.LocalFileSystem):
    cachable = False


class Blobs(Disk):
    """PyArrow's Azure file system raises the same where the account has no hierarchical namespace."""

    def mv(self, *names, **options):
        raise NotImplementedError("Move is not supported without a hierarchical namespace")


@pytest.mark.parametrize("system", [Disk, Blobs])
def test_another_store_works_with_or_without_rename(command, source, target, monkeypatch, system):
    write_tar(source / "a.tar", members := samples(0, 2))
    write_files(source, {"a.tar.zst": pyarrow.compress((source / "a.tar").read_bytes(), "zstd", asbytes=True)})
    write_files(source, {"b/c.jpg": encoded(3), "empty.txt": b"", "cut.tar": b"?" * 600, ".cache/x.jpg": b""})
    mock = pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(system()))
    monkeypatch.setattr(_plan, "open_store", lambda name: _stores.ArrowStore(mock, name, "mock"))
    command(source, target, status=1)
    assert list(read_files(target)) == ["a.tar", "a.tar.zst", "b/c.jpg", "empty.txt"]
    assert pyarrow.input_stream(str(target / "a.tar.zst")).read() == (target / "a.tar").read_bytes()
    assert is_purified(read_tar(target / "a.tar")["00001.jpg"], members["00001.jpg"], "00001.jpg")
    (source / "cut.tar").unlink()
    command(source, target)
    assert command.done == [] and len(list(target.glob(".iwmf-*"))) == 2
