"""The constructors of release 0.1.0, with its defaults and checks. `iwmf.torch.Purifier` has today's."""

import math

from iwmf.torch import _samplers, _stages
from iwmf.torch._network import ScoreNetwork
from iwmf.torch._stages import Chain as Chain
from iwmf.torch._stages import streams_of as streams_of

Purifier = _stages.Stage


def one_of(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, but is {value!r}")
    return value


def within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} must be between {least} and {most}, but is {value}")


def _check_filter(lambda_: float, window: int, positions: str) -> None:
    within("lambda", lambda_, 0, 100)
    within("window", window, 1, 1024)
    one_of("positions", positions, "per-channel", "shared")


class MeanOfDraws(_stages.MeanOfDraws):
    def __init__(self, purifier: _stages.Stage, draws: int) -> None:
        within("draws", draws, 1, 10_000_000)
        super().__init__(purifier, draws)


class Iwmf(_stages.Iwmf):
    def __init__(self, lambda_: float = 0.4, window: int = 3, positions: str = "per-channel") -> None:
        _check_filter(lambda_, window, positions)
        super().__init__(lambda_, window, positions)


class IwmfDiff(_stages.IwmfDiff):
    def __init__(
        self,
        network: ScoreNetwork,
        lambda_: float = 0.08,
        window: int = 3,
        sigma: float = 0.06,
        positions: str = "per-channel",
        convention: str = "described",
        steps: int = 1,
        eta: float = 0.85,
        eta_b: float = 1,
        draws: int = 3,
    ) -> None:
        size = len(network.betas)
        for setting in (("sigma", sigma, 0, 2), ("steps", steps, 1, size), ("eta", eta, 0, 1), ("eta_b", eta_b, 0, 1)):
            within(*setting)
        within("draws", draws, 1, 10_000_000)
        _check_filter(lambda_, window, positions)
        one_of("convention", convention, "described", "released")
        super().__init__(network, lambda_, window, sigma, positions, convention, steps, eta, eta_b, draws)


class OneShot(_stages.OneShot):
    def __init__(self, network: ScoreNetwork, sigma: float = 0.15) -> None:
        within("sigma", sigma, 0, network.sigmas[-1] / 2)
        super().__init__(network, sigma)


class DiffPure(_samplers.DiffPure):
    """By default as published for CIFAR-10: a tenth of the schedule, one timestep at a time."""

    def __init__(
        self,
        network: ScoreNetwork,
        strength: float = 0.1,
        steps: int | None = None,
        variant: str = "sde",
        rounds: int = 1,
    ) -> None:
        within("strength", strength, math.ulp(0), 1)
        within("rounds", rounds, 1, 1000)
        length = _samplers.length_of(network, strength)
        steps = length if steps is None else steps
        within("steps", steps, 1, length)
        one_of("variant", variant, "sde", "ode", "ddpm")
        super().__init__(network, _samplers.purifying_timesteps(network, strength, steps), rounds, variant)
