"""iwmf.torch.protect, in eager mode and through each of PyTorch's recorders. ONNX is in test_export.py."""

import copy
import io
import pickle
import secrets
import warnings

import iwmf.torch
import pytest
import torch
from iwmf.torch import protect

MEAN, STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
SEED = 2**64 - 5


class Echo(torch.nn.Module):
    def forward(self, picture, factor=1):
        return {"seen": factor * picture}


def normalised(images):
    return (images - MEAN[:, None, None]) / STD[:, None, None]


def expected(images, **settings):
    return normalised(iwmf.Purifier(**settings)(images, seed=SEED, layout="nchw"))


def exported(module, x, strict=False):
    program = torch.export.export(module, (x,), dynamic_shapes={"picture": {0: torch.export.Dim("n")}}, strict=strict)
    torch.export.save(program, saved := io.BytesIO())
    return torch.export.load(io.BytesIO(saved.getvalue())).module()


def traced(module, x):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return torch.jit.trace(module, x, check_trace=False, strict=False)


def with_gradient(module):
    return lambda x: module(x.requires_grad_())


def compiled(module, **options):
    torch.compiler.reset()
    return torch.compile(module, fullgraph=True, **options)


ROUTES = {
    "eager": lambda module, _: module,
    "gradient": lambda module, _: with_gradient(module),
    "pickled": lambda module, _: pickle.loads(pickle.dumps(copy.deepcopy(module))),
    "compiled": lambda module, _: compiled(module, backend="aot_eager"),
    "exported": exported,
    "traced": traced,
}
SLOW_ROUTES = {
    "strictly exported": lambda module, x: exported(module, x, strict=True),
    "compiled for any shape": lambda module, _: with_gradient(compiled(module, backend="eager", dynamic=True)),
    "exported, then compiled": lambda module, x: compiled(torch.nn.Sequential(exported(module, x)), backend="eager"),
    "inductor": lambda module, _: compiled(module),
    "inductor with a gradient": lambda module, _: with_gradient(compiled(module)),
}


@pytest.mark.parametrize("route", [*ROUTES, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_ROUTES)])
def test_each_route_is_the_native_purifier_with_fresh_noise(route, images, monkeypatch):
    module = (ROUTES | SLOW_ROUTES)[route](protect(Echo(), MEAN, STD), normalised(images))
    images, results = torch.cat([images, images[:1]]), []
    for _ in range(2):
        torch.manual_seed(0)
        results.append(module(normalised(images))["seen"])
    assert (results[0] - results[1]).abs().mean() > 0.01
    with pytest.raises((iwmf.InputError, RuntimeError), match="protect's mean and std"):
        module(255 * images)
    monkeypatch.setattr(secrets, "randbits", lambda _: SEED)
    assert (module(normalised(images))["seen"] - expected(images)).abs().max() < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"method": "iwmf-diff", "preset": "paper"},
        {"method": "iwmf,one-shot", "draws": 2, "size": 6},
        *({"method": method, "steps": 2} for method in ("diffpure", "ddpm", "ddim")),
    ],
    ids=str,
)
def test_every_method_compiles_whole_and_has_its_gradient(settings, images):
    module = iwmf.torch.Purifier(**settings)
    found = compiled(module, backend="aot_eager")(images.requires_grad_(), seed=7)
    plain = module(images, seed=7)
    assert torch.allclose(found, plain, atol=1e-4)
    assert torch.allclose(*(torch.autograd.grad(one.square().sum(), images)[0] for one in (found, plain)), atol=1e-3)


def test_an_exported_purifier_needs_no_operator_of_ours_and_gives_nan_for_another_range(images):
    program = torch.export.export(iwmf.torch.Purifier("iwmf"), (images,))
    assert "iwmf" not in program.graph_module.code
    found = program.module()(torch.stack([images[0], 255 * images[1]]))
    assert found[0].isfinite().all() and found[1].isnan().all()
    assert not torch.equal(program.module()(images), program.module()(images))


def test_it_takes_what_the_model_took(images, monkeypatch):
    monkeypatch.setattr(secrets, "randbits", lambda _: SEED)
    module, x, right = protect(Echo(), MEAN, STD), normalised(images), expected(images)
    assert torch.allclose(module(factor=2, picture=x)["seen"], 2 * right, atol=1e-3)
    assert torch.allclose(module([x[0], x[1, :, :9]])["seen"][0], right[0], atol=1e-3)
    for dtype in (torch.float16, torch.bfloat16):
        found = protect(Echo(), MEAN, STD).to(dtype)(x.to(dtype))["seen"]
        assert found.dtype == dtype and (found - right).abs().max() < 0.05
    caffe = protect(Echo(), [104, 117, 123], 1, iwmf.torch.Purifier("iwmf"), scale=255, bgr=True)
    mean = torch.tensor([104, 117, 123])[:, None, None]
    right = (255 * iwmf.purify(images, "iwmf", seed=SEED) - mean).flip(1)
    assert torch.allclose(caffe((255 * images - mean).flip(1))["seen"], right, atol=1e-3)


def test_timm_says_how_it_is_fed(images, monkeypatch):
    monkeypatch.setattr(secrets, "randbits", lambda _: SEED)
    model = pytest.importorskip("timm").create_model("resnet10t", num_classes=4).eval()
    module = protect(model)
    assert torch.allclose(module(normalised(images)), model(expected(images)), atol=1e-4)
    assert module.num_classes == 4 and not module.training and not hasattr(module, "forward_features")


def test_transformers_says_how_it_is_fed_and_gets_its_output(images, tmp_path, monkeypatch):
    monkeypatch.setattr(secrets, "randbits", lambda _: SEED)
    transformers = pytest.importorskip("transformers")
    small = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    config = transformers.CLIPConfig(text_config=small, vision_config=small | {"image_size": 10, "patch_size": 5})
    transformers.CLIPModel(config).save_pretrained(tmp_path)
    model, text, images = transformers.CLIPModel.from_pretrained(tmp_path), torch.tensor([[1, 2]]), images[..., 1:, 4:]
    with pytest.raises(iwmf.ModelError, match="image processor.*mean="):
        protect(model)
    transformers.CLIPImageProcessor(image_mean=MEAN.tolist(), image_std=STD.tolist()).save_pretrained(tmp_path)
    module, right = protect(model), model(text, expected(images))
    for found in (module(text, normalised(images)), module(input_ids=text, pixel_values=normalised(images))):
        assert type(found) is type(right) and torch.allclose(found.image_embeds, right.image_embeds, atol=1e-3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: protect(Echo()), "give mean= and std="),
        (lambda x: protect("model.onnx"), "iwmf-export"),
        (lambda x: protect(Echo(), 0, 1, iwmf.Purifier()), "must be an iwmf.torch.Purifier"),
        (lambda x: protect(Echo(), 0, 1)(factor=x), "argument picture"),
        (lambda x: protect(Echo(), 0, 1)(torch.cat([x, x[:, :1]], 1)), "3 channels"),
        (lambda x: protect(Echo(), MEAN, STD)(x[:, :1]), "3 channels"),
        (lambda x: torch.jit.script(protect(Echo(), 0, 1)), "use torch.export"),
        (lambda x: torch.onnx.export(protect(Echo(), 0, 1), (x,), io.BytesIO(), dynamo=False), "dynamo=True"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_mistake_is_named(mistake, message, images):
    with pytest.raises(iwmf.Error, match=message):
        mistake(images)


class Native(torch.nn.Module):
    purify = iwmf.Purifier("iwmf")

    def forward(self, picture):
        return self.purify(picture)


@pytest.mark.parametrize("record", [traced, exported])
def test_recording_the_native_purifier_is_an_error(record, images):
    with pytest.raises(iwmf.InputError, match="iwmf.torch.protect"):
        record(Native(), images)


def test_the_compiler_goes_round_the_native_purifier_or_names_protect(images):
    with pytest.raises(Exception, match="iwmf.torch.protect"):
        compiled(Native(), backend="eager")(images)
    module = torch.compile(Native(), backend="eager")
    assert not torch.equal(module(images), module(images))
