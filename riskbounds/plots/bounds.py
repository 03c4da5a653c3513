"""Bounds against n or an option, with any measured risks; and one bound's terms."""

from collections.abc import Iterable, Mapping, Sequence

from matplotlib.axes import Axes

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.guarantees.sample_sizes import SamplesReport
from riskbounds.plots import style, surfaces
from riskbounds.plots.charts import BoundChart, ChartPoint, Drawable
from riskbounds.plots.curves import Panel, remarks
from riskbounds.plots.legends import add_legend
from riskbounds.plots.looks import BOUND_LOOKS, TERM_LOOKS, Look, looks_for
from riskbounds.plots.measurements import draw_measurements
from riskbounds.theory.bounds.sharp import SHARP
from riskbounds.theory.evaluation import BoundValue

_ROUNDING = 1e-12
_TOTAL = Look("black", "-", "o")


def plot_bounds(
    report: Drawable, *, ax: Axes | None = None, names: Iterable[str] | str | None = None
) -> Axes:
    """Draw bounds against n or a swept option, with any measured risks and each curve's slope.

    `report` is a result of `bound`, `check` or `attack`; or a sweep, of `samples` too. `names` is a
    list of bounds or "all". By default they are the paper's, those that are best at some n, and
    your own. A slope is fitted to the curve's last decade.

    Where two quantities vary, there is a curve for each value of the one with fewer values; or,
    if both have more than six, a heat map. These show our best bound, unless you give `names`.

    Examples
    --------
    >>> import riskbounds
    >>> report = riskbounds.bound("logistic", n="1e2:1e6")
    >>> ax = riskbounds.plots.plot_bounds(report, names=["paper", "sharp"])
    >>> [line.get_label() for line in ax.lines]
    ['paper', 'sharp']
    """
    if isinstance(report, SamplesReport):
        raise InputError(
            "A result of samples has curves only with a `sweep`, unlike bound or check."
        )
    chart = BoundChart.of(report)
    looks, ax = chosen_looks(chart, names), style.prepared(ax)
    heights = surfaces.quantities(chart, None if names is None else list(looks))
    if len(chart.slices()) > surfaces.MOST_SLICES and heights:
        surfaces.draw_map(ax, chart, *next(iter(heights.items())))
        return ax
    if len(chart.axes) > 1:
        panels = surfaces.draw_families(ax, chart, heights)
    else:
        panels = [Panel(ax, chart.axes[0], chart.slices()[""])]
        draw_bounds(panels, looks)
    return _finished(ax, chart, chart.title(), panels)


def plot_terms(report: Drawable, name: str, *, ax: Axes | None = None) -> Axes:
    """Draw the terms that add up to one bound, against n or a swept option.

    `report` is a result of `bound` or `check`. If it varies with two quantities, the one with fewer
    values is held at its largest. A term is left out where it is zero.

    Examples
    --------
    >>> import riskbounds
    >>> ax = riskbounds.plots.plot_terms(riskbounds.bound("logistic", n="1e2:1e6"), "sharp")
    >>> ax.lines[0].get_label()
    'total'
    """
    chart = BoundChart.of(report)
    name = validation.choice("name", name, chart.points[0].entries)
    caption, points = list(chart.slices().items())[-1]
    panel = Panel(style.prepared(ax), chart.axes[0], points)
    draw_terms(panel, name, term_looks(points, [name]))
    title = ", ".join(filter(None, [style.literal(name), caption]))
    return _finished(panel.ax, chart, title, [panel])


def draw_bounds(panels: Sequence[Panel], looks: Mapping[str, Look]) -> None:
    """These bounds, and all that was measured, on panels that may share their axes."""
    for panel in panels:
        panel.bounds(looks)
        draw_measurements(panel, looks)
    # Shading fixes the limits, so it waits for the curves of every panel.
    for panel in panels:
        if not panel.ax.has_data():
            panel.ax.text(0.5, 0.5, "No bound applies.", transform=panel.ax.transAxes, ha="center")
        elif "n" in panel.points[0].place:
            panel.shade_vacuous()


def draw_terms(panel: Panel, name: str, looks: Mapping[str, Look]) -> None:
    """One bound, and those of these terms that it has."""
    panel.curve("total", (point.height(name) for point in panel.points), _TOTAL)
    for term, look in looks.items():
        panel.curve(style.literal(term), (_terms(p, name).get(term) for p in panel.points), look)


def term_looks(points: Sequence[ChartPoint], names: Iterable[str]) -> dict[str, Look]:
    """A look for each term of these bounds."""
    return looks_for((t for name in names for p in points for t in _terms(p, name)), TERM_LOOKS)


def chosen_looks(chart: BoundChart, names: Iterable[str] | str | None) -> dict[str, Look]:
    """The bounds to draw, each with a look that does not depend on that choice."""
    entries = [entry for point in chart.points for entry in point.entries.values()]
    looks = looks_for((entry.name for entry in entries), BOUND_LOOKS)
    wanted = {entry.name for entry in entries if entry.applies}
    if names is None:
        # `sharp` is the paper's bound too, with exact constants.
        wanted &= {SHARP.name, *(e.name for report in chart.reports for e in report.featured())}
    elif names != "all":
        listed = [names] if isinstance(names, str) else names
        wanted = {validation.choice("names", name, looks) for name in listed}
    return {name: look for name, look in looks.items() if name in wanted}


def _terms(point: ChartPoint, name: str) -> Mapping[str, float]:
    entry = point.entries.get(name)
    if not isinstance(entry, BoundValue):
        return {}
    # A term that is only rounding would stretch the axis.
    return {term: x for term, x in entry.terms.items() if x > _ROUNDING * (entry.value or 0)}


def _finished(ax: Axes, chart: BoundChart, title: str, panels: Sequence[Panel]) -> Axes:
    ax.set(xlabel=chart.axis_label(chart.axes[0]), ylabel=chart.height_label)
    ax.set_title(title, loc="left", fontsize=style.text_points(ax))
    add_legend(ax, remarks(panels))
    return ax
