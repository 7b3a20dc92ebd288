"""DDRM's operators against NumPy, and its restorations against the pseudo-inverse."""

import pickle

import iwmf
import numpy as np
import pytest
from iwmf import Degradation
from support import random_floats, smooth_picture

SHAPE = (16, 16, 3)
MASK = random_floats(16, 16) < 0.5
OPERATORS = {
    "identity": Degradation.identity(SHAPE),
    "inpainting": Degradation.inpainting(SHAPE, MASK),
    "blur": Degradation.blur(SHAPE, 1.0),
    "block": Degradation.block_downscale(SHAPE, 2),
    "bicubic": Degradation.bicubic_downscale(SHAPE, 2, cutoff=0.01),
    "greyscale": Degradation.greyscale(SHAPE),
    "walsh_hadamard": Degradation.walsh_hadamard(SHAPE, 0.5, seed=1),
}


def test_operators_match_numpy():
    x, matrix = random_floats(*SHAPE), random_floats(5, 12, seed=1)
    blurred = np.apply_along_axis(np.correlate, 0, x, [0.5, 0.3, 0.2], "same")
    for measured, expected in [
        (OPERATORS["identity"](x), x),
        (OPERATORS["inpainting"](x), x * MASK[..., None]),
        (OPERATORS["block"](x), x.reshape(8, 2, 8, 2, 3).mean((1, 3))),
        (OPERATORS["greyscale"](x), x.mean(2, keepdims=True)),
        (OPERATORS["walsh_hadamard"](x)[0, 0], x.sum((0, 1)) / 16),
        (Degradation.blur(SHAPE, [0.5, 0.3, 0.2], [1], cutoff=0)(x), blurred),
        (Degradation.dense((3, 4), matrix)(x[:3, :4, 0]).ravel(), matrix @ x[:3, :4, 0].ravel()),
        (Degradation.dense((3, 4), matrix).pseudo_inverse(x[:5, :1, 0]).ravel(), np.linalg.pinv(matrix) @ x[:5, 0, 0]),
    ]:
        np.testing.assert_allclose(measured, expected, atol=1e-5)


@pytest.mark.parametrize("name", [name for name in OPERATORS if name != "greyscale"])  # lost colours are guessed
def test_a_restoration_beats_the_pseudo_inverse(name):
    h, picture = pickle.loads(pickle.dumps(OPERATORS[name])), smooth_picture(16, 16)
    measured = h(picture) + np.random.default_rng(0).normal(0, 0.1, h.measurement_shape)
    restored = iwmf.restore(measured, h, sigma=0.1, seed=1)
    assert (restored.shape, restored.dtype) == (h.image_shape, measured.dtype)
    assert np.square(restored - picture).mean() < np.square(h.pseudo_inverse(measured) - picture).mean()


def test_the_result_has_the_type_of_the_measurement():
    pillow = pytest.importorskip("PIL.Image")
    picture = pillow.fromarray((255 * smooth_picture(16, 16)).astype(np.uint8))
    for name, measurement in (("bicubic", picture.resize((8, 8))), ("greyscale", picture.convert("L"))):
        restored = iwmf.restore(measurement, OPERATORS[name], timesteps=[100, 10], seed=1)
        assert (restored.mode, restored.size) == ("RGB", (16, 16))
        assert np.array_equal(
            restored, iwmf.restore(np.array(measurement), OPERATORS[name], timesteps=(100, 10), seed=1)
        )


def test_mistakes():
    with pytest.raises(iwmf.InputError, match="is 16 x 16 x 3, but the degradation's is 8 x 8 x 3"):
        iwmf.restore(random_floats(*SHAPE), OPERATORS["block"])
    with pytest.raises(iwmf.InputError, match="NaN"):
        iwmf.restore(np.full(SHAPE, np.nan), OPERATORS["identity"])
    with pytest.raises(iwmf.InputError, match="divide 8-bit values by 255"):
        iwmf.restore(255 * random_floats(*SHAPE), OPERATORS["blur"])
    with pytest.raises(iwmf.Error, match="binary"):
        Degradation.inpainting(SHAPE, MASK * 255)
    with pytest.raises(iwmf.SettingError, match="shape must be"):
        Degradation.identity((1, *SHAPE))
    with pytest.raises(iwmf.SettingError, match="class method"):
        Degradation(SHAPE)
