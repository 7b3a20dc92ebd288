"""From the record of a method's settings, which every door gives, to its twin."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from .. import _models, _purifier
from .._errors import SettingError
from ._models import open_network
from ._network import ScoreNetwork
from ._samplers import Ddim, Ddpm, DiffPure, purifying_timesteps
from ._stages import Chain, Ddrm, Iwmf, IwmfDiff, MeanOfDraws, OneShot, Stage


def walking(sampler: Callable[..., Stage], network: ScoreNetwork, **settings: Any) -> Stage:
    if "timesteps" not in settings:
        settings["timesteps"] = purifying_timesteps(network, settings.pop("strength"), settings.pop("steps"))
    return sampler(network, **settings)


TWINS: dict[str, Callable[..., Stage]] = {
    "iwmf-diff": partial(IwmfDiff, draws=1),  # outside a chain, its draws are the whole record's
    "iwmf": lambda _, **settings: Iwmf(**settings),
    "diffpure": partial(walking, DiffPure),
    "ddrm": Ddrm,
    "ddim": partial(walking, Ddim),
    "ddpm": partial(walking, Ddpm),
    "one-shot": OneShot,
}
NOT_OF_A_STAGE = {"model", "draws", "device", "precision", *_models.OPTIONS}


def check_twins(method: str | None) -> None:
    """A name that is no method at all is left to the registry."""
    if missing := set(str(method).split(",")).intersection(_purifier.methods()) - TWINS.keys():
        raise SettingError(f"{min(missing)} has no twin in PyTorch; {', '.join(TWINS)} have one")


def twin_of(method: str, record: dict[str, Any]) -> MeanOfDraws:
    check_twins(method)
    options = {key: record[key] for key in record.keys() & _models.OPTIONS}
    network = open_network(record["model"], options) if "model" in record else None

    def stage(name: str, settings: dict[str, Any]) -> Stage:
        return TWINS[name](network, **{key.replace("lambda", "lambda_"): value for key, value in settings.items()})

    stages = record.get("stages") or [{key: record[key] for key in record.keys() - NOT_OF_A_STAGE}]
    return MeanOfDraws(reduce(Chain, map(stage, method.split(","), stages)), record.get("draws", 1))
