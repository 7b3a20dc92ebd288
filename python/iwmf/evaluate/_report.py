"""The report, as Markdown, LaTeX and CSV, and its pictures."""

import csv
import io
import re
from typing import Any

import numpy as np

from ._plots import plot_agreements, plot_budgets, plot_costs, plot_curves
from ._results import Results
from ._tables import lacks_interval, note, number, tables_of
from ._warnings import warnings_of
from ._worst_case import curves_of, half_budget

COLUMNS = ("defence", "attack", "images", "figure", "value", "low", "high", "note")
IN_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "∞": r"$\infty$",
    "`": "",
}
IN_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "-": "-{}", "[": "{[}", "*": "{*}"}
IN_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"}


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(text.replace("|", "\\|") for text in line) + " |" for line in lines)


def origin_of(results: Results) -> list[tuple[str, str]]:
    """What was measured, and by which commands."""
    setup, latest = results.setup, results.latest().values()

    def hashed(name: str, digest: str) -> str:
        return str(setup.get(name)) + (f" (hash {setup[digest]})" if digest in setup else "")

    facts = [("Model", hashed("model", "digest")), ("Data", hashed("folder", "data")), ("Slice", setup.get("slice"))]
    if setup["task"] == "classification":
        facts.append(("Labels", setup.get("labels") or "the model's own answers on the clean images"))
    else:
        facts.append(("False-accept rate", setup.get("far") and number(setup["far"], 6)))
        facts.append(("False rejection rate, at least", setup.get("frr")))
    facts.append(("Seed", setup.get("seed")))
    facts += [(key.capitalize(), result.get(key)) for key in ("versions", "command") for result in latest]
    return list(dict.fromkeys((name, str(value)) for name, value in facts if value is not None))


def markdown(results: Results) -> str:
    def code(text: str) -> str:
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"

    parts = [f"# {results.setup['task'].capitalize()}", *(f"**Warning.** {text}" for text in warnings_of(results))]
    parts.append("Errors in percent, with 95% intervals.")
    for each in tables_of(list(results.latest().values())):
        parts += [f"## {each.title}", table(each.header, each.rows)]
    parts += ["## Set-up", "\n".join(f"- {name}: {code(value)}" for name, value in origin_of(results))]
    return "\n\n".join(parts) + "\n"


def latex(results: Results) -> str:
    """Tables for `\\input`, which need no package. The warnings are text, and the set-up is a comment."""

    def escaped(text: str) -> str:
        return "".join(IN_LATEX.get(letter, letter) for letter in text)

    lines = [f"% {name}: {' '.join(value.splitlines())}" for name, value in origin_of(results)]
    lines += [rf"\par\textbf{{Warning.}} {escaped(text)}" for text in warnings_of(results)]
    for each in tables_of(list(results.latest().values())):
        header, *rows = (" & ".join(map(escaped, cells)) + r" \\" for cells in (each.header, *each.rows))
        lines += ["", r"\begin{table}\centering\small", rf"\caption{{{escaped(each.title)}. In percent.}}"]
        lines += [rf"\begin{{tabular}}{{ll{'r' * (len(each.header) - 2)}}}\hline", header, r"\hline", *rows]
        lines += [r"\hline\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def records(results: Results) -> list[dict[str, Any]]:
    """Every figure, with the keys of `COLUMNS`."""
    latest, rows = results.latest().values(), []
    for result in latest:
        head = result["row"], result["attack"], result["images"]
        for name, (value, *edges) in result.get("figures", {}).items():
            rows.append((*head, name, value, *([None] * 2 if lacks_interval(result, name) else edges), note(result)))
        rows += [(*head, f"clean error: {name}", *figure, "") for name, figure in result.get("cameras", {}).items()]
    for curve in curves_of(latest):
        for point in curve.points:
            head = curve.defence, f"worst:{curve.norm}:{point.size:g}", point.images
            rows.append((*head, curve.attacker, *point.success, f"strongest: {point.strongest}"))
        images = min(point.images for point in curve.points)
        rows.append((curve.defence, f"half:{curve.norm}", images, curve.attacker, *half_budget(curve.points), ""))
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def is_formula(cell: Any) -> bool:
    """A spreadsheet would run it."""
    return isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))


def comma_separated(results: Results) -> str:
    """Each line names its model, data and seed, so that several files can be joined."""
    shared = {"task": "task", "model": "model", "data": "folder", "seed": "seed"}
    writer = csv.DictWriter(text := io.StringIO(), [*COLUMNS, *shared, "versions", "command"], lineterminator="\n")
    writer.writeheader()
    latest = results.latest()
    for record in records(results):
        result = latest.get((record["defence"], record["attack"]), {})
        origin = {name: results.setup.get(key) for name, key in shared.items()}
        cells = record | origin | {key: result.get(key) for key in ("versions", "command")}
        writer.writerow({key: f"'{cell}" if is_formula(cell) else cell for key, cell in cells.items()})
    return text.getvalue()


def write_report(results: Results) -> str:
    folder, latest, text = results.file.parent, results.latest(), markdown(results)
    for name, content in (("md", text), ("tex", latex(results)), ("csv", comma_separated(results))):
        (folder / f"report.{name}").write_text(content, encoding="utf-8", errors="backslashreplace")
    plot_budgets(latest, results.setup["task"], "linf", folder / "budgets.png")
    plot_budgets(latest, results.setup["task"], "l2", folder / "budgets-l2.png")
    plot_agreements(latest, folder / "agreement.png")
    plot_costs(latest, folder / "costs.png")
    curves = {", ".join(key): (list(range(r["steps"])), r["curve"]) for key, r in latest.items() if r.get("curve")}
    plot_curves(curves, ("Step", "The attacker's loss"), folder / "curves.png")
    certified = {}
    for (defence, _), result in latest.items():
        if "radii" in result:
            radii = np.linspace(0, 1.05 * max(result["radii"]), 200)
            certified[defence] = list(radii), list(100 * (np.array(result["radii"])[:, None] > radii).mean(0))
    plot_curves(certified, ("L2 radius", "Certified accuracy, %"), folder / "certified.png")
    return text
