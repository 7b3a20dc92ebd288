"""Against closed forms."""

from statistics import NormalDist

import iwmf
import numpy as np
import pytest
from support import random_bytes


def no_denoising(x, t):
    return np.zeros_like(x)


def test_a_constant_answer_has_the_largest_radius_that_the_draws_allow():
    seen = []
    image = random_bytes(3, 8, 9)
    found = iwmf.certify(
        image,
        lambda draw: seen.append(draw) or ["cat"],
        sigma=0.5,
        draws=30,
        selection_draws=2,
        alpha=0.01,
        layout="chw",
    )
    assert (found.answer, found.votes, len(seen)) == (["cat"], 30, 32)
    assert found.probability == pytest.approx(0.01 ** (1 / 30))
    assert found.radius == pytest.approx(0.5 * NormalDist().inv_cdf(found.probability))
    assert {(draw.shape, draw.dtype) for draw in seen} == {(image.shape, image.dtype)}
    assert len({draw.tobytes() for draw in seen}) == 32


def test_the_radius_of_a_linear_decision_is_just_under_the_distance_to_its_border():
    image = np.full((4, 4), 0.5) + 0.06 / 4
    found = iwmf.certify(image, lambda draw: draw.mean() > 0.5, sigma=0.05, draws=4000, model=no_denoising, seed=1)
    assert found.answer
    assert 0.05 < found.radius < 0.06


def test_it_abstains_on_the_border_and_a_purifier_lends_its_network():
    def certify(model):
        return iwmf.certify(np.full((4, 4), 0.5), lambda draw: draw[0, 0] > 0.5, draws=100, model=model, seed=1)

    found = certify(no_denoising)
    assert (found.answer, found.radius) == (None, 0)
    assert certify(iwmf.Purifier(model=no_denoising)) == found


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"image": random_bytes(8, 8, 4)}, iwmf.InputError, "alpha"),
        ({"image": random_bytes(2, 8, 8, 3)}, iwmf.InputError, "one at a time"),
        ({"decide": lambda draw: draw.mean((0, 1))}, iwmf.ModelError, "argmax"),
        ({"decide": lambda draw: 1 / 0}, ZeroDivisionError, "zero"),
        ({"decide": "cat"}, iwmf.SettingError, "must be a function"),
        ({"draws": 0}, iwmf.SettingError, "draws must be between"),
        ({"sigma": "much"}, iwmf.SettingError, "sigma must be a number"),
        ({"drawz": 5}, iwmf.SettingError, "no keyword drawz"),
        ({"model": iwmf.Purifier("iwmf")}, iwmf.SettingError, "diffusion method"),
    ],
)
def test_mistakes(keywords, error, message):
    with pytest.raises(error, match=message):
        iwmf.certify(**{"image": random_bytes(8, 8, 3), "decide": lambda draw: 0, "model": no_denoising} | keywords)
