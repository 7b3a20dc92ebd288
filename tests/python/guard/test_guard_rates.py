"""A calibration keeps to its rates, and its intervals cover the truth, which a large population gives."""

import json

import iwmf
import numpy as np
import pytest

PURIFIER = iwmf.Purifier("iwmf", lambda_=0.125, window=2)
POPULATION, ROUNDS = 3000, 150


def embed(images):
    return images.reshape(len(images), -1) - 0.5


def draw_people(count, random):
    """Two photos of each. Some people are always noisy, and a few resemble many others: nothing is independent."""
    shape = (4, 4, 3)
    common = np.random.default_rng(0).normal(size=shape)
    faces = random.normal(size=(count, *shape)) + 0.2 * random.exponential(size=(count, 1, 1, 1)) * common
    quality = 0.6 * random.lognormal(0, 0.4, (count, 1, 1, 1))
    return [
        (0.5 + (faces + quality * random.normal(size=faces.shape)) / 16).clip(0, 1).astype(np.float32) for _ in "12"
    ]


def unit(images):
    rows = embed(images)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def true_rates():
    enrolled, genuine = draw_people(POPULATION, np.random.default_rng(1))
    purified = PURIFIER(genuine, seed=1)
    seen = iwmf.Guard(embed, PURIFIER).calibrated(enrolled[:99], embeddings=True).screen(genuine, purified)
    scores, raw_scores = (unit(photos) @ unit(enrolled).T for photos in (purified, genuine))
    shown, owner = np.nonzero(scores > 0.2)  # no threshold is as low
    scores, raw_scores = scores[shown, owner], raw_scores[shown, owner]

    def rates(calibration):
        assert calibration.score_threshold > 0.2
        alarm = (seen.agreement < calibration.agreement_threshold) | (seen.noise > (calibration.noise_threshold or 9))
        let_in = (scores > calibration.score_threshold) & (raw_scores > calibration.raw_score_threshold) & ~alarm[shown]
        owners = (let_in & (shown == owner)).sum()
        return alarm.mean(), (let_in.sum() - owners) / (POPULATION * (POPULATION - 1)), 1 - owners / POPULATION

    return rates


@pytest.mark.parametrize(
    ("people", "false_accepts", "false_alarms", "noise_test"),
    [(30, 0.001, 0.01, False), (30, 0.01, 0.1, True), (100, 0.001, 0.01, False), (300, 0.001, 0.01, True)],
)
def test_rates_and_intervals(true_rates, people, false_accepts, false_alarms, noise_test):
    random, truths, covered = np.random.default_rng(people), [], []
    asked = {"false_accepts": false_accepts, "false_alarms": false_alarms, "noise_test": noise_test, "cameras": False}
    for seed in range(ROUNDS):
        found = iwmf.Guard(embed, PURIFIER).calibrated(*draw_people(people, random), seed=seed, **asked).calibration
        truths.append(true_rates(found))
        rates = (found.false_alarms, found.false_accepts, found.genuine_rejected)
        covered.append([rate.low <= truth <= rate.high for rate, truth in zip(rates, truths[-1], strict=True)])
    alarms, accepts, _ = np.mean(truths, 0)
    print(f"{people} people: true rates {np.mean(truths, 0)}, coverage {np.mean(covered, 0)}")
    assert 0.3 * false_alarms < alarms <= false_alarms
    assert 0.05 * false_accepts < accepts <= false_accepts  # each score is held to the rate, and the raw one raised
    assert np.mean(covered, 0).min() >= 0.92


@pytest.mark.parametrize("people", [100, 300])
def test_false_accepts_hold_for_a_whole_search(people):
    """The fitted tail is taken to 300 times as rare a score as the calibration's threshold, and counted there."""
    enrolled, genuine = draw_people(POPULATION, np.random.default_rng(1))
    scores = (unit(genuine) @ unit(enrolled).T)[~np.eye(POPULATION, dtype=bool)]
    scores, random, found = scores[scores > 0.3], np.random.default_rng(people), []
    for seed in range(30):
        guard = iwmf.Guard(embed, PURIFIER).calibrated(*draw_people(people, random), cameras=False, seed=seed)
        tail = json.loads(guard.calibration.to_json())["verification"]["tail"]
        thresholds = np.tanh(np.arctanh(tail["start"]) + tail["scale"] * np.log([10, 300]))
        found.append((scores[:, None] > thresholds).sum(0) * [10, 300] / POPULATION / (POPULATION - 1))
    print(f"{people} people: true rates for galleries of 10 and 300 {np.mean(found, 0)}")
    assert all(2e-5 < rate <= 1e-3 for rate in np.mean(found, 0))
