"""Simulated data for a model of a score: x on a sphere, and y from the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from riskbounds.core.validation import Array, within_limit
from riskbounds.models.gaussians import on_sphere
from riskbounds.models.kernels import InducingFeatures
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.populations import MAX_SAMPLE_ENTRIES, FinitePopulation, Population
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.first_order import Moments

# Keeps rounding from carrying an input out of the ball.
INSIDE = 1 - 1e-12
_TEST_INPUTS = 256
_ANGLES = 96


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelPopulation(Population):
    """Inputs uniform on a sphere, and targets from the model at the point `best`."""

    likelihood: Likelihood
    criterion: Criterion
    input_dim: int
    input_norm: float
    mapping: InducingFeatures | None
    feature_norm: float
    """A bound on the norm of an input's features."""

    def draw(self, n: int, generators: "Sequence[np.random.Generator]") -> ScoreRisk:
        shape = (len(generators), n)
        features, targets = np.empty((len(generators), len(self.best), n)), np.empty(shape)
        latent = None if self.mapping is None else np.empty(shape)
        for index, rng in enumerate(generators):
            inputs, variance = self._inputs(n, rng)
            features[index] = inputs.T
            if latent is not None:
                latent[index] = variance
            targets[index] = drawn_targets(self.likelihood, inputs @ self.best, variance, rng)
        return self._risk(np.ones(shape), features, targets, latent)

    def test(self, rng: "np.random.Generator") -> ScoreRisk:
        """Fresh inputs, with the target summed out so that only they add noise."""
        return self._summed_out(*self._inputs(_TEST_INPUTS, rng), self.best, 1 / _TEST_INPUTS)

    @property
    def target_rms(self) -> float:
        norm = self.feature_norm
        scores = np.linalg.norm(self.best) * norm * np.linspace(-1, 1, 33)
        latent = np.full(len(scores), 0 if self.mapping is None else norm * norm)
        outcomes = self.likelihood.outcomes(scores, latent)
        assert outcomes is not None
        return float(np.sqrt(np.sum(outcomes[0] ** 2 * outcomes[1], axis=0).max()))

    @cached_property
    def moments(self) -> Moments:
        """For inputs on the sphere, a quadrature over their angle with the best point."""
        from scipy.special import roots_jacobi

        if self.mapping is not None:
            count = _TEST_INPUTS + 16 * len(self.best)
            return self._summed_out(
                *self._inputs(count, np.random.default_rng(0)), self.best, 1 / count
            ).moments(self.best)
        others, length = self.input_dim - 1, float(np.linalg.norm(self.best))
        along, masses = np.array([-1.0, 1.0]), np.ones(2)
        if others:
            along, masses = roots_jacobi(_ANGLES, others / 2 - 1, others / 2 - 1)
        # One direction stands for all those across the best point.
        across = np.sqrt((1 - along * along) / max(others, 1))
        inputs = self.input_norm * INSIDE * np.stack([along, across], axis=1)
        point = np.array([length, 0])
        plane = self._summed_out(
            inputs, np.zeros(len(along)), point, masses / masses.sum()
        ).moments(point)
        axis = np.outer(self.best, self.best) / length**2 if length else np.zeros(())
        assert plane.features is not None
        sides = (plane.hessian, plane.noise, plane.features)
        if not (others and length):
            return Moments(self.best, 0 * self.best, *(m[0, 0] * np.eye(others + 1) for m in sides))
        matrices = (m[0, 0] * axis + m[1, 1] * (np.eye(others + 1) - axis) for m in sides)
        return Moments(self.best, 0 * self.best, *matrices)

    def _summed_out(
        self, inputs: Array, variance: Array, point: Array, masses: Array | float
    ) -> ScoreRisk:
        """These inputs, each with every target that the model gives it at this point."""
        outcomes = self.likelihood.outcomes(inputs @ point, variance)
        assert outcomes is not None
        targets, chances = outcomes[0].reshape(1, -1), (outcomes[1] * masses).reshape(1, -1)
        repeats = targets.size // len(inputs)
        latent = None if self.mapping is None else np.tile(variance, (1, repeats))
        features = np.tile(inputs.T, (1, 1, repeats))
        return self._risk(chances, features, targets, latent)

    def entries(self, n: int) -> int:
        entries = n * max(len(self.best), self.input_dim)
        within_limit("n × M", entries, MAX_SAMPLE_ENTRIES)
        return entries

    def _inputs(self, count: int, rng: "np.random.Generator") -> tuple[Array, Array]:
        radius = self.input_norm * INSIDE
        return mapped(self.mapping, radius * on_sphere(count, self.input_dim, rng))

    def _risk(
        self, weights: Array, features: Array, targets: Array, latent: Array | None
    ) -> ScoreRisk:
        return ScoreRisk(
            likelihood=self.likelihood,
            criterion=self.criterion.gibbs,
            weights=weights,
            features=features,
            targets=targets,
            latent_variance=latent,
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class NoisyPopulation(Population):
    """A few inputs, with real targets from the model at the point `best`.

    `nodes` has a quadrature rule in the targets' place. That gives the risk of a fit, but a sample
    of nodes would have other quantiles than a true one. A loss is `linear` in y if it is so but for
    a term that no fit can change.
    """

    nodes: FinitePopulation
    linear: bool
    averaged: bool = False

    def summarised(self) -> "NoisyPopulation":
        return replace(self, averaged=self.linear)

    def draw(self, n: int, generators: "Sequence[np.random.Generator]") -> ScoreRisk:
        rows = self.exact
        rows = rows.resampled(n, generators) if self.averaged else rows.picked(n, generators)
        scores = np.broadcast_to(self.best @ rows.features, rows.weights.shape)
        latent = np.broadcast_to(
            0 if rows.latent_variance is None else rows.latent_variance, scores.shape
        )
        drawn = list(map(partial(drawn_targets, rows.likelihood), scores, latent, generators))
        # A row that counts k times has the mean of k targets.
        return replace(
            rows, targets=scores + (drawn - scores) / np.sqrt(np.maximum(rows.weights, 1))
        )

    def test(self, rng: "np.random.Generator") -> ScoreRisk:
        return self.exact

    def entries(self, n: int) -> int:
        if not self.averaged:
            within_limit("n × M", n * len(self.best), MAX_SAMPLE_ENTRIES)
        return self.nodes.entries(n) + (0 if self.averaged else n * len(self.best))

    @property
    def exact(self) -> ScoreRisk:
        assert isinstance(self.nodes.rows, ScoreRisk)
        return self.nodes.rows

    @property
    def target_rms(self) -> float:
        return self.nodes.target_rms


def drawn_targets(
    likelihood: Likelihood, scores: Array, latent: Array, rng: "np.random.Generator"
) -> Array:
    """A target for each score, which has this variance of its own."""
    noise = np.sqrt(latent) * rng.standard_normal(len(scores)) if latent.any() else 0
    return likelihood.sample(scores + noise, rng)


def mapped(mapping: InducingFeatures | None, inputs: Array) -> tuple[Array, Array]:
    """Each row's features, and the variance of its score given w."""
    if mapping is None:
        return inputs, np.zeros(len(inputs))
    features = mapping(inputs)
    return features, mapping.latent_variance(features)
