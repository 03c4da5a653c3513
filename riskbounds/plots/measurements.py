"""What `check` and `attack` measured, drawn beside the bounds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.plots import style
from riskbounds.plots.charts import ChartPoint
from riskbounds.plots.curves import MARKER_POINTS, Panel, positive
from riskbounds.plots.looks import Look
from riskbounds.report.rounding import as_level
from riskbounds.simulation.attack.report import AttackReport, Bracket
from riskbounds.simulation.verdicts import Measured

_STANDARD_ERRORS = 2
_BAND = "#FBE3B5"
_PREDICTION: dict[str, Any] = {"color": "0.45", "linewidth": 0.7, "linestyle": (0, (1, 1))}


def draw_measurements(panel: Panel, looks: Mapping[str, Look]) -> None:
    """An attack's bracket; or each point's first fit in black, and others in a bound's colour."""
    main = [point.fits[0] if point.fits else None for point in panel.points]
    if not any(main):
        return
    if isinstance(panel.points[0].report, AttackReport):
        _brackets(panel, [_bracket_at(point) for point in panel.points])
    else:
        _means(panel, main)
        _own_fits(panel, looks)
        _quantiles(panel, looks)
        _predictions(panel, main)
    _exceptions(panel)


def _bracket_at(point: ChartPoint) -> Bracket:
    assert isinstance(point.report, AttackReport)
    return next(each for each in point.report.brackets if each.n == point.fits[0].n)


def _brackets(panel: Panel, brackets: Sequence[Bracket]) -> None:
    """The band in which the worst case lies, with the worst case found and the typical one."""
    first = brackets[0]
    what = f" {as_level(first.confidence)} quantile" if first.confidence else " case"
    what += " (Bayes)" * (first.risk == "bayes")
    lower, upper = positive(b.lower for b in brackets), positive(b.upper for b in brackets)
    known = ~np.isnan(lower + upper)
    band: dict[str, Any] = {"color": _BAND, "zorder": 0.6, "label": f"where the worst{what} lies"}
    if (known[1:] & known[:-1]).any():
        panel.ax.fill_between(panel.xs, lower, upper, linewidth=0, **band)
    elif known.any():
        panel.ax.vlines(panel.xs, lower, upper, linewidth=7, **band)
    panel.curve(f"worst{what} found", (b.found for b in brackets), Look("black", "-", "o"))
    typical = [bracket.typical for bracket in brackets]
    name = f"typical mean (± {_STANDARD_ERRORS} s.e.)"
    _error_bars(panel, name, typical, "o", "black", hollow=True)


def _means(panel: Panel, main: Sequence[Measured | None]) -> None:
    whose = "your fit's" if any(fit and fit.suboptimality for fit in main) else "measured"
    error = "exact" if all(fit.exact for fit in main if fit) else f"± {_STANDARD_ERRORS} s.e."
    for risk, marker in (("gibbs", "o"), ("bayes", "v")):
        name, means = f"{whose} {risk.title()} ({error})", [getattr(f, risk, None) for f in main]
        _error_bars(panel, name, means, marker, "black", hollow=risk == "bayes")


def _error_bars(
    panel: Panel,
    name: str,
    estimates: Sequence[Estimate | None],
    marker: str,
    colour: str,
    *,
    hollow: bool = False,
) -> None:
    means = positive(each.value if each else None for each in estimates)
    errors = np.array([each.stderr if each else 0.0 for each in estimates])
    if (shown := ~np.isnan(means)).any():
        panel.ax.errorbar(
            *(panel.xs[shown], means[shown], _STANDARD_ERRORS * errors[shown]),
            label=name,
            fmt=marker,
            color=colour,
            markerfacecolor="white" if hollow else colour,
            markersize=MARKER_POINTS,
            markeredgewidth=0.7,
            elinewidth=0.7,
            capsize=2,
        )
        panel.note_slope(name, means)


def _own_fits(panel: Panel, looks: Mapping[str, Look]) -> None:
    """The fits of a bound that speaks of another algorithm, unless they look just the same."""
    drawn: set[int] = set()
    for name, look in looks.items():
        fits = [_other_fit(point, name) for point in panel.points]
        fresh = [fit.gibbs if fit and id(fit) not in drawn else None for fit in fits]
        drawn |= set(map(id, fits))
        key = f"measured Gibbs ({style.literal(name, 24)}'s own fit)"
        _error_bars(panel, key, fresh, "o", look.colour, hollow=True)


def _other_fit(point: ChartPoint, name: str) -> Measured | None:
    bound = point.checked(name)
    own = next((fit for fit in point.fits[1:] if bound and fit.id == bound.measured_id), None)
    same = own and np.isclose(own.gibbs.value, point.fits[0].gibbs.value, rtol=0.02, atol=0)
    return None if same else own


def _quantiles(panel: Panel, looks: Mapping[str, Look]) -> None:
    """A bound in probability is to be set against a quantile, and not against the mean."""
    kinds = {}
    for name in looks:
        bounds = [point.checked(name) for point in panel.points]
        if level := next((b.confidence for b in bounds if b and b.excess is not None), None):
            kinds[level] = positive(bound.excess if bound else None for bound in bounds)
    for level, heights in kinds.items():
        panel.ax.plot(
            panel.xs, heights, "k_", markersize=7, label=f"measured {as_level(level)} quantile"
        )


def _predictions(panel: Panel, fits: Sequence[Measured | None]) -> None:
    predicted = [fit.predicted if fit else None for fit in fits]
    if any(predicted):
        look: dict[str, Any] = _PREDICTION | {
            "marker": "_" if sum(map(bool, predicted)) == 1 else "",
            "zorder": 1,
        }
        gibbs = positive(each.gibbs if each else None for each in predicted)
        panel.ax.plot(panel.xs, gibbs, label="first-order prediction", **look)
        panel.ax.plot(panel.xs, positive(p.bayes if p else None for p in predicted), **look)


def _exceptions(panel: Panel) -> None:
    fits = [(x, fit) for x, p in zip(panel.xs, panel.points, strict=True) for fit in p.fits]
    # An estimate below zero has no place on the axis, so a triangle on its edge stands for it.
    if below := sorted({x for x, fit in fits if min(fit.gibbs.value, fit.bayes.value) <= 0}):
        edge: dict[str, Any] = {"transform": panel.ax.get_xaxis_transform(), "clip_on": False}
        panel.ax.plot(below, [0] * len(below), "kv", ms=5, label="measured below 0", **edge)
    if failed := [(x, fit.gibbs.value) for x, fit in fits if fit.converged < fit.replicates]:
        ring: dict[str, Any] = {"ms": 9, "mfc": "none", "color": style.VERMILION}
        panel.ax.plot(*zip(*failed, strict=True), "o", label="some fits failed", **ring)
