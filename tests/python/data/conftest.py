import os
import secrets

import iwmf  # noqa: F401  (in a conda prefix, pip's PyArrow would first load a libstdc++ too old for PyTorch)
import pytest

# Ray, PyArrow and datasets each ask addresses outside the machine, unless they are told not to.
os.environ.update(
    AWS_ACCESS_KEY_ID="test-key",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_SECRET_ACCESS_KEY="test-secret",
    RAY_AUTH_TOKEN=secrets.token_hex(),  # or Ray would save one in the home folder
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
)
os.environ.pop("RAY_ADDRESS", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # each of Ray's processes would compile it anew, and start too late


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command with one worker in this process, in place of Ray, which takes seconds to start."""
    from iwmf.data import _command, _worker

    def run_parts(parts, source, target, options, cluster):
        worker = _worker.Worker(source, target, options, cluster.worker_cpus or 2)
        for part in parts:
            run.done += [name for name, _, _ in part.files]
            yield part.id, worker.do(part, lambda images, size: None)

    def run(source, target, *flags, status=0, method=("--method", "iwmf"), seed=("--seed", 7)):
        """Returns what it printed. `done` then has the files that it worked on."""
        run.done = []
        try:
            returned = _command.main([str(word) for word in (source, "-o", target, *method, *seed, *flags)])
        except SystemExit as stop:
            returned = stop.code
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed.err + printed.out

    monkeypatch.setattr(_command, "run_parts", run_parts)
    return run


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    import datasets
    import huggingface_hub

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    datasets.disable_progress_bars()
    return datasets
