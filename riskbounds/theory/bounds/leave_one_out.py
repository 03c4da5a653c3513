"""The rate M/n, with no logarithm, for a convex loss on any data."""

from collections.abc import Sequence

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import precision
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.search import least_of
from riskbounds.theory.bounds.exact_fit import (
    active_floor,
    convexity_missing,
    floor_choices,
    floor_conditions,
    floor_symbols,
    leverages,
    prior_pull,
    ridge_per_score,
    statement_within_limits,
    training_gap,
)
from riskbounds.theory.bounds.record import (
    CONFIDENCE,
    BoundTheorem,
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    SymbolMaker,
    by_markov,
    vi_statement,
)
from riskbounds.theory.divergence import largest
from riskbounds.theory.problem import TARGET_RMS, Problem, Quantities
from riskbounds.theory.shapes.gaussian import BOUNDED_TARGETS, PlainGaussianShape
from riskbounds.theory.shapes.shape import Influence


def _influences(problem: Problem, *, floor_binds: bool = False) -> Sequence[Influence] | str:
    with precision():
        ridge = None if floor_binds else ridge_per_score(problem)
        return problem.shape.influences(problem.geometry, ridge)


def _why_not(problem: Problem) -> str | None:
    if reason := convexity_missing(problem):
        return reason
    return f"it needs {lacks}" if isinstance(lacks := _influences(problem), str) else None


def _choose(problem: Problem, n: Floats) -> Choices:
    floor = floor_choices(problem, n)
    binds, free = floor["floor_binds"], _influences(problem)
    held = _influences(problem, floor_binds=True) if np.any(binds) else free
    candidates = [
        {name: np.where(binds, vars(floored)[name], value) for name, value in vars(each).items()}
        for each, floored in zip(free, held, strict=True)
    ]

    def cost(candidate: Choices) -> Floats:
        trial: Choices = candidate | floor | {"min_variance": problem.family.min_variance}
        return _derive(FLOATS, problem.floats, n, trial).value

    return floor | least_of(cost, candidates, n)


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    leverage = leverages(ops, given, n + 1, chosen["least_curvature"])
    terms = {
        "stability": chosen["squared_slope"] * leverage / (n + 1),
        "training": training_gap(ops, given, n + 1, chosen) / (n + 1),
    }
    return Derivation(by_markov(ops, given, terms), {}, floor_conditions(ops, given, n, chosen))


def _symbols(symbol: SymbolMaker) -> Choices:
    return floor_symbols(symbol) | {
        "squared_slope": symbol("rho2"),
        "least_curvature": symbol("h_1"),
        "variance_weight": symbol("omega"),
        "trace": symbol("B_x") ** 2 / 4,
    }


def _why_not_gaussian(problem: Problem) -> str | None:
    if problem.geometry.bayes:
        return "it needs a loss that is an average over q"
    return None if problem.geometry.target_rms else "it needs `target_bound`"


def _derive_gaussian(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    curvature, norm = given.hessian / ops.square(given.input_norm), given.input_norm
    leverage = leverages(ops, given, n + 1, curvature) * curvature / (n + 1)
    residual = chosen["target_rms"] + given.mean_norm * norm
    widest = ops.minimum(largest(ops, given.spectrum), given.max_variance)
    spread = leverage * (1 / given.eta + widest * given.hessian)
    terms = {
        "stability": ops.square(residual) * curvature * leverage,
        "variance": (spread + active_floor(chosen) * given.hessian) / 2,
        "training": prior_pull(ops, given) / (4 * (n + 1)),
    }
    return Derivation(by_markov(ops, given, terms), {}, floor_conditions(ops, given, n, chosen))


_CURVED = BoundTheorem(
    why_not=_why_not, statement=statement_within_limits, choose=_choose, derive=_derive
)
_GAUSSIAN = BoundTheorem(
    why_not=_why_not_gaussian,
    statement=lambda problem: vi_statement(problem, BOUNDED_TARGETS),
    choose=lambda problem, n: (
        floor_choices(problem, n) | {"target_rms": problem.geometry.target_rms}
    ),
    derive=_derive_gaussian,
)
LEAVE_ONE_OUT = BuiltInBound(
    name="leave-one-out",
    source="docs/derivations/leave-one-out.md",
    theorems=lambda problem: [
        _GAUSSIAN if isinstance(problem.shape, PlainGaussianShape) else _CURVED
    ],
    options=(CONFIDENCE, TARGET_RMS),
    typical=_CURVED,
    symbols=_symbols,
)
