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
        _draw_measured(ax, [fit for fit in report.measured if fit.posterior != "surrogate"])
    if (loss_range := report.constants["loss_range"]) is not None:
        _shade_vacuous(ax, loss_range)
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
    parts.append(PurePath(setting["data"]).name if setting.get("data") else None)
    return style.literal(", ".join(filter(None, parts)))


def _by_size(values: Sequence[BoundValue]) -> list[BoundValue]:
    return sorted(values, key=lambda value: value.n)


def _log_axes(report: BoundReport, ax: Axes | None) -> Axes:
    if not isinstance(report, BoundReport):
        raise InputError(f"Only a result of bound or check can be drawn, got {type(report)}.")
    ax = style.prepared(ax)
    ax.set(xscale="log", yscale="log", xlabel="sample size $n$", ylabel="excess risk")
    if len({bound.n for bound in report.bounds}) == 1:
        ax.set_xlim(report.bounds[0].n / 10, report.bounds[0].n * 10.0)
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


def _draw_measured(ax: Axes, fits: Sequence[Measured]) -> None:
    """An estimate below zero has no place on the axis, so a triangle on its edge stands for it."""
    below = set()
    for risk, marker, face in (("gibbs", "o", "black"), ("bayes", "v", "white")):
        shown = [fit for fit in fits if getattr(fit, risk).value > 0]
        below |= {fit.n for fit in fits if getattr(fit, risk).value <= 0}
        if shown:
            ax.errorbar(
                [fit.n for fit in shown],
                [getattr(fit, risk).value for fit in shown],
                [_STANDARD_ERRORS * getattr(fit, risk).stderr for fit in shown],
                label=f"measured {risk.title()} (± {_STANDARD_ERRORS} s.e.)",
                fmt=f"k{marker}",
                markerfacecolor=face,
                markersize=4.5,
                elinewidth=0.9,
                capsize=3,
            )
    if below:
        edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
        ax.plot(
            sorted(below), [0] * len(below), "k", marker=11, ls="", label="measured below 0", **edge
        )
    if failed := [fit for fit in fits if fit.converged < fit.replicates]:
        places = ([fit.n for fit in failed], [fit.gibbs.value for fit in failed])
        ax.plot(*places, "o", ms=12, mfc="none", color=style.VERMILION, label="some fits failed")


def _shade_vacuous(ax: Axes, loss_range: float) -> None:
    low, high = ax.get_ylim()
    if ax.has_data() and loss_range < 30 * high:
        high = max(high, 2.5 * loss_range)
        ax.axhspan(loss_range, high, color="0.88", lw=0, zorder=0, label="vacuous")
        ax.set_ylim(min(low, loss_range / 2), high)
