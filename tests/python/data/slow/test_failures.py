"""Real workers, nodes and jobs are killed while they write."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from processes import each, family, finish, job, kill, started, wait_for, write_shards
from shards import manifest, read_files, read_tar

SHARDS, RECORDS = 12, 120  # enough that the job outlasts the start of a second node's worker
ONE_EACH = ("--worker-cpus", 1)


@pytest.fixture
def expected(command, source, tmp_path):
    """The files of an undisturbed run."""
    write_shards(source, SHARDS, RECORDS, (96, 96))
    command(source, tmp_path / "undisturbed")
    return read_files(tmp_path / "undisturbed")


def written(target):
    return len(list(target.glob("*.tar")))


def writers(processes):
    found = each(processes, lambda one: any(file.path.endswith(".partial") for file in one.open_files()))
    return [process for process, writing in found if writing]


def stop_a_writer(processes):
    """Stopped, it cannot finish its shard before it is killed."""
    for process in writers(processes)[:1]:
        process.suspend()
        if writers([process]):
            return process
        process.resume()


def check(target, source, expected):
    assert read_files(target) == expected
    assert [list(read_tar(target / name)) for name in expected] == [list(read_tar(source / name)) for name in expected]
    counts = manifest(target)["counts"]
    assert (counts["records"], counts["images"], counts["failed"]) == (SHARDS * RECORDS, SHARDS * RECORDS, 0)
    assert not [entry for entry in target.iterdir() if entry.is_dir()]


def test_one_of_two_nodes_is_killed_half_way(source, target, expected):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started(sys.executable, Path(__file__).with_name("two_nodes.py"), **pipes) as cluster:
        address, raylet = cluster.stdout.readline().split()
        node = psutil.Process(int(raylet))
        with job(source, target, "--address", address) as process:
            wait_for(lambda: writers(family(node)), process)
            wait_for(lambda: written(target) >= SHARDS // 2 - 1 and stop_a_writer(family(node)), process)
            kill(family(node))
            assert written(target) < SHARDS
            finish(process)
    check(target, source, expected)


def test_a_killed_worker_is_tried_again(source, target, expected):
    with job(source, target, "--cpus", 2, *ONE_EACH) as process:
        wait_for(lambda: written(target) >= 2 and stop_a_writer(family(process)[1:]), process).kill()
        finish(process)
    check(target, source, expected)


def test_a_shard_that_kills_every_worker_does_not_stop_the_job(command, source, target):
    write_shards(source, 1, 300, (96, 96))
    (source / "README.md").write_text("The largest part goes first.")
    with job(source, target, "--cpus", 1) as process:
        for _ in range(5):
            workers = lambda: [one for one in family(process)[1:] if reads(one, source / "000.tar")]  # noqa: B023, E731
            victim = wait_for(workers, process)[0]
            victim.kill()
            victim.wait()
        assert "000.tar: its worker died each time" in finish(process, status=1)
    assert list(read_files(target)) == ["README.md"]
    command(source, target)
    assert command.done == ["000.tar"]


def reads(process, path):
    return any(found for _, found in each([process], lambda one: str(path) in (file.path for file in one.open_files())))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_killed_job_goes_on_where_it_stopped(command, source, target, expected, how):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass it on as ignored
    with job(source, target, "--cpus", 2, *ONE_EACH) as process:
        wait_for(lambda: written(target) >= 3 and writers(family(process)[1:]), process)
        everyone = family(process)
        if how == signal.SIGKILL:
            kill(everyone)
        else:
            process.send_signal(how)
            assert finish(process, status=130).endswith("run the same command again\n")
        psutil.wait_procs(everyone, timeout=60)
    before = {file.name: file.stat().st_mtime_ns for file in target.glob("*.tar")}
    assert 3 <= len(before) < SHARDS and read_files(target).items() <= expected.items()

    assert "was begun with other settings" in command(source, target, "--window", 5, status=2)
    with job(source, target, "--cpus", 2) as process:
        assert "going on" in finish(process)
    check(target, source, expected)
    redone = [name for name, time in before.items() if (target / name).stat().st_mtime_ns != time]
    assert len(redone) <= 1  # the kill may fall between a shard and its receipt


def test_an_address_without_a_cluster_is_one_line(source, target):
    write_shards(source, 1, 1)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with job(source, target, "--address", f"127.0.0.1:{held.getsockname()[1]}") as process:
            printed = finish(process, status=1)
    assert printed.startswith("iwmf-data: cannot join Ray at 127.0.0.1:") and printed.count("\n") == 1
