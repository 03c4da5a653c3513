"""Logistic regression: ℓ = −log((1−α)σ(yf) + α) for y = ±1. It is convex only at α = 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.validation import Array
from riskbounds.models.likelihood import SMOOTHING, Derivatives, Likelihood
from riskbounds.models.quadrature import TOLERANCE, integrate
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.problem import LossConstants
from riskbounds.theory.shapes.logistic import LogisticShape, PlainLogisticShape


def _linear_beyond(scores: Array) -> float:
    """Just short of where exp overflows. Long before that, the plain loss is linear to rounding."""
    return 80.0 if scores.dtype == np.float32 else 700.0


def sigmoid(score: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(np.minimum(-score, _linear_beyond(score)))))


def expected_sigmoid(mean: Array, variance: Array) -> Array:
    """E σ(f) for f ~ N(mean, variance)."""

    def average(scores: Array, weights: Array) -> Sequence[Array]:
        return [weights @ sigmoid(scores)]

    return np.asarray(integrate(average, mean, variance, resolution=math.pi)[0])


def labels_with(chance: Array) -> tuple[Array, Array]:
    """The outcomes +1 and −1, where +1 has this chance."""
    return np.multiply.outer([1.0, -1.0], np.ones_like(chance)), np.stack([chance, 1 - chance])


@dataclass(frozen=True, kw_only=True)
class Logistic(Likelihood):
    """The logistic log loss, for labels ±1.

    Parameters
    ----------
    smoothing
        α, in −log((1−α)p + α). With 0 it is the plain log loss.

    Examples
    --------
    >>> import riskbounds
    >>> riskbounds.bound(riskbounds.models.Logistic(), n=100)["stability"][0].applies
    True
    """

    smoothing: float = 0.0
    options = (SMOOTHING,)
    binary = True
    resolution = math.pi
    single_precision = True

    def __post_init__(self) -> None:
        SMOOTHING.check(SMOOTHING, self.smoothing)

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        smoothing = ops.number(self.smoothing)
        curvature = losses.logistic_curvature(ops, smoothing)
        if self.smoothing == 0:
            return LossConstants(
                hessian=curvature,
                convex_lipschitz=ops.number(1),
                growth_offset=ops.log(2),
                shape=PlainLogisticShape(),
                convex=True,
            )
        return LossConstants(
            hessian=curvature,
            shape=LogisticShape(self.smoothing),
            loss_range=losses.log_loss_range(ops, smoothing),
            central_law=typeset(
                "$y$ follows the smoothed law $((1−α)p(y|w*, x) + α)/(1+α)$, not the plain one"
            ),
        )

    def loss(self, score: Array, target: Array) -> Derivatives:
        # With e = exp(−yf), the loss is log(1 + e) − log(1 + αe).
        against = score * -target
        clipped = np.minimum(against, _linear_beyond(against))
        odds = np.exp(clipped)
        right = 1 / (1 + odds)
        wrong = odds * right
        if self.smoothing == 0:
            return against - clipped - np.log(right), wrong * -target, wrong * right
        odds *= self.smoothing
        kept = 1 / (1 + odds)
        forgiven = odds * kept
        return np.log(kept / right), (forgiven - wrong) * target, wrong * right - forgiven * kept

    def gibbs(
        self, mean: Array, variance: Array, target: Array, tolerance: float = TOLERANCE
    ) -> Derivatives:
        """The general rule in half the operations, since most of a fit's time is spent here."""

        def average(against: Array, weights: Array) -> Sequence[Array]:
            # The last node is the highest.
            if against[-1].max() > _linear_beyond(against):
                return [weights @ part for part in self.loss(against, -np.ones(()))]
            odds = np.exp(against, out=against)
            if self.smoothing == 0:
                odds += 1
                right = np.reciprocal(odds)
                value, first = weights @ np.log(odds, out=odds), weights @ right
                return value, 1 - first, first - weights @ np.square(right, out=right)
            right, kept = np.reciprocal(1 + odds), np.reciprocal(1 + self.smoothing * odds)
            slope = weights @ kept - weights @ right
            bend = weights @ (kept * kept) - weights @ (right * right) - slope
            return weights @ np.log(kept / right), slope, bend

        wrong = -target
        loss, slope, curvature = integrate(
            average, mean * wrong, variance, resolution=math.pi, tolerance=tolerance
        )
        slope *= wrong
        return loss, slope, curvature

    def bayes(self, mean: Array, variance: Array, target: Array) -> Derivatives:
        margin = mean * target
        if self.smoothing or not np.any(far := margin < -variance / 2):
            return super().bayes(mean, variance, target)
        # Far on the wrong side, E σ comes from a tail that the nodes miss. As σ(f) = eᶠσ(−f), it
        # is exp(margin + variance/2) times its value at the margin −margin − variance.
        mirrored = np.where(far, -mean - variance * target, mean)
        loss, slope, curvature = super().bayes(mirrored, variance, target)
        return (
            loss - far * (margin + variance / 2),
            np.where(far, -target - slope, slope),
            curvature,
        )

    def sample(self, score: Array, rng: "np.random.Generator") -> Array:
        return np.where(rng.random(score.shape) < self._chance(sigmoid(score)), 1.0, -1.0)

    def outcomes(self, score: Array, variance: Array) -> tuple[Array, Array]:
        return labels_with(self._chance(expected_sigmoid(score, variance)))

    def least_loss(self, target: Array) -> Array:
        return np.zeros(target.shape)

    def pilot(self) -> "Logistic":
        return Logistic()

    def _chance(self, plain: Array) -> Array:
        return ((1 - self.smoothing) * plain + self.smoothing) / (1 + self.smoothing)


LIKELIHOOD = Logistic
