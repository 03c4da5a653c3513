"""What a certificate answers with: its predictions for new rows, and the verdict of a recheck."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from riskbounds.certificates.losses import LOSSES
from riskbounds.core.validation import Array
from riskbounds.report.results import Report
from riskbounds.report.rounding import rounded_up
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import literal

_ROWS_SHOWN, _NOTES_SHOWN = 10, 4


@dataclass(frozen=True, repr=False, eq=False)
class Predictions(Report):
    """What a certificate predicts for new rows.

    Attributes
    ----------
    rows : array
        Each row's number in its table.
    prediction : array
        Its label or value.
    mean, deviation : array
        Those of its Gaussian score: for regression in the target's units, and without the noise.
    probability : array or None
        For the log loss and two classes: the certified predictor's probability of the second.
    density_deviation : array or None
        For the log loss and regression: the deviation of its Gaussian density around `mean`.
    labelled : int
        How many of the rows came with a target.
    error : float or None
        The mean loss on those rows. For a density, it and `bound` are in standard units.
    loss : str or None
        The loss's name.
    bound : float or None
        The certificate's bound on the expected loss of these predictions, if it covers them.
    notes : tuple of str
        Why there is no `bound`; unseen labels, imputed cells and skipped rows.

    Examples
    --------
    >>> import riskbounds
    >>> rows = [[x % 7, x % 7 > 3] for x in range(99)]
    >>> found = riskbounds.certify(rows).predictions([[0.5, False], [7.5, True]])
    >>> found.prediction.tolist(), found.error
    ([0, 1], 0.0)
    """

    command = "predict"
    rows: Array
    prediction: Array
    mean: Array
    deviation: Array
    probability: Array | None = None
    density_deviation: Array | None = None
    labelled: int = 0
    error: float | None = None
    loss: str | None = None
    bound: float | None = None
    notes: tuple[str, ...] = ()

    def headline(self) -> str:
        sentences = [f"Rows predicted: {len(self.rows):,}."]
        if self.error is not None:
            figure = LOSSES[self.loss or "zero-one"].figure
            figure += " in standard units" * (self.density_deviation is not None)
            sentences.append(
                f"On the {self.labelled:,} with a target, the {figure} is {self.error:.4g}."
            )
        if self.bound is None:
            sentences.append("No bound is given for these rows.")
        elif self.error is not None:
            sentences.append(
                f"The certified bound on its expectation is {rounded_up(self.bound, 4)}."
            )
        return " ".join(sentences)

    def brief(self) -> Sequence[Table]:
        notes = [*self.notes[:_NOTES_SHOWN]]
        if len(self.notes) > _NOTES_SHOWN:
            notes.append(f"`details` has {len(self.notes) - _NOTES_SHOWN} more such notes.")
        if len(self.rows) > _ROWS_SHOWN:
            notes.append(f"These are the first {_ROWS_SHOWN}: `output` saves all, as .csv.")
        return [replace(self._table(slice(_ROWS_SHOWN), ".6g"), title="", notes=notes)]

    def tables(self) -> Sequence[Table]:
        return [self._table(slice(None), "")]

    def _table(self, rows: slice, score_format: str) -> Table:
        """The predictions themselves are always in full: a time may need all its digits."""
        scores = {
            "score mean": self.mean,
            "score deviation": self.deviation,
            "probability": self.probability,
            "density deviation": self.density_deviation,
        }
        columns = {"row": self.rows[rows].tolist(), "prediction": self.prediction[rows].tolist()}
        for name, values in scores.items():
            if values is not None:
                columns[name] = [format(value, score_format) for value in values[rows].tolist()]
        if self.prediction.dtype.kind == "U":
            columns["prediction"] = list(map(literal, columns["prediction"]))
        cells = [
            [cell if isinstance(cell, str) else str(cell) for cell in row]
            for row in zip(*columns.values(), strict=True)
        ]
        return Table("Predictions", tuple(columns), cells, self.notes)


@dataclass(frozen=True, repr=False)
class Recheck(Report):
    """What the data say of a certificate. As a truth value it is `confirmed`.

    Attributes
    ----------
    confirmed : bool
        Whether both findings are true, and there are no `differences`.
    bound_follows : bool
        The saved weights have a bound no higher than the one claimed.
    prior_reproduced : bool
        The prior's part of the rows gives the saved prior again, without the certified rows.
    claim : str
        The certificate's guarantee.
    bound, empirical_risk, kl : float
        The figures as derived again.
    differences : tuple of str
        The names and figures in the certificate that the table does not bear out.

    Examples
    --------
    >>> import dataclasses, riskbounds
    >>> rows = [[x % 7, x % 7 > 3] for x in range(99)]
    >>> dataclasses.replace(riskbounds.certify(rows), n=1000).recheck(rows).differences
    ('n',)
    """

    command = "recheck"
    confirmed: bool
    bound_follows: bool
    prior_reproduced: bool
    claim: str
    bound: float
    empirical_risk: float
    kl: float
    differences: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.confirmed

    def headline(self) -> str:
        if self.confirmed:
            return f"Confirmed. {self.claim}"
        return "Not confirmed: this table does not bear the certificate out."

    def tables(self) -> Sequence[Table]:
        follows = "follows" if self.bound_follows else "does NOT follow"
        findings = [f"The certificate says: {self.claim}"] * (not self.confirmed)
        findings += [
            f"The bound {follows} from these rows, which give an empirical risk of "
            f"{rounded_up(self.empirical_risk)}, a KL of {rounded_up(self.kl)} and a bound of "
            f"{rounded_up(self.bound)}.",
            "The prior's part of the rows gives the saved prior again."
            if self.prior_reproduced
            else "The prior's part of the rows does NOT give the saved prior again: the data, "
            "their order or the software have changed, or the prior has seen other rows.",
        ]
        if self.differences:
            findings.append(f"These do NOT match the table: {', '.join(self.differences)}.")
        findings.append("No recheck can tell how many seeds or options were tried.")
        return [Table("Findings", notes=findings)]
