"""Sparse Gaussian processes, for regression and classification, under any of three algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, Seed
from riskbounds.inference.held_out import Losses, TwoLevelFit
from riskbounds.inference.linear import checked_targets, objective_of
from riskbounds.inference.optimiser import GaussianFit, minimise
from riskbounds.inference.surrogate import minimise_surrogate
from riskbounds.models.kernels import (
    MAX_INDUCING_POINTS,
    InducingFeatures,
    Kernel,
    choose_inducing_points,
)
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.likelihoods.logistic import Logistic, expected_sigmoid
from riskbounds.models.score_risk import ScoreRisk, SurrogateRisk
from riskbounds.report.tables import Table
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family

_PREDICTION_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Prediction(Record):
    """What a sparse GP predicts at each input. It is not smoothed: α belongs to the loss.

    Attributes
    ----------
    mean, variance : ndarray
        Those of the latent f.
    target_variance : ndarray or None
        In regression, the variance of y, which adds the noise.
    probability : ndarray or None
        In classification, that of the label 1.
    """

    mean: Array
    variance: Array
    target_variance: Array | None = None
    probability: Array | None = None


@dataclass(frozen=True, repr=False, eq=False)
class SparseGPFit(TwoLevelFit):
    """A sparse GP that `algorithm` has fitted, and which can `predict` and `score`.

    It has the fields of a `GaussianFit`, in whitened coordinates, where the prior is N(0, I).
    `likelihood` and `target_mean` are as given. `features.kernel` is the kernel, and
    `features.points` holds the inducing points.
    """

    likelihood: Gaussian | Logistic
    features: InducingFeatures
    target_mean: float

    def predict(self, inputs: Any) -> Prediction:
        """The predictive distribution at rows that have the training inputs' columns."""
        inputs, q = _rows("inputs", inputs, self.features.points.shape[1]), self._q
        root = q.axes[0] * np.sqrt(q.variances[0])
        mean, variance = np.empty((2, len(inputs)))
        for start in range(0, len(inputs), _PREDICTION_ROWS):
            rows = slice(start, start + _PREDICTION_ROWS)
            block = self.features(inputs[rows])
            mean[rows] = block @ self.mean + self.target_mean
            variance[rows] = np.square(block @ root).sum(axis=1)
            variance[rows] += self.features.latent_variance(block)
        if isinstance(self.likelihood, Logistic):
            return Prediction(mean, variance, probability=expected_sigmoid(mean, variance))
        return Prediction(mean, variance, target_variance=variance + self.likelihood.noise**2)

    def score(self, inputs: Any, targets: Any) -> Losses:
        """The three losses, summed over rows such as `fit_sparse_gp` takes."""
        inputs = _rows("inputs", inputs, self.features.points.shape[1])
        targets = checked_targets(self.likelihood, targets, (len(inputs),)) - self.target_mean
        return Losses.of(_risk(self.likelihood, self.features, inputs, targets), self._q)

    def tables(self) -> Sequence[Table]:
        return [self._summary(f"Sparse GP with {len(self.mean)} inducing points")]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"likelihood": asdict(self.likelihood)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        kind = Gaussian if "noise" in stored["likelihood"] else Logistic
        return super().from_dict({**stored, "likelihood": kind(**stored["likelihood"])})


def fit_sparse_gp(
    likelihood: Gaussian | Logistic,
    inputs: Any,
    targets: Any,
    *,
    kernel: Kernel | None = None,
    inducing: Any = 10,
    algorithm: str = Criterion.COLLAPSED.value,
    target_mean: float = 0.0,
    family: Family | str | None = None,
    eta: float | None = None,
    rng: Seed = None,
    restarts: int = 0,
) -> SparseGPFit:
    """Fit a sparse GP by minimising a summed loss plus KL/η, in O(nM²) time and O(nM) memory.

    Parameters
    ----------
    likelihood : Gaussian or Logistic
        For regression or for classification.
    inputs : array_like
        Of shape (n, d), or (n,) for one input.
    targets : array_like
        One for each row. Labels may be 0/1 or ±1.
    kernel : Kernel, optional
        By default, the unit RBF.
    inducing : int or array_like
        The M inducing points, or how many k-means should place.
    algorithm : {"2A", "2Bi", "2D", "surrogate"}
        Ordinary VI, collapsed VI, direct loss minimisation, or Theorem 14's algorithm. The last
        minimises a convex bound on the plain 2Bay loss of regression, plus (‖m‖² + ‖V‖_F²)/η.
    target_mean : float
        The GP's constant mean, in regression.
    family : Family or {"full", "diagonal"}, optional
        The set Q. By default, all Gaussians.
    eta : float, optional
        η. By default 1, or 1/√n for the surrogate.
    rng : int or numpy.random.Generator, optional
        It affects only k-means.
    restarts : int
        As for `fit_linear`. They can help under 2D, or with a smoothed loss.

    Returns
    -------
    SparseGPFit
        The fit, which can `predict` and `score`.

    Examples
    --------
    >>> from riskbounds.inference import fit_sparse_gp
    >>> from riskbounds.models import Gaussian
    >>> fit = fit_sparse_gp(Gaussian(), [0.0], [2.0], inducing=[0.0])
    >>> fit.predict([0.0]).mean.round(6)
    array([1.])
    """
    if not isinstance(likelihood, Gaussian | Logistic):
        validation.refuse("likelihood", likelihood, "a models.Gaussian or a models.Logistic")
    if not isinstance(kernel, Kernel | None):
        validation.refuse("kernel", kernel, "a models.Kernel")
    algorithm = str(validation.choice("algorithm", algorithm, (*Criterion, "surrogate")))
    restarts = validation.integer("restarts", restarts, at_least=0)
    target_mean = validation.real("target_mean", target_mean)
    if target_mean and likelihood.binary:
        validation.refuse("target_mean", target_mean, "0 in classification")
    inputs = _rows("inputs", inputs)
    targets = checked_targets(likelihood, targets, (len(inputs),)) - target_mean
    features = _features(kernel or Kernel(), inducing, inputs, rng)
    risk = _risk(likelihood, features, inputs, targets)
    if algorithm == "surrogate":
        fit = _surrogate_fit(risk, family, len(inputs) ** -0.5 if eta is None else eta)
    else:
        objective = objective_of(
            risk.under(Criterion(algorithm)), 0, 1, family, 1 if eta is None else eta
        )
        fit = GaussianFit.of(minimise(objective, restarts=restarts), objective)
    return SparseGPFit(
        **vars(fit),
        algorithm=algorithm,
        likelihood=likelihood,
        features=features,
        target_mean=target_mean,
    )


def _surrogate_fit(risk: ScoreRisk, family: Family | str | None, eta: float) -> GaussianFit:
    if not isinstance(risk.likelihood, Gaussian):
        raise InputError("The `algorithm` surrogate is for regression: give a models.Gaussian.")
    objective = objective_of(risk, 0, 1, family, eta)
    rows = SurrogateRisk.of(risk, risk.likelihood.noise)
    state = minimise_surrogate(rows, objective.family, 1 / objective.eta)
    # Nothing in this objective keeps V from being singular, and then the KL is infinite.
    with np.errstate(divide="ignore"):
        fit = GaussianFit.of(state, objective)
    return fit if state.q.variances.all() else replace(fit, kl=np.inf)


def _features(kernel: Kernel, inducing: Any, inputs: Array, rng: Seed) -> InducingFeatures:
    if not np.iterable(inducing):
        return InducingFeatures(kernel, choose_inducing_points(inputs, inducing, kernel, rng=rng))
    points = _rows("inducing", inducing, inputs.shape[1])
    validation.within_limit("The number of inducing points", len(points), MAX_INDUCING_POINTS)
    return InducingFeatures(kernel, points.copy())


def _risk(
    likelihood: Gaussian | Logistic, features: InducingFeatures, inputs: Array, targets: Array
) -> ScoreRisk:
    rows = features(inputs)
    return ScoreRisk(
        likelihood=likelihood,
        features=rows.T[None],
        targets=targets[None],
        latent_variance=features.latent_variance(rows)[None],
        weights=np.ones((1, len(rows))),
    )


def _rows(name: str, value: Any, columns: int | None = None) -> Array:
    rows = validation.array(name, value, ndim=(1, 2))
    shaped = rows.reshape(len(rows), -1)
    if columns not in (None, shaped.shape[1]):
        raise InputError(
            f"`{name}` must have shape (rows, {columns}), like the training inputs, "
            f"got shape {rows.shape}."
        )
    return shaped
