"""iwmf-export and torch.onnx.export, in ONNX Runtime and OpenVINO."""

import iwmf.torch
import numpy as np
import pytest
import torch
from onnx_runtimes import RUNTIMES, export, main, onnx, onnxruntime, repeating, seeds
from support import smooth_picture

onnx_graphs = pytest.importorskip("onnx_graphs")
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
PICTURE = (smooth_picture(16, 20) + 0.2 * (np.random.default_rng(0).random((16, 20, 3), np.float32) - 0.5)).clip(0, 1)


both_runtimes = pytest.mark.parametrize("runtime", RUNTIMES)


def copies(count, picture=PICTURE):
    return np.stack([picture.transpose(2, 0, 1)] * count)


def assert_distributed_as_native(samples, picture=PICTURE, **settings):
    """Each pixel's mean, by its standard error, and the spread."""
    native = iwmf.purify(copies(len(samples), picture), seed=1, layout="nchw", **settings)
    errors = (samples.mean(0) - native.mean(0)) / np.sqrt((samples.var(0) + native.var(0)) / len(samples) + 1e-9)
    assert np.abs(errors).max() < 5.5 and errors.std() < 1.25
    assert samples.std(0).mean() == pytest.approx(native.std(0).mean(), rel=0.03)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return export(tmp_path_factory.mktemp("alone"), "--size", 16, 20)


@both_runtimes
def test_the_purifier_alone_is_distributed_as_the_native_one(runtime, alone):
    assert_distributed_as_native(runtime(repeating(alone))(images=copies(300), seed=seeds(300))[0])


@both_runtimes
def test_noise_is_fresh_at_each_call_and_follows_the_seed_where_the_runtime_repeats(runtime, alone):
    def change(first, second):
        return np.abs(first[0] - second[0]).mean()

    run, seed = runtime(alone), np.array([[2**30]], np.int32)
    usual = change(run(images=copies(1), seed=seed), run(images=copies(1), seed=seed))
    loads = [runtime(repeating(alone))(images=copies(1), seed=seed + more) for more in (0, 0, 1)]
    assert usual > 0.005 and change(*loads[:2]) == 0 and change(*loads[1:]) > usual / 2


def test_the_file_names_no_path(alone):
    assert b"_purifier.py" not in alone.SerializeToString()


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"method": "iwmf-diff", "preset": "paper"},
        {"method": "iwmf,one-shot", "draws": 2},
        {"method": "iwmf-diff", "size": 7},
        {"method": "diffpure", "steps": 2},
    ],
    ids=str,
)
def test_other_methods(settings, tmp_path):
    flags = [f"--{name}={v}" if name in ("method", "preset") else f"--set={name}={v}" for name, v in settings.items()]
    model = repeating(export(tmp_path, "--size", 16, 20, *flags))
    for runtime in RUNTIMES:
        assert_distributed_as_native(runtime(model)(images=copies(300), seed=seeds(300))[0], **settings)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in ("opset 7", "bytes") else pytest.mark.slow) for name in onnx_graphs.GRAPHS],
)
def test_a_model_keeps_its_names_and_types_and_sees_the_purified_image(name, tmp_path):
    onnx_graphs.save(file := tmp_path / "in.onnx", **onnx_graphs.GRAPHS[name])
    feeding = [] if name == "bytes" else ["--bgr"]
    # With one window over all of it, an image becomes its mean colour.
    flags = ["--method=iwmf", "--set=window=16", "--set=lambda=0.01", "--size=16", "--mean=0", "--std=0.25", *feeding]
    model, original = export(tmp_path, "--model", file, *flags), onnxruntime.InferenceSession(file)
    (image,), (scores,) = original.get_inputs(), original.get_outputs()
    assert [port.name for port in (*model.graph.input, *model.graph.output)] == [image.name, "seed", scores.name]

    count = model.graph.input[0].type.tensor_type.shape.dim[0].dim_value or 3
    dtype = onnx.helper.tensor_dtype_to_np_dtype(model.graph.input[0].type.tensor_type.elem_type)
    pixels = np.random.default_rng(0).random((count, 3, 16, 16)) * [[[0.5]], [[0.8]], [[1]]]
    given = (pixels * (255 if name == "bytes" else 4)).astype(dtype)
    flat = np.broadcast_to(given.mean((2, 3), keepdims=True, dtype=float), given.shape)
    flat = (flat.round() if name == "bytes" else flat).astype(dtype)
    given, flat = (x.transpose(0, 2, 3, 1) if image.shape[3] == 3 else x for x in (given, flat))
    right = original.run(None, {image.name: flat})[0]
    for runtime in RUNTIMES:
        (found,) = runtime(model)(**{image.name: given, "seed": seeds(count)})
        assert found.dtype == right.dtype and np.allclose(found, right, rtol=5e-3, atol=0.02)
        if name != "bytes":
            assert np.isnan(runtime(model)(**{image.name: 64 * given, "seed": seeds(count)})[0]).all()


@pytest.mark.slow
@pytest.mark.parametrize("batch", [300, torch.export.Dim("batch")], ids=["fixed", "any"])
def test_torch_onnx_export(batch):
    module, x = iwmf.torch.protect(torch.nn.Identity().eval(), 0.5, 0.5), 2 * copies(300) - 1
    example, shapes = (x, None) if isinstance(batch, int) else (x[:2], ({0: batch},))
    model = torch.onnx.export(module, (torch.tensor(example),), dynamic_shapes=shapes, verbose=False).model_proto
    for runtime in RUNTIMES:
        assert_distributed_as_native((runtime(repeating(model))(input=x)[0] + 1) / 2)
        run = runtime(model)
        assert np.abs(run(input=x)[0] - run(input=x)[0]).mean() > 0.01


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o out.onnx", "give --size"),
        ("--model in.onnx -o out.onnx", "--mean and --std"),
        ("--model in.onnx --mean 0 --std 1 -o ./in.onnx", "never overwritten"),
        ("--model gone.onnx --mean 0 --std 1 -o out.onnx", "no such file"),
        ("--size 8 -o gone/out.onnx", "folder that exists"),
        ("--size 8 --calibration door.json -o out.onnx", "needs the --model"),
        ("--size 8 --method pin -o out.onnx", "pin is not in"),
        ("--size 8 --set sigma=9 -o out.onnx", "sigma must be"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx_graphs.save(file := tmp_path / "in.onnx", ["N", 3, 16, 16])
    before = file.read_bytes()
    with pytest.raises(SystemExit, match=message):
        main(flags.split())
    assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == before
