"""How low any fit's excess can be, and so how far a sample too rare to draw can lower a mean."""

import math

import numpy as np

from riskbounds.core.floats import FLOATS
from riskbounds.core.validation import Array
from riskbounds.models.ball import slack
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import FinitePopulation, Population
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.simulation.excess import QUADRATURE_ERROR
from riskbounds.theory.bounds.record import Method
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family
from riskbounds.theory.problem import Problem

_GRID_LOSSES = 10**5


def least_excess(problem: Problem, population: Population, method: Method, risk: str) -> float:
    """A proved floor under the excess `risk` of every fit that this method can give, or −∞."""
    loss, best, gibbs = problem.floats.loss, population.best, risk == "gibbs"
    in_family = method is not Method.USERS_FIT
    if method is Method.SURROGATE:
        return -math.inf
    # No prediction beats the true one, unless the loss is 2A's.
    if population.from_model and (
        problem.criterion.pools_latent or (gibbs and problem.loss.latent)
    ):
        return 0.0
    # By Jensen's inequality; and inside the ball, the best point is the best anywhere.
    if gibbs and loss.convex and (in_family or slack(best, problem.family.mean_norm) > 0):
        return 0.0
    floors = [-math.inf]
    if loss.loss_range is not None:
        floors.append(-float(loss.loss_range))
    if isinstance(population, FinitePopulation):
        rows = population.rows
        with np.errstate(all="ignore"):
            baseline = float(rows.value(Gaussians.points(best[None]))[0])
            least = (rows if gibbs else rows.under(Criterion.DIRECT)).least_value()
            floors.append(least - baseline - 1e-13 * abs(baseline) - QUADRATURE_ERROR)
            if gibbs and in_family and isinstance(rows, ScoreRisk):
                floors.append(_below_tangents(rows, best, problem.family))
    return float(np.nanmax(floors))


def _below_tangents(rows: ScoreRisk, best: Array, family: Family) -> float:
    """The sum of how far each row's loss can sag below its tangent at the best point, over Q.

    It is near 0 for a loss that is nearly convex. A loss's average curves by at most B_H in a
    score's mean and in its deviation, which bounds what it can do between the points of a grid.
    """
    hessian = rows.likelihood.constants(FLOATS).hessian
    if hessian is None:
        return -math.inf
    weights, norms = rows.weights[0], np.linalg.norm(rows.features[0], axis=0)
    scores, at_point = rows.score_moments(Gaussians.points(best[None]))
    loss, slope = rows.row_derivatives(scores, at_point)[:2]
    cells = int(np.clip(math.sqrt(_GRID_LOSSES / len(weights)), 2, 64))
    means, mean_step = np.linspace(-family.mean_norm, family.mean_norm, 2 * cells + 1, retstep=True)
    deviations, step = np.linspace(0, math.sqrt(family.max_variance), cells // 2 + 1, retstep=True)
    between = float(hessian) * (mean_step**2 + step**2) / 8 * (weights @ norms**2)
    if between > weights @ np.abs(loss[0]):
        return -math.inf
    grid = np.outer(means, norms)
    tangents = loss + slope * (grid - scores)
    sags = (
        np.min(rows.row_derivatives(grid, (each * norms) ** 2, wanted=False)[0] - tangents, axis=0)
        for each in deviations
    )
    gradient = rows.features[0] @ (weights * slope[0])
    tilt = family.mean_norm * np.linalg.norm(gradient) + gradient @ best
    return float(np.min([*sags], axis=0) @ weights - tilt - between - QUADRATURE_ERROR)
