"""Poisson regression: ℓ = eᶠ − yf + log y!, for a count y. Its curvature has no bound."""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.validation import Array, within_limit
from riskbounds.models.likelihood import Derivatives, Likelihood
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.models.samplers import NamedSampler
from riskbounds.theory.problem import LossConstants
from riskbounds.theory.shapes.poisson import PoissonShape

_LARGEST_RATE = 10_000
_NEWTON_STEPS = 60
# Wide on the left, where the integrand falls only as fast as the Gaussian does.
_WIDE_NODES = np.linspace(-24, 8, 97)
_NARROW_NODES, _NARROW_VARIANCE = np.linspace(-7.5, 7.5, 21), 0.01


@dataclass(frozen=True)
class Poisson(Likelihood):
    """The Poisson log loss, with the rate exp(f), for counts.

    Examples
    --------
    >>> from riskbounds.inference import fit_linear
    >>> from riskbounds.models import Poisson
    >>> fit_linear(Poisson(), [[1.0]] * 20, [10**6] * 20, prior_variance=100).mean.round(4)
    array([13.8155])
    """

    binary = False
    resolution = math.pi / 2
    allowed_targets = "a whole number, at least 0"

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        return LossConstants(convex=True, shape=PoissonShape())

    def nearest_targets(self, values: Array, bound: float) -> Array:
        return np.asarray(np.clip(np.round(values), 0, np.floor(bound)))

    def loss(self, score: Array, target: Array) -> Derivatives:
        return self.gibbs(score, np.zeros(()), target)

    def gibbs(
        self, mean: Array, variance: Array, target: Array, tolerance: float = TOLERANCE
    ) -> Derivatives:
        from scipy.special import gammaln

        # Measured from the count's own rate, the terms that vary are small where the fit is good.
        unit = np.maximum(target, 1)
        offset, least = mean - np.log(unit), gammaln(target + 1) - target * np.log(unit) + target
        rate = unit * np.exp(offset + variance / 2)
        slope = np.where(target >= 1, unit * np.expm1(offset + variance / 2), rate - target)
        return slope - target * offset + least, slope, rate

    def bayes(self, mean: Array, variance: Array, target: Array) -> Derivatives:
        """A large count pins the score more narrowly than q does, so the nodes follow the mode."""
        mean, variance, target = np.broadcast_arrays(mean, np.maximum(variance, 1e-300), target)
        # The step from the mean to the mode, by Newton's method from above it.
        step = np.clip(np.log(target + 1e-300) - mean, 0, variance * target)
        for _ in range(_NEWTON_STEPS):
            rate = np.exp(mean + step)
            move = (step + variance * (rate - target)) / (1 + variance * rate)
            step = step - move
            if np.all(move * move * (1 + variance * rate) <= 1e-2 * variance):
                break
        width = np.sqrt(variance / (1 + variance * np.exp(mean + step)))
        nodes = _NARROW_NODES if variance.max() < _NARROW_VARIANCE else _WIDE_NODES
        steps = step + np.multiply.outer(nodes, width)
        value, slope, curvature = self.loss(mean + steps, target)
        costs = value + steps * steps / (2 * variance)
        tilt = np.exp(costs.min(axis=0) - costs)
        mass = tilt.sum(axis=0)
        scale = (nodes[1] - nodes[0]) * width / np.sqrt(2 * np.pi * variance)
        mean_slope = np.sum(tilt * slope, axis=0) / mass
        tilted = np.sum(tilt * (curvature - (slope - mean_slope) ** 2), axis=0) / mass
        return costs.min(axis=0) - np.log(mass * scale), mean_slope, tilted

    def sample(self, score: Array, rng: "np.random.Generator") -> Array:
        return NamedSampler("poisson", ())(score, rng)

    def outcomes(self, score: Array, variance: Array) -> tuple[Array, Array] | None:
        if np.any(variance):
            return None
        within_limit("The log of the simulated Poisson rate", score.max(), math.log(_LARGEST_RATE))
        highest = math.exp(score.max())
        counts = np.arange(math.ceil(highest + 8 * math.sqrt(highest) + 10), dtype=float)
        targets = np.multiply.outer(counts, np.ones_like(score))
        return targets, np.exp(-self.loss(score, targets)[0])


LIKELIHOOD = Poisson
