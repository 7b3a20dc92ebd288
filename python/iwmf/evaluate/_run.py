"""The evaluation as a call, for a model and images that are already in Python."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..attacks import parse_attacks
from ..models import DifferentiableModel as Model
from ..models import checked_device, open_differentiable
from ._attacker import Circumstances
from ._errors import EvaluationError
from ._folders import as_images
from ._plan import Plan, carry_out, origin
from ._report import comma_separated, latex, markdown, records, write_report
from ._tasks import Classification, Task, Verification
from ._warnings import warnings_of

TASKS = ("classification", "impersonation", "dodging")


@dataclass(frozen=True, repr=False)
class Report:
    """It prints as its tables. `figures` has a dict for each number, which `pandas.DataFrame` takes."""

    markdown: str
    latex: str
    csv: str
    figures: list[dict[str, Any]]
    warnings: list[str]

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown


def is_batch(data: Any) -> bool:
    return isinstance(data, torch.Tensor | np.ndarray)


def columns_of(data: Any) -> list[Any]:
    """A batch, a tuple of batches, or a data set whose items are an image or a tuple, as one batch for each column."""
    if is_batch(data):
        return [data]
    if isinstance(data, tuple | list) and data and is_batch(data[0]) and data[0].ndim == 4:
        return list(data)
    if isinstance(data, torch.utils.data.DataLoader | str | os.PathLike):
        raise EvaluationError(
            "data must be tensors or a Dataset: give a loader's .dataset, and a folder to the command"
        )
    is_indexed = hasattr(data, "__len__") and not isinstance(data, torch.utils.data.IterableDataset)
    items = (data[index] for index in range(len(data))) if is_indexed else data
    rows = [item if isinstance(item, tuple | list) else [item] for item in items]
    try:
        columns = [np.stack([np.asarray(value) for value in column]) for column in zip(*rows, strict=True)]
    except ValueError as error:
        raise EvaluationError(f"the data set's images must all have one size: {error}") from error
    if not columns or any(column.dtype.kind not in "iuf" for column in columns):
        raise EvaluationError(
            "the data set must have items, and each must be an image or a tuple of images and numbers"
        )
    return columns


def task_of(name: str, model: Model, columns: list[Any], far: float) -> Task:
    if name == "classification":
        return Classification(model, columns[0], columns[1] if columns[1:] else None)
    roles = [as_images(column, "data") for column in columns]
    if len(roles) not in (2, 3) or len({role.shape for role in roles}) != 1 or len(roles[0]) < 2:
        raise EvaluationError(f"{name} needs enrolled and genuine photos, of one size, for two or more people")
    return Verification(model, [*roles, roles[1].roll(-1, 0)][:3], far, name == "dodging")


def run(
    model: torch.nn.Module,
    data: Any,
    *,
    task: str = "classification",
    rows: Sequence[str] = ("none", "balanced"),
    attacks: Sequence[str] = ("pgd:linf:8",),
    mean: float | Sequence[float] = 0,
    std: float | Sequence[float] = 1,
    count: int | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    output: str | os.PathLike[str] | None = None,
    surrogates: Sequence[torch.nn.Module] = (),
    tuning: Any = None,
    far: float = 0.001,
    false_alarms: float = 0.01,
    step_draws: int = 10,
    scored_draws: int | None = None,
) -> Report:
    """Attacks a copy of `model` behind each of the `rows`. The keywords are the options of `iwmf-evaluate`.

    Args:
        model: Takes N x 3 x H x W, after `mean` and `std`, and returns class scores or embeddings.
        data: A tuple of tensors or arrays, or a Dataset of such tuples. For classification it is `(images, labels)`,
            or images alone; for faces, `(enrolled, genuine)` or `(enrolled, genuine, impostor)`. Pixels are bytes, or
            floating from 0 to 1, and are rounded to 8 bits.
        output: A folder for the results and plots. A later call adds to it.
        surrogates: Other models, for the attack `transfer`. They take the same input as `model`.
        tuning: Other data, which calibrates guards and gives filters their best setting.
    """
    if task not in TASKS:
        raise EvaluationError(f"the task must be one of {', '.join(TASKS)}, but is {task!r}")
    if not all(isinstance(each, torch.nn.Module) for each in (model, *surrogates)):
        raise EvaluationError("the model and each surrogate must be a torch.nn.Module")
    for name, whole in {"count": count, "step_draws": step_draws, "scored_draws": scored_draws}.items():
        if whole is not None and not (isinstance(whole, int) and whole > 0):
            raise EvaluationError(f"{name} must be a whole number above 0, but is {whole!r}")
    means, deviations = (np.ravel(values).astype(float).tolist() for values in (mean, std))
    if not {len(means), len(deviations)} <= {1, 3} or min(deviations) <= 0 or not 0 < far < 1:
        raise EvaluationError("mean and std take one value or three, std must be above 0, and far between 0 and 1")
    rows, attacks = ([given] if isinstance(given, str) else list(given) for given in (rows, attacks))
    plan = Plan(rows, [each for text in attacks for each in parse_attacks(text)], count, step_draws, scored_draws)
    columns, where = columns_of(data), checked_device(device)
    height, width = as_images(columns[0][:1], "data").shape[2:]

    def wrapped(module: torch.nn.Module) -> Model:
        return open_differentiable(module, (height, width), mean=means, std=deviations, device=where)

    with torch.random.fork_rng(), torch.enable_grad(), tempfile.TemporaryDirectory() as temporary:
        cases = task_of(task, wrapped(model), columns, far)
        options = {"task": task, "rows": rows, "attacks": attacks, "mean": means, "std": deviations, "count": count}
        options |= {"seed": seed, "far": far, "false_alarms": false_alarms}
        options |= {"step_draws": step_draws, "scored_draws": scored_draws}
        call = f"iwmf.evaluate.run(model, data, {', '.join(f'{key}={value!r}' for key, value in options.items())})"
        others = {f"{type(each).__name__} {place}": wrapped(each) for place, each in enumerate(surrogates, 1)}
        tuning_cases = None if tuning is None else task_of(task, cases.model, columns_of(tuning), far)
        given = Circumstances(seed, None, others, tuning_cases, false_alarms, origin(call, where))
        setup = {key: options[key] for key in ("task", "mean", "std", "far", "step_draws", "seed")}
        setup |= {"model": type(model).__name__, "weights": cases.model.digest, "data": cases.digest()}
        setup |= {"folder": f"{len(cases.images)} images of {height} x {width}"}
        setup |= {"labels": "given" if columns[1:] else None}
        results = carry_out(plan, cases, Path(output or temporary), setup, given).results
        if output:
            write_report(results)
        return Report(
            markdown(results), latex(results), comma_separated(results), records(results), warnings_of(results)
        )
