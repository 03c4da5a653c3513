"""L-BFGS within Q, for fits whose mean and covariance are too entwined for separate steps.

That is the rule under 2D, whose loss depends on little but the prediction that they make together,
so that the objective is a narrow, curved valley. The search therefore moves V alone, and follows
the valley's floor by solving for the best mean at each V (variable projection).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates
from riskbounds.inference.objective import Objective
from riskbounds.models.ball import on_axes
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Expansion

_ROUNDS = 12
_STEPS_A_ROUND = 100
_MEMORY = 30
_SHORTEST = 1e-10
_MEAN_STEPS = 12
# On Q's boundary the chart has no slope, so a round starts just inside.
_INSIDE = 1e-2


@dataclass(frozen=True)
class _Chart:
    """Free coordinates for Q's covariances: V = b_V + span·sin²S, for a symmetric matrix S.

    An active constraint becomes an ordinary minimum. The coordinates are centred on each start,
    where S is diag(angles) on V's axes, and scaled so that the objective's curvature is about 1.
    """

    objective: Objective
    axes: Array
    span: Array
    angles: Array
    scale: Array

    @classmethod
    def around(cls, objective: Objective, start: Iterates) -> Self:
        q, family = start.q, objective.family
        floor = family.min_variance
        # A cap that is absent or far away is as well served by a nearer one that is not reached.
        widest = np.maximum(q.variances.max(axis=1, keepdims=True), 1 / objective.prior_curvature)
        span = np.minimum(family.max_variance, 1e3 * widest) - floor
        height = np.clip((q.variances - floor) / np.where(span > 0, span, 1), 0, 1)
        inset = np.minimum(_INSIDE, np.sqrt(start.gap))[:, None]
        least = inset * np.sqrt(floor / (floor + span))
        angles = np.clip(np.arcsin(np.sqrt(height)), least, np.pi / 2 - inset)
        chart = cls(objective, q.axes, span, angles, np.ones(q.axes.shape))

        slope = np.abs(np.einsum("rii->ri", chart._slope(q, objective.expand(q).finite())))
        fisher = chart._stretch(angles) ** 2 / (q.variances[:, :, None] * q.variances[:, None])
        bending = span[:, None] * (slope[:, :, None] + slope[:, None])
        return replace(chart, scale=((fisher / 2 + 1e-6) / objective.eta + bending) ** -0.5)

    def __getitem__(self, replicates: Array) -> Self:
        return type(self)(*(part[replicates] for part in vars(self).values()))

    def evaluate(self, point: Array, near: Iterates, trust: Array) -> tuple[Iterates, Array]:
        """The fits at these coordinates, with the best means near `near`'s, and the gradients.

        At a `trust` of 1 the means are found roughly, from `near`'s next step. As it falls they
        are found precisely, from `near`'s own, so that a short enough step in V always gains.
        """
        matrix = self._restricted(self.scale * point.reshape(self.scale.shape))
        angles, turn = np.linalg.eigh(matrix + self.angles[:, None] * np.eye(matrix.shape[1]))
        family = self.objective.family
        variances = family.min_variance + self.span * np.sin(angles) ** 2
        variances = np.clip(variances, 1e-100, family.max_variance)
        mean = np.where(trust[:, None] < 1, near.q.mean, near.target.mean)
        q = Gaussians(mean, variances, self.axes @ turn)
        fits, at_q = _with_best_mean(self.objective, q, 10 * near.gap * trust**2)
        slope = self._restricted(turn @ (self._slope(q, at_q) * self._stretch(angles)) @ turn.mT)
        return fits, (slope * self.scale).reshape(point.shape)

    def _restricted(self, matrices: Array) -> Array:
        """The part of matrices on the chart's axes that has the family's structure."""
        family, axes = self.objective.family, self.axes
        if family.is_full:
            return matrices
        return np.asarray(axes.mT @ family.restrict(axes @ matrices @ axes.mT) @ axes)

    def _stretch(self, angles: Array) -> Array:
        """Divided differences of the map from S's eigenvalues to V's (Daleckii and Krein)."""
        one, other = angles[:, :, None], angles[:, None]
        return np.asarray(self.span[:, None] * np.sin(one + other) * np.sinc((one - other) / np.pi))

    def _slope(self, q: Gaussians, at_q: Expansion) -> Array:
        """The objective's gradient in V, on V's own axes."""
        within = self.objective.family.restrict(at_q.covariance_gradient.copy())
        entropy = np.eye(within.shape[1]) / (2 * self.objective.eta * q.variances[:, None])
        slope = q.axes.mT @ within @ q.axes - entropy
        return np.asarray((slope + slope.mT) / 2)


def polish(objective: Objective, start: Gaussians, *, tolerance: float) -> Iterates:
    """Minimise each replicate's objective from `start`, with a fresh chart each round."""
    state = Iterates.at(objective, start)
    active = np.flatnonzero(np.isfinite(state.value))
    for _ in range(_ROUNDS):
        active = active[~state.converged(tolerance)[active]]
        if not len(active):
            break
        before = state[active]
        with np.errstate(all="ignore"):
            after = _round(_Chart.around(objective[active], before), before, tolerance)
        level = after.value <= before.value + objective[active].error(before.value)
        state.adopt(
            active, after, (after.value < before.value) | (level & (after.gap < before.gap))
        )
        # At a kink the gap never closes, and further rounds would only take time.
        active = active[
            (after.value < before.value - 100 * tolerance) | (after.gap < before.gap / 2)
        ]
    return state


def _round(chart: _Chart, start: Iterates, tolerance: float) -> Iterates:
    """L-BFGS steps in one chart. Even a step that is refused teaches the curvature."""
    active, length = np.arange(len(start.q)), np.ones((len(start.q), 1))
    point = np.zeros((len(active), chart.scale[0].size))
    state, gradient = chart.evaluate(point, start, np.full(len(active), 0.1))
    history: list[tuple[Array, Array, Array]] = []
    for _ in range(_STEPS_A_ROUND):
        move = -length * _inverse_hessian_times(gradient, history)
        going = ~state.converged(tolerance)[active] & (np.vecdot(move, gradient) < 0)
        going &= length[:, 0] > _SHORTEST
        if not going.all():
            if not going.any():
                break
            active, chart, length = active[going], chart[np.flatnonzero(going)], length[going]
            point, gradient, move = point[going], gradient[going], move[going]
            history = [(a[going], b[going], c[going]) for a, b, c in history]
        # Further than a radian, the chart folds back on itself.
        move /= np.maximum(np.abs(move * chart.scale.reshape(move.shape)).max(axis=1), 1)[:, None]
        here = state[active]
        trial, slope = chart.evaluate(point + move, here, np.minimum(length[:, 0], 1))
        before, after = np.vecdot(move, gradient), np.vecdot(move, slope)
        # Once values differ only by their errors, slopes still can judge (Hager and Zhang, 2005).
        level = trial.value <= here.value + chart.objective.error(here.value)
        better = (trial.value <= here.value + 1e-4 * before) | (level & (after < -0.8 * before))
        curved = (after - before > -1e-6 * before) & np.isfinite(trial.value)
        change = np.where(curved[:, None], slope - gradient, 0)
        history = [
            *history[1 - _MEMORY :],
            (move, change, np.where(curved, 1 / (after - before), 0)),
        ]
        state.adopt(active, trial, better)
        point[better] += move[better]
        gradient[better] = slope[better]
        longer = np.where(curved[:, None], np.minimum(4 * length, 1), 4 * length)
        length = np.where(better[:, None], longer, length / 3)
    return state


def _inverse_hessian_times(gradient: Array, history: list[tuple[Array, Array, Array]]) -> Array:
    """The two-loop recursion, on moves, the changes of gradient, and 1/(move·change) or 0."""
    direction, shares = gradient.copy(), []
    for move, change, inverse in reversed(history):
        shares.append(inverse * np.vecdot(move, direction))
        direction -= shares[-1][:, None] * change
    if history:
        _, change, inverse = history[-1]
        direction /= np.where(inverse > 0, inverse * np.vecdot(change, change), 1)[:, None]
    for move, change, inverse in history:
        direction += (shares.pop() - inverse * np.vecdot(change, direction))[:, None] * move
    return direction


def _with_best_mean(
    objective: Objective, q: Gaussians, tolerance: Array
) -> tuple[Iterates, Expansion]:
    """Newton steps in the mean alone, until its error adds under `tolerance` to the gap in V."""
    at_q = objective.expand(q).finite()
    state, active, damping = Iterates.of(objective, q, at_q), np.arange(len(q)), np.ones(len(q))
    for _ in range(_MEAN_STEPS):
        here, hessian = state.q[active], at_q.mean_hessian[active]
        move = state.target.mean[active] - here.mean
        error = np.abs(np.vecdot(move, on_axes(move, hessian)))
        stiffness = objective.eta * np.abs(np.sum(hessian * here.covariance, axis=(1, 2)))
        going = np.flatnonzero(error * (1 + stiffness) > tolerance[active])
        if not len(going):
            break
        active, part = active[going], objective[active[going]]
        trial = replace(here[going], mean=here.mean[going] + damping[active, None] * move[going])
        at_trial, value = part.expand(trial).finite(), state.value[active]
        better = at_trial.value <= value + part.error(value)
        state.adopt(active, Iterates.of(part, trial, at_trial), better)
        at_q = at_q.replaced(active[better], at_trial[better])
        damping[active] = np.minimum(damping[active] * np.where(better, 2, 0.25), 1)
    return state, at_q
