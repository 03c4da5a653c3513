"""The distributions that a cross-check samples from, each with its best point."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array, within_limit
from riskbounds.models.best_point import best_point, thinned
from riskbounds.models.gaussians import on_sphere
from riskbounds.models.kernels import InducingFeatures
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.risk import Risk
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.models.topic_risk import TopicRisk, sobol_draws
from riskbounds.theory.criteria import Criterion

MAX_SAMPLE_ENTRIES = 10**8
_TEST_INPUTS = 256
_TEST_DRAWS = 1024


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
        return thinned(self.test(rng), rng)


@dataclass(frozen=True, eq=False)
class FinitePopulation(Population):
    """Weighted rows. Replicates resample them, and risks are exact sums over them."""

    rows: Risk
    best: Array

    @classmethod
    def searched(cls, rows: Risk, radius: float, rng: np.random.Generator) -> Self:
        """These rows, with the best point that a search from many starts finds."""
        return cls(rows, best_point(rows, radius, rng))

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
    algorithm: Criterion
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
            criterion=self.algorithm,
            weights=weights,
            features=features,
            targets=targets,
            latent_variance=latent,
        )
