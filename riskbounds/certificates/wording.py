"""A certificate in plain words."""

from decimal import Decimal
from typing import TYPE_CHECKING

from riskbounds.core.display import Table, quoted, rounded_up

if TYPE_CHECKING:
    from riskbounds.certificates.certificate import Certificate

_MANY_DUPLICATES = 0.05


def certificate_tables(certificate: "Certificate") -> list[Table]:
    return [
        Table(
            "Guarantee", notes=[claim(certificate), *_terms(certificate), *_warnings(certificate)]
        ),
        _figures(certificate),
        _ledger(certificate),
        Table("How the table was read", notes=certificate.notes),
    ]


def claim(certificate: "Certificate") -> str:
    """The guarantee in one sentence."""
    confidence = (100 * (1 - Decimal(repr(certificate.delta)))).normalize()
    name, bound = quoted(certificate.target.name), rounded_up(certificate.bound, 4)
    if certificate.loss == "log":
        statement = f"Gibbs and the Bayes predictor of {name} have an expected smoothed log loss"
    elif certificate.loss == "miss":
        given = certificate.setting["tolerance"]
        distance = repr(given).removesuffix(".0") if given else rounded_up(certificate.tolerance, 4)
        statement = f"Gibbs predictor misses {name} by more than {distance} with a probability"
    else:
        statement = f"Gibbs predictor gets {name} wrong with a probability"
    return f"With {confidence:f}% confidence, on a new row the {statement} of at most {bound}."


def _terms(certificate: "Certificate") -> list[str]:
    """Which predictors are meant, and what is assumed."""
    loss, scaling = certificate.prior.loss, certificate.prior.target_scaling
    if loss.name == "log":
        bayes = (
            "The Bayes predictor averages the likelihood p over the posterior. The loss is "
            f"−log((1−α)p + α) with α = {loss.smoothing:g}; the plain log loss is not covered."
        )
        if loss.noise is not None:
            bayes += (
                f" p is a Gaussian density of deviation {loss.noise:.4g}, for the target in units "
                f"of {float(scaling.unit):.4g}."
            )
    elif certificate.bayes_bound >= 1:
        bayes = "The Bayes predictor is guaranteed only twice the bound, which here is vacuous."
    else:
        bayes = (
            "The Bayes predictor, which uses the posterior's mean, is guaranteed twice the bound: "
            f"{rounded_up(certificate.bayes_bound, 4)}."
        )
    return [
        "The Gibbs predictor draws fresh weights from the posterior for each prediction.",
        bayes,
        "All rows, old and new, must be independent draws from one distribution. That cannot be "
        "checked here, and it fails for time series and for repeated measures of one subject.",
    ]


def _warnings(certificate: "Certificate") -> list[str]:
    context, warnings = certificate.context, []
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


def _figures(certificate: "Certificate") -> Table:
    context = certificate.context
    kind = "kl" if certificate.loss == "log" else "binomial"
    rows = [
        (
            f"{certificate.setting['model']} model, Gibbs",
            f"{certificate.empirical_risk:.4g}",
            f"{rounded_up(certificate.bound, 4)} (this certificate)",
        ),
        (
            "the prior's centre",
            f"{context.holdout_risk:.4g}",
            f"{rounded_up(context.holdout_bound, 4)} (hold-out, {kind})",
        ),
        ("the best constant", f"{context.constant_risk:.4g}", "–"),
    ]
    notes = [
        f"The other {certificate.rows - certificate.n:,} rows, drawn at random, gave the coding, "
        "the scaling, the prior and the constant.",
        "The hold-out bound is for context, and may well be lower. It covers a predictor that "
        "never saw the certified rows, and spends a δ of its own.",
    ]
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
