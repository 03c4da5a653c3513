"""Better the best point, from which excesses are measured, and bound what its search missed."""

from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimality.proving import TIE, global_optima
from riskbounds.models.best_point import local_minimum
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.report.rounding import rounded_up
from riskbounds.simulation.floors import least_excess
from riskbounds.simulation.scenarios import Scenario
from riskbounds.theory.bounds.record import Method

_EASINGS = np.array([1, 1e2, 1e4])


def settled(scenario: Scenario, n: int) -> Scenario:
    """With the `doubt` of its best point. If that is proved best, it is a tie on n rows."""
    problem, population = scenario.setup.problem, scenario.population
    if problem.floats.loss.convex or not isinstance(population, FinitePopulation):
        return scenario
    doubt, weight = -least_excess(problem, population, Method.VI, "gibbs"), n * max(problem.eta, 1)
    # A tie on fewer rows is a larger one, which a flat valley around the point does not spoil.
    for rows in weight / _EASINGS:
        if doubt <= TIE / rows:
            break
        objective = Objective(population.rows, problem.prior, problem.family, eta=rows)
        (proved,), leads = global_optima(objective, Gaussians.points(population.best[None]))
        if better := not proved and bettered(scenario, leads):
            return settled(better, n)
        doubt = TIE / rows if proved else doubt
    limit = f", by up to {rounded_up(doubt, 2)}" if np.isfinite(doubt) else ""
    note = f"The best point found is not proved best, so each excess may be higher{limit}."
    notes = scenario.notes + (note,) * bool(doubt > TIE / weight)
    return replace(scenario, doubt=max(float(doubt), 0.0), notes=notes)


def bettered(scenario: Scenario, starts: Array) -> Scenario | None:
    """With a better best point, if a search from these starts finds one."""
    population, radius = scenario.population, scenario.setup.problem.family.mean_norm
    if not isinstance(population, FinitePopulation) or population.from_model:
        return None
    ends = [local_minimum(population.rows, w, radius) for w in starts if np.isfinite(w).all()]
    risks = population.rows.value(Gaussians.points(np.array([population.best, *ends])))
    if not np.nanmin(risks) < risks[0] - 10 * TOLERANCE:
        return None
    return scenario.with_population(replace(population, best=ends[int(np.nanargmin(risks)) - 1]))
