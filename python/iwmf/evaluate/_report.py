"""Tables in Markdown, and plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Plot

from ._figures import Figure
from ._results import CLEAN, Result, Results


def cell(figure: Figure | None) -> str:
    return "" if figure is None else "{:.1f} ({:.0f}–{:.0f})".format(*figure)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(text.replace("|", "\\|") for text in line) + " |" for line in lines)


def radius_table(certificates: list[Result]) -> str:
    radii = np.linspace(0, max(max(result["radii"]) for result in certificates), 6)[:-1].round(2)
    rows = [
        [result["row"], str(result["images"]), str(result["draws"])]
        + [f"{100 * np.mean(np.array(result['radii']) > radius):.0f}" for radius in radii]
        for result in certificates
    ]
    return table(["Denoiser", "Images", "Draws", *(f"L2 {radius:g}" for radius in radii)], rows)


def markdown(results: Results) -> str:
    latest = list(results.latest().values())
    clean = [result for result in latest if result["attack"] == CLEAN]
    attacked = [result for result in latest if result["attack"] != CLEAN and "figures" in result]
    parts = [f"# {results.setup['task'].capitalize()}", "Errors in percent, with 95% intervals."]
    for title, section in (("Clean images", clean), ("Successful attacks", attacked)):
        names = list(dict.fromkeys(name for result in section for name in result["figures"]))
        extras = [key for key in ("threshold", "steps") if any(result.get(key) for result in section)]
        rows = [
            [result["attack"], result["row"], str(result["images"])]
            + [cell(result["figures"].get(name)) for name in names]
            + [f"{result[key]:.4g}" for key in extras]
            for result in sorted(section, key=lambda result: result["attack"])
        ]
        header = ["Attack", "Defence", "Images", *(name[0].upper() + name[1:] for name in names + extras)]
        parts += [f"## {title}", table(header, rows)] if rows else []
    if certificates := [result for result in latest if "radii" in result]:
        parts += ["## Certified accuracy", radius_table(certificates)]
    return "\n\n".join(parts) + "\n"


def plain(text: str) -> str:
    return text.replace("$", r"\$")  # or it would be read as mathematics


def plot_costs(latest: dict[tuple[str, str], Result], file: Path) -> None:
    """A panel for each attack: how often it succeeds, against what the defence costs on clean images."""
    attacks = sorted({attack for (_, attack), result in latest.items() if "one draw" in result.get("figures", {})})
    rows = [row for row, attack in latest if attack == CLEAN]
    if not attacks:
        return
    columns = min(3, len(attacks))
    lines = -(-len(attacks) // columns)
    plot = Plot((4 * columns + 2, 3.5 * lines), layout="constrained")
    marks = {}
    for place, attack in enumerate(attacks, 1):
        axes = plot.add_subplot(lines, columns, place, title=attack, ylim=(-3, 103))
        axes.set(xlabel="Clean error, %", ylabel="Successful attacks, %")
        for index, row in enumerate(rows):
            if (row, attack) in latest:
                x, (y, low, high) = (
                    latest[row, CLEAN]["figures"]["clean error"][0],
                    latest[row, attack]["figures"]["one draw"],
                )
                style = {"color": f"C{index % 10}", "marker": "osD^"[index // 10 % 4], "elinewidth": 0.6}
                marks[plain(row)] = axes.errorbar(x, y, [[y - low], [high - y]], **style)
    plot.legend(marks.values(), marks.keys(), loc="outside right upper")
    plot.savefig(file, dpi=90)


def plot_curves(
    curves: Mapping[str, tuple[Sequence[float], Sequence[float]]], labels: tuple[str, str], file: Path
) -> None:
    if not curves:
        return
    plot = Plot((8, 4.5), layout="constrained")
    axes = plot.add_subplot(xlabel=labels[0], ylabel=labels[1])
    for name, (x, y) in curves.items():
        axes.plot(x, y, label=plain(name))
    plot.legend(loc="outside right upper")
    plot.savefig(file, dpi=90)


def write_report(results: Results) -> str:
    folder, latest, text = results.file.parent, results.latest(), markdown(results)
    (folder / "report.md").write_text(text, encoding="utf-8")
    plot_costs(latest, folder / "costs.png")
    curves = {", ".join(key): (list(range(r["steps"])), r["curve"]) for key, r in latest.items() if "curve" in r}
    plot_curves(curves, ("Step", "The attacker's loss"), folder / "curves.png")
    certified = {}
    for (row, _), result in latest.items():
        if "radii" in result:
            radii = np.linspace(0, 1.05 * max(result["radii"]), 200)
            certified[row] = list(radii), list(100 * (np.array(result["radii"])[:, None] > radii).mean(0))
    plot_curves(certified, ("L2 radius", "Certified accuracy, %"), folder / "certified.png")
    return text
