"""The excess risks of fits, each with a bound on the error of computing it.

A difference of two risks serves while they are small beside it. Otherwise each row gives what its
loss gains beyond its tangent at the best point, and the tangents are summed apart.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.ball import slack
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.models.risk import EPSILON, Risk
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.simulation.algorithms import Fits
from riskbounds.theory.criteria import Criterion

QUADRATURE_ERROR = 10 * TOLERANCE
ROUNDING = 16 * EPSILON
_GOOD_ENOUGH = 1e-6
# An error that is estimated, from one more step or a cruder rule, counts this many times.
CAUTION = 4


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores fits on some rows against `baseline`, which by default is the risk of `best`.

    Each result is a pair, of excesses and of their errors, with a row for Gibbs and one for Bayes.
    """

    rows: Risk
    best: Array
    radius: float
    baseline: float | None = None

    def __call__(self, fits: Fits, replicates: Array) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            excess, error = self._of(fits, replicates)
            if quarters := self.rows.quarters():
                risks = np.array([fits.risks(part, replicates) for part in quarters])
                rough = risks - self._at_best @ self.rows.weights[0]
                error += CAUTION * np.abs(rough - excess).mean(axis=0)
            if fits.onward is not None:
                onward = self._of(replace(fits, atoms=fits.onward), replicates)[0]
                error += CAUTION * np.abs(onward - excess)
        return excess, error

    def _of(self, fits: Fits, replicates: Array) -> tuple[Array, Array]:
        losses, weights = self._at_best, self.rows.weights[0]
        risks = fits.risks(self.rows, replicates)
        excess = risks - (losses @ weights if self.baseline is None else self.baseline)
        error = ROUNDING * np.abs(risks) + self._row_errors @ weights
        rough = np.any(error > _GOOD_ENOUGH * np.abs(excess), axis=0)
        plain = self.baseline is None and fits.shares is None
        if plain and isinstance(self.rows, ScoreRisk) and rough.any():
            q = fits.atoms[replicates[rough]]
            excess[:, rough], error[:, rough] = self._by_rows(self.rows, q)
        return excess, error

    @cached_property
    def _point(self) -> Gaussians:
        return Gaussians.points(self.best[None])

    @cached_property
    def _at_best(self) -> Array:
        return np.asarray(self.rows.row_losses(self._point)[0])

    @cached_property
    def _row_errors(self) -> Array:
        """How far off a difference from each row's loss at the best point may be."""
        rounding = 2 * (ROUNDING * np.abs(self._at_best) + self.rows.jitter(self._point)[0])
        return np.asarray(rounding + QUADRATURE_ERROR)

    def _by_rows(self, rows: ScoreRisk, q: Gaussians) -> tuple[Array, Array]:
        weights, step = rows.weights[0], q.mean - self.best
        scores, at_point = rows.score_moments(self._point)
        shifts, variances = rows.score_moments(replace(q, mean=step))
        loss, slope, curvature = rows.row_derivatives(scores, at_point)[:3]
        gains, errors = [], []
        for risk in (rows, rows.under(Criterion.DIRECT)):
            there = risk.row_derivatives(scores + shifts, variances, wanted=False)[0]
            gain = there - loss - slope * shifts
            error = self._row_errors + ROUNDING * (np.abs(there) + np.abs(slope * shifts))
            # Under 2A the two losses differ even at a point, and by far more than rounding.
            if not rows.has_kinks and np.array_equal(risk.row_losses(self._point), loss):
                summed, doubt = _from_curvatures(risk, scores, shifts, variances)
                better = (doubt < error) & (np.abs(summed - gain) <= error + doubt)
                gain, error = np.where(better, summed, gain), np.where(better, doubt, error)
            gains.append(gain @ weights)
            errors.append(error @ weights)
        # What rounding the slopes, the best point and the fit's own mean can do.
        sizes = np.abs(rows.features[0])
        blur = 4 * EPSILON * (np.abs(self.best) @ sizes)
        slope_errors = weights * (ROUNDING * np.abs(slope[0]) + np.abs(curvature[0]) * blur)
        rounding = (np.abs(step) @ sizes) @ slope_errors + weights @ (
            np.abs(curvature[0]) * blur**2
        )
        tangent = self._tangent(rows.features[0] @ (weights * slope[0]), q.mean)
        return np.add(gains, tangent), errors + rounding

    def _tangent(self, gradient: Array, means: Array) -> Array:
        """gradient·(mean − best). The part across the sphere may be huge, and is taken exactly."""
        steps, pressure = means - self.best, 0.0
        if self.radius and not slack(self.best, self.radius):
            pressure = -(gradient @ self.best) / self.radius**2
        across = pressure * (np.vecdot(steps, steps) + slack(means, self.radius)) / 2
        return np.asarray(steps @ (gradient + pressure * self.best) + across)


def _from_curvatures(
    risk: ScoreRisk, scores: Array, shifts: Array, variances: Array
) -> tuple[Array, Array]:
    """Each row's gain beyond its tangent, by Taylor's theorem and the heat equation; its error."""

    def rate(time: float) -> Array:
        bend = risk.row_derivatives(scores + time * shifts, np.zeros(()))[2]
        gain = (1 - time) * shifts * shifts * bend
        if variances.ndim:
            _, _, bend, *in_variance = risk.row_derivatives(scores + shifts, time * variances)
            gain = gain + variances * (in_variance[0] if in_variance else bend / 2)
        return np.asarray(gain)

    crude, fine = _integral(rate, 2), _integral(rate, 3)
    return fine, CAUTION * np.abs(fine - crude) + 100 * QUADRATURE_ERROR * np.abs(fine)


def _integral(function: Callable[[float], Array], count: int) -> Array:
    """Over [0, 1], by Gauss and Legendre's rule."""
    rule = zip(*np.polynomial.legendre.leggauss(count), strict=True)
    return np.asarray(sum(weight * function((1 + node) / 2) for node, weight in rule) / 2)
