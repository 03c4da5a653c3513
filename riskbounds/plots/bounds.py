"""Bounds against n on logarithmic axes, with any measured risks; and one bound's terms."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from riskbounds.core.errors import InputError
from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import BoundReport
from riskbounds.plots import style
from riskbounds.simulation.report import CheckReport
from riskbounds.simulation.verdicts import Measured
from riskbounds.theory.evaluation import BoundValue

# Dashes and markers repeat what colour says, for readers without it.
_LOOKS: dict[str, tuple[str, Any, str]] = {
    "paper": (style.VERMILION, "-", "s"),
    "paper-rate": (style.ORANGE, ":", "x"),
    "sharp": (style.BLUE, "-", "D"),
    "fast": (style.GREEN, "--", "^"),
    "stability": (style.PURPLE, "-.", "P"),
    "surrogate": (style.SKY, (0, (6, 2)), "*"),
}
_TERM_LOOKS = {
    "curvature": (style.BLUE, "--"),
    "regulariser": (style.ORANGE, "-."),
    "complexity": (style.GREEN, ":"),
    "concentration": (style.PURPLE, (0, (6, 2))),
    "stability": (style.VERMILION, (0, (6, 2))),
}
_MOST_MARKERS = 8
_STANDARD_ERRORS = 2


def plot_bounds(report: BoundReport, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `bound` or `check`: each bound, and measured risks with error bars."""
    ax = _log_axes(report, ax)
    for name, values in applying(report).items():
        colour, dashes, marker = _LOOKS[name]
        proviso = " (data from the model)" if values[0].conditional else ""
        proviso += f" (with probability {values[0].confidence:g})" if values[0].confidence else ""
        _curve(ax, values, None, marker, color=colour, linestyle=dashes, label=name + proviso)
    if isinstance(report, CheckReport):
        _draw_measured(ax, report)
    if (loss_range := report.constants["loss_range"]) is not None:
        # The surrogate speaks of the unsmoothed loss, which has no range to exceed.
        exception = " (but for surrogate)" if "surrogate" in applying(report) else ""
        _shade_vacuous(ax, loss_range, "vacuous" + exception)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    else:
        ax.text(0.5, 0.5, "No bound applies.", transform=ax.transAxes, ha="center")
    ax.set_title(title(report), loc="left")
    return ax


def plot_terms(report: BoundReport, name: str, *, ax: Axes | None = None) -> Axes:
    """Draw the terms that add up to one bound. A term is left out where it is zero."""
    ax, values = _log_axes(report, ax), _by_size(report[name])
    _curve(ax, values, None, "o", color="black", label="total")
    for term in dict.fromkeys(term for value in values for term in value.terms):
        if any(value.terms.get(term, 0) > 0 for value in values):
            colour, dashes = _TERM_LOOKS[term]
            _curve(ax, values, term, ".", color=colour, linestyle=dashes, label=term)
    ax.legend(frameon=False, fontsize="small")
    ax.set_title(name, loc="left")
    return ax


def applying(report: BoundReport) -> dict[str, list[BoundValue]]:
    groups = summaries.by_name(_by_size(report.bounds))
    return {name: group for name, group in groups.items() if any(b.applies for b in group)}


def title(report: BoundReport) -> str:
    setting = report.setting
    parts = [setting["model"], setting.get("algorithm"), f"M = {report.constants['dim']:,}"]
    parts.append("boosted" if setting.get("posterior") == "boosted" else None)
    parts.append(PurePath(setting["data"]).name if setting.get("data") else None)
    return style.literal(", ".join(filter(None, parts)))


def _by_size(values: Sequence[BoundValue]) -> list[BoundValue]:
    return sorted(values, key=lambda value: value.n)


def _log_axes(report: BoundReport, ax: Axes | None) -> Axes:
    if not isinstance(report, BoundReport):
        raise InputError(f"Only a result of bound or check can be drawn, got {type(report)}.")
    ax = style.prepared(ax)
    ax.set(xscale="log", yscale="log", xlabel="sample size $n$", ylabel="excess risk")
    sizes = [float(bound.n) for bound in report.bounds]
    if max(sizes) < 30 * min(sizes):
        # Over less than this, Matplotlib labels the minor ticks too, and they collide.
        middle = np.sqrt(min(sizes) * max(sizes))
        ax.set_xlim(middle / 10, middle * 10)
        ax.xaxis.set_minor_formatter("")
    return ax


def _curve(
    ax: Axes, values: Sequence[BoundValue], term: str | None, marker: str, **look: Any
) -> None:
    heights = np.array([v.terms.get(term) if term else v.value for v in values], dtype=float)
    ax.plot(
        [float(value.n) for value in values],
        np.where(heights > 0, heights, np.nan),
        marker=marker if len(values) <= _MOST_MARKERS else None,
        markersize=4.5,
        **look,
    )


def _draw_measured(ax: Axes, report: CheckReport) -> None:
    """The first fit at each n is black, and any other has its bound's colour."""
    series: dict[str | None, list[Measured]] = {}
    for fit in report.measured:
        first = fit is next(other for other in report.measured if other.n == fit.n)
        served = (bound.name for bound in report.bounds if bound.measured_id == fit.id)
        series.setdefault(None if first else next(served, None), []).append(fit)
    for name, fits in series.items():
        colour = _LOOKS[name][0] if name else "black"
        for risk, marker, face in (("gibbs", "o", colour), ("bayes", "v", "white")):
            if shown := [fit for fit in fits if getattr(fit, risk).value > 0]:
                remark = f"{name}'s own fit" if name else f"± {_STANDARD_ERRORS} s.e."
                ax.errorbar(
                    [fit.n for fit in shown],
                    [getattr(fit, risk).value for fit in shown],
                    [_STANDARD_ERRORS * getattr(fit, risk).stderr for fit in shown],
                    label=f"measured {risk.title()} ({remark})",
                    fmt=marker,
                    color=colour,
                    markerfacecolor=face,
                    markersize=4.5,
                    elinewidth=0.9,
                    capsize=3,
                )
    _mark_exceptions(ax, report.measured)


def _mark_exceptions(ax: Axes, fits: Sequence[Measured]) -> None:
    # An estimate below zero has no place on the axis, so a triangle on its edge stands for it.
    below = {fit.n for fit in fits if min(fit.gibbs.value, fit.bayes.value) <= 0}
    if below:
        edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
        ax.plot(
            sorted(below), [0] * len(below), "k", marker=11, ls="", label="measured below 0", **edge
        )
    if failed := [fit for fit in fits if fit.converged < fit.replicates]:
        places = ([fit.n for fit in failed], [fit.gibbs.value for fit in failed])
        ax.plot(*places, "o", ms=12, mfc="none", color=style.VERMILION, label="some fits failed")


def _shade_vacuous(ax: Axes, loss_range: float, label: str) -> None:
    low, high = ax.get_ylim()
    if ax.has_data() and loss_range < 30 * high:
        high = max(high, 2.5 * loss_range)
        ax.axhspan(loss_range, high, color="0.88", lw=0, zorder=0, label=label)
        ax.set_ylim(min(low, loss_range / 2), high)
