"""The evaluation as a call, for a model and images that are already in Python."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..models import open_differentiable
from ._data import as_images, columns_of
from ._evaluation import Evaluation
from ._plan import Plan
from ._report import comma_separated, latex, markdown, records, write_report
from ._results import frr_for
from ._tasks import task_of
from ._warnings import warnings_of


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


def name_of(model: Any) -> str:
    source = getattr(model, "source", model)
    return os.fspath(source) if isinstance(source, str | os.PathLike) else type(source).__name__


def run(
    model: Any,
    data: Any,
    *,
    task: str = "classification",
    rows: Sequence[str] = ("none", "balanced"),
    attacks: Sequence[str] = ("pgd:linf:8",),
    count: int | None = None,
    seed: int = 0,
    output: str | os.PathLike[str] | None = None,
    surrogates: Sequence[Any] = (),
    tuning: Any = None,
    hardened: Any = None,
    far: float = 0.001,
    frr: float | None = None,
    false_alarms: float = 0.01,
    cameras: bool = False,
    step_draws: int = 10,
    scored_draws: int | None = None,
    **options: Any,
) -> Report:
    """Attacks a copy of `model` behind each defence in `rows`. The keywords are the options of `iwmf-evaluate`.

    Args:
        model: A PyTorch module that returns class scores or embeddings, or all else that `iwmf.models` opens.
        data: A tuple of tensors or arrays, or a Dataset of such tuples. For classification it is `(images, labels)`,
            or images alone; for faces, `(enrolled, genuine)` or `(enrolled, genuine, impostor)`. Pixels are bytes, or
            floating from 0 to 1, and are rounded to 8 bits.
        output: A folder for the results and plots. A later call adds to it.
        surrogates: Other models, for the attack `transfer`. Modules are fed as `model` is.
        tuning: Other data, which calibrates guards and gives filters their best setting.
        hardened: What `iwmf.train.harden` made of the model, for the defences `hardened` and `hardened:guard`.
        **options: The `iwmf.models.ModelOptions`, such as `mean`, `std` and `device`.
    """
    rows, attacks = ([given] if isinstance(given, str) else list(given) for given in (rows, attacks))
    frr = frr_for(frr, task, Path(output) if output else None)
    plan = Plan(task, rows, attacks, count, seed, far, false_alarms, step_draws, scored_draws, frr, cameras)
    columns = columns_of(data)
    height, width = as_images(columns[0][:1]).shape[2:]
    with torch.random.fork_rng(), torch.enable_grad(), tempfile.TemporaryDirectory() as temporary:
        opened, others = open_differentiable(model, (height, width), **options), {}
        for place, each in enumerate(surrogates, 1):
            own = options if isinstance(each, torch.nn.Module) else {"device": opened.device}
            others[f"{name_of(each)} {place}"] = open_differentiable(each, (height, width), **own)
        copy = None if hardened is None else open_differentiable(hardened, opened.size, **opened.options.given())
        cases = task_of(task, opened, columns, far, frr)
        tuning = None if tuning is None else task_of(task, opened, columns_of(tuning), far, frr)
        keywords = {key: value for key, value in vars(plan).items() if key in (run.__kwdefaults__ or ())} | options
        call = f"iwmf.evaluate.run(model, data, {', '.join(f'{key}={value!r}' for key, value in keywords.items())})"
        setup = {"model": name_of(model), "folder": f"{len(cases.images)} images of {height} x {width}"}
        labels = {"labels": "given" if columns[1:] else None}
        results = Evaluation(plan, cases, tuning, others, Path(output or temporary), setup | labels, call, copy).run()
        if output:
            write_report(results)
        return Report(
            markdown(results), latex(results), comma_separated(results), records(results), warnings_of(results)
        )
