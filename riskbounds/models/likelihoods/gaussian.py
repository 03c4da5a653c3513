"""Gaussian regression: ℓ = −log((1−α)N(y; f, σ_Y²) + α). It is convex only at α = 0."""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.core import validation
from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.options import Option
from riskbounds.core.validation import Array
from riskbounds.models.likelihood import SMOOTHING, Derivatives, Likelihood
from riskbounds.models.quadrature import TOLERANCE, normal_rule
from riskbounds.models.smoothed_normal import average_bump, bump_resolution
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.problem import LossConstants
from riskbounds.theory.shapes.gaussian import PlainGaussianShape, SmoothedGaussianShape

NOISE = Option("noise", 1.0, "σ_Y, the standard deviation of Gaussian noise.")


@dataclass(frozen=True, kw_only=True)
class Gaussian(Likelihood):
    """The Gaussian log loss, for regression.

    Parameters
    ----------
    noise
        σ_Y, the standard deviation.
    smoothing
        α, in −log((1−α)p + α). With 0 it is the plain log loss.

    Examples
    --------
    >>> import riskbounds
    >>> riskbounds.bound(riskbounds.models.Gaussian(noise=0.5), n=100).setting["noise"]
    0.5
    """

    noise: float = 1.0
    smoothing: float = 0.0
    options = (SMOOTHING, NOISE)
    standardised_targets = True
    binary = False

    def __post_init__(self) -> None:
        validation.positive("noise", self.noise)
        SMOOTHING.check(SMOOTHING, self.smoothing)

    @property
    def resolution(self) -> float:
        if self.smoothing == 0:
            return math.inf
        return self.noise * bump_resolution(float(self._height(np.array(self.noise))))

    @property
    def target_scale(self) -> float:
        return self.noise

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        smoothing, noise = ops.number(self.smoothing), ops.number(self.noise)
        curvature = losses.gaussian_curvature(ops, smoothing, noise)
        if self.smoothing == 0:
            return LossConstants(
                hessian=curvature,
                shape=PlainGaussianShape(self.noise),
                convex=True,
            )
        return LossConstants(
            hessian=curvature,
            loss_range=losses.gaussian_loss_range(ops, smoothing, noise),
            central_law=typeset("$y ~ p(y|w*, x)$, not smoothed"),
            shape=SmoothedGaussianShape(self.smoothing, self.noise),
        )

    def loss(self, score: Array, target: Array) -> Derivatives:
        return self.bayes(score, np.zeros(()), target)

    def gibbs(
        self, mean: Array, variance: Array, target: Array, tolerance: float = TOLERANCE
    ) -> Derivatives:
        return self.collapsed(mean, variance, None, target, tolerance)

    def collapsed(
        self,
        mean: Array,
        variance: Array,
        latent: Array | None,
        target: Array,
        tolerance: float = TOLERANCE,
        *,
        derivatives: bool = True,
    ) -> Derivatives:
        latent = np.zeros(()) if latent is None else latent
        if self.smoothing == 0:
            mean, variance = np.broadcast_arrays(mean, variance)
            loss, slope, curvature = self.bayes(mean, latent, target)
            return loss + variance * curvature / 2, slope, curvature
        unit = np.sqrt(self.noise**2 + latent)
        residual, spread, height = (mean - target) / unit, variance / unit**2, self._height(unit)
        bump = average_bump(residual, spread, height, tolerance, derivatives=derivatives)
        loss = -math.log(self.smoothing) - bump[0]
        return (loss, bump[1] / -unit, bump[2] / -(unit**2)) if derivatives else (loss,)

    def bayes(self, mean: Array, variance: Array, target: Array) -> Derivatives:
        precision = 1 / (self.noise**2 + variance)
        residual = mean - target
        slope = residual * precision
        plain = (residual * slope + np.log(2 * np.pi / precision)) / 2
        if self.smoothing == 0:
            return plain, slope, np.broadcast_to(precision, slope.shape)
        density = (1 - self.smoothing) * np.exp(-plain)
        total = density + self.smoothing
        trust = density / total
        return -np.log(total), trust * slope, trust * (precision - (1 - trust) * slope * slope)

    def sample(self, score: Array, rng: "np.random.Generator") -> Array:
        return score + self.noise * rng.standard_normal(score.shape)

    def outcomes(self, score: Array, variance: Array) -> tuple[Array, Array]:
        deviation = np.broadcast_to(np.sqrt(self.noise**2 + variance), score.shape)
        # The variance that widens y's law smooths every loss of y as much, so it adds no nodes.
        nodes, weights = normal_rule(self.noise / self.resolution, 1e-8)
        if self.smoothing == 0:
            # Two nodes are exact for the loss, but not for its moment generating function.
            nodes, weights = normal_rule(0.5)
        targets = score + np.multiply.outer(nodes, deviation)
        return targets, np.multiply.outer(weights, np.ones_like(score))

    def least_loss(self, target: Array) -> Array:
        return np.asarray(self.loss(target, target)[0])

    def pilot(self) -> "Gaussian":
        return Gaussian(noise=self.noise)

    def _height(self, deviation: Array) -> Array:
        """The log of (1−α)p over α, at the peak of a normal density p with this deviation."""
        log_odds = math.log1p(-self.smoothing) - math.log(self.smoothing)
        return np.asarray(log_odds - np.log(math.sqrt(2 * math.pi) * deviation))


LIKELIHOOD = Gaussian
