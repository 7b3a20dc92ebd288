"""The evaluator's guard, against the guard itself."""

import json

import iwmf
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from iwmf.evaluate._defences import make_defence
from iwmf.evaluate._filters import from_bytes, to_bytes
from iwmf.evaluate._guarded_target import GuardedTarget
from iwmf.evaluate._tasks import task_of
from iwmf.models import open_differentiable
from iwmf.torch._measures import score_thresholds
from PIL import Image
from torch import nn

TASKS = pytest.mark.parametrize("task", ["impersonation", "dodging", "classification"])
GUARD = "guard:iwmf --lambda 0.4"


def people(task, count=40):
    looks = F.interpolate(torch.rand(count, 3, 4, 4), 16, mode="bilinear") * 0.6 + 0.2
    photos = [from_bytes(to_bytes(looks + 0.03 * torch.randn(count, 1, 16, 16))) for _ in range(2)]
    return photos[: 1 if task == "classification" else 2]


def network():
    return nn.Sequential(nn.Conv2d(3, 16, 4, 2), nn.Tanh(), nn.Flatten(), nn.Linear(784, 32))


def target_of(task):
    model = open_differentiable(network(), (16, 16), mean=0.5, std=0.1)
    cases, tuning = (task_of(task, model, people(task), 0.01) for _ in range(2))
    target = GuardedTarget("guard", cases, make_defence("iwmf --lambda 0.1 --seed 3"), tuning, 0.1)
    target.calibrate({})
    return target


@TASKS
def test_the_attackers_margin_is_positive_where_the_guard_is_beaten(task):
    target = target_of(task)
    cases, start = torch.arange(40), target.task.images
    other = target.task.photos if task == "impersonation" else start.roll(1, 0)
    images = torch.lerp(start, other, torch.linspace(0, 1, 40).view(-1, 1, 1, 1))
    images[::5] += 0.05 * torch.randn(8, 3, 16, 16)
    images = from_bytes(to_bytes(images))
    wins = torch.tensor(target.score(images, 1)["wins"]) > 0
    assert 3 < wins.sum() < 37 and torch.equal(target.margins(images, cases) > 0, wins)
    hint = target.objective(images, target.guard.purifier(images, seed=3), cases)[1]
    found = target.verdicts(images, cases)
    if task == "classification":
        assert (hint - found.margin).abs().max() < 0.1
    else:
        by_pixels = torch.tensor(
            [bool(why) and "model" not in why for why in target.guard.screen(images).retake_reason]
        )
        assert torch.equal((hint > 0)[~by_pixels], wins[~by_pixels])


def test_the_attackers_loss_has_the_guards_tests_of_a_poor_photo():
    target, cases = target_of("dodging"), torch.arange(40).repeat(5)
    shares = torch.linspace(0, 1, len(cases)).view(-1, 1, 1, 1)
    poor = F.avg_pool2d(target.task.photos[cases], 9, 1, 4, count_include_pad=False)
    templates = F.normalize(target.task.model.outputs(poor))
    images = from_bytes(to_bytes(torch.lerp(target.task.images[cases], poor.roll(1, 0), shares)))
    verdict, raw = target.guard.verify(images, templates), target.task.model.outputs(images)
    margins = target.matching_margins(images, raw, raw, templates).numpy()
    penalised = (verdict.raw_score > target.rule.raw_score_threshold) & ~verdict.raw_score_passed
    assert penalised.any() and np.array_equal(margins[:, 1] > 0, verdict.raw_score_passed)
    assert verdict.retake[margins[:, 2] < 0].all()


def blurred_copy(original):
    """A 3 x 3 mean in front of it."""
    return nn.Sequential(nn.AvgPool2d(3, 1, 1, count_include_pad=False), original)


def test_the_attacker_knows_the_hardened_copys_test():
    original = network()
    model, copy = (
        open_differentiable(each, (16, 16), mean=0.5, std=0.1) for each in (original, blurred_copy(original))
    )
    cases, tuning = (task_of("impersonation", model, people("impersonation"), 0.01, 0.4) for _ in range(2))
    target = GuardedTarget("guard", cases, make_defence("iwmf --lambda 0.1 --seed 3"), tuning, 0.1, copy)
    target.calibrate({})
    images = from_bytes(to_bytes(torch.lerp(cases.images, cases.photos, torch.linspace(0.6, 1, 40).view(-1, 1, 1, 1))))
    verdict = target.guard.verify(images, cases.enrolled, seed=3)
    hint = target.objective(images, target.guard.purifier(images, seed=3), torch.arange(40))[1]
    stopped = np.array(verdict.reason) == "the hardened copy finds no match"
    assert stopped.any() and (hint[stopped] < 0).all() and verdict.accepted.any() and (hint[verdict.accepted] > 0).all()


def test_defences_are_compared_at_one_frr_beside_blur_and_jpeg():
    original, data = network(), people("impersonation")
    options = {"task": "impersonation", "mean": 0.5, "std": 0.1, "far": 0.05, "frr": 0.1, "step_draws": 1, "count": 8}
    attacks = ["grey:linf:8", "smooth:linf:64:20"]
    report = iwmf.evaluate.run(
        original, data, rows=["none", "hardened"], hardened=blurred_copy(original), attacks=attacks, **options
    )
    errors = {
        each["defence"].partition(":")[0]: each["value"] for each in report.figures if each["figure"] == "clean error"
    }
    assert errors == pytest.approx(dict.fromkeys(["none", "hardened", "blur", "jpeg"], 10))
    templates = original((data[0] - 0.5) / 0.1)
    scores = F.cosine_similarity(blurred_copy(original)((data[1] - 0.5) / 0.1), templates).detach()
    assert f"| {scores.sort()[0][3]:.4g} |" in report.markdown and "Smoothness" in report.markdown
    with pytest.raises(iwmf.SettingError, match="give --hardened"):
        iwmf.evaluate.run(original, data, rows="hardened:guard", **options)


def test_a_retake_is_a_rejection():
    target = target_of("dodging")
    target.task.genuine = 0.5 + (target.task.genuine - 0.5) / 30  # which match their own templates, but are blank
    target.task.enrolled = F.normalize(target.task.model.outputs(target.task.genuine))
    figures = target.on_clean_images()["figures"]
    assert figures["retakes"][0] == figures["clean error"][0] == 100


def test_the_attacker_knows_the_brightening_and_the_cost_of_blotches():
    normalised = nn.Sequential(nn.GroupNorm(1, 3), network())  # which does not mind the light
    model = open_differentiable(normalised, (16, 16), mean=0, std=1)
    task, tuning = (task_of("impersonation", model, people("impersonation"), 0.01) for _ in range(2))
    target = GuardedTarget("guard", task, make_defence("iwmf --lambda 0.1 --seed 3"), tuning, 0.1)
    target.calibrate({})
    noise = F.interpolate(torch.randn(40, 3, 8, 8), 16) * torch.linspace(0, 0.2, 40).view(-1, 1, 1, 1)
    images = from_bytes(to_bytes((task.genuine + noise) * (0.1 + torch.rand(40, 1, 1, 1))))
    verdict = target.guard.verify(images, task.enrolled, seed=3)
    purified = target.behind_brightening(lambda x: target.guard.purifier(x, seed=3), images)
    assert target.exposure > 0 and not torch.allclose(purified, target.guard.purifier(images, seed=3), atol=0.1)
    assert verdict.score == pytest.approx(F.cosine_similarity(model.outputs(purified), task.enrolled).numpy(), abs=1e-4)
    assert np.array_equal(verdict.score > score_thresholds(images, target.verification).numpy(), verdict.score_passed)
    assert (~verdict.score_passed & (verdict.score > target.rule.score_threshold)).any() and verdict.score_passed.any()


def test_each_defence_is_tried_on_other_cameras(tmp_path):
    model, data = network(), people("impersonation")
    options = {"task": "impersonation", "mean": 0.5, "std": 0.1, "far": 0.01, "false_alarms": 0.1, "attacks": []}
    options |= {"rows": ["none", GUARD], "tuning": people("impersonation"), "output": tmp_path}
    assert "other cameras" not in iwmf.evaluate.run(model, data, **options).markdown
    report = iwmf.evaluate.run(model, data, cameras=True, **options)
    found = {(each["defence"], each["figure"]): each["value"] for each in report.figures}
    threshold = json.loads((tmp_path / "results.jsonl").read_text().splitlines()[1])["threshold"]
    templates, dim = (model((photos - 0.5) / 0.1) for photos in (data[0], (data[1] * 85).round() / 255))
    assert found["none", "clean error: dim"] == 100 * (F.cosine_similarity(dim, templates) <= threshold).double().mean()
    assert found[GUARD, "clean error: dim"] > 50 > found[GUARD, "clean error: noise"]
    assert "| Same | Noise | Sharpening | JPEG | Dim | Vivid | Grey |" in report.markdown


@TASKS
def test_the_guard_stops_non_adaptive_attacks_but_not_adaptive_ones(task, tmp_path):
    model, data = network(), people(task)
    surrogate = nn.Sequential(nn.AvgPool2d(3, 1, 1), model)
    options = {"task": task, "mean": 0.5, "std": 0.1, "far": 0.01, "false_alarms": 0.1, "count": 3, "rows": [GUARD]}
    options |= {"tuning": people(task), "step_draws": 3, "scored_draws": 2, "output": tmp_path}
    attacks = ["pgd:linf:48", "exact:linf:1,48:30", "transfer:linf:48:15", "query:linf:48:5"]
    report = iwmf.evaluate.run(model, data, attacks=attacks, surrogates=[surrogate], **options)
    found = {(each["attack"], each["figure"]): each["value"] for each in report.figures if each["defence"] == GUARD}
    assert found["clean", "false alarms"] <= min(found["clean", "clean error"], 30)
    assert found["pgd:linf:48", "suspected"] == 100 and found["pgd:linf:48", "one draw"] == 0
    assert found["exact:linf:48:30", "one draw"] > max(50, found["exact:linf:1:30", "one draw"])
    assert task == "classification" or found["transfer:linf:48:15", "one draw"] > 50
    if name := {"dodging": "recognised or suspected", "classification": "right or suspected"}.get(task):
        assert found["pgd:linf:48", name] == 100
    assert Image.open(tmp_path / "agreement.png").width > 100

    clean = next(line for line in map(json.loads, (tmp_path / "results.jsonl").open()) if "calibration" in line)
    least = iwmf.Calibration.from_json(clean["calibration"]).agreement_threshold
    suspected = np.array(clean["agreements"]) < least
    assert 100 * suspected.mean() == pytest.approx(found["clean", "false alarms"])
    if task == "dodging":
        assert iwmf.evaluate.run(model, data, attacks=attacks[:1], **options).figures == report.figures
        recalibrated = iwmf.evaluate.run(model, data, attacks=[], **options | {"tuning": people(task)})
        assert {each["attack"] for each in recalibrated.figures if each["defence"] == GUARD} == {"clean"}
