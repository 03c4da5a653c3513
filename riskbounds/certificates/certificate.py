"""A fitted model together with its guarantee."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskbounds.certificates import first_release, guarantee, wording
from riskbounds.certificates.context import Context
from riskbounds.certificates.integrity import check_stored
from riskbounds.certificates.method import Method
from riskbounds.certificates.posterior import Weights
from riskbounds.certificates.prediction import Predictions, Target, predictions
from riskbounds.certificates.prior import Prior
from riskbounds.certificates.rechecking import Recheck, recheck
from riskbounds.core import validation
from riskbounds.core.display import Table
from riskbounds.core.errors import InputError
from riskbounds.core.records import Report, added, plain
from riskbounds.core.validation import Array, Seed
from riskbounds.tables.grid import Notation

_DERIVED = ("loss", "predictor", "tolerance", "bayes_bound", "ledger")


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(Report):
    """A fitted model, whose risk on new rows is at most `bound` with probability 1 − `delta`.

    Attributes
    ----------
    bound, empirical_risk, kl : float
        The bound for `predictor`, its mean loss on the certified rows, and KL(posterior‖prior).
    n, rows : int
        The certified rows, and all rows. The others made the prior.
    delta : float
        The chance that the guarantee fails.
    converged : bool
        Whether the search for the least bound finished. The bound holds either way.
    context : Context
        A constant's risk, the hold-out bound of the prior's centre, and signs of bad data.
    notes : tuple of str
        How the table was read.
    target : Target
        The predicted column's name, place and classes.
    prior, prior_deviation, posterior
        The model. A point predictor is the prior's centre, with deviations of 0.
    notations : tuple or None
        How each input and then the target is written. Release 0.1.0 kept that in `notes`.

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
    newest_schema = 2
    bound: float
    empirical_risk: float
    kl: float
    n: int
    rows: int
    delta: float
    converged: bool
    context: Context
    notes: tuple[str, ...]
    target: Target
    prior_deviation: float
    prior: Prior
    posterior: Weights
    notations: tuple[Notation, ...] | None = added()

    def __post_init__(self) -> None:
        prior, posterior, columns = self.prior, self.posterior, len(self.prior.coding.columns)
        vectors = (prior.centre, posterior.mean, posterior.deviation)
        shapes = {validation.array("posterior", vector, ndim=(1,)).shape for vector in vectors}
        if self.predictor == "point":
            is_sound = np.array_equal(posterior.mean, prior.centre)
            is_sound = is_sound and not (self.prior_deviation or posterior.deviation.any())
        else:
            prior.candidate(self.prior_deviation)
            is_sound = posterior.deviation.min() > 0
        if not (
            is_sound
            and shapes == {(prior.features.width,)}
            and prior.features.takes(prior.coding.width)
            and len(self.column_notations()) == columns + 1
            and len(self.target.classes) in (0, 2)
            and 0 <= self.target.place <= columns
        ):
            raise InputError("The certificate is damaged: its weights do not fit its columns.")

    @property
    def loss(self) -> str:
        """zero-one, miss or log."""
        return self.prior.loss.name

    @property
    def predictor(self) -> str:
        """Whose risk `bound` covers: gibbs, gibbs and bayes, or point."""
        if self.setting.get("predictor") == "point":
            return "point"
        return "gibbs and bayes" if self.loss == "log" else "gibbs"

    @property
    def tolerance(self) -> float | None:
        """The distance, in the target's units, past which a prediction is a miss."""
        distance = self.prior.loss.tolerance * float(self.prior.target_scaling.unit)
        return distance if self.loss == "miss" else None

    @property
    def bayes_bound(self) -> float:
        """The guarantee for `predict`. Where it errs, at least half of the Gibbs draws do."""
        return min(2 * self.bound, 1.0) if self.predictor == "gibbs" else self.bound

    @property
    def ledger(self) -> tuple[guarantee.LedgerEntry, ...]:
        """How δ was spent, and every candidate that was paid for."""
        if self.predictor == "point":
            return (guarantee.confidence_entry(self.delta),)
        return guarantee.ledger(self.prior, self.n, self.kl, self.delta)

    def predict(self, data: Any, **reading: Any) -> Array:
        """The label or value for each row, which `bayes_bound` covers.

        Parameters
        ----------
        data : path, DataFrame or matrix
            New rows, with or without the target.
        **reading
            The options of `predictions`, whose notes are raised as warnings here.

        Returns
        -------
        array
            A prediction for each row.

        Examples
        --------
        >>> import riskbounds
        >>> riskbounds.certify([[x % 7, x % 7 > 3] for x in range(99)]).predict([[0], [6]])
        array([0, 1])
        """
        return self._warned(data, reading).prediction

    def draw(self, data: Any, *, rng: Seed = None, **reading: Any) -> Array:
        """The Gibbs predictor's label or value for each row, from fresh weights for each.

        Parameters
        ----------
        data : path, DataFrame or matrix
            New rows, with or without the target.
        rng : int or Generator, optional
            The source of the weights.
        **reading
            As for `predict`.

        Returns
        -------
        array
            A random prediction for each row. A point predictor has only one.

        Examples
        --------
        >>> import riskbounds
        >>> riskbounds.certify([[x % 7, x % 7 > 3] for x in range(99)]).draw([[9]], rng=0)
        array([1])
        """
        scores = self._warned(data, reading)
        return self.target.values(validation.generator(rng).normal(scores.mean, scores.deviation))

    def predictions(self, data: Any, *, missing: str | None = None, **reading: Any) -> Predictions:
        """`predict`, with each row's score, and the error on the rows that have a target.

        Parameters
        ----------
        data : path, DataFrame or matrix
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
        data : path, DataFrame or matrix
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

    def column_notations(self) -> tuple[Notation, ...]:
        """`notations`, also for a certificate that has them only in its notes."""
        return first_release.notations(self) if self.notations is None else self.notations

    def as_written(self) -> dict[str, Any]:
        """What the file said of the figures that follow from others, if this came from a file."""
        return dict(self.__dict__.get("_written", {}))

    def headline(self) -> str:
        return wording.claim(self)

    def brief(self) -> Sequence[Table]:
        return wording.brief(self)

    def tables(self) -> Sequence[Table]:
        return wording.details(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        check_stored(dict(stored), cls, "certificate")
        check_stored(stored["setting"], Method, "certificate.setting")
        certificate = super().from_dict(stored)
        certificate.__dict__["_written"] = {key: stored[key] for key in _DERIVED if key in stored}
        return certificate

    def to_dict(self) -> dict[str, Any]:
        stored = super().to_dict()
        # Schema 2 adds these to 1. A release that knows only 1 must not pass over them.
        if self.predictor == "point" or self.prior.features.curves:
            stored["schema"] = self.newest_schema
        # The long parts go last, so that the file opens on what a person would look for.
        model = {name: stored.pop(name) for name in ("prior", "posterior", "notations")}
        return stored | {name: plain(getattr(self, name)) for name in _DERIVED} | model

    def _paper_tables(self) -> Sequence[Table]:
        return [wording.paper_table(self)]

    def _warned(self, data: Any, reading: dict[str, Any]) -> Predictions:
        found = self.predictions(data, **reading)
        for note in found.notes:
            warnings.warn(note, stacklevel=3)
        return found
