"""A fitted model together with its guarantee."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from riskbounds.certificates import wording
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.integrity import check_stored
from riskbounds.certificates.migrations import SCHEMA, migrated
from riskbounds.certificates.prediction import Predictions, predictions
from riskbounds.certificates.rechecking import Recheck, recheck
from riskbounds.certificates.record import DERIVED, CertifiedModel
from riskbounds.core import validation
from riskbounds.core.records import plain
from riskbounds.core.validation import Array, Seed
from riskbounds.report.tables import Table


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(CertifiedModel):
    """A fitted model, whose risk on new rows is at most `bound` with probability 1 − `delta`.

    Attributes
    ----------
    bound, empirical_risk, kl : float
        The bound for `predictor`, its mean loss on the certified rows, and KL(posterior‖prior).
    n, rows : int
        The rows or groups that the bound counts, and all the rows of the table.
    delta : float
        The chance that the guarantee fails.
    converged : bool
        Whether the search for the least bound finished. The bound holds either way.
    context : Diagnostics
        A constant's risk, the hold-out bound of the prior's centre, and counts of rows.
    notes : tuple of str
        How the table was read.
    target : TargetColumn
        The predicted column's name, place and classes.
    prior, prior_deviation, posterior
        The model. A point predictor is the prior's centre, with deviations of 0.
    notations : tuple
        How each input and then the target is written.

    Examples
    --------
    >>> import riskbounds
    >>> rows = [[x % 7, x % 7 > 3] for x in range(99)]
    >>> riskbounds.certify(rows).save("model.json")
    >>> certificate = riskbounds.load("model.json")
    >>> certificate.predict([[7.5]]).tolist(), certificate.recheck(rows).confirmed
    ([1], True)
    """

    command = "certify"
    newest_schema = SCHEMA

    def predict(self, data: Any, **reading: Any) -> Array:
        """The label or value for each new row, which `bayes_bound` covers.

        It takes the arguments of `predictions`, whose notes it raises as warnings.
        """
        return self._warned(data, reading).prediction

    def draw(self, data: Any, *, rng: Seed = None, **reading: Any) -> Array:
        """Like `predict`, but from fresh weights for each row: the Gibbs predictor's answer."""
        scores = self._warned(data, reading)
        return self.target.values(validation.generator(rng).normal(scores.mean, scores.deviation))

    def predictions(self, data: Any, *, missing: str | None = None, **reading: Any) -> Predictions:
        """`predict`, with each row's score, and the error on the rows that have a target.

        Parameters
        ----------
        data : path, data frame or matrix
            New rows. Each column is read as the certified one was, or refused.
        missing : {"error", "impute"}, optional
            What to do about a missing input. By default impute only if the certificate did.
        **reading
            `header`, `delimiter`, `decimal`, `sheet` and `missing_values`.

        Returns
        -------
        Predictions
            For the log loss, also the certified predictor's probability or density.

        Examples
        --------
        >>> import riskbounds
        >>> certificate = riskbounds.certify([[x % 7, x % 7 > 3] for x in range(99)], loss="log")
        >>> (certificate.predictions([[0], [6]]).probability > 0.5).tolist()
        [False, True]
        """
        return predictions(self, data, missing, reading)

    def recheck(self, data: Any, y: Any = None, **reading: Any) -> Recheck:
        """Derive the certificate again from its table, trusting no saved figure.

        Parameters
        ----------
        data : path, data frame or matrix
            The certified rows and the prior's, in their original order.
        y : array, optional
            The target, if it was given apart.
        **reading
            Options for reading the table, in place of the saved ones.

        Returns
        -------
        Recheck
            True if the table bears the certificate out.

        Examples
        --------
        >>> import riskbounds
        >>> rows = [[x % 7, x % 7 > 3] for x in range(99)]
        >>> riskbounds.certify(rows).recheck(rows).confirmed
        True
        """
        return recheck(self, data if y is None else (data, y), reading)

    def headline(self) -> str:
        return wording.claim(self)

    def brief(self) -> Sequence[Table]:
        return wording.brief(self)

    def tables(self) -> Sequence[Table]:
        return wording.details(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        current = migrated(stored)
        check_stored(current, cls, "certificate")
        check_stored(current["setting"], FitOptions, "certificate.setting")
        certificate = super().from_dict(current)
        certificate.__dict__["_as_opened"] = copy.deepcopy(dict(stored))
        return certificate

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values. A certificate that was opened is saved as it came."""
        if "_as_opened" in self.__dict__:
            return copy.deepcopy(dict(self.__dict__["_as_opened"]))
        stored = super().to_dict() | {"schema": SCHEMA}
        # The long parts go last, so that the file opens on what a person would look for.
        model = {name: stored.pop(name) for name in ("prior", "posterior", "notations")}
        return stored | {name: plain(getattr(self, name)) for name in DERIVED} | model

    def _paper_table(self) -> Table:
        return wording.paper_table(self)

    def _warned(self, data: Any, reading: dict[str, Any]) -> Predictions:
        found = self.predictions(data, **reading)
        for note in found.notes:
            warnings.warn(note, stacklevel=3)
        return found
