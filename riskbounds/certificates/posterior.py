"""Gaussians over the weights: search for the one with the least bound, then evaluate it soundly."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb

from riskbounds.certificates.kl import approximate_kl_inverse
from riskbounds.certificates.losses import Averaged, CertifiedLoss
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.theory.divergence import kl_divergence

_EPSILON = float(np.finfo(float).eps)
_LOG_RATIO_LIMITS = (-8.0, 3.0)
_ITERATIONS = 200


@dataclass(frozen=True, eq=False)
class Weights(Record):
    """Independent Gaussian weights, each with a mean and a standard deviation."""

    mean: Array
    deviation: Array

    def kl_from(self, prior: "Weights") -> float:
        """KL(self‖prior) of exactly these floats, rounded up."""
        columns = np.column_stack([self.mean, self.deviation, prior.mean, prior.deviation])
        with precision():
            rows = [[arb(value) for value in row] for row in columns.tolist()]
            distance = sum(BALLS.square((mean - centre) / unit) for mean, _, centre, unit in rows)
            ratios = [(BALLS.square(deviation / unit), 1) for _, deviation, _, unit in rows]
            return upper(kl_divergence(BALLS, distance, ratios))


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows as features and standardised targets, with their loss and their shares of a draw.

    `target_offset` is the targets' mean in standard units. A score is rounded when it is added.
    """

    features: Array
    targets: Array
    loss: CertifiedLoss
    shares: Array | float = 1.0
    target_offset: float = 0.0

    @cached_property
    def draws(self) -> int:
        return max(round(float(np.broadcast_to(self.shares, len(self.targets)).sum())), 1)

    @cached_property
    def squares(self) -> Array:
        return self.features**2

    def losses(self, weights: Weights) -> Array:
        """Each row's Gibbs loss in [0, 1], raised to cover the rounding errors in its score."""
        variance = self.squares @ weights.deviation**2
        scores = self.features @ weights.mean
        values = self.loss.worst_gibbs(scores, variance, self.targets, self._restoring_error)
        # An error of e standard deviations, in a score's mean or in its deviation, moves the
        # mean of a loss in [0, 1] by less than e. By Cauchy–Schwarz, the terms of the score's
        # mean add up to at most ‖mean/deviation‖ of them.
        sizes = 1 + np.linalg.norm(weights.mean / weights.deviation)
        sizes = sizes + (abs(self.targets) + self.loss.tolerance) / np.sqrt(variance)
        error = 4 * (len(weights.mean) + 4) * _EPSILON * sizes
        # fmin charges the whole loss for a row whose arithmetic broke down.
        return np.asarray(np.fmin(values + error, 1))

    def point_losses(self, weights: Array) -> Array:
        """Each row's loss in [0, 1] under fixed weights, at worst over rounding errors."""
        norms = np.sqrt(np.einsum("ij,ij->i", self.features, self.features))
        terms = (len(weights) + 4) * norms * np.linalg.norm(weights)
        error = 4 * _EPSILON * (terms + abs(self.targets)) + self._restoring_error
        # A loss falls and then rises with the score, so it is greatest at an end.
        scores = self.features @ weights
        losses = np.maximum(*(self.loss.point(scores + e, self.targets) for e in (-error, error)))
        return np.asarray(np.where(np.isfinite(error), np.fmin(losses, 1), 1))

    @property
    def _restoring_error(self) -> float:
        """How far a score may move on its way back to the target's units."""
        return 4 * _EPSILON * abs(self.target_offset)


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Weights
    converged: bool


def minimise_bound(sample: Sample, prior: Weights, overhead: float) -> Fit:
    """The posterior at which kl⁻¹(risk, (KL + overhead)/n) is locally least, starting at the prior.

    The bound holds for every posterior, so nothing here needs rigour.
    """
    from scipy.optimize import minimize

    dim = len(prior.mean)
    found = minimize(
        bound_and_gradient,
        np.zeros(2 * dim),
        args=(sample, prior, overhead),
        jac=True,
        method="L-BFGS-B",
        bounds=[(None, None)] * dim + [_LOG_RATIO_LIMITS] * dim,
        options={"maxiter": _ITERATIONS, "ftol": 1e-6},
    )
    return Fit(_moved(prior, found.x), bool(found.success))


def bound_and_gradient(
    move: Array, sample: Sample, prior: Weights, overhead: float
) -> tuple[float, Array]:
    """n times the bound. `move` is the means' shifts in prior units, then log deviation ratios."""
    weights, n = _moved(prior, move), sample.draws
    shift, log_ratio = np.split(move, 2)
    variances = weights.deviation**2
    rows = sample.loss.gibbs(
        sample.features @ weights.mean, sample.squares @ variances, sample.targets
    )
    rows = Averaged(*(part * sample.shares for part in rows))
    risk = min(max(float(rows.value.sum()) / n, 1e-12), 1 - 1e-12)
    kl = float(shift @ shift + np.sum(np.expm1(2 * log_ratio) - 2 * log_ratio)) / 2
    bound = min(approximate_kl_inverse(risk, (kl + overhead) / n), 1 - 1e-13)
    # Differentiate kl(risk‖bound) = budget implicitly.
    by_budget = bound * (1 - bound) / (bound - risk)
    by_risk = by_budget * math.log(bound * (1 - risk) / (risk * (1 - bound)))
    total_loss_slope = np.concatenate(
        [
            prior.deviation * (rows.by_mean @ sample.features),
            2 * variances * (rows.by_variance @ sample.squares),
        ]
    )
    kl_slope = np.concatenate([shift, np.expm1(2 * log_ratio)])
    return n * bound, by_risk * total_loss_slope + by_budget * kl_slope


def _moved(prior: Weights, move: Array) -> Weights:
    shift, log_ratio = np.split(move, 2)
    return Weights(prior.mean + prior.deviation * shift, prior.deviation * np.exp(log_ratio))
