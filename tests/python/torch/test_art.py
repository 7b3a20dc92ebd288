import re
from pathlib import Path

import iwmf
import iwmf.art
import numpy as np
import pytest
import torch
from art.attacks.evasion import ProjectedGradientDescent
from art.estimators.classification import PyTorchClassifier

MEAN, DEVIATION = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
RANGES = {"unit": (0, 1), "bytes": (0, 255), "normalised": (-MEAN / DEVIATION, (1 - MEAN) / DEVIATION)}


def classifier_of(weights, bias, defence, clip_values=(0, 1)):
    """Class 1 means that the weighted sum of the pixels is above `bias`."""
    head = torch.nn.Linear(weights.numel(), 2).requires_grad_(False)
    head.weight[0], head.weight[1], head.bias[0], head.bias[1] = 0, weights.flatten(), bias, 0
    return PyTorchClassifier(
        torch.nn.Sequential(torch.nn.Flatten(), head),
        torch.nn.CrossEntropyLoss(),
        tuple(weights.shape),
        2,
        clip_values=clip_values,
        preprocessing_defences=[defence],
    )


def test_an_attack_gets_through_it_only_with_a_budget_that_the_filter_leaves():
    grey, label = np.full((1, 3, 16, 16), 128, np.float32), np.array([0])
    stripes = (-1.0) ** (torch.arange(16) // 4).expand(3, 16, 16)
    classifier = classifier_of(stripes / stripes.numel(), 6, iwmf.art.Purifier("iwmf", clip_values=(0, 255)), (0, 255))

    def attacked(budget):
        attack = ProjectedGradientDescent(classifier, eps=budget, eps_step=budget / 2, max_iter=5, verbose=False)
        return attack.generate(grey, label)

    weak = attacked(9)
    assert classifier.model(torch.from_numpy(weak)).argmax() == 1  # without the defence
    assert classifier.predict(weak).argmax() == 0
    assert classifier.predict(attacked(32)).argmax() == 1


def test_the_classifier_has_the_gradient_of_its_own_output(images):
    x, weights = (0.3 + 0.4 * images).numpy(), torch.randn(images.shape[1:])
    classifier = classifier_of(weights, 0, iwmf.art.Purifier("iwmf-diff", draws=1, seed=7))
    gradient = classifier.class_gradient(x, 1)[:, 0]
    step = 1e-3 * np.sign(gradient)
    rise = (classifier.predict(x + step) - classifier.predict(x - step))[:, 1] / 2
    assert rise == pytest.approx((gradient * step).sum((1, 2, 3)), rel=0.02)


@pytest.mark.parametrize("channels_first", [True, False])
@pytest.mark.parametrize("name", RANGES)
def test_it_gives_the_native_image_in_any_range_and_layout(name, channels_first, images):
    black, white = (np.reshape(value, (-1, 1, 1)) if channels_first else value for value in RANGES[name])
    unit = (images if channels_first else images.movedim(1, 3)).numpy()
    x = (black + unit * np.subtract(white, black)).astype(np.float32)
    expected = iwmf.Purifier("one-shot")(unit, seed=7, layout="nchw" if channels_first else "nhwc")
    for layout in (channels_first, None):
        defence = iwmf.art.Purifier("one-shot", clip_values=(black, white), channels_first=layout, seed=7)
        found, labels = defence(x, np.array([3, 4]))
        assert found.dtype == np.float32 and labels.tolist() == [3, 4]
        assert np.abs((found - black) / np.subtract(white, black) - expected).max() < 1e-3


def test_estimate_gradient_is_of_the_latest_draw(images):
    """The filter is linear, so <filter(x), g> = <x, gradient>, for that draw alone."""
    defence, x = iwmf.art.Purifier("iwmf", clip_values=(0, 255)), 255 * images.movedim(1, 3).double().numpy()
    g = torch.randn(x.shape, dtype=torch.double).numpy()
    earlier, latest = defence(x)[0], defence(x)[0]
    through = (x * defence.estimate_gradient(x, g)).sum()
    assert through == pytest.approx((latest * g).sum()) and through != pytest.approx((earlier * g).sum())


def test_the_probes_of_an_attack_are_clipped(images):
    defence, probe = iwmf.art.Purifier("iwmf", clip_values=(0, 255), seed=7), 275 * images.numpy() - 10
    assert np.allclose(defence(probe)[0], defence(probe.clip(0, 255))[0], atol=1e-3)


def test_a_large_array_is_purified_in_parts_that_change_nothing():
    defence, x, parts = iwmf.art.Purifier("iwmf", lambda_=0.01, seed=7), torch.rand(9, 3, 224, 224), []
    defence._module.register_forward_pre_hook(lambda module, given: parts.append(len(given[0])))
    assert np.allclose(defence(x.numpy())[0], iwmf.Purifier("iwmf", lambda_=0.01)(x, seed=7), atol=1e-6)
    assert parts == [3, 3, 3]


@pytest.mark.parametrize(
    ("options", "x", "message"),
    [
        ({}, np.full((1, 3, 8, 8), 200.0), "clip_values"),
        ({}, np.full((1, 3, 8, 8), np.nan), "NaN"),
        ({}, np.zeros((1, 3, 8, 3)), "channels_first"),
        ({}, np.zeros((1, 192)), "four axes"),
        ({"clip_values": (1, 1)}, None, "greater white"),
    ],
)
def test_mistakes_are_named(options, x, message):
    with pytest.raises(ValueError, match=message):
        iwmf.art.Purifier("iwmf", **options)(x)


def test_the_examples_in_the_docs_run():
    page = (Path(__file__).parents[3] / "docs/python.md").read_text(encoding="utf-8").partition("\n## PyTorch")[2]
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["images"].grad.abs().sum() > 0
    assert 0 < np.abs(names["attacked"] - names["images"].detach().numpy()).max() <= 8 / 255
