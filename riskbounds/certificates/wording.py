"""A certificate in plain words."""

from decimal import Context, Decimal
from typing import TYPE_CHECKING

from riskbounds.certificates.prediction import is_one_against_rest
from riskbounds.core.display import Table, quoted, rounded_up
from riskbounds.tables.faults import has_dropped
from riskbounds.tables.grid import listed

if TYPE_CHECKING:
    from riskbounds.certificates.certificate import Certificate

_MANY_DUPLICATES = 0.05
_INDEPENDENCE = (
    "All rows, old and new, must be independent draws from one distribution, which fails for time "
    "series and for repeated measures of one subject."
)
# Of the notes on reading, those that only describe the file wait for `details`.
_ROUTINE = ("The file is", "Cells are", "The format is", "The inputs are", "Coded as")
_MOST_READING_CHARACTERS = 600


def claim(certificate: "Certificate") -> str:
    """The guarantee in one sentence."""
    # Enough digits that no δ rounds the confidence up to 100%.
    exact = Context(prec=400)
    confidence = exact.normalize(exact.fma(-100, Decimal(repr(certificate.delta)), 100))
    name, bound = quoted(certificate.target.name), rounded_up(certificate.bound, 4)
    if is_one_against_rest(certificate):
        name += f" ({quoted(certificate.target.classes[1])} or not)"
    is_point = certificate.predictor == "point"
    predictor = "point predictor" if is_point else "Gibbs predictor"
    if certificate.loss == "log":
        subject = f"{predictor} of {name} has"
        subject = subject if is_point else f"Gibbs and the Bayes predictor of {name} have"
        statement = f"{subject} an expected smoothed log loss"
    elif certificate.loss == "miss":
        given = certificate.setting["tolerance"]
        distance = repr(given).removesuffix(".0") if given else rounded_up(certificate.tolerance, 4)
        statement = f"{predictor} misses {name} by more than {distance} with a probability"
    else:
        statement = f"{predictor} gets {name} wrong with a probability"
    row = _covered_row(certificate)
    return f"With {confidence:f}% confidence, on {row} the {statement} of at most {bound}."


def brief(certificate: "Certificate") -> list[Table]:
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
        Table("", notes=[*_warnings(certificate), _on_predict(certificate), _INDEPENDENCE]),
        _figures(certificate, notes=[]),
        Table("", notes=[" ".join(reading)]),
    ]


def details(certificate: "Certificate") -> list[Table]:
    terms = [*_definitions(certificate), _on_predict(certificate), _INDEPENDENCE]
    is_point = certificate.predictor == "point"
    notes = [
        f"The other {certificate.rows - certificate.n:,} rows, drawn at random, gave the coding, "
        f"the scaling, the {'model' if is_point else 'prior'} and the constant."
    ]
    if not is_point:
        notes.append(
            "The prior's centre is a fixed model that never saw the certified rows. To quote the "
            "lower of the two bounds, halve `delta`."
        )
    return [
        Table("Guarantee", notes=[*terms, *_warnings(certificate)]),
        _figures(certificate, notes),
        *([] if is_point else [_ledger(certificate)]),
        Table("How the table was read", notes=certificate.notes),
    ]


def paper_table(certificate: "Certificate") -> Table:
    return _figures(certificate, [claim(certificate), *_warnings(certificate), _INDEPENDENCE])


def _covered_row(certificate: "Certificate") -> str:
    """Rows that were dropped are of a kind that the guarantee says nothing about."""
    if str(certificate.setting.get("missing")).lower() == "drop":
        return "a new complete row"
    return "a new row" + " whose target is recorded," * has_dropped(certificate.notes)


def _on_predict(certificate: "Certificate") -> str:
    """What `predict` is guaranteed."""
    if certificate.loss == "log":
        return (
            f"The loss is −log((1−α)p + α) with α = {certificate.prior.loss.smoothing!r}, for the "
            "p that `predict` reports. The plain log loss is not covered."
        )
    if certificate.predictor == "point":
        return "The point predictor is one fixed model, and the one that `predict` uses."
    twice = rounded_up(certificate.bayes_bound, 4)
    return (
        "The Gibbs predictor draws fresh weights for each row. `predict` uses their mean, and is "
        f"guaranteed twice the bound: {'here, nothing' if certificate.bayes_bound >= 1 else twice}."
        " Set `predictor` to point for a bound on one fixed model."
    )


def _definitions(certificate: "Certificate") -> list[str]:
    loss, unit = certificate.prior.loss, float(certificate.prior.target_scaling.unit)
    definitions = []
    if certificate.prior.features.curves:
        definitions.append("The score is a sum of a smooth curve in each input.")
    if loss.name == "log" and certificate.predictor != "point":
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


def _warnings(certificate: "Certificate") -> list[str]:
    context, warnings = certificate.context, []
    if context.deciding_inputs:
        warnings.append(
            f"Warning: {listed(context.deciding_inputs, 2)} alone all but decides the target. If "
            "it is not known before the target is, name it in `ignore`."
        )
    if context.ordered_inputs:
        warnings.append(
            f"Warning: {listed(context.ordered_inputs, 2)} rises from row to row. If it is a row "
            "number or a time, new rows will differ: name it in `ignore`."
        )
    if context.duplicate_rows > _MANY_DUPLICATES * certificate.rows:
        warnings.append(
            f"Warning: {context.duplicate_rows:,} of the {certificate.rows:,} rows repeat another. "
            "If they are copies, and not chance repeats, the guarantee does not hold."
        )
    if certificate.bound >= context.constant_risk:
        warnings.append("Warning: the bound does not show that the model beats a constant.")
    if not certificate.converged:
        warnings.append("The search stopped early: the bound holds, but may not be the least.")
    return warnings


def _figures(certificate: "Certificate", notes: list[str]) -> Table:
    context, is_point = certificate.context, certificate.predictor == "point"
    model = f"{certificate.setting['model']} model"
    model += " of curves" * bool(certificate.prior.features.curves)
    holdout = "hold-out, kl" if certificate.loss == "log" else "hold-out, binomial"
    rows = [
        (
            f"{model}, {'point' if is_point else 'Gibbs'}",
            f"{certificate.empirical_risk:.4g}",
            f"{rounded_up(certificate.bound, 4)} ({holdout if is_point else 'this certificate'})",
        )
    ]
    if not is_point:
        bound = f"{rounded_up(context.holdout_bound, 4)} ({holdout}, with a δ of its own)"
        rows.append(("the prior's centre", f"{context.holdout_risk:.4g}", bound))
    rows.append(("the best constant", f"{context.constant_risk:.4g}", "–"))
    title = f"On the {certificate.n:,} certified rows"
    return Table(title, ("predictor", "mean loss", "bound"), rows, notes)


def _ledger(certificate: "Certificate") -> Table:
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
