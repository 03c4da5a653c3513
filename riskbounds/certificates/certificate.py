"""What a user does with a certified model. Each method hands it to the module for that job."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.certificates import wording
from riskbounds.certificates.prediction import predictions
from riskbounds.certificates.rechecking import recheck
from riskbounds.certificates.record import CertifiedModel
from riskbounds.certificates.results import Predictions, Recheck
from riskbounds.core import validation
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

        Each column of `data` is read as the certified one was, or refused. `missing` is "error" or
        "impute", and by default imputes only if the certificate did. `reading` takes `header`,
        `delimiter`, `decimal`, `sheet` and `missing_values`.
        """
        return predictions(self, data, missing, reading)

    def recheck(self, data: Any, y: Any = None, **reading: Any) -> Recheck:
        """Derive the certificate again from its table, trusting no saved figure.

        `data` holds the certified rows and the prior's, in their original order, and `y` the target
        if it was given apart. Options in `reading` take the place of the saved ones.
        """
        return recheck(self, data if y is None else (data, y), reading)

    def headline(self) -> str:
        return wording.claim(self)

    def brief(self) -> Sequence[Table]:
        return wording.brief(self)

    def tables(self) -> Sequence[Table]:
        return wording.details(self)

    def _paper_table(self) -> Table:
        return wording.paper_table(self)

    def _warned(self, data: Any, reading: dict[str, Any]) -> Predictions:
        found = self.predictions(data, **reading)
        for note in found.notes:
            warnings.warn(note, stacklevel=3)
        return found
