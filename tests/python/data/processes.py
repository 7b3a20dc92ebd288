"""The real command, and the processes that it starts."""

import contextlib
import subprocess
import time

import psutil
from shards import COMMAND, samples, write_tar

FLAGS = ("--method", "iwmf", "--seed", "7")


def write_shards(folder, count, records, size=(20, 16)):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        write_tar(folder / f"{number:03}.tar", samples(number * records, records, size))


def family(process):
    try:
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def each(processes, question):
    """The answers of those that are still there."""
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            yield process, question(process)


def kill(processes):
    list(each(processes, psutil.Process.kill))


@contextlib.contextmanager
def started(*words, **options):
    process = subprocess.Popen([str(word) for word in words], text=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            kill(family(process))
        process.wait()


def job(source, target, *flags, **options):
    return started(*COMMAND, source, "-o", target, *FLAGS, *flags, stderr=subprocess.PIPE, **options)


def finish(process, status=0):
    printed = process.communicate(timeout=900)[1]
    assert process.returncode == status, printed
    return printed


def wait_for(condition, process):
    deadline = time.monotonic() + 900
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline, process.stderr and process.stderr.read()
        time.sleep(0.1)
    return found
