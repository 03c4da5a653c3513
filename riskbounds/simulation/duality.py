"""A lower bound on the Gibbs risk over all of Q, for a loss of a score that need not be convex.

Rows whose features agree up to sign share one score, of mean a and variance v. Add μa + λa² + νv
to their loss, and minimise that for each score by itself; then subtract the most that the added
terms can sum to in Q. Any multipliers give a bound (weak duality), so a solver only proposes them.
"""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.core.floats import FLOATS
from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.simulation.excess import QUADRATURE_ERROR
from riskbounds.theory.families import Family

_GRID_LOSSES = 10**5
_MOST_SCORES, _MOST_RANK = 48, 24
_PROPOSING_DEVIATIONS = 5
_ROUNDING = 1e-12


def least_gibbs_risk(rows: ScoreRisk, best: Array, family: Family) -> float:
    """No member of Q has a lower risk on these rows. `best` is their best point."""
    hessian = rows.likelihood.constants(FLOATS).hessian
    if hessian is None:
        return -math.inf
    weights, features = rows.weights[0], rows.features[0].T
    loss, slope = rows.row_derivatives(*rows.score_moments(Gaussians.points(best[None])))[:2]
    cells = int(np.clip(math.sqrt(_GRID_LOSSES / len(weights)), 2, 64))
    means = np.linspace(-family.mean_norm, family.mean_norm, 2 * cells + 1)
    deviations = np.linspace(0, math.sqrt(family.max_variance), cells // 2 + 1)
    norms = np.linalg.norm(features, axis=1)
    bends = float(hessian) * weights * norms**2
    coarseness = bends.sum() * (np.diff(means)[0] ** 2 + deviations[1] ** 2) / 8
    if coarseness > weights @ np.abs(loss[0]):
        return -math.inf

    signs = np.where(features[np.arange(len(norms)), np.argmax(features != 0, axis=1)] < 0, -1, 1)
    lines, line = np.unique(features * signs[:, None] + 0.0, axis=0, return_inverse=True)
    line, losses = line.ravel(), np.zeros((len(lines), len(deviations), len(means)))
    for index, deviation in enumerate(deviations):
        moments = np.outer(means, signs * norms), (deviation * norms) ** 2
        at_grid = rows.row_derivatives(*moments, wanted=False)[0]
        np.add.at(losses[:, index], line, (at_grid * weights).T)
    lengths = np.linalg.norm(lines, axis=1, keepdims=True)
    units = lines / np.where(lengths > 0, lengths, 1)
    scores = _Scores(units, means, deviations, losses, np.bincount(line, bends))

    # The tangents at the best point serve a loss that is nearly convex.
    tangents = np.zeros((3, len(lines)))
    tangents[0] = -np.bincount(line, weights * slope[0] * signs * norms)
    least = scores.least(tangents) - family.mean_norm * np.linalg.norm(tangents[0] @ units)
    small = len(lines) <= _MOST_SCORES and min(lines.shape) <= _MOST_RANK
    if small and np.isfinite(losses).all() and least < weights @ loss[0] - 4 * coarseness:
        multipliers, pressure = scores.best_multipliers()
        least = np.fmax(least, scores.least(multipliers) - scores.most(multipliers, pressure))
    return float(least) - QUADRATURE_ERROR


@dataclass(frozen=True, eq=False)
class _Scores:
    """The scores along some unit vectors, with their `losses` on a grid of deviations and means.

    No second derivative of a score's loss, in its mean or its deviation, is above its `bends`.
    """

    units: Array
    means: Array
    deviations: Array
    losses: Array
    bends: Array

    def least(self, multipliers: Array) -> float:
        """The sum of each score's least loss plus μa + λa² + νv, between the grid's points too."""
        linear, quadratic, in_variance = multipliers[:, :, None, None]
        in_mean = linear * self.means + quadratic * self.means**2
        spread = in_variance * self.deviations[:, None] ** 2
        steps = np.array([np.diff(self.means)[0], self.deviations[1]])
        between = steps**2 @ np.maximum(self.bends + 2 * multipliers[1:], 0) / 8
        rounding = _ROUNDING * (np.abs(self.losses) + np.abs(in_mean) + np.abs(spread))
        lowest = np.min(self.losses + in_mean + spread - rounding, axis=(1, 2))
        return float(np.sum(lowest - between))

    def most(self, multipliers: Array, pressure: float) -> float:
        """A bound on Σ μa + λa² + νv in Q, from a multiplier for the ball of about `pressure`."""
        if not np.isfinite(multipliers).all():
            return math.inf
        units, radius, variance = self._in_span, self.means[-1], self.deviations[-1] ** 2
        curvatures, axes = np.linalg.eigh((units.T * multipliers[1]) @ units)
        gains = np.linalg.eigvalsh((units.T * multipliers[2]) @ units)
        size = np.abs(multipliers[1]).sum() + abs(pressure) + 1e-100
        pressures = max(pressure, curvatures[-1], 0) + size * np.geomspace(1e-9, 1e-2, 15)
        pulls = (multipliers[0] @ units @ axes) ** 2 / (4 * (pressures[:, None] - curvatures))
        # Rounding moves a curvature by under 10⁻⁵ of its least distance from a pressure.
        in_mean = np.min(pressures * radius**2 + pulls.sum(axis=1) * (1 + 1e-5))
        rounding = _ROUNDING * np.abs(multipliers).sum(axis=1) @ [radius, radius**2, variance]
        return float(in_mean + variance * np.maximum(gains, 0).sum() + rounding)

    def best_multipliers(self) -> tuple[Array, float]:
        """Those of the scores and of the ball, from a semidefinite program on part of the grid."""
        import clarabel
        from scipy import sparse

        units, count = self._in_span, len(self.units)
        some = np.unique(np.linspace(0, len(self.deviations) - 1, _PROPOSING_DEVIATIONS).round())
        mean, deviation = np.meshgrid(self.means, self.deviations[some.astype(int)])
        losses = self.losses[:, some.astype(int)].ravel()
        # The variables are each score's least value, μ, λ and ν; then the ball's multiplier κ, and
        # a t with Σ μa + λa² ≤ κ‖m‖² + t for every m.
        terms = (np.ones(mean.shape), -mean, -(mean**2), -(deviation**2))
        on_grid = [sparse.kron(sparse.eye(count), term.reshape(-1, 1)) for term in terms]
        padded, corner = np.pad(units, ((0, 0), (0, 1))), np.eye(units.shape[1] + 1)[-1:]
        in_mean = [_packed(padded, corner), _packed(padded, padded)]
        ball = -_packed(*2 * [np.eye(corner.size)[:-1]]).sum(axis=1, keepdims=True)
        constraints = sparse.bmat(
            [
                [*on_grid, None, None],
                [None, None, None, None, -np.ones((1, 1)), None],
                [None, *in_mean, None, ball, -_packed(corner, corner)],
                [None, None, None, _packed(units, units), None, None],
            ],
            format="csc",
        )
        cones = [
            clarabel.NonnegativeConeT(len(losses) + 1),
            *map(clarabel.PSDTriangleConeT, (corner.size, corner.size - 1)),
        ]
        limits = np.pad(losses, (0, constraints.shape[0] - len(losses)))
        costs = np.concatenate([-np.ones(count), np.zeros(3 * count), [self.means[-1] ** 2, 1]])
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads = False, 1
        settings.tol_gap_abs = settings.tol_gap_rel = 1e-6
        nothing = sparse.csc_matrix((len(costs), len(costs)))
        solver = clarabel.DefaultSolver(nothing, costs, constraints, limits, cones, settings)
        found = np.array(solver.solve().x)
        return found[count:-2].reshape(3, count), float(found[-2])

    @property
    def _in_span(self) -> Array:
        """The unit vectors, in an orthonormal basis of a space that holds them."""
        return np.asarray(np.linalg.qr(self.units.T, mode="r")).T


def _packed(these: Array, those: Array) -> Array:
    """A column for each pair of rows u, v: the triangle of (uvᵀ + vuᵀ)/2, as Clarabel packs it."""
    row, column = np.tril_indices(these.shape[1])
    entries = (these[:, row] * those[:, column] + those[:, row] * these[:, column]) / 2
    return np.asarray((entries * np.where(row == column, 1, math.sqrt(2))).T)
