"""How high a fit's readings can be, and so how far a sample too rare to draw can raise a mean."""

import numpy as np

from riskbounds.core.floats import FLOATS
from riskbounds.models.risk import Risk
from riskbounds.simulation.readings import VARIANCES
from riskbounds.theory.bounds import record
from riskbounds.theory.problem import Problem

_ROOM = 1 + 1e-9


def ceilings(problem: Problem, rows: Risk, method: record.Method, n: int) -> dict[str, float]:
    """Proved, for every fit that this method can give. A reading that is left out has none."""
    given, found = problem.floats, {}
    if (span := given.loss.loss_range) is not None:
        found = dict.fromkeys(("gibbs", "bayes", "paired"), span)
        found |= dict.fromkeys(VARIANCES, span**2 / 4)
    fits_gibbs_risk = method is record.Method.VI and rows.criterion is problem.criterion
    if fits_gibbs_risk and not record.curvature_missing(problem):
        # The curvature keeps the optimum's variances above a floor, and so bounds its KL.
        found["KL"] = record.largest_kl(FLOATS, given, record.natural_floor(problem, n))
        # The optimum's objective is at most that of N(ŵ, εI), and its KL is not negative.
        epsilon = record.best_epsilon(given, n, problem.family.min_variance)
        cost = sum(record.comparator_terms(FLOATS, given, n, epsilon).values())
        found["paired"] = np.fmin(cost, found.get("paired", np.inf))
    return {name: _ROOM * float(value) for name, value in found.items() if np.isfinite(value)}


def reading_floors(problem: Problem) -> dict[str, float]:
    span = problem.floats.loss.loss_range
    floors = dict.fromkeys(("KL", *VARIANCES), 0.0)
    return floors | {"best_risk": -np.inf, "paired": -np.inf if span is None else -float(span)}
