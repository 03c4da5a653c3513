"""Theorem 14's algorithm: the convex surrogate plus ridge·(‖m‖² + ‖V‖_F²), minimised over Q."""

from dataclasses import dataclass

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates
from riskbounds.inference.optimiser import GAP_TOLERANCE
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.score_risk import SurrogateRisk
from riskbounds.theory.families import Family

_STEPS = 3000
_MEMORY = 10


@dataclass(frozen=True)
class _RidgeObjective:
    """One replicate's objective, of the matrix that holds V with m as a last row."""

    risk: SurrogateRisk
    family: Family
    ridge: float

    def nearest(self, point: Array) -> Gaussians:
        return Gaussians.of(point[None, -1], point[None, :-1]).projected(self.family)

    def evaluate(self, q: Gaussians) -> tuple[float, Array]:
        loss, point = self.risk.expand(q), _stacked(q)
        slope = np.vstack([loss.covariance_gradient[0], loss.mean_gradient])
        slope[:-1] = self.family.restrict(slope[None, :-1].copy())[0]
        return float(loss.value[0] + self.ridge * np.sum(point**2)), slope + 2 * self.ridge * point

    def gap(self, point: Array, slope: Array) -> float:
        """By strong convexity, no member of Q is better than this point by more."""
        move = _stacked(self.nearest(point - slope / (2 * self.ridge))) - point
        return max(-float(np.sum(move * (slope + self.ridge * move))), 0.0)


def minimise_surrogate(risk: SurrogateRisk, family: Family, ridge: float) -> Iterates:
    """Fit every replicate. The problem is convex, so a gap bounds the distance to the optimum."""
    if not family.is_full:
        family.check_structure(risk.dim)
    objectives = (
        _RidgeObjective(risk[np.array([index])], family, ridge) for index in range(len(risk))
    )
    fits, values, gaps, evaluations = zip(*map(_solve, objectives), strict=True)
    parts = ([getattr(fit, name)[0] for fit in fits] for name in ("mean", "variances", "axes"))
    q = Gaussians(*map(np.array, parts))
    return Iterates(q, q, np.array(values), np.array(gaps), np.zeros(len(q)), np.array(evaluations))


def _solve(objective: _RidgeObjective) -> tuple[Gaussians, float, float, int]:
    """Spectral projected gradients (Birgin, Martínez and Raydan, 2000)."""
    q = objective.nearest(np.zeros((objective.risk.dim + 1, objective.risk.dim)))
    point, (value, slope) = _stacked(q), objective.evaluate(q)
    recent, length, evaluations = [value], 1 / float(objective.risk.weights.sum()), 1
    while (gap := objective.gap(point, slope)) > GAP_TOLERANCE and evaluations < _STEPS:
        trial = objective.nearest(point - length * slope)
        move, (trial_value, trial_slope) = _stacked(trial) - point, objective.evaluate(trial)
        evaluations += 1
        if trial_value > max(recent[-_MEMORY:]) + 1e-4 * np.sum(move * slope):
            length /= 4
            continue
        bending = max(float(np.sum(move * (trial_slope - slope))), 0.0)
        length = float(np.sum(move**2)) / bending if bending else 1 / (2 * objective.ridge)
        q, point, value, slope = trial, point + move, trial_value, trial_slope
        recent.append(value)
    return q, value, gap, evaluations


def _stacked(q: Gaussians) -> Array:
    return np.vstack([q.covariance[0], q.mean])
