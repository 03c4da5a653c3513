"""Curves against n or an option, each with its slope or the place where it is least."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from riskbounds.core.validation import Array
from riskbounds.plots import style
from riskbounds.plots.charts import ChartPoint, label
from riskbounds.plots.looks import Look

MARKER_POINTS = 3.5
_MOST_MARKERS = 7
_SHORT_RANGE = 30


@dataclass
class Panel:
    """Axes with `along` across and a logarithmic height."""

    ax: Axes
    along: str
    points: Sequence[ChartPoint]
    slopes: dict[str, float] = field(default_factory=dict)
    minima: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ax.set_yscale("log")
        scale_axis(self.ax, "x", self.xs)

    @property
    def xs(self) -> Array:
        return np.array([point.place[self.along] for point in self.points], dtype=float)

    def curve(self, name: str, heights: Iterable[float | None], look: Look) -> None:
        """A line through a height at each point, with gaps where it is missing or 0."""
        ys = positive(heights)
        shown = np.flatnonzero(~np.isnan(ys))
        if not len(shown):
            return
        # Markers are staggered, so that curves which coincide still show both of theirs.
        stride = -(-len(shown) // _MOST_MARKERS)
        marked = shown[len(self.ax.lines) % stride :: stride].tolist()
        sizes: dict[str, Any] = {"markevery": marked, "markersize": MARKER_POINTS, "linewidth": 1.1}
        self.ax.plot(self.xs, ys, label=name, **look.line, **sizes)
        self.note_slope(name, ys)
        least = int(np.nanargmin(ys))
        if self.along != "n" and ys[least] < 0.999 * min(ys[shown[0]], ys[shown[-1]]):
            self.minima[name] = self.xs[least]
            self.ax.plot(self.xs[least], ys[least], "|", color=look.colour, markersize=11)

    def bounds(self, looks: Mapping[str, Look]) -> None:
        """A curve for each of these bounds, and a cross wherever one is violated."""
        for name, look in looks.items():
            entries = (point.entries.get(name) for point in self.points)
            if first := next((entry for entry in entries if entry and entry.applies), None):
                self.curve(label(first), (p.height(name) for p in self.points), look)
        violated = [
            (x, height)
            for x, point in zip(self.xs, self.points, strict=True)
            for name in looks
            if point.violates(name) and (height := point.height(name) or 0) > 0
        ]
        mark_violations(self.ax, violated)

    def shade_vacuous(self) -> None:
        """Shade what lies above the loss's spread, if a bound comes near it. Call this last."""
        constants = (point.report.constants for point in self.points)
        ranges = positive(each["loss_range"] or each.get("spread") for each in constants)
        low, high = self.ax.get_ylim()
        if not (self.ax.has_data() and (ranges < 3 * high).any()):
            return
        high = max(high, 3 * np.nanmin(ranges))
        # A bound on the unsmoothed loss has no range to exceed.
        exempt = any(e.applies and e.unsmoothed for p in self.points for e in p.entries.values())
        name = "vacuous for the smoothed loss" if exempt else "vacuous"
        shade: dict[str, Any] = {"color": "0.9", "lw": 0, "zorder": 0, "label": name}
        # Far above the axes, which may yet grow to make room for the legend or another panel.
        if (ranges == ranges[0]).all():
            self.ax.axhspan(ranges[0], high * 1e30, **shade)
        else:
            self.ax.fill_between(self.xs, ranges, high * 1e30, **shade)
        self.ax.set_ylim(min(low, np.nanmin(ranges) / 2), high)

    def note_slope(self, name: str, heights: Array) -> None:
        """Note the least-squares slope on log–log axes, over a curve's last decade."""
        xs, ys = self.xs[~np.isnan(heights)], heights[~np.isnan(heights)]
        if self.ax.get_xscale() == "log" and len(xs) > 1:
            last = xs >= min(xs[-1] / 10.001, xs[-2])
            slope = np.polyfit(np.log(xs[last]), np.log(ys[last]), 1)[0]
            # Adding 0 turns a rounded −0.00 into 0.00.
            self.slopes[name] = round(slope, 2) + 0


def remarks(panels: Sequence[Panel]) -> dict[str, str]:
    """What a legend adds to each label: where the curve is least, or else its slope."""

    def span(values: Iterable[float], shown: Callable[[float], str]) -> str:
        ordered = sorted(values)
        return " to ".join(dict.fromkeys([shown(ordered[0]), shown(ordered[-1])]))

    said = {}
    for name in dict.fromkeys(name for panel in panels for name in (*panel.slopes, *panel.minima)):
        minima = [panel.minima[name] for panel in panels if name in panel.minima]
        slopes = [panel.slopes[name] for panel in panels if name in panel.slopes]
        if len(minima) >= len(slopes):
            said[name] = f", least at {span(minima, style.number)}"
        else:
            said[name] = f", slope {span(slopes, '{:.2f}'.format)}".replace("-", "−")
    return said


def positive(heights: Iterable[float | None]) -> Array:
    """The heights, with NaN for those that a logarithmic axis cannot show."""
    values = np.array(list(heights), dtype=float)
    return np.where(np.isfinite(values) & (values > 0), values, np.nan)


def scale_axis(ax: Axes, which: str, values: Array) -> None:
    """Make an axis logarithmic, unless its ascending `values` reach 0."""
    axis = ax.xaxis if which == "x" else ax.yaxis
    if values[0] <= 0:
        return
    ax.set(**{f"{which}scale": "log"})
    # Over a short range Matplotlib labels the minor ticks too, and they collide.
    axis.set_minor_formatter(NullFormatter())
    if values[-1] < _SHORT_RANGE * values[0]:
        middle = values[np.argmin(np.abs(np.log(values**2 / values[0] / values[-1])))]
        ticks = sorted({values[0], middle, values[-1]})
        axis.set_ticks(ticks, [style.number(tick) for tick in ticks])


def mark_violations(ax: Axes, places: Sequence[tuple[float, float]]) -> None:
    if places:
        cross: dict[str, Any] = {"color": "#CC0000", "markersize": 7, "markeredgewidth": 1.4}
        ax.plot(*zip(*places, strict=True), "x", label="violated", zorder=4, **cross)
