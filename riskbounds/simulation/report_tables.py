"""A cross-check's tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from riskbounds.core.records import Estimate
from riskbounds.guarantees import summaries
from riskbounds.report.rounding import as_level, rounded_down, rounded_up
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import typeset
from riskbounds.report.views import SCREEN_WIDTH
from riskbounds.simulation.assumptions import Assumption
from riskbounds.simulation.verdicts import CheckedBound, Measured, verdict_on
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.evaluation import BoundValue

UNDECIDED = (
    "undecided: the measurement cannot tell, for its sampling error, for samples too rare to be "
    "drawn, for numerical error, or for optima that may be local. More `replicates` help only with "
    "the first two."
)


def short(estimate: Estimate) -> str:
    return (
        f"{estimate.value:.3g} ± {estimate.stderr:.1g}"
        if estimate.stderr
        else f"{estimate.value:.5g}"
    )


def overview(
    bounds: Sequence[CheckedBound], fits: Sequence[Measured], shown: Sequence[BoundValue]
) -> Table:
    """A row for each n: the measurements, some bounds, and the verdict on all of them."""
    groups = [group for group in summaries.by_name(shown).values() if any(b.applies for b in group)]
    columns: dict[str, list[str]] = {
        summaries.N: [f"{fit.n:,}" for fit in fits],
        "Gibbs": [short(fit.gibbs) for fit in fits],
        "Bayes": [short(fit.bayes) for fit in fits],
    }
    levels = {
        (bound.confidence, bound.risk) for bound in shown if bound.applies and bound.confidence
    }
    for level, risk in sorted(levels):
        found = {
            b.n: b.excess
            for b in bounds
            if (b.confidence, b.risk) == (level, risk) and b.excess and not b.relation
        }
        cells = [f"{found[fit.n]:.3g}" if fit.n in found else "–" for fit in fits]
        columns[f"{risk.title()} at {as_level(level)}"] = cells
    if any(fit.predicted for fit in fits):
        columns["predicted"] = [f"{f.predicted.gibbs:.3g}" if f.predicted else "–" for f in fits]
    for group in groups:
        label = summaries.label(next(bound for bound in group if bound.applies))
        columns[label] = [summaries.marked(bound, 3) for bound in group]
    columns["verdict"] = [verdict_on(bounds, fit.n) for fit in fits]
    width = sum(2 + max(map(len, [name, *cells])) for name, cells in columns.items()) - 2
    if width > SCREEN_WIDTH and all(bound.risk == "gibbs" for bound in shown):
        del columns["Bayes"]
    exactly = (
        "exactly"
        if all(fit.exact and not fit.gibbs.stderr for fit in fits)
        else "± one standard error"
    )
    exactly += ", of the best fits found" * any(fit.unproved for fit in fits)
    notes = summaries.footnotes(shown) + [UNDECIDED] * ("undecided" in columns["verdict"])
    rows = list(zip(*columns.values(), strict=True))
    return Table(f"The mean excess risk ({exactly}), and its bounds", [*columns], rows, notes)


def relations(bounds: Sequence[CheckedBound]) -> list[Table]:
    """The table of the claims that are relations, if there are any."""
    claims = [bound for bound in bounds if bound.relation]
    rows = [
        [f"{c.n:,}", c.name, _gap(c), rounded_down(c.lower_limit, 3), verdict_on([c], c.n)]
        for c in claims
    ]
    notes = [
        f"{name}: {claim.relation}, "
        + (f"with probability {as_level(claim.confidence)}" if claim.confidence else "in the mean")
        + f", if {claim.condition}" * claim.conditional
        + "."
        for name, (claim, *_) in summaries.by_name(claims).items()
    ]
    columns = [summaries.N, "claim", "left − right", "at least", "verdict"]
    return [Table("Your relations, smaller side on the left", columns, rows, notes)] * bool(claims)


def _gap(claim: CheckedBound) -> str:
    return "–" if claim.excess is None else f"{claim.excess:.3g}"


def with_each_verdict(table: Table, bounds: Sequence[CheckedBound]) -> Table:
    """A table with a row for each n, with its one verdict parted into ours and each claim's."""
    sizes = list(dict.fromkeys(bound.n for bound in bounds))

    def verdicts(judged: Sequence[CheckedBound]) -> tuple[str, ...]:
        return "verdict", *(verdict_on(judged, n) for n in sizes)

    *columns, _ = zip(table.columns, *table.rows, strict=True)
    claims = summaries.by_name(bound for bound in bounds if not bound.proven)
    ours = [column for column in columns if not column[0].endswith(summaries.YOURS)]
    parted = [*ours, verdicts([bound for bound in bounds if bound.proven])]
    for name, values in claims.items():
        starred = name + "*" * any(value.conditional and value.applies for value in values)
        cells = (_gap(value) if value.relation else summaries.marked(value, 3) for value in values)
        starred += "'s left − right" * bool(values[0].relation)
        parted += [(starred, *cells), verdicts(values)]
    head, *rows = zip(*parted, strict=True)
    return replace(table, columns=head, rows=rows)


def fit_notes(fits: Sequence[Measured], setting: Mapping[str, Any]) -> list[str]:
    """What must be known to read the measurements rightly."""
    notes = []
    if failed := [fit for fit in fits if fit.converged < fit.replicates]:
        fit = min(failed, key=lambda fit: fit.converged / fit.replicates)
        notes.append(
            f"Some fits did NOT converge, and are averaged in: at n = {fit.n:,}, "
            f"{fit.replicates - fit.converged:,} of {fit.replicates:,}."
        )
    if unproved := [fit for fit in fits if fit.unproved]:
        fit = min(unproved, key=lambda fit: (fit.optimal or 0) / fit.replicates)
        notes.append(
            f"At n = {fit.n:,}, {fit.unproved:,} of {fit.replicates:,} fits "
            "are not proved to be global optima. They are averaged in, but a refutation or a "
            "lower end counts each at the least that the optimum can give."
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
            f"{short(above)} nats above that of VI's fit" if finite else "at ∞, as it is singular"
        )
        notes.append(
            f"At n = {fit.n:,}, your fit's objective lies {height}.{outside} "
            "Our bounds are not claimed for it."
        )
    if not Criterion(setting.get("algorithm", Criterion.COLLAPSED)).pools_latent:
        notes.append("The best point is scored by 2A's harsher loss, so Bayes can be negative.")
    return notes


def measurements(
    bounds: Sequence[CheckedBound], fits: Sequence[Measured], setting: Mapping[str, Any]
) -> Table:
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
        for fit in fits
    ]
    notes = fit_notes(fits, setting)
    for fit in fits:
        if fit.exact:
            notes.append(f"{fit.id}: an exact sum over the {fit.replicates:,} possible samples.")
        if fit.gain > 0 and not fit.suboptimality:
            notes.append(
                f"{fit.id}: on average {fit.atoms:.3g} atoms, with an objective {fit.gain:.2g} "
                "nats below the best Gaussian's."
            )
    if any(bound.unsmoothed and bound.applies for bound in bounds):
        notes.append("The surrogate's risks are unsmoothed, less the least surrogate risk in Q.")
    if any(fit.predicted for fit in fits):
        notes.append("predicted: the two risks to first order in 1/n, which is no bound.")
    columns = [summaries.N, "fit", typeset("floor $b_V$"), "Gibbs", "Bayes", "predicted"]
    columns += ["converged", "rescued"]
    return Table("Measured excess risk, ± one standard error", columns, rows, notes)


def verdicts(bounds: Sequence[CheckedBound], fits: Sequence[Measured], level: float) -> Table:
    bounds = [bound for bound in bounds if not bound.relation]
    rows, notes = [], summaries.footnotes(bounds)
    for bound, fit in _pairs(bounds, fits):
        seen = getattr(fit, bound.risk).value if bound.excess is None else bound.excess
        ratio = f"{bound.value / seen:,.1f}×" if bound.value and seen > 0 else "–"
        above = "" if bound.violations is None else f" ({bound.violations} fits above)"
        named = [f"{bound.n:,}", summaries.label(bound), summaries.marked(bound), _letter(fit)]
        rows.append([*named, rounded_down(bound.lower_limit, 4), ratio, bound.verdict + above])
    notes += [UNDECIDED] * any(bound.holds is None for bound, _ in _pairs(bounds, fits))
    columns = (
        [summaries.N, "bound", "value", "fit", "truth ≥", "looseness", "verdict"] if rows else []
    )
    return Table(f"Bounds against the measurements, at the {level:.1%} level", columns, rows, notes)


def assumptions(checked: Sequence[Assumption], largest_hessian: float) -> Table:
    rows = [
        [
            *(each.name, each.bound or "all", f"{each.n:,}" if each.n else "all"),
            *(f"{each.seen:.4g}" + " ?" * (not each.reliable), rounded_up(each.claimed, 4)),
            {True: "holds", False: "REFUTED", None: "undecided"}[each.holds],
        ]
        for each in checked
    ]
    notes = [f"The largest Hessian eigenvalue seen is {largest_hessian:.4g}."]
    if not all(each.reliable for each in checked):
        notes.append("? unreliable, and likely too low: few draws from the prior carry it.")
    columns = ["quantity", "of bound", summaries.N, "seen", "at most", "verdict"] if rows else []
    return Table("What the bounds rest on", columns, rows, notes)


def _pairs(
    bounds: Sequence[CheckedBound], fits: Sequence[Measured]
) -> Iterator[tuple[CheckedBound, Measured]]:
    by_id = {fit.id: fit for fit in fits}
    return ((bound, by_id[bound.measured_id]) for bound in bounds if bound.measured_id)


def _letter(fit: Measured) -> str:
    """What tells a fit from the others at its n."""
    return fit.id.removeprefix(f"{fit.n}-")
