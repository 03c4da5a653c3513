"""Sparse Gaussian processes, for regression and classification, under any of three algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.display import Table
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
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family

_PREDICTION_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Prediction(Record):
    """The `mean` and `variance` of the latent f at each input, and what they say of y.

    Regression gives `target_variance`, which adds the noise, and classification gives
    `probability`, that of the label 1. Neither is smoothed: α belongs to the loss.
    """

    mean: Array
    variance: Array
    target_variance: Array | None = None
    probability: Array | None = None


@dataclass(frozen=True, repr=False, eq=False)
class SparseGPFit(TwoLevelFit):
    """A fitted sparse GP. `mean` and `covariance` are whitened, so that the prior is N(0, I).

    `features.kernel` is the kernel, and `features.points` holds the inducing points.
    """

    likelihood: Gaussian | Logistic
    features: InducingFeatures
    target_mean: float

    def predict(self, inputs: Any) -> Prediction:
        """The predictive distribution at each row of `inputs`."""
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
        """The three losses, summed over these rows."""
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
    """Fit a sparse GP: minimise the algorithm's summed loss plus KL/η.

    It takes O(nM²) time and O(nM) memory.

    Parameters
    ----------
    likelihood
        A `Gaussian` or a `Logistic`.
    inputs
        Shape (n, d), or (n,) for one input.
    targets
        Shape (n,). Labels may be 0/1 or ±1.
    kernel
        By default, the unit RBF.
    inducing
        The M inducing points, or their number: then k-means places them.
    algorithm
        "2A" for ordinary VI, "2Bi" for collapsed VI, or "2D" for direct loss minimisation.
        "surrogate" is Theorem 14's: a convex bound on the plain 2Bay loss of regression, plus (‖m‖²
        + ‖V‖_F²)/η.
    target_mean
        The GP's constant mean, in regression.
    family
        Q: a `Family`, or its name. By default, all Gaussians.
    eta
        η. By default 1, and 1/√n for the surrogate.
    rng
        A seed or a Generator, for k-means alone.
    restarts
        How many other starting points to try, for a loss that is not convex.

    Returns
    -------
    SparseGPFit
        The posterior, which can `predict` and `score`.

    Examples
    --------
    >>> import numpy as np
    >>> from riskbounds import inference, models
    >>> x = np.linspace(0, 6, 60)
    >>> fit = inference.fit_sparse_gp(models.Gaussian(noise=0.1), x, np.sin(x), rng=0)
    >>> fit.predict([1.5]).mean.round(1)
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
