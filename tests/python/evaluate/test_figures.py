"""Each 95% interval must cover the truth at least 92% of the time, and still be of use."""

import numpy as np
import pytest
import torch
from iwmf.evaluate._figures import equal_error_rate, rate
from iwmf.evaluate._worst_case import Point, half_budget
from scipy.stats import binom, binomtest, norm

PEOPLE = pytest.mark.parametrize("people", [30, 300])


def coverage(figures, truth):
    return np.mean([low <= truth <= high for _, low, high in figures])


def test_figures_match_closed_forms():
    assert rate(torch.arange(100) < 10) == pytest.approx((10, *(100 * np.array(binomtest(10, 100).proportion_ci()))))
    # Two unit Gaussians, two apart, cross at an error of 15.9%.
    value, low, high = equal_error_rate(torch.randn(4000) + 2, torch.randn(4000))
    assert low < value < high < low + 3 and value == pytest.approx(15.9, abs=1.5)
    assert equal_error_rate(torch.zeros(9), torch.ones(9))[0] == 100


@PEOPLE
def test_a_rate_of_single_draws(people):
    """Summed over every outcome, in place of a simulation."""
    _, lows, highs = np.array([rate(torch.arange(people) < hits) for hits in range(people + 1)]).T / 100
    for truth in np.linspace(0, 1, 2001):
        assert binom.pmf(np.arange(people + 1), people, truth)[(lows <= truth) & (truth <= highs)].sum() >= 0.95


@PEOPLE
@pytest.mark.parametrize("truth", [0.005, 0.1, 0.5, 0.97])
@pytest.mark.parametrize("sameness", [0.05, 20])
def test_a_rate_of_ten_draws(people, truth, sameness):
    """Each image has a chance of its own."""
    random = np.random.default_rng(0)
    chances = random.beta(sameness * truth, sameness * (1 - truth), (400, 1, people))
    assert coverage(map(rate, torch.tensor(random.random((400, 10, people)) < chances)), 100 * truth) >= 0.92


@PEOPLE
@pytest.mark.parametrize("truth", [0.002, 0.015, 0.1, 0.8])
@pytest.mark.parametrize("attacked", [False, True])
def test_the_equal_error_rate(people, truth, attacked):
    """Half of each score's variance is the person's. Impostors are pairs of people, or ten draws of an attack."""
    random, figures = np.random.default_rng(0), []
    for _ in range(200):
        own = random.normal(size=people)
        shared = own if attacked else (own + own[:, None]) / 2**0.5
        reject = (shared + random.normal(size=(10 if attacked else people, people))) / 2**0.5
        accept = (own + random.normal(size=people)) / 2**0.5 - 2 * norm.ppf(truth)
        figures.append(equal_error_rate(torch.tensor(accept), torch.tensor(reject)))
    assert coverage(figures, 100 * truth) >= 0.92
    assert np.mean([high - low for _, low, high in figures]) < 220 / people**0.5


@PEOPLE
@pytest.mark.parametrize("median", [1.5, 3, 5])
def test_the_budget_at_which_half_succeed(people, median):
    needed = median * torch.tensor(np.random.default_rng(0).lognormal(0, 0.5, (300, people)))
    sizes = (1, 2, 3, 4, 6, 8)
    figures = [half_budget([Point(size, rate(each <= size), people, "") for size in sizes]) for each in needed]
    assert coverage(figures, median) >= 0.92
    assert np.median([value for value, _, _ in figures]) == pytest.approx(median, rel=0.06)
