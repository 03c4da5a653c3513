"""L-BFGS within Q, for a fit whose mean and covariance are too entwined for separate steps.

That is the rule under 2D, whose loss depends on little but the prediction that they make together.
"""

import math

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates
from riskbounds.inference.objective import Objective
from riskbounds.models.gaussians import Gaussians

_ROUNDS = 12
_STEPS_A_ROUND = 150
# On Q's boundary the chart has no slope, so a round starts just inside.
_INSIDE = 1e-3


class _Chart:
    """Free coordinates for Q: m = B_m·sin‖u‖·u/‖u‖ and V = b_V + (B_V − b_V)·sin²S.

    An active constraint becomes an ordinary minimum. The coordinates are centred on a starting
    point, and scaled there so that the objective's curvature is about 1.
    """

    def __init__(self, objective: Objective, start: Iterates) -> None:
        self.objective, q, family = objective, start.q, objective.family
        self.axes, self.upper = q.axes[0], np.triu_indices(q.mean.shape[1])
        widest = max(float(q.variances.max()), 1 / objective.prior_curvature)
        norm = float(np.linalg.norm(q.mean))
        # A limit that is absent or far away is as well served by a nearer one that is not reached.
        self.radius = min(family.mean_norm, 1e3 * (norm + math.sqrt(widest)))
        self.floor = family.min_variance
        self.span = min(family.max_variance, 1e3 * widest) - self.floor

        inset = min(_INSIDE, math.sqrt(float(start.gap[0])))
        height = (q.variances[0] - self.floor) / (self.span or 1)
        least = inset * math.sqrt(self.floor / (self.floor + self.span))
        self.angles = np.clip(np.arcsin(np.sqrt(np.clip(height, 0, 1))), least, np.pi / 2 - inset)
        turn = min(math.asin(min(norm / (self.radius or 1), 1)), np.pi / 2 - inset)
        self.centre = q.mean[0] * (turn / norm if norm else 0)
        self._scale(q)

    def _scale(self, q: Gaussians) -> None:
        at_q = self.objective.expand(q)
        values, vectors = np.linalg.eigh(at_q.mean_hessian[0])
        slopes = self._mean(self.centre)[1] @ vectors * np.sqrt(self.objective.positive(values))
        outward = max(-float(at_q.mean_gradient[0] @ q.mean[0]), 0)
        bending = outward + 1e-6 / self.objective.eta
        directions, sizes, _ = np.linalg.svd(slopes)
        self.mean_scale = directions / np.sqrt(sizes**2 + bending)

        slope = np.abs(np.diag(self._covariance_slope(q, at_q.covariance_gradient[0])))
        fisher = self._stretch(self.angles) ** 2 / np.outer(q.variances[0], q.variances[0])
        curvature = (fisher / 2 + 1e-6) / self.objective.eta + self.span * np.add.outer(
            slope, slope
        )
        self.multiplicity = (2 - np.eye(len(slope)))[self.upper]
        self.spread_scale = 1 / np.sqrt(curvature[self.upper] * self.multiplicity)

    @property
    def size(self) -> int:
        return len(self.centre) + len(self.spread_scale)

    def evaluate(self, point: Array) -> tuple[Gaussians, float, Array]:
        """The Gaussian at these coordinates, the objective there, and its gradient in them."""
        dim = len(self.centre)
        mean, jacobian = self._mean(self.centre + self.mean_scale @ point[:dim])
        move = np.zeros((dim, dim))
        move[self.upper] = move.T[self.upper] = self.spread_scale * point[dim:]
        angles, turn = np.linalg.eigh(np.diag(self.angles) + self._restricted(move))
        variances = np.maximum(self.floor + self.span * np.sin(angles) ** 2, 1e-300)
        q = Gaussians(mean[None], variances[None], (self.axes @ turn)[None])
        at_q = self.objective.expand(q)
        slope = self._covariance_slope(q, at_q.covariance_gradient[0])
        in_matrix = self._restricted(turn @ (slope * self._stretch(angles)) @ turn.T)[self.upper]
        in_mean = at_q.mean_gradient[0] @ jacobian @ self.mean_scale
        gradient = np.concatenate([in_mean, in_matrix * self.multiplicity * self.spread_scale])
        return q, float(at_q.value[0]), gradient

    def _restricted(self, matrix: Array) -> Array:
        """The part of a matrix on the chart's axes that has the family's structure."""
        family, axes = self.objective.family, self.axes
        if family.is_full:
            return matrix
        return np.asarray(axes.T @ family.restrict((axes @ matrix @ axes.T)[None])[0] @ axes)

    def _mean(self, free: Array) -> tuple[Array, Array]:
        angle = float(np.linalg.norm(free))
        across, along = np.sinc(angle / np.pi), np.outer(free, free) / (angle**2 or 1)
        jacobian = across * np.eye(len(free)) + (math.cos(angle) - across) * along
        return self.radius * across * free, self.radius * jacobian

    def _stretch(self, angles: Array) -> Array:
        """Divided differences of the map from S's eigenvalues to V's (Daleckii and Krein)."""
        apart = np.subtract.outer(angles, angles)
        return np.asarray(self.span * np.sin(np.add.outer(angles, angles)) * np.sinc(apart / np.pi))

    def _covariance_slope(self, q: Gaussians, without_entropy: Array) -> Array:
        """The objective's gradient in V, on V's own axes."""
        entropy = np.diag(1 / (2 * self.objective.eta * q.variances[0]))
        within = self.objective.family.restrict(without_entropy[None])[0]
        return np.asarray(q.axes[0].T @ within @ q.axes[0] - entropy)


def polish(objective: Objective, start: Gaussians, *, tolerance: float) -> Iterates:
    """Minimise one replicate's objective from `start`, with a fresh chart each round."""
    state = Iterates.at(objective, start)
    for _ in range(_ROUNDS):
        if state.converged(tolerance)[0] or not np.isfinite(state.value[0]):
            break
        q, evaluations = _minimise(_Chart(objective, state), tolerance)
        trial = Iterates.at(objective, q.projected(objective.family))
        trial.evaluations += evaluations
        better = (trial.value <= state.value) | (trial.gap < state.gap)
        # At a kink the gap never closes, and further rounds would only take time.
        stalled = trial.value > state.value - 100 * tolerance and trial.gap > state.gap / 2
        state.adopt(np.zeros(1, dtype=int), trial, better)
        if stalled:
            break
    return state


def _minimise(chart: _Chart, tolerance: float) -> tuple[Gaussians, int]:
    from scipy.optimize import minimize

    slope = math.sqrt(tolerance / chart.size)
    with np.errstate(all="ignore"):
        found = minimize(
            lambda point: chart.evaluate(point)[1:],
            np.zeros(chart.size),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _STEPS_A_ROUND, "maxcor": 30, "ftol": 0, "gtol": slope},
        )
    return chart.evaluate(found.x)[0], int(found.nfev)
