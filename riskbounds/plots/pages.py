"""The whole figures that --plot and --plot-terms save."""

import math
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from riskbounds.guarantees.bounds import BoundReport
from riskbounds.plots.bounds import applying, plot_bounds, plot_terms, title
from riskbounds.plots.style import new_figure

_BELOW: dict[str, Any] = {"loc": "outside lower center", "ncols": 3, "frameon": False}


def bounds_page(report: BoundReport) -> Figure:
    figure = new_figure((7.6, 4.2))
    plot_bounds(report, ax=figure.subplots())
    return figure


def terms_page(report: BoundReport) -> Figure:
    """A panel for each bound that applies, on shared axes."""
    names = list(applying(report))
    if not names:
        return bounds_page(report)
    columns = min(len(names), 2)
    rows = math.ceil(len(names) / columns)
    figure = new_figure((4.2 * columns, 3.0 * rows + 0.6))
    first = None
    keys: dict[object, Line2D] = {}
    for place, name in enumerate(names, start=1):
        ax = figure.add_subplot(rows, columns, place, sharex=first, sharey=first)
        first = first or ax
        plot_terms(report, name, ax=ax)
        keys |= {line.get_label(): line for line in ax.get_lines()}
        ax.legend().remove()
    figure.legend(handles=keys.values(), **_BELOW)
    figure.suptitle(f"The terms of each bound: {title(report)}")
    return figure
