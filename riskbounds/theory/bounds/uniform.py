"""The rate 1/√n, with no logarithm, for any smooth loss on any data, and for algorithm 2D."""

from dataclasses import replace
from functools import lru_cache

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import precision
from riskbounds.core.floats import Floats
from riskbounds.theory.bounds.exact_fit import (
    floor_conditions,
    statement_within_limits,
    training_choices,
    training_gap,
)
from riskbounds.theory.bounds.record import (
    CONFIDENCE,
    BoundStatement,
    BoundTheorem,
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    best_epsilon,
    by_markov,
    comparator_symbols,
    comparator_terms,
    natural_floor,
    trace_missing,
    vi_statement,
)
from riskbounds.theory.concentration import bounded_difference
from riskbounds.theory.problem import TARGET_RMS, Problem, Quantities
from riskbounds.theory.shapes.logistic import PlainLogisticShape
from riskbounds.theory.shapes.shape import Deviation, Geometry, LossShape


@lru_cache(maxsize=64)
def _deviation(shape: LossShape, geometry: Geometry) -> Deviation | None:
    """The least C."""
    with precision():
        return min(shape.deviations(geometry), default=None)


def _gap(problem: Problem) -> float | None:
    """w, for McDiarmid's inequality; None in the mean."""
    if not problem.options[CONFIDENCE]:
        return None
    with precision():
        return problem.shape.spread(problem.geometry)


def _why_not(problem: Problem) -> str | None:
    if reason := trace_missing(problem):
        return reason
    if _deviation(problem.shape, problem.geometry) is None:
        return f"it needs {problem.shape.lacks(problem.geometry)}"
    if problem.options[CONFIDENCE] and _gap(problem) is None and not problem.floats.loss.convex:
        return "with `confidence` it needs a loss that is bounded on Q, or convex"
    return None


def _statement(problem: Problem) -> BoundStatement:
    deviation = _deviation(problem.shape, problem.geometry)
    with precision():
        unlimited = replace(problem.geometry, target_bound=None)
        reads_limit = (gap := _gap(problem)) is not None and gap != problem.shape.spread(unlimited)
    statement = statement_within_limits if reads_limit else vi_statement
    return statement(problem, *(deviation.assumptions if deviation else ()))


def _deviation_choices(problem: Problem) -> Choices:
    deviation, gap = _deviation(problem.shape, problem.geometry), _gap(problem)
    assert deviation is not None
    chosen = {"deviation": deviation.constant, "method": deviation.method}
    return chosen | ({} if gap is None else {"gap": gap})


def _with_deviation(
    ops: Arithmetic[Value],
    given: Quantities[Value],
    n: Value,
    chosen: Chosen[Value],
    training: dict[str, Value],
) -> dict[str, Value]:
    terms = training | {"deviation": chosen["deviation"] / ops.sqrt(n)}
    if "gap" not in chosen:
        return by_markov(ops, given, terms)
    failure = 1 - given.option(CONFIDENCE)
    return terms | {"confidence": bounded_difference(ops, chosen["gap"], n, failure)}


def _choose(problem: Problem, n: Floats) -> Choices:
    floor = natural_floor(problem, n)
    epsilon = best_epsilon(problem.floats, n, floor)
    return _deviation_choices(problem) | {"epsilon": epsilon, "min_variance": floor}


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    training = comparator_terms(ops, given, n, chosen["epsilon"])
    return Derivation(_with_deviation(ops, given, n, chosen, training), {"trace": given.trace})


def _derive_exact(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    training = {"training": training_gap(ops, given, n, chosen) / n}
    terms = _with_deviation(ops, given, n, chosen, training)
    return Derivation(terms, {}, floor_conditions(ops, given, n, chosen))


_ADEQUATE = BoundTheorem(
    why_not=_why_not,
    statement=_statement,
    choose=_choose,
    derive=_derive,
)
_EXACT = replace(
    _ADEQUATE,
    choose=lambda problem, n: _deviation_choices(problem) | training_choices(problem, n),
    derive=_derive_exact,
)


def _theorems(problem: Problem) -> list[BoundTheorem]:
    exact = isinstance(problem.shape, PlainLogisticShape) and not problem.geometry.pooled
    return [_ADEQUATE, _EXACT] if exact else [_ADEQUATE]


UNIFORM = BuiltInBound(
    name="uniform",
    source="docs/derivations/uniform.md",
    theorems=_theorems,
    options=(CONFIDENCE, TARGET_RMS),
    typical=_ADEQUATE,
    symbols=lambda symbol: comparator_symbols(symbol) | {"deviation": symbol("C")},
)
