"""Gaussian regression: ℓ = −log((1−α)N(y; f, σ_Y²) + α). It is convex only at α = 0."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from riskbounds.core import validation
from riskbounds.core.arithmetic import Arithmetic
from riskbounds.core.validation import Array
from riskbounds.models.likelihood import Derivatives, Likelihood
from riskbounds.models.quadrature import normal_rule
from riskbounds.theory import losses
from riskbounds.theory.problem import LossConstants


@dataclass(frozen=True, kw_only=True)
class Gaussian(Likelihood):
    """The Gaussian log loss with standard deviation σ_Y = `noise`, smoothed by α."""

    noise: float = 1.0
    smoothing: float = 0.0
    options = ("smoothing", "noise")
    binary = False

    def __post_init__(self) -> None:
        validation.positive("noise", self.noise)
        validation.real("smoothing", self.smoothing, at_least=0, below=1)

    @property
    def resolution(self) -> float:
        if self.smoothing == 0:
            return math.inf
        # The loss is singular where (1−α)p = −α.
        log_odds = math.log1p(-self.smoothing) - math.log(self.smoothing)
        height = log_odds - math.log(math.sqrt(2 * math.pi) * self.noise)
        return self.noise * min(cmath.sqrt(2 * complex(height, math.pi)).imag, 2.0)

    def constants(self, ops: Arithmetic) -> LossConstants:
        curvature = losses.gaussian_curvature(ops, self.smoothing, self.noise)
        noise = ops.number(self.noise)
        if self.smoothing == 0:
            return LossConstants(hessian=curvature, quadratic=True, regression_noise=noise)
        return LossConstants(
            hessian=curvature,
            printed_hessian=losses.gaussian_curvature_printed(ops, self.smoothing, self.noise),
            loss_range=losses.gaussian_loss_range(ops, self.smoothing, self.noise),
            regression_noise=noise,
            central_law="y ~ p(y|w*, x), not smoothed",
        )

    def loss(self, score: Array, target: Array) -> Derivatives:
        return self.bayes(score, np.zeros(()), target)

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
        nodes, weights = normal_rule(float(deviation.max()) / self.resolution, 1e-8)
        if self.smoothing == 0:
            # Two nodes are exact for the loss, but not for its moment generating function.
            nodes, weights = normal_rule(0.5)
        targets = score + np.multiply.outer(nodes, deviation)
        return targets, np.multiply.outer(weights, np.ones_like(score))

    def pilot(self) -> "Gaussian":
        return Gaussian(noise=self.noise)


LIKELIHOOD = Gaussian
