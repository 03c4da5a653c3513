"""The distributions that a cross-check samples from, each with its best point."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array, within_limit
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.kernels import InducingFeatures
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.risk import Risk
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.models.topic_risk import TopicRisk, sobol_draws

MAX_SAMPLE_ENTRIES = 10**8
_TEST_INPUTS = 256
_TEST_DRAWS = 1024
_PROBE_ROWS = 20_000
_STARTS = 16


class Population(ABC):
    """A law D of the data. `best` minimises its risk over the points with ‖w‖ ≤ B_m."""

    best: Array

    @abstractmethod
    def draw(self, n: int, generators: Sequence[np.random.Generator]) -> Risk:
        """A sample of n independent rows for each generator."""

    @abstractmethod
    def test(self, rng: np.random.Generator) -> Risk:
        """Rows whose weighted loss is the true risk, or an unbiased estimate of it."""

    @abstractmethod
    def entries(self, n: int) -> int:
        """About how many numbers a replicate holds in memory."""

    def probe(self, rng: np.random.Generator) -> Risk:
        """Like `test`, but never too many rows to evaluate at hundreds of points."""
        return _thinned(self.test(rng), rng)


@dataclass(frozen=True, eq=False)
class FinitePopulation(Population):
    """Weighted rows. Replicates resample them, and risks are exact sums over them."""

    rows: Risk
    best: Array

    @classmethod
    def searched(cls, rows: Risk, radius: float, rng: np.random.Generator) -> Self:
        """These rows, with the best point that a search from many starts finds."""
        rough = _thinned(rows, rng)
        starts = on_sphere(_STARTS, rows.dim, rng) * np.linspace(0, radius, _STARTS)[:, None]
        ends = np.array([_descend(rough, start, radius) for start in starts])
        leader = ends[np.nanargmin(rough.value(Gaussians.points(ends)))]
        return cls(rows, _descend(rows, leader, radius))

    def draw(self, n: int, generators: Sequence[np.random.Generator]) -> Risk:
        return self.rows.resampled(n, generators)

    def test(self, rng: np.random.Generator) -> Risk:
        if isinstance(self.rows, TopicRisk):
            # A fit has adapted to its own Sobol points, so it is judged on fresh ones.
            return replace(self.rows, draws=sobol_draws(self.rows.dim, _TEST_DRAWS, rng))
        return self.rows

    def entries(self, n: int) -> int:
        rows = self.rows.weights.size
        return rows + (n * self.rows.dim if n < rows else 0)


@dataclass(frozen=True, eq=False)
class ModelPopulation(Population):
    """Inputs uniform on a sphere, and targets from the model at the point `best`."""

    likelihood: Likelihood
    algorithm: str
    input_dim: int
    input_norm: float
    inducing: InducingFeatures | None
    best: Array

    def draw(self, n: int, generators: Sequence[np.random.Generator]) -> ScoreRisk:
        shape = (len(generators), n)
        features, targets = np.empty((len(generators), len(self.best), n)), np.empty(shape)
        latent = None if self.inducing is None else np.empty(shape)
        for index, rng in enumerate(generators):
            inputs, variance = self._inputs(n, rng)
            features[index], scores = inputs.T, inputs @ self.best
            if latent is not None:
                latent[index] = variance
                scores += np.sqrt(variance) * rng.standard_normal(n)
            targets[index] = self.likelihood.sample(scores, rng)
        return self._risk(np.ones(shape), features, targets, latent)

    def test(self, rng: np.random.Generator) -> ScoreRisk:
        """Fresh inputs, with the target summed out so that only they add noise."""
        inputs, variance = self._inputs(_TEST_INPUTS, rng)
        outcomes = self.likelihood.outcomes(inputs @ self.best, variance)
        assert outcomes is not None
        targets, chances = (part.reshape(1, -1) for part in outcomes)
        repeats = targets.size // _TEST_INPUTS
        latent = None if self.inducing is None else np.tile(variance, (1, repeats))
        features = np.tile(inputs.T, (1, 1, repeats))
        return self._risk(chances / _TEST_INPUTS, features, targets, latent)

    def entries(self, n: int) -> int:
        entries = n * max(len(self.best), self.input_dim)
        within_limit("n × M", entries, MAX_SAMPLE_ENTRIES)
        return entries

    def _inputs(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each row's features, and the variance of its score given w."""
        inputs = self.input_norm * on_sphere(count, self.input_dim, rng)
        if self.inducing is None:
            return inputs, np.zeros(count)
        features = self.inducing(inputs)
        return features, self.inducing.latent_variance(features)

    def _risk(
        self, weights: Array, features: Array, targets: Array, latent: Array | None
    ) -> ScoreRisk:
        return ScoreRisk(
            likelihood=self.likelihood,
            algorithm=self.algorithm,
            weights=weights,
            features=features,
            targets=targets,
            latent_variance=latent,
        )


def on_sphere(count: int, dim: int, rng: np.random.Generator) -> Array:
    """Uniform unit vectors, one a row."""
    vectors = rng.standard_normal((count, dim))
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def _thinned(rows: Risk, rng: np.random.Generator) -> Risk:
    if rows.weights.size <= _PROBE_ROWS:
        return rows
    sample = rows.resampled(_PROBE_ROWS, [rng])
    return replace(sample, weights=sample.weights / _PROBE_ROWS)


def _descend(rows: Risk, start: Array, radius: float) -> Array:
    """A local minimum of the risk over the ball."""
    from scipy.optimize import minimize

    def risk(point: Array) -> tuple[float, Array]:
        at_point = rows.expand(Gaussians.points(radius * point[None]))
        return float(at_point.value[0]), radius * at_point.mean_gradient[0]

    if radius == 0:
        return start
    inside = {"type": "ineq", "fun": lambda u: 1 - u @ u, "jac": lambda u: -2 * u}
    options = {"ftol": 1e-15, "maxiter": 500}
    with np.errstate(all="ignore"):
        found = minimize(
            risk, start / radius, jac=True, method="SLSQP", constraints=inside, options=options
        )
    # Rounding can end SLSQP's search at a worse point than it began with.
    ends = np.stack([within_ball(radius * found.x, radius), start])
    return np.asarray(ends[np.nanargmin(rows.value(Gaussians.points(ends)))])
