"""What a population shows at its best point: facts for the bounds, and a prediction."""

from dataclasses import replace

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import Population
from riskbounds.simulation.algorithms import Fits
from riskbounds.simulation.excess import Scorer
from riskbounds.simulation.verdicts import Risks
from riskbounds.theory import first_order
from riskbounds.theory.bounds.local import facts, facts_read
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.first_order import Moments
from riskbounds.theory.premises import DATA_OPTIONS
from riskbounds.theory.problem import TARGET_BOUND, TARGET_RMS, Problem

_FLOORS = (facts.FEATURE_FLOOR, facts.HESSIAN_FLOOR)
# Room for the rounding of eigenvalues, and for the search that found the best point.
_MARGIN = 1e-6
_SMALL_VARIANCE = 1e-4


def measured_options(
    problem: Problem, population: Population, *, overrule: bool
) -> tuple[dict[str, float | None], tuple[str, ...]]:
    """The options that describe the data, as this population has them; and notes on them.

    One that the user has set stands, and must be true. With `overrule` it gives way instead, since
    one setting serves all the populations of an attack.
    """
    found: dict[str, float | None] = dict.fromkeys(DATA_OPTIONS if overrule else ())
    notes = []
    for option, value in _measured(problem, population, overrule).items():
        stated, side = problem.options[option], 1 if option in _FLOORS else -1
        if stated and side * (stated - value) > _MARGIN * stated:
            notes.append(f"`{option}` is {stated:g}, but the population has {value:.6g}.")
            if not overrule:
                raise InputError(notes[-1])
        if (overrule or not stated) and 0 < value < np.inf:
            found[str(option)] = value * (1 - side * _MARGIN)
    return found, tuple(notes)


def prediction(problem: Problem, population: Population, n: int, floor: float) -> Risks | None:
    """The first-order excess risks of VI, or None where that expansion does not hold."""
    if problem.criterion.pools_weights or problem.floats.mean_trace is None:
        return None
    if not (best := population.moments).is_convex:
        return None
    test, family = (
        population.test(np.random.default_rng(0)),
        replace(problem.family, min_variance=floor),
    )
    covariance = first_order.covariance(best, problem.prior, family, problem.eta, n)
    in_mean = first_order.mean_excess(best, problem.prior, problem.eta, n)
    # Each loss has its own slope of the Bayes risk in V, so that is measured on a narrower q.
    scale = _SMALL_VARIANCE / max(float(np.vdot(best.hessian, covariance)), 1e-300)
    point = Gaussians.points(best.point[None])
    narrow = Gaussians.of(best.point[None], min(scale, 1) * covariance[None])
    offset = float(test.under(Criterion.DIRECT).value(point)[0] - test.value(point)[0])
    fits = Fits(atoms=narrow, kl=np.zeros(1), converged=np.ones(1, dtype=bool))
    (_, (bayes,)), _ = Scorer(test, best.point, family.mean_norm)(fits, np.arange(1))
    return Risks(
        gibbs=in_mean + float(np.vdot(best.hessian, covariance)) / 2,
        bayes=in_mean + float(bayes - offset) / min(scale, 1) + offset,
    )


def _measured(problem: Problem, population: Population, overrule: bool) -> dict[str, float]:
    """Each option that a bound could read on this problem."""
    values: dict[str, float] = {}
    if TARGET_BOUND in problem.options and problem.shape.reads_targets:
        values[TARGET_RMS] = population.target_rms
    if (read := facts_read(problem)) and (best := population.moments).features is not None:
        values[facts.FEATURE_FLOOR] = _least_eigenvalue(best.features)
        if facts.HESSIAN_FLOOR in read:
            values[facts.HESSIAN_FLOOR] = _least_eigenvalue(best.hessian)
            # A true model has its own d and γ, and allows one more theorem.
            if not population.from_model or (problem.options[facts.EFFECTIVE_DIM] and not overrule):
                values |= _noise(best)
    return values


def _least_eigenvalue(matrix: Array) -> float:
    values = np.linalg.eigvalsh(matrix)
    return float(values[0]) if values[0] > _MARGIN * values[-1] else 0.0


def _noise(best: Moments) -> dict[str, float]:
    """d and γ. They are infinite where the theorem that reads them does not hold."""
    if not (best.is_flat and _least_eigenvalue(best.hessian)):
        return {facts.EFFECTIVE_DIM: np.inf}
    ratios = np.linalg.eigvals(np.linalg.solve(best.hessian, best.noise)).real
    return {facts.EFFECTIVE_DIM: float(ratios.sum()), facts.GRADIENT_RATIO: float(ratios.max())}
