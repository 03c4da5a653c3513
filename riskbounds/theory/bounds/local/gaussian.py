"""`local` for the plain Gaussian loss, when the target's mean is linear."""

from itertools import pairwise

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import Floats
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.exact_fit import floor_conditions, floor_symbols, prior_pull, ridge
from riskbounds.theory.bounds.local import facts
from riskbounds.theory.bounds.local.facts import FEATURE_FLOOR
from riskbounds.theory.bounds.record import (
    BoundTheorem,
    Choices,
    Chosen,
    Derivation,
    SymbolMaker,
    by_markov,
)
from riskbounds.theory.concentration import eigenvalue_tail
from riskbounds.theory.divergence import smallest
from riskbounds.theory.problem import Problem, Quantities

_CELLS = 48
_LINEAR_MEAN = typeset("for some $‖w*‖ ≤ B_m$, $E[y|x] = w*ᵀx$ and $Var(y|x) ≤ σ_Y²$")


def _why_not(problem: Problem) -> str | None:
    if reason := facts.why_not_local(problem):
        return reason
    if not problem.data_from_model:
        return "it needs data that come from the model"
    return None if problem.options[FEATURE_FLOOR] else "it needs `feature_floor`"


def _choose(problem: Problem, n: Floats) -> Choices:
    """The last ε of the grid below 1."""
    given = problem.floats
    count = n * given.option(FEATURE_FLOOR) / given.input_norm**2
    return {"shortfall": facts.shortfall_for(1e-2 / (n * n), count, given.dim)}


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    least, norm = given.option(FEATURE_FLOOR), ops.square(given.input_norm)
    noise, greatest = norm / given.hessian, norm - (given.dim - 1) * least
    prior_points, pull = ridge(ops, given) * noise / greatest, prior_pull(ops, given)
    prior_reach = noise / (given.eta * smallest(ops, given.spectrum) * least)

    def excess(shortfall: Value) -> Value:
        """f(ε): the mean excess, given inputs whose moment matrix is at least (1 − ε)·E xxᵀ."""
        points = (1 - shortfall) * n + prior_points
        bias = pull * ops.minimum(1, prior_reach / points)
        return (given.dim + given.dim / given.eta + bias) / (2 * points)

    grid = [chosen["shortfall"] * step / _CELLS for step in range(_CELLS + 1)]
    excesses = [*map(excess, grid), excess(ops.number(1))]
    spread = ops.sum(
        (higher - lower) * eigenvalue_tail(ops, shortfall, n * least / norm, given.dim)
        for shortfall, (lower, higher) in zip(grid, pairwise(excesses), strict=True)
    )
    terms = {"typical": excesses[0], "atypical": spread}
    return Derivation(by_markov(ops, given, terms), {}, floor_conditions(ops, given, n, chosen))


def symbols(symbol: SymbolMaker) -> Choices:
    return floor_symbols(symbol) | {"shortfall": symbol("epsilon"), FEATURE_FLOOR: symbol("s_0")}


BY_LINEAR_MEAN = BoundTheorem(
    why_not=_why_not,
    statement=lambda problem: facts.statement(problem, _LINEAR_MEAN),
    choose=_choose,
    derive=_derive,
)
