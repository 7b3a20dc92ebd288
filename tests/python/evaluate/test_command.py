import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from iwmf.evaluate import _attacker
from PIL import Image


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
def test_each_non_adaptive_attack_beats_no_defence(attack, evaluate):
    results = evaluate("classification", "--rows", "none", "--count", "2", "--attacks", attack)
    assert results["none", attack]["figures"]["one draw"][0] == 100


def test_a_second_run_adds_to_the_first(evaluate):
    first = evaluate("classification", "--rows", "iwmf", "--attacks", "fgsm:linf:8")
    second = evaluate("classification", "--rows", "iwmf", "median", "one-shot", "--attacks", "fgsm:linf:8")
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
        (["--mean", "127.5", "--std", "127.5"], "--scale 255"),
        (["--count", "0"], "count must be"),
        (["--labels", "people"], "cannot read it as CSV"),
        (["--attacks", "pgd:linf:8+1"], "only bpda, exact, smooth, transfer restart"),
        (["--attacks", "transfer:linf:8"], "give --surrogates"),
        (["--attacks", "transfer:linf:8", "--surrogates", "model.onnx --mean 0.5 --std 1"], "the model itself"),
        (["--surrogates", "model.onnx --std"], "the surrogate `model.onnx --std`"),
        (["--rows", "guard"], "give --tuning"),
        (["--device", "abacus"], "the device `abacus`"),
        (["--model", "gone.onnx"], "gone.onnx"),
    ],
)
def test_mistakes_are_named(options, message, evaluate):
    with pytest.raises(SystemExit, match=message):
        evaluate("classification", *options)


def test_a_seed_repeats_a_run_in_any_order(evaluate):
    options = ["--step-draws", "1", "--rows", "iwmf", "--attacks"]
    attacks = ["exact:linf:30:3", "square:linf:30:5", "query:linf:30:5"]

    def measured(*more):
        results = evaluate("impersonation", *options, *more)
        return {key: [result.get(name) for name in ("figures", "curve", "scores")] for key, result in results.items()}

    first = measured(*attacks)
    with pytest.raises(SystemExit, match="another seed"):
        measured("--seed", "1")
    shutil.rmtree("out")
    assert measured(*attacks[::-1]) == first
    shutil.rmtree("out")
    assert measured(*attacks, "--seed", "1") != first


def test_non_adaptive_attacks_are_made_once_for_all_defences_runs_and_counts(evaluate, monkeypatch):
    made, attack_cases = [], _attacker.attack_cases
    monkeypatch.setattr(_attacker, "attack_cases", lambda *a: made.extend(a[2].tolist()) or attack_cases(*a))
    options = ["--cache", "people/kept", "--attacks", "fgsm:linf:4,8", "square:linf:4,8:3"]
    evaluate("dodging", "--rows", "none", "iwmf", "--count", "2", *options)
    assert made == [0, 1] * 4
    shutil.rmtree("out")
    evaluate("dodging", "--rows", "blur:1", "--count", "3", *options)
    assert made[8:] == [2] * 4
    for other in (["impersonation"], ["dodging", "--std", "2"]):
        shutil.rmtree("out")
        made.clear()
        evaluate(*other, "--rows", "none", "--count", "1", *options)
        assert made == [0] * 4


@pytest.mark.slow
def test_a_list_of_budgets_is_as_strong_as_each_alone(evaluate):
    options = ["--rows", "none", "iwmf", "--step-draws", "7", "--attacks"]
    sizes = (8, 16, 32, 64)
    swept = evaluate("classification", *options, "exact:linf:8,16,32,64,255", "exact:linf:16+1")
    assert Image.open("out/budgets.png").width > 100
    alone = evaluate("classification", *options, *(f"exact:linf:{size}" for size in sizes))
    for row in ("none", "iwmf"):
        keys = [(row, f"exact:linf:{size}") for size in sizes]
        ours, theirs = (np.array([results[key]["wins"] for key in keys]) for results in (swept, alone))
        assert ours[0].mean() < 0.5 < ours[-1].mean() and (ours.mean(1) >= theirs.mean(1) - 0.1).all()
        assert sum(swept[key]["steps"] for key in keys) < sum(alone[key]["steps"] for key in keys)
        assert np.mean(swept[row, "exact:linf:16+1"]["wins"]) >= ours[1].mean() - 0.1
        assert all(not alone[key]["swept"] for key in keys)


def test_restarts_on_fewer_images_keep_the_plain_result(evaluate):
    evaluate("classification", "--rows", "none", "--attacks", "exact:linf:8:3")
    results = evaluate("classification", "--rows", "none", "--count", "2", "--attacks", "exact:linf:8:3+1")
    assert [results["none", f"exact:linf:8:3{more}"]["images"] for more in ("", "+1")] == [12, 2]


def test_a_transferred_attack_follows_the_surrogate(evaluate):
    """One surrogate is nearly the model. The other reads the colours in reverse, and so misleads."""
    model, options = "model.onnx --mean 0.5 --std 1.1", ["--rows", "iwmf", "--step-draws", "1", "--attacks"]
    scores = [
        evaluate("classification", *options, "transfer:linf:48", "--surrogates", surrogate)["iwmf", "transfer:linf:48"]
        for surrogate in (model, f"{model} --bgr")
    ]
    assert scores[0]["figures"]["one draw"][0] > scores[1]["figures"]["one draw"][0] + 30
    assert f"from {model} --bgr" in Path("out/report.md").read_text()
