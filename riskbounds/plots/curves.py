"""Bounds and measured risks as curves against one quantity: n, or an option."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from riskbounds.guarantees.bounds import BoundReport
from riskbounds.plots import style
from riskbounds.plots.looks import Look
from riskbounds.simulation.report import CheckReport
from riskbounds.simulation.verdicts import Measured
from riskbounds.theory.evaluation import BoundValue

_MOST_MARKERS = 7
_SHORT_RANGE = 30
_MARKER_POINTS = 3.5
_STANDARD_ERRORS = 2
_RISKS = {"gibbs": "o", "bayes": "v"}


@dataclass(frozen=True)
class Station:
    """All that a report says at one n, to be drawn at `x`."""

    x: float
    bounds: Mapping[str, BoundValue]
    fits: Sequence[Measured]
    loss_range: float | None

    @classmethod
    def of(cls, report: BoundReport, n: int, x: float) -> "Station":
        fits = report.measured if isinstance(report, CheckReport) else ()
        bounds = {bound.name: bound for bound in report.bounds if bound.n == n}
        return cls(x, bounds, [fit for fit in fits if fit.n == n], report.constants["loss_range"])


def along_n(report: BoundReport) -> list[Station]:
    """The report's stations, in the order of n."""
    return [Station.of(report, n, float(n)) for n in sorted({bound.n for bound in report.bounds})]


@dataclass
class Panel:
    """Axes with a logarithmic risk, and the slope of each curve that has been drawn on them."""

    ax: Axes
    stations: Sequence[Station]
    slopes: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ax.set_yscale("log")
        xs = [station.x for station in self.stations]
        if min(xs) <= 0:
            return
        self.ax.set_xscale("log")
        # Over a short range Matplotlib labels the minor ticks too, and they collide.
        self.ax.xaxis.set_minor_formatter(NullFormatter())
        if max(xs) < _SHORT_RANGE * min(xs):
            ticks = sorted({xs[0], xs[len(xs) // 2], xs[-1]})
            self.ax.set_xticks(ticks, [f"{x:,.6g}" for x in ticks])

    def remarks(self) -> dict[str, str]:
        """What the legend adds to each label."""
        # Adding 0 turns a rounded −0.00 into 0.00.
        return {
            label: f", slope {round(slope, 2) + 0:.2f}".replace("-", "−")
            for label, slope in self.slopes.items()
        }

    def curve(self, label: str, heights: Iterable[float | None], look: Look, **extra: Any) -> None:
        """A line through a height at each station, with gaps where it is missing or 0."""
        xs, ys = np.array([s.x for s in self.stations]), np.array(list(heights), dtype=float)
        ys[~(np.isfinite(ys) & (ys > 0))] = np.nan
        shown = np.flatnonzero(~np.isnan(ys))
        if not len(shown):
            return
        # Markers are staggered, so that curves which coincide still show both of theirs.
        stride = -(-len(shown) // _MOST_MARKERS)
        marked = shown[len(self.ax.lines) % stride :: stride].tolist()
        sizes = {"markevery": marked, "markersize": _MARKER_POINTS, "linewidth": 1.1}
        self.ax.plot(xs, ys, label=label, **look.line | sizes | extra)
        self._note_slope(label, xs[shown], ys[shown])

    def bounds(self, looks: Mapping[str, Look]) -> None:
        """A curve for each of these bounds."""
        for name, look in looks.items():
            values = [station.bounds.get(name) for station in self.stations]
            if first := next((value for value in values if value and value.applies), None):
                self.curve(_label(first), (v.value if v else None for v in values), look)

    def measurements(self, looks: Mapping[str, Look]) -> None:
        """Each station's first fit in black, and any other in the colour of a bound on it."""
        series: dict[str | None, list[tuple[float, Measured]]] = {}
        for station in self.stations:
            for index, fit in enumerate(station.fits):
                served = [name for name in looks if _measured_id(station, name) == fit.id]
                if served or not index:
                    series.setdefault(served[0] if index else None, []).append((station.x, fit))
        for name, fits in series.items():
            remark = f"{style.literal(name)}'s own fit" if name else f"± {_STANDARD_ERRORS} s.e."
            self._error_bars(fits, remark, looks[name].colour if name else "black")
        self._exceptions([placed for fits in series.values() for placed in fits])

    def shade_vacuous(self) -> None:
        """Shade what lies above the loss's range, if a bound comes near it. Call this last."""
        ranges = np.array([station.loss_range for station in self.stations], dtype=float)
        low, high = self.ax.get_ylim()
        if not (self.ax.has_data() and (ranges < 3 * high).any()):
            return
        high = max(high, 3 * np.nanmin(ranges))
        # A bound on the unsmoothed loss has no range to exceed.
        exempt = any(
            (bound.value or 0) > (station.loss_range or np.inf) and not bound.vacuous
            for station in self.stations
            for bound in station.bounds.values()
        )
        label = "vacuous for the smoothed loss" if exempt else "vacuous"
        shade: dict[str, Any] = {"color": "0.9", "lw": 0, "zorder": 0, "label": label}
        if (ranges == ranges[0]).all():
            self.ax.axhspan(ranges[0], high * 1e30, **shade)
        else:
            self.ax.fill_between([s.x for s in self.stations], ranges, high * 1e30, **shade)
        self.ax.set_ylim(min(low, np.nanmin(ranges) / 2), high)

    def _error_bars(self, fits: Sequence[tuple[float, Measured]], remark: str, colour: str) -> None:
        for risk, marker in _RISKS.items():
            rows = [(x, getattr(fit, risk).value, getattr(fit, risk).stderr) for x, fit in fits]
            if shown := [row for row in rows if row[1] > 0]:
                xs, means, errors = np.array(shown).T
                label = f"measured {risk.title()} ({remark})"
                self.ax.errorbar(
                    *(xs, means, _STANDARD_ERRORS * errors),
                    label=label if colour == "black" or risk == "gibbs" else None,
                    fmt=marker,
                    color=colour,
                    markerfacecolor=colour if risk == "gibbs" else "white",
                    markersize=_MARKER_POINTS,
                    markeredgewidth=0.7,
                    elinewidth=0.7,
                    capsize=2,
                )
                self._note_slope(label, xs, means)

    def _exceptions(self, fits: Sequence[tuple[float, Measured]]) -> None:
        # An estimate below zero has no place on the axis, so a triangle on its edge stands for it.
        if below := sorted({x for x, fit in fits if min(fit.gibbs.value, fit.bayes.value) <= 0}):
            edge: dict[str, Any] = {"transform": self.ax.get_xaxis_transform(), "clip_on": False}
            floor = [0] * len(below)
            self.ax.plot(below, floor, "k", marker=11, ls="", label="measured below 0", **edge)
        if failed := [(x, fit.gibbs.value) for x, fit in fits if fit.converged < fit.replicates]:
            ring: dict[str, Any] = {"ms": 9, "mfc": "none", "color": style.VERMILION}
            self.ax.plot(*zip(*failed, strict=True), "o", label="some fits failed", **ring)

    def _note_slope(self, label: str, xs: Any, ys: Any) -> None:
        """The least-squares slope on log–log axes, over the curve's last decade."""
        last = xs >= min(xs[-1] / 10.001, xs[-2]) if len(xs) > 1 else []
        if self.ax.get_xscale() == "log" and len(set(xs[last])) > 1:
            self.slopes[label] = float(np.polyfit(np.log(xs[last]), np.log(ys[last]), 1)[0])


def _measured_id(station: Station, name: str) -> str | None:
    return getattr(station.bounds.get(name), "measured_id", None)


def _label(bound: BoundValue) -> str:
    provisos = [
        "your claim" * (not getattr(bound, "proven", True)),
        "conditional" * bound.conditional,
        f"probability {bound.confidence:g}" if bound.confidence else "",
    ]
    proviso = ", ".join(filter(None, provisos))
    return style.literal(bound.name, 24) + f" ({proviso})" * bool(proviso)
