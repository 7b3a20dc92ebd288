"""Randomised smoothing: Cohen, Rosenfeld and Kolter, 2019."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._arguments import filled, real, run_options
from ._errors import ModelError, SettingError
from ._images import Array, one_image
from ._networks import ModelSource
from ._purifier import Purifier, network_of

T = TypeVar("T")


class Certificate(NamedTuple):
    """What `certify` found."""

    answer: Any
    """The decision that is given most often, or None if the samples disagree too often to tell."""
    radius: float
    """No change of a smaller L2 norm, with pixels from 0 to 1, alters that answer."""
    probability: float
    """A lower bound on the chance that one sample gives it."""
    votes: int
    """How many of the samples gave it."""


def certify(
    image: T,
    decide: Callable[[T], Any],
    *,
    sigma: float | None = None,
    draws: int | None = None,
    selection_draws: int | None = None,
    alpha: float | None = None,
    model: "ModelSource | Purifier" = "builtin",
    seed: int | None = None,
    threads: int | None = None,
    layout: str | None = None,
    order: str = "rgb",
    **model_options: Any,
) -> Certificate:
    """Adds noise to one image many times, denoises each sample, and certifies the decision that most of them get.

    Args:
        image: As a `Purifier` takes it, without alpha.
        decide: Your model. It gets each sample in the image's own type and layout, and returns one label.
        sigma: The noise, with pixels from 0 to 1 (0.25). More allows a larger radius, and harms the samples more.
        draws: The samples that are counted. More allow a larger radius.
        selection_draws: Those that choose the answer first.
        alpha: The chance that the certificate is wrong.
        model: As in `Purifier`, or a `Purifier`, whose network is then not opened again.

    A setting that is None has the library's default. The other keywords are those of `Purifier` and its call.
    """
    if not callable(decide):
        raise SettingError(f"decide must be a function from an image to a label, but is a {type(decide).__name__}")
    given = one_image(image, layout, order)
    settings = filled(_native.CertifySettings(), draws=draws, selection_draws=selection_draws, alpha=alpha)
    opened, network = network_of(model, model_options)
    opened.warn_if_shrunk(given.batch)
    answers: list[Any] = []

    def number_of_answer(sample: Array) -> int:
        answer = decide(given.like_given(sample[None]))
        if answer is None or any(length != 1 for length in getattr(answer, "shape", ())):
            got = "None" if answer is None else f"an array of shape {tuple(answer.shape)}"
            raise ModelError(f"decide must return one label, such as the argmax of the scores, but returned {got}")
        try:
            return answers.index(answer)
        except ValueError:
            answers.append(answer)
            return len(answers) - 1

    noise = None if sigma is None else real("sigma", sigma)
    options = run_options(seed, [0], threads)
    number, *figures = _native.certify(network, given.floats(), number_of_answer, noise, settings, options)
    return Certificate._make([None if number is None else answers[number], *figures])
