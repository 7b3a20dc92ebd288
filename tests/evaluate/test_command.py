import json
import sys

import numpy as np
import pytest
import torch
from iwmf.evaluate import main
from iwmf.evaluate._attack import Attack
from iwmf.evaluate._figures import equal_error_rate, rate
from iwmf.evaluate._models import open_model
from PIL import Image

SIDE = 16


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Runs the tool in a folder with six people of two photos each, and a linear model that tells them apart."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))  # with no purify on it
    looks = torch.nn.functional.interpolate(torch.rand(6, 3, 2, 2), SIDE, mode="bilinear") * 0.6 + 0.2
    for person, look in enumerate(looks):
        (folder := tmp_path / "people" / f"Zoë's $ {person}").mkdir(parents=True)
        for name in ("a.png", "b.PNG"):
            pixels = 255 * (look + 0.01 * torch.randn_like(look))
            Image.fromarray(pixels.byte().permute(1, 2, 0).numpy()).save(folder / name)
    layer = torch.nn.Linear(looks[0].numel(), len(looks)).requires_grad_(False)
    layer.weight[:], layer.bias[:] = torch.linalg.pinv(looks.flatten(1) - 0.5).T, 0
    torch.onnx.export(torch.nn.Sequential(torch.nn.Flatten(), layer), (looks[:1],), "model.onnx", dynamo=False)

    def run(task, *options):
        model = ["--model", "model.onnx", "--mean", "0.5", "--std", "1"]
        monkeypatch.setattr(sys, "argv", ["iwmf-evaluate", task, "people", "-o", "out", *model, *options])
        main()
        lines = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_text().splitlines()[1:]]
        return {(line["row"], line["attack"]): line for line in lines}

    return run


@pytest.mark.parametrize("task", ["impersonation", "dodging", "classification"])
def test_small_attacks_fail_and_unbounded_ones_succeed(task, evaluate, tmp_path):
    attacks = ["pgd:linf:1:2", "bpda:linf:255:40", "exact:linf:255:40"]
    results = evaluate(task, "--rows", "none", "iwmf", "--far", "0.01", "--step-draws", "2", "--attacks", *attacks)
    assert results["none", "clean"]["figures"]["clean error"][0] == 0
    # This model's impostors all score nearly 0, so that the least change passes its threshold.
    assert results["none", attacks[0]]["figures"]["EER" if task == "impersonation" else "one draw"][0] < 20
    for attack in attacks[1:]:
        assert results["iwmf", attack]["figures"]["worst of 10"][0] == 100
    assert "| iwmf |" in (tmp_path / "out/report.md").read_text()
    assert Image.open(tmp_path / "out/costs.png").width > 100


@pytest.mark.parametrize("attack", ["fgsm:linf:99", "pgd:l2:9:5", "apgd:linf:99:5", "square:linf:120:200"])
def test_each_blind_attack_beats_no_defence(attack, evaluate):
    results = evaluate("classification", "--rows", "none", "--count", "2", "--attacks", attack)
    assert results["none", attack]["figures"]["one draw"][0] == 100


def test_a_second_run_adds_to_the_first(evaluate, purify):
    first = evaluate("classification", "--rows", "iwmf", "--attacks", "fgsm:linf:8")
    second = evaluate(
        "classification", "--rows", "iwmf", "median", "one-shot", "--purify", purify, "--attacks", "fgsm:linf:8"
    )
    assert first.items() < second.items()
    with pytest.raises(SystemExit, match="another task"):
        evaluate("dodging", "--rows", "none")


def test_certificates_stay_under_what_the_draws_can_prove(evaluate):
    results = evaluate("classification", "--rows", "none", "--attacks", "--certify", "0.1", "--certify-draws", "50")
    radii = results["one-shot --sigma 0.1", "certify:50"]["radii"]
    most = 0.1 * torch.distributions.Normal(0, 1).icdf(torch.tensor(0.001 ** (1 / 50)))
    assert max(radii) == pytest.approx(float(most), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--attacks", "pgd:l1:3"], "pgd:l1:3"),
        (["--rows", "blur:-1"], "blur:-1"),
        (["--rows", "iwmf --sigma 1"], "sigma is not used"),
        (["--purify", "nowhere"], "give its path"),
        (["--labels", "people"], "cannot read it as CSV"),
        (["--model", "gone.onnx"], "gone.onnx"),
    ],
)
def test_mistakes_are_named(options, message, evaluate):
    with pytest.raises(SystemExit, match=message):
        evaluate("classification", *options)


@pytest.mark.parametrize("text", ["pgd:linf:4", "pgd:l2:0.3"])
def test_rounded_attacks_keep_their_budget(text):
    attack, images = Attack.parse(text), torch.randint(256, (3, 3, 40, 40)) / 255
    attacked = attack.in_8_bits(torch.rand_like(images), images)
    sizes = (attacked - images).flatten(1).norm(np.inf if attack.norm == "linf" else 2, 1)
    assert (sizes <= attack.epsilon + 1e-6).all() and (sizes > 0.8 * attack.epsilon).all()
    assert torch.allclose(255 * attacked, (255 * attacked).round(), atol=1e-3)


def test_figures_match_closed_forms():
    assert rate(torch.arange(100) < 10) == pytest.approx((10, 5.52, 17.44), abs=0.01)  # Wilson's
    # Two unit Gaussians, two apart, cross at an error of 15.9%.
    value, low, high = equal_error_rate(torch.randn(4000) + 2, torch.randn(4000))
    assert low <= value <= high and value == pytest.approx(15.9, abs=1.5)


@pytest.mark.parametrize("batch", [1, 2])
def test_a_model_of_fixed_batch_takes_any(batch, tmp_path):
    class Fixed(torch.nn.Sequential):
        def forward(self, x):
            return self[1](self[0](x).reshape(batch, -1))

    network = Fixed(torch.nn.Conv2d(3, 2, 3), torch.nn.Linear(8, 5))
    images = torch.rand(5, 3, 4, 4)
    torch.onnx.export(network, (images[:batch],), tmp_path / "fixed.onnx", dynamo=False)
    model = open_model(str(tmp_path / "fixed.onnx"), None, [0.0], [1.0], bgr=False)
    assert torch.allclose(model.outputs(images), network[1](network[0](images).flatten(1)), atol=1e-5)
