"""How low the risks of VI's global optimum can be, where draws can cover the exact posterior π.

A Gibbs objective is KL(q‖π)/η and a constant, so the optimum is no further from π than the fit is.
Donsker and Varadhan's inequality then bounds its mean of any f: E f ≥ −(KL + log E_π e^(−t·f))/t.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array
from riskbounds.inference.objective import Objective
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Risk
from riskbounds.simulation.excess import CAUTION, QUADRATURE_ERROR
from riskbounds.theory.criteria import Criterion

_DRAWS, _FEWEST_CARRYING, _ENTRIES_AT_ONCE = 4096, 200, 2**20
_FREEDOM, _MOST_SHORTFALL = 3, 8
_TILTS = 2.0 ** np.arange(-6, 2)


def least_excesses(objective: Objective, q: Gaussians, rows: Risk, best: Array) -> Array:
    """For one replicate, floors under its optimum's Gibbs and Bayes excess on these rows."""
    if not _shortfall(objective, q) <= _MOST_SHORTFALL:
        return np.full(2, -math.inf)
    standard, log_proposal = _draws(objective.prior.dim)
    points = q.mean + (standard * np.sqrt(q.variances)) @ q.axes[0].T
    shifts, prior = points - objective.prior.full_mean, objective.prior
    # Every density is in the fit's standard coordinates, less the normal's constant.
    log_prior = np.log(q.variances).sum() - prior.log_determinant
    log_prior = (log_prior - np.vecdot(shifts @ prior.precision, shifts)) / 2
    blocks = np.array_split(points, 1 + rows.weights.size * len(points) // _ENTRIES_AT_ONCE)
    # The Bayes risk is convex in q, so it lies above its tangent at any prediction.
    direct = rows.under(Criterion.DIRECT)
    predicted, chances, sums = direct.row_losses(q)[0], rows.weights[0], []
    for block in map(Gaussians.points, blocks):
        tangent = predicted + 1 - np.exp(predicted - direct.row_losses(block))
        sums.append([objective.risk.value(block), rows.value(block), tangent @ chances])
    loss, *risks = np.hstack(sums)
    log_posterior = log_prior - objective.eta * loss
    own = Estimate.of_mean((log_posterior + np.vecdot(standard, standard) / 2)[:_DRAWS])
    elbo = own.value - CAUTION * own.stderr - objective.eta * objective.error(loss[:1])[0]
    baseline = rows.value(Gaussians.points(best[None]))[0]
    tilts = objective.eta * objective.risk.weights.sum() * _TILTS
    log_weights = log_posterior - log_proposal
    floors = [
        [(elbo - _most_log_mean(log_weights - t * (risk - baseline))) / t for t in tilts]
        for risk in risks
    ]
    return np.asarray(np.fmax.reduce(floors, axis=1) - QUADRATURE_ERROR)


def _shortfall(objective: Objective, q: Gaussians) -> float:
    """How far the prior and the likelihood lie below their peaks at the fit's mean, in nats.

    Each has one hump. Where they disagree, π may have many, which no draw near the fit would meet.
    """
    risk, point = objective.risk, Gaussians.points(q.mean)
    size = risk.weights.sum()
    least = size * replace(risk, weights=risk.weights / size).least_value()
    return float(objective.eta * (objective.value(point)[0] - least))


def _most_log_mean(logs: Array) -> float:
    """An upper limit for the log of a mean; infinite if few draws carry it."""
    weights = np.exp(logs - logs.max())
    if not weights.sum() ** 2 >= _FEWEST_CARRYING * np.vecdot(weights, weights):
        return math.inf
    mean = Estimate.of_mean(weights)
    return float(logs.max() + math.log(mean.value + CAUTION * mean.stderr))


@cache
def _draws(dim: int) -> tuple[Array, Array]:
    """Normal draws and then Student's, whose tails outlast π's; and their mixture's log density."""
    from scipy import stats

    laws = (
        stats.multivariate_normal(np.zeros(dim)),
        stats.multivariate_t(np.zeros(dim), df=_FREEDOM),
    )
    rng = np.random.default_rng(0)
    draws = np.vstack([law.rvs(_DRAWS, rng).reshape(_DRAWS, dim) for law in laws])
    log_density = np.logaddexp(*(law.logpdf(draws) for law in laws)) - math.log(2)
    return draws, log_density + dim * math.log(2 * math.pi) / 2
