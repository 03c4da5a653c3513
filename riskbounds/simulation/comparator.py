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
from riskbounds.simulation.floors import least_excess
from riskbounds.simulation.scenarios import Scenario
from riskbounds.theory.bounds.record import Method

_EASINGS = np.array([1, 1e2, 1e4])


def settled(scenario: Scenario, n: int) -> Scenario:
    """With a best point that is proved to within a tie on n rows, or else with its `doubt`."""
    problem, population = scenario.setup.problem, scenario.population
    if problem.floats.loss.convex or not _is_searched(scenario):
        return scenario
    assert isinstance(population, FinitePopulation)
    doubt = -least_excess(problem, population, Method.VI, "gibbs")
    # A tie on fewer rows is a larger one, which a flat valley around the point does not spoil.
    for rows in n / _EASINGS:
        if doubt <= TIE / rows:
            break
        objective = Objective(population.rows, problem.prior, problem.family, eta=rows)
        (proved,), leads = global_optima(objective, Gaussians.points(population.best[None]))
        if better := not proved and bettered(scenario, leads):
            return settled(better, n)
        doubt = TIE / rows if proved else doubt
    return replace(scenario, doubt=doubt if doubt > TIE / n else 0.0)


def bettered(scenario: Scenario, starts: Array) -> Scenario | None:
    """With a better best point, if a search from these starts finds one."""
    population, radius = scenario.population, scenario.setup.problem.family.mean_norm
    if not _is_searched(scenario):
        return None
    assert isinstance(population, FinitePopulation)
    ends = [local_minimum(population.rows, w, radius) for w in starts if np.isfinite(w).all()]
    risks = population.rows.value(Gaussians.points(np.array([population.best, *ends])))
    if not np.nanmin(risks) < risks[0] - 10 * TOLERANCE:
        return None
    return scenario.with_population(replace(population, best=ends[int(np.nanargmin(risks)) - 1]))


def _is_searched(scenario: Scenario) -> bool:
    return isinstance(scenario.population, FinitePopulation) and not scenario.population.from_model
