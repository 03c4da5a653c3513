"""Corollary 13's square loss, ½(1 − σ(yf))² for y = ±1, as repaired by erratum E4."""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.validation import Array
from riskbounds.models.likelihood import Derivatives, Likelihood
from riskbounds.models.likelihoods.logistic import Logistic, sigmoid
from riskbounds.models.quadrature import integrate
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.problem import LossConstants
from riskbounds.theory.shapes.score import SquareShape


@dataclass(frozen=True)
class Square(Likelihood):
    """Half the squared probability that the logistic model gives the wrong label.

    Examples
    --------
    >>> import riskbounds
    >>> riskbounds.bound(riskbounds.models.Square(), n=100).constants["loss_range"]
    0.5
    """

    binary = True
    # The poles at ±iπ are double, which costs quadrature a little more than the logistic loss.
    resolution = 0.8 * math.pi

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        return LossConstants(
            hessian=losses.square_curvature(ops),
            loss_range=losses.square_loss_range(ops),
            central_law=typeset("$P(y|x) = σ(y w*ᵀx)$"),
            shape=SquareShape(),
        )

    def loss(self, score: Array, target: Array) -> Derivatives:
        return _half_square(_wrong(score, target))

    def bayes(self, mean: Array, variance: Array, target: Array) -> Derivatives:
        def average(scores: Array, weights: Array, target: Array) -> list[Array]:
            return [weights @ part for part in _wrong(scores, target)]

        return _half_square(integrate(average, mean, variance, target, resolution=self.resolution))

    def mixed(self, losses: Array, weights: Array) -> Array:
        return np.asarray((weights @ np.sqrt(losses)) ** 2)

    def bayes_spread(self, loss: Array, slope: Array, curvature: Array) -> Array:
        inner_slope_squared = np.divide(slope**2, 2 * loss, out=np.zeros_like(loss), where=loss > 0)
        return np.asarray((curvature - inner_slope_squared) / 2)

    def sample(self, score: Array, rng: "np.random.Generator") -> Array:
        return Logistic().sample(score, rng)

    def outcomes(self, score: Array, variance: Array) -> tuple[Array, Array]:
        return Logistic().outcomes(score, variance)

    def least_loss(self, target: Array) -> Array:
        return np.zeros(target.shape)

    def pilot(self) -> Logistic:
        return Logistic()


def _wrong(score: Array, target: Array) -> Derivatives:
    chance = sigmoid(score * -target)
    spread = chance * (1 - chance)
    return chance, spread * -target, spread * (1 - 2 * chance)


def _half_square(inner: Derivatives) -> Derivatives:
    value, slope, curvature = inner
    return value**2 / 2, value * slope, slope**2 + value * curvature


LIKELIHOOD = Square
