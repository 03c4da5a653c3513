"""A certificate in plain words."""

from decimal import Context, Decimal

from flint import arb

from riskbounds.certificates.record import CertifiedModel
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.text import quoted
from riskbounds.report.rounding import rounded_up
from riskbounds.report.tables import Table
from riskbounds.tables.faults import has_dropped
from riskbounds.tables.grid import listed

# Of the notes on reading, those that only describe the file wait for `details`.
_ROUTINE = ("The file is", "Cells are", "The format is", "The inputs are", "Coded as")
_MOST_READING_CHARACTERS = 600


def claim(certificate: CertifiedModel) -> str:
    """The guarantee in one sentence."""
    # Enough digits that no δ rounds the confidence up to 100%.
    exact = Context(prec=400)
    confidence = exact.normalize(exact.fma(-100, Decimal(repr(certificate.delta)), 100))
    name, bound = quoted(certificate.target.name), rounded_up(certificate.bound, 4)
    if certificate.is_one_against_rest:
        name += f" ({quoted(certificate.target.classes[1])} or not)"
    if unit := _density_unit(certificate):
        with precision():
            restored = upper(BALLS.number(certificate.bound) + BALLS.log(arb(unit)))
        bound = (
            f"{rounded_up(restored, 4)} in the target's units, which is {bound} in standard ones"
        )
    given = certificate.setting["tolerance"]
    distance = repr(given).removesuffix(".0") if given else rounded_up(certificate.tolerance, 4)
    statement = certificate.prior.loss.statement(name, distance)
    return (
        f"With {confidence:f}% confidence, on {_covered_row(certificate)} the "
        f"{certificate.rule.title} predictor {statement} of at most {bound}."
    )


def brief(certificate: CertifiedModel) -> list[Table]:
    """What must be known before the bound is quoted."""
    used = [code.name for code in certificate.prior.coding.columns if code.width]
    reading = [f"Inputs: {listed([name[:24] for name in used], 6)}."]
    notes = [note for note in certificate.notes if not note.startswith(_ROUTINE)]
    notes = [note for note in notes if not note.endswith(("is the header.", "a number."))]
    # A title that was skipped matters least.
    notes.sort(key=lambda note: "was skipped" in note)
    while notes and len(" ".join([*reading, notes[0]])) <= _MOST_READING_CHARACTERS:
        reading.append(notes.pop(0))
    reading += [f"More notes on the reading, for `details`: {len(notes)}."] * bool(notes)
    return [
        Table(
            "", notes=[*_warnings(certificate), _on_predict(certificate), *_on_draws(certificate)]
        ),
        _figures(certificate, notes=[]),
        Table("", notes=[" ".join(reading)]),
    ]


def details(certificate: CertifiedModel) -> list[Table]:
    terms = [*_definitions(certificate), _on_predict(certificate), *_on_draws(certificate)]
    is_random = certificate.rule.is_random
    notes = [
        f"The other {'groups' if certificate.group else 'rows'}, drawn at random, gave the coding, "
        f"the scaling, the {'prior' if is_random else 'model'} and the constant."
    ]
    if is_random:
        notes.append(
            "The prior's centre is a fixed model that never saw the certified rows. To quote the "
            "lower of the two bounds, halve `delta`."
        )
    return [
        Table("Guarantee", notes=[*terms, *_warnings(certificate)]),
        _figures(certificate, notes),
        *([_ledger(certificate)] if is_random else []),
        Table("How the table was read", notes=certificate.notes),
    ]


def paper_table(certificate: CertifiedModel) -> Table:
    return _figures(
        certificate, [claim(certificate), *_warnings(certificate), *_on_draws(certificate)]
    )


def _density_unit(certificate: CertifiedModel) -> str | None:
    """The target's standard unit, if the loss is of a density. A larger one keeps a bound true."""
    prior = certificate.prior
    return None if prior.loss.noise is None else rounded_up(float(prior.target_scaling.unit), 4)


def _covered_row(certificate: CertifiedModel) -> str:
    """The rows that the certified ones stand for, and no others."""
    is_complete = certificate.missing_rule == "drop"
    kind = "complete row" if is_complete else "row"
    row = f"a {kind} of a new {quoted(certificate.group)}" if certificate.group else f"a new {kind}"
    limits = ["whose target is recorded"] * (has_dropped(certificate.notes) and not is_complete)
    if ordered := certificate.context.ordered_inputs:
        limits.append(f"from within the table's span of {listed(ordered, 2)}")
    return " ".join([row, ", ".join(limits) + ","]) if limits else row


def _on_draws(certificate: CertifiedModel) -> list[str]:
    """What is taken to be independent, and what became of repeats."""
    context = certificate.context
    notes = [
        "All groups, old and new, must be independent draws from one distribution. Each counts "
        "once, whatever its size."
        if certificate.group
        else "All rows, old and new, must be independent draws from one distribution, which fails "
        "for time series and for repeated measures of one subject."
    ]
    if context.repeated_rows:
        notes.append(
            f"Certified rows that repeat the inputs of another: {context.repeated_rows:,}. They "
            "count against the model but never for it, so the bound holds even if they are copies."
        )
    elif context.duplicate_rows and not certificate.group:
        are_copies = certificate.setting["independent"] == "distinct"
        fate = "were left out as copies" if are_copies else "count as independent draws"
        notes.append(f"Rows that repeat another: {context.duplicate_rows:,}. They {fate}.")
    return notes


def _on_predict(certificate: CertifiedModel) -> str:
    """What `predict` is guaranteed."""
    if unit := _density_unit(certificate):
        return (
            f"The loss is −log((1−α)p + α/s) with α = {certificate.prior.loss.smoothing!r} and "
            f"s = {unit}, for the density p that `predict` reports. `bound` and the mean losses "
            "are in standard units, and so lower by log s. The plain log loss is not covered."
        )
    if not certificate.prior.loss.counts_errors:
        return (
            f"The loss is −log((1−α)p + α) with α = {certificate.prior.loss.smoothing!r}, for the "
            "p that `predict` reports, which the bound covers. The plain log loss is not covered."
        )
    if not certificate.rule.is_random:
        return "The point predictor is one fixed model, and the one that `predict` uses."
    twice = rounded_up(certificate.bayes_bound, 4)
    return (
        "The Gibbs predictor draws fresh weights for each row. `predict` uses their mean, and is "
        f"guaranteed twice the bound: {'here, nothing' if certificate.bayes_bound >= 1 else twice}."
        " Set `predictor` to point for a bound on one fixed model."
    )


def _definitions(certificate: CertifiedModel) -> list[str]:
    loss, unit = certificate.prior.loss, float(certificate.prior.target_scaling.unit)
    definitions = []
    if certificate.prior.features.curves:
        definitions.append("The score is a sum of a smooth curve in each input.")
    if certificate.rule.is_random and not loss.counts_errors:
        definitions.append(
            "The Gibbs predictor draws fresh weights from the posterior for each row, and the "
            "Bayes predictor averages the likelihood p over it."
        )
    if loss.noise is not None:
        definitions.append(
            f"The likelihood is a Gaussian density of deviation {loss.noise:.4g}, for the target "
            f"in units of {unit:.4g}."
        )
    return definitions


def _warnings(certificate: CertifiedModel) -> list[str]:
    context, warnings = certificate.context, []
    if context.deciding_inputs:
        warnings.append(
            f"Warning: {listed(context.deciding_inputs, 2)} alone all but decides the target. If "
            "it is not known before the target is, name it in `ignore`."
        )
    if certificate.bound >= context.constant_risk:
        warnings.append("Warning: the bound does not show that the model beats a constant.")
    if not certificate.converged:
        warnings.append("The search stopped early: the bound holds, but may not be the least.")
    return warnings


def _figures(certificate: CertifiedModel, notes: list[str]) -> Table:
    context, rule = certificate.context, certificate.rule
    model = f"{certificate.setting['model']} model"
    model += " of curves" * bool(certificate.prior.features.curves)
    is_binomial = certificate.prior.loss.counts_errors and not certificate.group
    holdout = "hold-out, binomial" if is_binomial else "hold-out, kl"
    source = "this certificate" if rule.is_random else holdout
    rows = [
        (
            f"{model}, {rule.title}",
            f"{certificate.empirical_risk:.4g}",
            f"{rounded_up(certificate.bound, 4)} ({source})",
        )
    ]
    if rule.is_random:
        bound = f"{rounded_up(context.holdout_bound, 4)} ({holdout}, with a δ of its own)"
        rows.append(("the prior's centre", f"{context.holdout_risk:.4g}", bound))
    rows.append(("the best constant", f"{context.constant_risk:.4g}", "–"))
    title = f"On the {context.certified_rows:,} certified rows"
    title += f", in {context.draws:,} groups" * bool(certificate.group)
    title += ", in standard units" * bool(_density_unit(certificate))
    return Table(title, ("predictor", "mean loss", "bound"), rows, notes)


def _ledger(certificate: CertifiedModel) -> Table:
    rows = [
        (
            entry.item,
            f"{entry.delta:g}",
            f"{entry.nats:.4g}",
            ", ".join(f"{candidate:.3g}" for candidate in entry.candidates),
        )
        for entry in certificate.ledger
    ]
    note = f"bound = kl⁻¹(mean loss, total nats/{certificate.n}), on the loss rescaled to [0, 1]."
    return Table("Ledger", ("paid for", "δ", "nats", "candidates"), rows, [note])
