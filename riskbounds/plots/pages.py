"""The whole figures that --plot and --plot-terms save, at the width of a paper's column."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riskbounds.core import validation
from riskbounds.plots import bounds, style, surfaces
from riskbounds.plots.charts import BoundChart, Drawable
from riskbounds.plots.curves import Panel, remarks
from riskbounds.plots.legends import add_legend_below

if TYPE_CHECKING:
    from riskbounds.theorems.report import RefereeReport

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
def bounds_page(report: Drawable, curves: Any = "") -> Figure:
    """The bounds, in a panel for each value of any second quantity."""
    chart = BoundChart.of(report)
    slices = chart.slices()
    if len(slices) > surfaces.MOST_SLICES:
        return _maps_page(chart, _names(chart, curves))
    figure, axes = _grid(chart, list(slices))
    panels = [
        Panel(ax, chart.axes[0], each) for ax, each in zip(axes, slices.values(), strict=True)
    ]
    bounds.draw_bounds(panels, bounds.chosen_looks(chart, _names(chart, curves)))
    add_legend_below(figure, remarks(panels))
    return figure


@matplotlib.rc_context(_PAPER)
def terms_page(report: Drawable, curves: Any = "") -> Figure:
    """A panel for the terms of each bound that `bounds_page` shows."""
    chart = BoundChart.of(report)
    names = list(bounds.chosen_looks(chart, _names(chart, curves)))
    if not names:
        return bounds_page(report)
    caption, points = list(chart.slices().items())[-1]
    looks = bounds.term_looks(points, names)
    figure, axes = _grid(chart, [style.literal(name, 24) for name in names], caption)
    for name, ax in zip(names, axes, strict=True):
        bounds.draw_terms(Panel(ax, chart.axes[0], points), name, looks)
    add_legend_below(figure, {})
    return figure


@matplotlib.rc_context(_PAPER)
def referee_page(report: "RefereeReport", curves: Any = "") -> Figure:
    """The witness's failure probability, if there is one, above the statement's value."""
    # The other pages need not wait for the prover to load.
    from riskbounds.plots.theorems import plot_failure, plot_statement

    fails = report.witness is not None and report.witness.delta is not None
    panels: list[Callable[..., Axes]] = (
        [plot_failure, plot_statement] if fails else [plot_statement]
    )
    figure = style.new_figure((style.COLUMN_INCHES, _HEIGHT_INCHES * len(panels)))
    for draw, ax in zip(panels, figure.subplots(len(panels), squeeze=False).flat, strict=True):
        draw(report, ax=ax)
    return figure


def _names(chart: BoundChart, curves: Any) -> list[str] | str | None:
    """From the flag: nothing, "all", or names in a list or between commas."""
    if not curves or curves == "all":
        return curves or None
    known = dict.fromkeys(name for point in chart.points for name in point.entries)
    listed = curves if isinstance(curves, list) else str(curves).split(",")
    return [validation.choice("curves", str(name).strip(), known) for name in listed]


def _maps_page(chart: BoundChart, names: list[str] | str | None) -> Figure:
    heights = surfaces.quantities(chart, names if isinstance(names, list) else None)
    if not heights:
        figure, (ax,) = _grid(chart, [""])
        ax.text(0.5, 0.5, "No bound holds on all data.", transform=ax.transAxes, ha="center")
        return figure
    figure = style.new_figure((style.COLUMN_INCHES, _HEIGHT_INCHES * len(heights)))
    axes = figure.subplots(len(heights), squeeze=False).flat
    for ax, (name, height) in zip(axes, heights.items(), strict=True):
        surfaces.draw_map(style.prepared(ax), chart, name, height)
    add_legend_below(figure, {})
    return figure


def _grid(chart: BoundChart, titles: Sequence[str], fixed: str = "") -> tuple[Figure, list[Axes]]:
    """Titled panels on shared axes, two abreast."""
    columns = min(len(titles), 2)
    rows = math.ceil(len(titles) / columns)
    height = _HEIGHT_INCHES if columns == 1 else 0.6 + _PANEL_INCHES * rows
    figure = style.new_figure((style.COLUMN_INCHES, height))
    axes = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for ax in axes[-columns:]:
        ax.set_xlabel(chart.axis_label(chart.axes[0]))
    for ax in axes[::columns]:
        ax.set_ylabel(chart.height_label)
    if len(axes) > len(titles):
        axes.pop().remove()
        axes[-2].tick_params(labelbottom=True)
    for ax, title in zip(axes, titles, strict=True):
        style.prepared(ax).set_title(title or chart.title(), loc="left", pad=3)
    if any(titles):
        figure.suptitle(chart.title(fixed))
    return figure, axes
