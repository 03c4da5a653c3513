"""Results that vary with two quantities at once: as families of curves, or as a heat map."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator, NullFormatter

from riskbounds.plots import style
from riskbounds.plots.charts import BoundChart, ChartPoint, label
from riskbounds.plots.curves import Panel, mark_violations, positive, scale_axis
from riskbounds.plots.looks import Look

Height: TypeAlias = Callable[[ChartPoint], float | None]

MOST_SLICES = 6
_MARKERS = "oDs^Px"
_DASHES = ("-", "--", ":", "-.")


def quantities(chart: BoundChart, names: Sequence[str] | None) -> dict[str, Height]:
    """These bounds; or by default our best one, the user's, and the measured risk."""
    entries = {e.name: e for p in chart.points for e in p.entries.values() if e.applies}
    chosen = [e for e in entries.values() if (e.name in names if names else not e.proven)]
    heights: dict[str, Height] = {label(e): partial(ChartPoint.height, name=e.name) for e in chosen}
    if names is None:
        heights = {"our best bound": ChartPoint.guarantee, **heights, "measured Gibbs": _measured}
    return {
        name: height
        for name, height in heights.items()
        if not np.isnan(positive(map(height, chart.points))).all()
    }


def draw_families(ax: Axes, chart: BoundChart, heights: Mapping[str, Height]) -> list[Panel]:
    """A colour and a marker for each slice, and dashes for each quantity."""
    panels = []
    slices = zip(chart.slices().items(), style.COLOURS, _MARKERS, strict=False)
    for (caption, points), colour, marker in slices:
        panels.append(panel := Panel(ax, chart.axes[0], points))
        for (name, height), dashes in zip(heights.items(), itertools.cycle(_DASHES)):
            panel.curve(f"{caption}: {name}", map(height, points), Look(colour, dashes, marker))
    return panels


def draw_map(ax: Axes, chart: BoundChart, name: str, height: Height) -> None:
    """One quantity over the first two axes, at the largest value of any third."""
    caption, points = list(chart.slices(along=2).items())[-1]
    across, up = chart.axes[:2]
    xs, ys = (np.unique([float(p.place[axis]) for p in points]) for axis in (across, up))
    places = [(float(p.place[across]), float(p.place[up])) for p in points]
    known = dict(zip(places, positive(map(height, points)), strict=True))
    grid = np.array([[known.get((x, y), np.nan) for x in xs] for y in ys])
    ax.grid(visible=False)
    ax.set(xlabel=chart.axis_label(across), ylabel=chart.axis_label(up))
    ax.set_title(chart.title(caption), loc="left", fontsize=style.text_points(ax))
    if np.isnan(grid).all():
        return
    # Viridis keeps its order in grey.
    mesh = ax.pcolormesh(_edges(xs), _edges(ys), grid, norm=LogNorm(), cmap="viridis_r", ec="face")
    for which, values in (("x", xs), ("y", ys)):
        scale_axis(ax, which, values)
    bar = ax.figure.colorbar(mesh, ax=ax, pad=0.02)
    bar.set_label(f"{chart.height_label}: {name}", fontsize=style.text_points(ax))
    if np.nanmax(grid) < 30 * np.nanmin(grid):
        bar.ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        bar.ax.yaxis.set_major_formatter(lambda value, _: style.number(value))
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    bar.ax.tick_params(which="both", labelsize=style.text_points(ax) - 1)
    row, column = np.unravel_index(np.nanargmin(grid), grid.shape)
    ax.plot(xs[column], ys[row], "w*", markeredgecolor="black", markersize=8, label="least")
    violated = (any(map(point.violates, point.entries)) for point in points)
    mark_violations(ax, list(itertools.compress(places, violated)))


def _measured(point: ChartPoint) -> float | None:
    return point.fits[0].gibbs.value if point.fits else None


def _edges(centres: np.ndarray) -> np.ndarray:
    """The borders of the cells, midway on the axis's own scale."""
    logarithmic = centres[0] > 0
    spaced = np.log(centres) if logarithmic else centres
    padded = np.pad(spaced, 1, "reflect", reflect_type="odd")
    middles = (padded[1:] + padded[:-1]) / 2
    return np.asarray(np.exp(middles) if logarithmic else middles)
