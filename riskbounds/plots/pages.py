"""The whole figures that --plot and --plot-terms save, at the width of a paper's column."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riskbounds.guarantees.bounds import BoundReport
from riskbounds.plots import bounds, style
from riskbounds.plots.curves import Panel, along_n
from riskbounds.plots.legends import add_legend_below

# STIX comes with Matplotlib, and matches the Times of most proceedings.
_PAPER: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "figure.labelsize": 8,
    "figure.titlesize": 8,
    "legend.fontsize": 7,
}
_HEIGHT_INCHES = 2.4
_PANEL_INCHES = 1.25


@matplotlib.rc_context(_PAPER)
def bounds_page(report: BoundReport, *, details: bool = False) -> Figure:
    """The bounds; with `details`, all of them."""
    stations = along_n(report)
    figure, (ax,) = _grid([bounds.title(report)], bounds.N_LABEL)
    panel = Panel(ax, stations)
    bounds.draw_bounds(panel, bounds.chosen_looks(stations, "all" if details else None))
    add_legend_below(figure, panel.remarks())
    return figure


@matplotlib.rc_context(_PAPER)
def terms_page(report: BoundReport, *, details: bool = False) -> Figure:
    """A panel for the terms of each bound that `bounds_page` shows."""
    stations = along_n(report)
    names = list(bounds.chosen_looks(stations, "all" if details else None))
    if not names:
        return bounds_page(report)
    looks = bounds.term_looks(stations, names)
    figure, axes = _grid([style.literal(name, 24) for name in names], bounds.N_LABEL)
    for name, ax in zip(names, axes, strict=True):
        bounds.draw_terms(Panel(ax, stations), name, looks)
    figure.suptitle(bounds.title(report))
    add_legend_below(figure, {})
    return figure


def _grid(titles: Sequence[str], xlabel: str) -> tuple[Figure, list[Axes]]:
    """Titled panels on shared axes, two abreast."""
    columns = min(len(titles), 2)
    rows = math.ceil(len(titles) / columns)
    height = _HEIGHT_INCHES if columns == 1 else 0.6 + _PANEL_INCHES * rows
    figure = style.new_figure((style.COLUMN_INCHES, height))
    axes = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for ax in axes[-columns:]:
        ax.set_xlabel(xlabel)
    for ax in axes[::columns]:
        ax.set_ylabel(bounds.RISK_LABEL)
    if len(axes) > len(titles):
        axes.pop().remove()
        axes[-2].tick_params(labelbottom=True)
    for ax, title in zip(axes, titles, strict=True):
        style.prepared(ax).set_title(title, loc="left", pad=3)
    return figure, axes
