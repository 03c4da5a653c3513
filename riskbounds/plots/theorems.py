"""Pictures of a verdict of `referee`: how the statement fails, and what it is worth."""

import numpy as np
from matplotlib.axes import Axes

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.plots import style
from riskbounds.plots.legends import add_legend
from riskbounds.theorems import curves
from riskbounds.theorems.domain import TheoremDomain
from riskbounds.theorems.problems import LossTable
from riskbounds.theorems.report import RefereeReport
from riskbounds.theorems.statement import Theorem, read_theorem, spelling
from riskbounds.theorems.witness import decimal

_SIZE_LABEL = "sample size $n$"


def plot_failure(report: RefereeReport, *, ax: Axes | None = None) -> Axes:
    """Draw the witness's failure probability beside δ: against n, or the constant of `least`.

    `report` is a result of `referee` that has a witness, and is not in the mean. The learning
    problem and all other values stay as in the witness. The marked point is confirmed, and the rest
    of the curve is in floats.

    Examples
    --------
    >>> import riskbounds
    >>> report = riskbounds.referee("risk <= empirical + (KL + log(1/delta))/n")
    >>> ax = riskbounds.plots.plot_failure(report)
    """
    theorem, witness = _theorem(report), report.witness
    if witness is None or witness.delta is None or witness.failure_probability is None:
        raise InputError("Only a witness against a statement with δ has a failure probability.")
    places, chances = curves.failure_curve(theorem, witness)
    name = report.least and report.least.name
    if not name:
        # Sizes that never fail lie among those that do, and would each draw a line to the floor.
        chances[chances == 0] = np.nan
    ax = style.prepared(ax)
    ax.plot(places, chances, ".-", color=style.VERMILION, ms=2, lw=1, label="witness's problem")
    ax.axhline(witness.delta, color="black", ls="--", lw=0.8, label=_equal("δ", witness.delta))
    place = witness.parameters[name] if name else witness.n
    ax.plot(place, witness.failure_probability, "o", color="black", ms=4, label="confirmed")
    if report.least and report.least.upper:
        proved = _equal(report.least.name, report.least.upper)
        ax.axvline(report.least.upper, color=style.BLUE, ls=":", lw=1, label=f"{proved}, proved")
    ax.set(xscale="linear" if name else "log", yscale="log", ylabel="failure probability")
    ax.set_xlabel(style.literal(name) if name else _SIZE_LABEL)
    # The curve may fall by hundreds of decades, which would hide where it crosses δ.
    ax.set_ylim(max(witness.delta / 1e3, 1e-308), 2 * np.nanmax([*chances, witness.delta]))
    held = {"n": witness.n, **witness.parameters}
    values = [_equal(key, value) for key, value in held.items() if key != (name or "n")]
    return _finished(ax, [_hypotheses(witness.problem), *values])


def plot_statement(
    report: RefereeReport,
    *,
    ax: Axes | None = None,
    empirical: float | None = None,
    kl: float = 5.0,
    delta: float | None = None,
) -> Axes:
    """Draw the largest risk that a refereed statement allows, against n, beside Maurer's bound.

    Each parameter is at its best for these figures, and a constant at the ends of its bracket.
    The variances are those of a loss that takes only its two extreme values. A statement in the
    mean stands beside the kl bound in the mean.

    Parameters
    ----------
    empirical : float, optional
        The empirical risk. By default, a tenth of the way up the range of the loss.
    kl : float
        KL(posterior‖prior), in nats.
    delta : float, optional
        By default 0.05, or the nearest δ that the statement is claimed for.

    Examples
    --------
    >>> import riskbounds
    >>> report = riskbounds.referee("risk <= empirical + sqrt(KL/(2*n))", mean=True)
    >>> ax = riskbounds.plots.plot_statement(report, empirical=0.02, kl=20)
    """
    theorem = _theorem(report)
    outcome, sizes = _outcome(theorem, empirical, kl, delta), curves.usual_sizes(theorem)
    ax, marker = style.prepared(ax), "o" * (len(sizes) < 10)
    for label, verdict, version in _versions(report, theorem):
        colour, dashes = (style.VERMILION, "-.") if verdict == "refuted" else (style.BLUE, "-")
        risks = curves.largest_risks(version, sizes, outcome)
        ax.plot(sizes, risks, color=colour, ls=dashes, marker=marker, label=f"{label}, {verdict}")
    known = "kl bound in the mean" if theorem.mean else "Maurer's kl bound"
    risks = curves.kl_bound(theorem, sizes, outcome)
    ax.plot(sizes, risks, color="black", ls="--", lw=0.8, marker=marker, ms=3, label=known)
    ax.set(xscale="log", xlabel=_SIZE_LABEL, ylabel="largest risk allowed")
    figures = [_equal("empirical", outcome.empirical), _equal("KL", outcome.divergence)]
    figures += [_equal("δ", outcome.delta)] * (not theorem.mean)
    free = (each for each in theorem.parameters if each.low is not each.high)
    return _finished(ax, [*figures, *(f"best {style.literal(spelling(x.name))}" for x in free)])


def _theorem(report: RefereeReport) -> Theorem:
    if not isinstance(report, RefereeReport):
        raise InputError(f"Only a result of referee can be drawn so, got {type(report)}.")
    return read_theorem(report.setting)


def _outcome(
    theorem: Theorem, empirical: float | None, kl: float, delta: float | None
) -> curves.Observed:
    (low, high), (least, most) = curves.loss_range(theorem), TheoremDomain(theorem).levels
    if theorem.mean and delta is not None:
        raise InputError("A statement in the mean has no `delta`.")
    empirical = low + (high - low) / 10 if empirical is None else empirical
    delta = min(max(0.05, least), most) if delta is None else delta
    outcome = curves.Observed(
        validation.real("empirical", empirical, at_least=low, at_most=high),
        validation.real("kl", kl, at_least=0),
        validation.real("delta", delta, above=0, below=1),
    )
    if not least <= outcome.delta <= most:
        validation.refuse("delta", delta, "a value that the statement is claimed for")
    return outcome


def _versions(report: RefereeReport, theorem: Theorem) -> list[tuple[str, str, Theorem]]:
    """A label, a verdict and a theorem with no constant left, for each curve."""
    if (least := report.least) is None:
        return [("statement", report.status, theorem)]
    ends = [(least.upper, "proved"), (least.lower, "refuted")]
    settled = [(value, verdict) for value, verdict in ends if value] or [(1.0, report.status)]
    return [(_equal(least.name, x), verdict, theorem.at(decimal(x))) for x, verdict in settled]


def _hypotheses(table: LossTable) -> str:
    if table.copies is None:
        return "ever more hypotheses"
    count = table.copies * len(table.losses)
    return "one hypothesis" if count == 1 else f"{style.number(float(count))} hypotheses"


def _equal(name: str, value: float) -> str:
    return f"{style.literal(name, 16)} = {style.number(value)}"


def _finished(ax: Axes, facts: list[str]) -> Axes:
    lines = (", ".join(facts[start : start + 4]) for start in range(0, len(facts), 4))
    ax.set_title("\n".join(lines), loc="left", pad=3, fontsize=style.text_points(ax))
    add_legend(ax)
    return ax
