"""Threads, signals, forks, and the interpreter's start and end."""

import sys
from concurrent.futures import ThreadPoolExecutor

import iwmf
import numpy as np
import pytest
from support import ONNX, random_bytes, run_python

ENDLESS = "draws=10_000_000"
START = """
    import iwmf, numpy as np, os, sys, threading, warnings
    warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
    image = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
"""


def test_threads_share_a_purifier():
    image = random_bytes(16, 16, 3)
    for purify in (iwmf.Purifier(), iwmf.Purifier(model=lambda x, t: x / 2)):
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda seed, purify=purify: purify(image, seed=seed), range(8)))
        assert np.array_equal(results, [purify(image, seed=seed) for seed in range(8)])


@pytest.mark.parametrize(
    "call",
    [
        f"iwmf.purify(image, {ENDLESS})",
        f"iwmf.purify(image, 'iwmf', {ENDLESS})",
        f"iwmf.certify(image, np.size, {ENDLESS})",
    ],
)
def test_another_thread_runs_during_a_call_and_its_ctrl_c_stops_it(call, tmp_path):
    script = f"""{START}
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    expected = iwmf.purify(image, seed=1)
    try:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        {call}
    except KeyboardInterrupt:
        print(np.array_equal(iwmf.purify(image, seed=1), expected))
    """
    assert run_python(tmp_path, script) == "True"


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_repeat_a_seed_and_are_fresh_without_one(start, tmp_path):
    script = f"""{START}
    import functools, multiprocessing
    if __name__ == "__main__":
        purify = iwmf.Purifier()
        expected = purify(image, seed=1)
        with multiprocessing.get_context({start!r}).Pool(2, maxtasksperchild=1) as pool:
            assert np.array_equal(pool.apply(functools.partial(purify, seed=1), [image]), expected)
            print(len({{result.tobytes() for result in pool.map(purify, [image] * 3, chunksize=1)}}))
    """
    assert run_python(tmp_path, script) == "3"


def test_a_server_forks_while_its_threads_purify(tmp_path):
    script = f"""{START}
    purify, done = iwmf.Purifier(), threading.Event()
    expected = purify(image, seed=1)
    def serve():
        while not done.is_set():
            purify(image)
    threading.Thread(target=serve).start()
    for worker in range(4):
        if os.fork() == 0:
            print(purify(image).tobytes().hex())
            sys.exit(0 if np.array_equal(purify(image, seed=1), expected) else 1)
        assert os.wait()[1] == 0
    done.set()
    """
    assert len(set(run_python(tmp_path, script).split())) == 4


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:This DataLoader")
def test_the_workers_of_a_data_loader():
    torch = pytest.importorskip("torch")
    purify, image = iwmf.Purifier(), torch.from_numpy(random_bytes(3, 16, 16))
    purify(image)
    loader = torch.utils.data.DataLoader(
        [image] * 4, None, num_workers=2, collate_fn=purify, timeout=240, multiprocessing_context="fork"
    )
    assert len({result.numpy().tobytes() for epoch in range(2) for result in loader}) == 8


def test_python_exits_quietly_with_objects_in_cycles(tmp_path):
    script = f"""{START}
    purify = iwmf.Purifier(model=lambda x, t: x if purify else None)
    result, h = purify(image), iwmf.Degradation.identity(image.shape)
    print(iwmf.certify(image, lambda draw: 7, draws=20, model=purify).answer)
    """
    assert run_python(tmp_path, script, PYTHONDEVMODE="1") == "7"  # which turns nanobind's leak warnings on


def test_python_exits_while_daemon_threads_purify(tmp_path):
    script = f"""{START}
    import time
    def serve(purify):
        while True:
            purify(image)
    for purify in (iwmf.Purifier("iwmf"), iwmf.Purifier({ENDLESS}), iwmf.Purifier(model=lambda x, t: x, {ENDLESS})):
        threading.Thread(target=serve, args=[purify], daemon=True).start()
    class Slow:
        def __del__(self, sleep=time.sleep):
            sleep(0.3)
    sys.slow = Slow()  # keeps the interpreter in its last moments, when a thread may not take the GIL
    time.sleep(0.1)
    print("served")
    """
    assert run_python(tmp_path, script) == "served"


def test_numpy_is_enough_and_a_missing_extra_is_named(tmp_path):
    script = f"""
    import sys, numpy
    before = set(sys.modules)
    import iwmf
    iwmf.purify(numpy.zeros((8, 8, 3)))
    imported = {{name.partition(".")[0] for name in set(sys.modules) - before}}
    assert imported - sys.stdlib_module_names <= {{"iwmf", "numpy"}}

    sys.modules.update(dict.fromkeys(["torch", "art", "onnxruntime", "huggingface_hub"]))
    assert iwmf.Purifier("pin", model={str(ONNX / "pin")!r}, agent="top")(numpy.zeros((8, 8))).shape == (8, 8)
    folder = {str(ONNX / "avae")!r}
    for use in ("iwmf.torch", "iwmf.Purifier(model='a/b')", "iwmf.Purifier('avae', model=folder)"):
        try:
            eval(use)
        except iwmf.MissingExtraError as error:
            print(str(error).split()[-1])
    """
    assert run_python(tmp_path, script).split() == ["'iwmf[torch]'", "'iwmf[hub]'", "'iwmf[onnx]'"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits differ elsewhere")
def test_running_out_of_memory_is_an_error(tmp_path):
    script = f"""{START}
    import resource
    large = np.zeros((8000, 8000), np.uint8)
    limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 100_000_000
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    try:
        iwmf.purify(large, "iwmf")
    except iwmf.OutOfMemoryError as error:
        print(error)
    """
    assert "out of memory" in run_python(tmp_path, script)
