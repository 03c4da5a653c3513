"""A cross-check's tables."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from riskbounds.core.records import Estimate
from riskbounds.guarantees import summaries
from riskbounds.report.rounding import rounded_down, rounded_up
from riskbounds.report.tables import Table
from riskbounds.report.views import SCREEN_WIDTH
from riskbounds.simulation.verdicts import CheckedBound, Measured
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.evaluation import BoundValue

if TYPE_CHECKING:
    from riskbounds.simulation.report import CheckReport

UNDECIDED = (
    "undecided: the measurement cannot tell, for its sampling or numerical error, for samples too "
    "rare to be drawn, or for fits that failed. More `replicates` may settle it."
)


def short(estimate: Estimate) -> str:
    return (
        f"{estimate.value:.3g} ± {estimate.stderr:.1g}"
        if estimate.stderr
        else f"{estimate.value:.5g}"
    )


def overview(report: "CheckReport", shown: Sequence[BoundValue]) -> Table:
    """A row for each n: the measurements, some bounds, and the verdict on all of them."""
    groups = [group for group in summaries.by_name(shown).values() if any(b.applies for b in group)]
    fits = [report.fit_at(n) for n in dict.fromkeys(fit.n for fit in report.measured)]
    columns = {
        "n": [f"{fit.n:,}" for fit in fits],
        "Gibbs": [short(fit.gibbs) for fit in fits],
        "Bayes": [short(fit.bayes) for fit in fits],
    }
    levels = {
        (bound.confidence, bound.risk) for bound in shown if bound.applies and bound.confidence
    }
    for level, risk in sorted(levels):
        found = {
            b.n: b.excess
            for b in report.bounds
            if (b.confidence, b.risk) == (level, risk) and b.excess
        }
        cells = [f"{found[fit.n]:.3g}" if fit.n in found else "–" for fit in fits]
        columns[f"{risk.title()} at {level:g}"] = cells
    if any(fit.predicted for fit in fits):
        columns["predicted"] = [f"{f.predicted.gibbs:.3g}" if f.predicted else "–" for f in fits]
    for group in groups:
        label = summaries.label(next(bound for bound in group if bound.applies))
        columns[label] = [summaries.marked(bound, 3) for bound in group]
    columns["verdict"] = [report.verdict(fit.n) for fit in fits]
    width = sum(2 + max(map(len, [name, *cells])) for name, cells in columns.items()) - 2
    if width > SCREEN_WIDTH and all(bound.risk == "gibbs" for bound in shown):
        del columns["Bayes"]
    exactly = (
        "exactly"
        if all(fit.exact and not fit.gibbs.stderr for fit in fits)
        else "± one standard error"
    )
    notes = summaries.footnotes(shown) + [UNDECIDED] * ("undecided" in columns["verdict"])
    rows = list(zip(*columns.values(), strict=True))
    return Table(f"The mean excess risk ({exactly}), and its bounds", [*columns], rows, notes)


def fit_notes(report: "CheckReport") -> list[str]:
    """What must be known to read the measurements rightly."""
    fits, notes = report.measured, []
    if failed := [fit for fit in fits if fit.converged < fit.replicates]:
        fit = min(failed, key=lambda fit: fit.converged / fit.replicates)
        notes.append(
            f"Some fits did NOT converge, and are averaged in: at n = {fit.n:,}, "
            f"{fit.replicates - fit.converged:,} of {fit.replicates:,}."
        )
    if rescued := [(fit, fit.unaided) for fit in fits if fit.unaided]:
        fit, unaided = max(rescued, key=lambda pair: pair[1].gibbs - pair[0].gibbs.value)
        notes.append(
            f"At n = {fit.n:,}, {fit.rescued:,} of {fit.replicates:,} fits stopped at a local "
            "optimum, and were rescued from the best point, which only a simulation knows. "
            f"Without that, the excess is {unaided.gibbs:.3g}. For a loss that is not convex, "
            "the bounds need the global optimum."
        )
    if users := [(fit, fit.suboptimality) for fit in fits if fit.suboptimality]:
        fit, above = users[-1]
        outside = f" {fit.outside_family:,} of {fit.replicates:,} fits lie outside Q." * bool(
            fit.outside_family
        )
        finite = math.isfinite(above.value)
        height = (
            f"{short(above)} nats above the optimum over Q" if finite else "at ∞, as it is singular"
        )
        notes.append(
            f"At n = {fit.n:,}, your fit's objective lies {height}.{outside} "
            "Our bounds are not claimed for it."
        )
    if not Criterion(report.setting.get("algorithm", Criterion.COLLAPSED)).pools_latent:
        notes.append("The best point is scored by 2A's harsher loss, so Bayes can be negative.")
    return notes


def measurements(report: "CheckReport") -> Table:
    rows = [
        [
            *(
                f"{fit.n:,}",
                _letter(fit),
                f"{fit.min_variance:.3g}",
                str(fit.gibbs),
                str(fit.bayes),
            ),
            f"{fit.predicted.gibbs:.4g}, {fit.predicted.bayes:.4g}" if fit.predicted else "–",
            *(f"{fit.converged}/{fit.replicates}", str(fit.rescued)),
        ]
        for fit in report.measured
    ]
    notes = fit_notes(report)
    for fit in report.measured:
        if fit.exact:
            notes.append(f"{fit.id}: an exact sum over the {fit.replicates:,} possible samples.")
        if fit.gain > 0 and not fit.suboptimality:
            notes.append(
                f"{fit.id}: on average {fit.atoms:.3g} atoms, with an objective {fit.gain:.2g} "
                "nats below the best Gaussian's."
            )
    if any(bound.unsmoothed and bound.applies for bound in report.bounds):
        notes.append("The surrogate's risks are unsmoothed, less the least surrogate risk in Q.")
    if any(fit.predicted for fit in report.measured):
        notes.append("predicted: the two risks to first order in 1/n, which is no bound.")
    columns = ["n", "fit", "floor b_V", "Gibbs", "Bayes", "predicted", "converged", "rescued"]
    return Table("Measured excess risk, ± one standard error", columns, rows, notes)


def verdicts(report: "CheckReport", level: float) -> Table:
    rows, notes = [], summaries.footnotes(report.bounds)
    for bound, fit in _pairs(report):
        seen = getattr(fit, bound.risk).value if bound.excess is None else bound.excess
        ratio = f"{bound.value / seen:,.1f}×" if bound.value and seen > 0 else "–"
        above = "" if bound.violations is None else f" ({bound.violations} fits above)"
        named = [f"{bound.n:,}", summaries.label(bound), summaries.marked(bound), _letter(fit)]
        rows.append([*named, rounded_down(bound.lower_limit, 4), ratio, bound.verdict + above])
    notes += [UNDECIDED] * any(bound.holds is None for bound, _ in _pairs(report))
    columns = ["n", "bound", "value", "fit", "truth ≥", "looseness", "verdict"] if rows else []
    return Table(f"Bounds against the measurements, at the {level:.1%} level", columns, rows, notes)


def ingredients(report: "CheckReport") -> Table:
    rows = [
        [
            *(each.name, each.bound or "all", f"{each.n:,}" if each.n else "all"),
            *(f"{each.seen:.4g}" + " ?" * (not each.reliable), rounded_up(each.claimed, 4)),
            {True: "holds", False: "REFUTED", None: "undecided"}[each.holds],
        ]
        for each in report.ingredients
    ]
    notes = [f"The largest Hessian eigenvalue seen is {report.largest_hessian:.4g}."]
    if not all(each.reliable for each in report.ingredients):
        notes.append("? unreliable, and likely too low: few draws from the prior carry it.")
    columns = ["quantity", "of bound", "n", "seen", "at most", "verdict"] if rows else []
    return Table("What the bounds rest on", columns, rows, notes)


def _pairs(report: "CheckReport") -> Iterator[tuple[CheckedBound, Measured]]:
    by_id = {fit.id: fit for fit in report.measured}
    return ((bound, by_id[bound.measured_id]) for bound in report.bounds if bound.measured_id)


def _letter(fit: Measured) -> str:
    """What tells a fit from the others at its n."""
    return fit.id.removeprefix(f"{fit.n}-")
