"""The report's tables, as cells of text."""

import math
from dataclasses import dataclass

import numpy as np

from ._figures import Figure
from ._results import CLEAN, Result, is_old, is_too_weak
from ._worst_case import Curve, curves_of, half_budget

UNITS = {"linf": "L-infinity, in levels of 255", "l2": "L2"}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def number(value: float, digits: int) -> str:
    """With this many significant digits, or all of a whole number, and never with an exponent."""
    return str(value) if isinstance(value, int) else np.format_float_positional(value, digits, False, False, "-")


def cell(figure: Figure | None) -> str:
    return "" if figure is None else "{:.1f} ({:.0f}–{:.0f})".format(*figure)


def note(result: Result) -> str:
    notes = {
        "old": is_old(result),
        "too weak": is_too_weak(result),
        "loss still rising": result.get("rising"),
        f"from {', '.join(result.get('surrogates') or ())}": result.get("surrogates"),
    }
    return ", ".join(text for text, applies in notes.items() if applies)


def lacks_interval(result: Result, name: str) -> bool:
    return name == "EER" and "revision" not in result  # the first release's was far too narrow


def figures_table(title: str, section: list[Result]) -> Table:
    def figure(result: Result, name: str) -> str:
        text = cell(result["figures"].get(name))
        return text.partition(" ")[0] if lacks_interval(result, name) else text

    def order(result: Result) -> tuple[list[str], float]:
        parts = result["attack"].partition("+")[0].split(":")
        return parts[:2], float(parts[2]) if parts[2:] else 0

    names = list(dict.fromkeys(name for result in section for name in result["figures"]))
    extras = [
        key
        for key in ("threshold", "threshold at the FAR", "least agreement", "steps", "smoothness")
        if any(result.get(key) for result in section)
    ]
    notes = ["note"] if any(map(note, section)) else []
    rows = [
        [result["attack"], result["row"], str(result["images"])]
        + [figure(result, name) for name in names]
        + [number(result[key], 4) if key in result else "" for key in extras]
        + [note(result) for _ in notes]
        for result in sorted(section, key=order)
    ]
    header = ["Attack", "Defence", "Images", *(name[0].upper() + name[1:] for name in names + extras + notes)]
    return Table(title, header, rows)


def cameras_table(clean: list[Result]) -> Table:
    measured = [{"same": each["figures"]["clean error"]} | each["cameras"] for each in clean]
    rows = [
        [each["row"], str(each["images"]), *map(cell, row.values())] for each, row in zip(clean, measured, strict=True)
    ]
    names = ["JPEG" if name == "jpeg" else name.capitalize() for row in measured[:1] for name in row]
    return Table("Clean error on other cameras", ["Defence", "Images", *names], rows)


def half_cell(curve: Curve) -> str:
    value, low, high = half_budget(curve.points)
    outside = {-math.inf: f"at most {curve.points[0].size:g}", math.inf: f"over {curve.points[-1].size:g}"}
    return f"{outside.get(value, number(value, 3))} ({max(low, 0):g}–{high:g})".replace("inf", "∞")


def worst_case_table(norm: str, curves: list[Curve]) -> Table:
    sizes, rows = sorted({point.size for curve in curves for point in curve.points}), []
    for curve in curves:
        cells = {point.size: cell(point.success) for point in curve.points}
        counts = sorted({point.images for point in curve.points})
        head = [curve.defence, curve.attacker, "–".join(map(str, dict.fromkeys([counts[0], counts[-1]])))]
        rows.append([*head, *(cells.get(size, "") for size in sizes), half_cell(curve)])
    header = ["Defence", "Attacker", "Images", *(f"{size:g}" for size in sizes), "Half succeed at"]
    return Table(f"The worst attack on each image, by budget ({UNITS[norm]})", header, rows)


def certified_table(certificates: list[Result]) -> Table:
    radii = np.linspace(0, max(max(result["radii"]) for result in certificates), 6)[:-1].round(2)
    rows = [
        [result["row"], str(result["images"]), str(result["draws"])]
        + [f"{100 * np.mean(np.array(result['radii']) > radius):.0f}" for radius in radii]
        for result in certificates
    ]
    return Table("Certified accuracy", ["Denoiser", "Images", "Draws", *(f"L2 {radius:g}" for radius in radii)], rows)


def tables_of(latest: list[Result]) -> list[Table]:
    clean = [result for result in latest if result["attack"] == CLEAN]
    attacked = [result for result in latest if result["attack"] != CLEAN and "figures" in result]
    curves, certificates = curves_of(latest), [result for result in latest if "radii" in result]
    tables = [
        figures_table("Clean images", clean),
        cameras_table([result for result in clean if "cameras" in result]),
        *(worst_case_table(norm, [curve for curve in curves if curve.norm == norm]) for norm in UNITS),
        figures_table("Successful attacks", attacked),
        *([certified_table(certificates)] if certificates else []),
    ]
    return [table for table in tables if table.rows]
