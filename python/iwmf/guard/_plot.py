"""A calibration's score distributions and ROC curves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure


def plot_scores(verification: dict[str, Any]) -> Figure:
    figure = Figure((10, 3.8), layout="constrained")
    left = figure.add_subplot(121, xlabel="Cosine with the template", ylabel="Density")
    right = figure.add_subplot(122, xlabel="False accept rate", ylabel="False rejection rate, %", xscale="log")
    for name, key, colour in (("Purified", "score", "C0"), ("Raw", "raw_score", "C1")):
        genuine, impostor = (
            np.divide(bins, sum(bins)) for bins in map(verification[f"{key}s"].get, ("genuine", "impostor"))
        )
        edges = np.linspace(-1, 1, len(genuine) + 1)
        for shares, kind, style in ((genuine, "genuine", "-"), (impostor, "impostor", ":")):
            left.stairs(shares * len(shares) / 2, edges, color=colour, linestyle=style, label=f"{name}, {kind}")
        left.axvline(verification[f"{key}_threshold"], color=colour, linewidth=0.8)
        accepts, rejects = impostor[::-1].cumsum()[::-1], genuine.cumsum() - genuine  # for a threshold at each edge
        right.plot(accepts[accepts > 0], 100 * rejects[accepts > 0], color=colour, label=f"{name} score alone")
    left.set_xlim(edges[np.flatnonzero(impostor)[0]] - 0.05, 1)
    right.axhline(100 * verification["genuine_rejected"]["value"], color="k", linewidth=0.8, label="The whole guard")
    left.legend(frameon=False), right.legend(frameon=False)
    return figure
