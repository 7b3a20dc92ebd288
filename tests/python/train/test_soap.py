"""SOAP, on least squares whose inputs are badly conditioned along no axis, where Adam is slow."""

import torch
from iwmf.train._soap import Soap


def final_error(make):
    generator = torch.Generator().manual_seed(0)
    rotation = torch.linalg.qr(torch.randn(24, 24, generator=generator))[0]
    mixing, truth = torch.logspace(0, -2, 24)[:, None] * rotation, torch.randn(8, 24, generator=generator)
    weight = torch.zeros(8, 24, requires_grad=True)
    descend = make(weight)
    for step in range(300):
        inputs, weight.grad = torch.randn(64, 24, generator=generator) @ mixing, None
        (inputs @ (weight - truth).T).square().mean().backward()
        descend(0.1 * (1 - step / 300))
    return float((weight.detach() - truth).norm() / truth.norm())


def adam(weight):
    optimiser = torch.optim.Adam([weight], betas=(0.9, 0.99))

    def descend(rate):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()

    return descend


def test_it_finds_the_weights_that_adam_does_not():
    assert final_error(lambda weight: Soap([{"params": [weight]}]).descend) < final_error(adam) / 3
