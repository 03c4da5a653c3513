"""A fitted model together with its guarantee."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskbounds.certificates import guarantee, wording
from riskbounds.certificates.context import Context
from riskbounds.certificates.integrity import check_stored
from riskbounds.certificates.method import Method
from riskbounds.certificates.posterior import Weights
from riskbounds.certificates.prediction import Predictions, Target, read_inputs
from riskbounds.certificates.prior import Prior
from riskbounds.certificates.rechecking import Recheck, recheck
from riskbounds.core import validation
from riskbounds.core.display import Table
from riskbounds.core.errors import InputError
from riskbounds.core.records import Report, plain
from riskbounds.core.validation import Array, Seed
from riskbounds.tables.sources import path_of

_DERIVED = ("loss", "predictor", "tolerance", "bayes_bound", "ledger")


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(Report):
    """With probability 1 − `delta`, the Gibbs predictor's risk on new rows is at most `bound`.

    `n` of the table's `rows` were certified; the others made the `prior`.
    """

    command = "certify"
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

    def __post_init__(self) -> None:
        self.prior.candidate(self.prior_deviation)
        vectors = (self.prior.centre, self.posterior.mean, self.posterior.deviation)
        shapes = {validation.array("posterior", vector, ndim=(1,)).shape for vector in vectors}
        fits = shapes == {(self.prior.features.width,)} and self.posterior.deviation.min() > 0
        if not fits or self.prior.features.scaling.centre.shape != (self.prior.coding.width,):
            raise InputError("The certificate is damaged: its weights do not fit its columns.")

    @property
    def loss(self) -> str:
        """zero-one, miss or log."""
        return self.prior.loss.name

    @property
    def predictor(self) -> str:
        """Whose risk `bound` covers."""
        return "gibbs and bayes" if self.loss == "log" else "gibbs"

    @property
    def tolerance(self) -> float | None:
        """The distance, in the target's units, past which a prediction is a miss."""
        distance = self.prior.loss.tolerance * float(self.prior.target_scaling.unit)
        return distance if self.loss == "miss" else None

    @property
    def bayes_bound(self) -> float:
        """The guarantee for `predict`: where it errs, at least half of the Gibbs draws do."""
        return self.bound if self.loss == "log" else min(2 * self.bound, 1.0)

    @property
    def ledger(self) -> tuple[guarantee.LedgerEntry, ...]:
        """How δ was spent, and every candidate that was paid for."""
        return guarantee.ledger(self.prior, self.n, self.kl, self.delta)

    def predict(self, data: Any, **reading: Any) -> Array:
        """The Bayes predictor's label or value for each row of a file, DataFrame or matrix."""
        return self.predictions(data, **reading).prediction

    def draw(self, data: Any, *, rng: Seed = None, **reading: Any) -> Array:
        """The Gibbs predictor's label or value for each row, from fresh weights for each."""
        scores = self.predictions(data, **reading)
        return self.target.values(validation.generator(rng).normal(scores.mean, scores.deviation))

    def predictions(self, data: Any, *, missing: str | None = None, **reading: Any) -> Predictions:
        """`predict`, with each row's number and the distribution of its score."""
        missing = missing or self.setting.get("missing")
        prior, scaling = self.prior, self.prior.target_scaling
        grid = read_inputs(data, prior.coding, self.target, missing=missing, **reading)
        mean, variance = np.empty((2, len(grid)))
        for rows in prior.blocks(len(grid)):
            features = prior.features_of(grid.take(rows))
            mean[rows] = features @ self.posterior.mean
            variance[rows] = features**2 @ self.posterior.deviation**2
        mean, deviation = scaling.restore(mean), scaling.unit * np.sqrt(variance)
        setting = plain({"data": path_of(data), "missing": missing, **reading})
        return Predictions(
            grid.row_numbers, self.target.values(mean), mean, deviation, setting=setting
        )

    def recheck(self, data: Any, y: Any = None, **reading: Any) -> Recheck:
        """Derive the bound again from the table that was certified, trusting no saved figure."""
        return recheck(self, data if y is None else (data, y), reading)

    def tables(self) -> Sequence[Table]:
        return wording.certificate_tables(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        check_stored(dict(stored), cls, "certificate")
        check_stored(stored["setting"], Method, "certificate.setting")
        return super().from_dict(stored)

    def to_dict(self) -> dict[str, Any]:
        stored = super().to_dict()
        # The long parts go last, so that the file opens on what a person would look for.
        model = {name: stored.pop(name) for name in ("prior", "posterior")}
        return stored | {name: plain(getattr(self, name)) for name in _DERIVED} | model
