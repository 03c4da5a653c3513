"""How low any fit's excess can be, and so how far a sample too rare to draw can lower a mean."""

import math

import numpy as np

from riskbounds.models.ball import slack
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import FinitePopulation, Population
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.simulation.duality import least_gibbs_risk
from riskbounds.simulation.excess import QUADRATURE_ERROR
from riskbounds.theory.bounds.record import Method
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.problem import Problem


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
                floors.append(least_gibbs_risk(rows, best, problem.family) - baseline)
    return float(np.nanmax(floors))
