"""The report's pictures."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Plot
from matplotlib.lines import Line2D

from ._results import CLEAN, Result, is_too_weak
from ._tables import UNITS
from ._worst_case import ANY, ATTACKERS, attacks_in, curves_of

SUCCESS = {"impersonation": "Impostors accepted", "dodging": "Not recognised", "classification": "Wrong answers"}
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for the colour-blind
KINDS = {
    "fgsm": "FGSM",
    "grey": "Grey FGSM",
    "pgd": "PGD",
    "apgd": "Auto-PGD",
    "square": "Square",
    "query": "Square, on the guard",
}
KINDS |= {"transfer": "Transferred", "bpda": "BPDA", "smooth": "Low-frequency", "exact": "Exact gradients"}
LINES = dict(zip(ATTACKERS, ("-", "--", ":"), strict=True))


def plain(text: str) -> str:
    """Wrapped, since a defence with many options would leave its legend no room for the plot."""
    wrapped = textwrap.fill(text, 28, break_on_hyphens=False)
    return wrapped.replace("$", r"\$")  # or it would be read as mathematics


def plot_costs(latest: dict[tuple[str, str], Result], file: Path) -> None:
    """A panel for each attack: how often it succeeds, against what the defence costs on clean images."""
    latest = {key: result for key, result in latest.items() if not is_too_weak(result)}
    attacks = sorted({attack for (_, attack), result in latest.items() if "one draw" in result.get("figures", {})})
    defences = [defence for defence, attack in latest if attack == CLEAN]
    if not attacks:
        return
    columns = min(3, len(attacks))
    lines = -(-len(attacks) // columns)
    plot = Plot((4 * columns + 2, 3.5 * lines), layout="constrained")
    marks = {}
    for place, attack in enumerate(attacks, 1):
        axes = plot.add_subplot(lines, columns, place, title=attack, ylim=(-3, 103))
        axes.set(xlabel="Clean error, %", ylabel="Successful attacks, %")
        for index, defence in enumerate(defences):
            if (defence, attack) in latest:
                x, (y, low, high) = (
                    latest[defence, CLEAN]["figures"]["clean error"][0],
                    latest[defence, attack]["figures"]["one draw"],
                )
                style = {"color": f"C{index % 10}", "marker": "osD^"[index // 10 % 4], "elinewidth": 0.6}
                marks[plain(defence)] = axes.errorbar(x, y, [[y - low], [high - y]], **style)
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


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)


def plot_budgets(latest: dict[tuple[str, str], Result], task: str, norm: str, file: Path) -> None:
    """The worst case against the budget: a colour for each defence, and a kind of line for each attacker."""
    curves = [curve for curve in curves_of(latest.values()) if curve.norm == norm]
    if not any(len(curve.points) > 1 for curve in curves):
        return
    defences = list(dict.fromkeys(curve.defence for curve in curves if curve.defence != "none"))
    colours = {"none": "0.35"} | {defence: COLOURS[index % len(COLOURS)] for index, defence in enumerate(defences)}
    plot = Plot((8.4, 4), layout="constrained")
    axes = plot.add_subplot(xlabel=f"The attack's budget ({UNITS[norm]})", ylabel=f"{SUCCESS[task]}, %", ylim=(-2, 102))
    for curve in curves:
        clean = latest[curve.defence, CLEAN]["figures"]
        start = (0, 0, 0) if task == "impersonation" else clean.get("unsuspected error", clean["clean error"])
        sizes = [0, *(point.size for point in curve.points)]
        values, lows, highs = zip(start, *(point.success for point in curve.points), strict=True)
        style = {"color": colours[curve.defence], "linewidth": 2 if curve.attacker == ANY else 1.5, "markersize": 4}
        axes.plot(sizes, values, "o" + LINES[curve.attacker], markevery=slice(1, None), **style)
        if curve.attacker == ANY:
            axes.fill_between(sizes, lows, highs, color=colours[curve.defence], alpha=0.1, linewidth=0)
    axes.set(xlim=(0, None), xticks=sorted({0, *(point.size for curve in curves for point in curve.points)}))
    axes.set_yticks(range(0, 101, 25))
    tidy(axes)
    names = {
        defence: plain("no defence" if defence == "none" else defence)
        for defence in (curve.defence for curve in curves)
    }
    attackers = [name for name in ATTACKERS if any(curve.attacker == name for curve in curves)]
    handles = [
        Line2D([], [], linestyle="", label=r"$\bf{Defence}$"),
        *(Line2D([], [], color=colours[defence], linewidth=2.5, label=name) for defence, name in names.items()),
        Line2D([], [], linestyle="", label="\n" + r"$\bf{Attacker}$"),
        *(Line2D([], [], color="0.2", linestyle=LINES[name], label=textwrap.fill(name, 20)) for name in attackers),
    ]
    plot.legend(handles=handles, loc="outside right upper", frameon=False)
    plot.savefig(file, dpi=110)


def plot_agreements(latest: dict[tuple[str, str], Result], file: Path) -> None:
    """A panel for each guard: clean images, and each kind of attack at the budget nearest to 8/255."""
    guards = [result for result in latest.values() if "calibration" in result]
    if not guards:
        return
    plot = Plot((8.4, 3.6 * len(guards)), layout="constrained")
    for axes, clean in zip(plot.subplots(len(guards), squeeze=False)[:, 0], guards, strict=True):
        made = [pair for pair in attacks_in(latest.values()) if pair[1]["row"] == clean["row"]]
        made.sort(key=lambda pair: (pair[0].norm == "linf", -abs(pair[0].size - 8)))
        nearest = {attack.kind: (attack, result) for attack, result in made}
        shown, names = [clean], ["Clean"]
        for attack, result in (nearest[kind] for kind in KINDS if kind in nearest):
            budget = f"{attack.size:g}/255" if attack.norm == "linf" else f"L2 {attack.size:g}"
            shown, names = [*shown, result], [*names, f"{KINDS[attack.kind]}, {budget}"]
        agreements = np.concatenate([result["agreements"] for result in shown])
        places = np.repeat(np.arange(len(shown)), [len(result["agreements"]) for result in shown])
        places = places + np.random.default_rng(0).uniform(-0.3, 0.3, len(places))
        least = clean["least agreement"]
        for colour, (name, chosen) in enumerate(
            {"agrees": agreements >= least, "suspected": agreements < least}.items()
        ):
            if chosen.any():
                style = {"color": COLOURS[colour], "alpha": 0.65, "linewidths": 0}
                axes.scatter(agreements[chosen], places[chosen], 14, label=name, **style)
        axes.axvline(least, color="0.2", linestyle="--", linewidth=1)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, markerscale=1.6)
        axes.set(xlabel="Agreement between the model's outputs before and after purification")
        axes.set_ylabel(plain(clean["row"]) * (len(guards) > 1))
        axes.set_yticks(range(len(shown)), names)
        axes.set_ylim(len(shown) - 0.5, -0.5)
        tidy(axes)
    plot.savefig(file, dpi=110)
