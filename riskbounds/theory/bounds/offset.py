"""The rate (M + log(1/δ))/n on any data, for a convex Lipschitz loss that is curved on the box."""

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import precision
from riskbounds.core.floats import Floats
from riskbounds.theory.bounds.exact_fit import (
    convexity_missing,
    floor_choices,
    floor_conditions,
    floor_symbols,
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
)
from riskbounds.theory.concentration import chi_square_quantile
from riskbounds.theory.deviations import offset_cost
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.shapes.shape import Convexity


def _convexity(problem: Problem) -> Convexity | str:
    with precision():
        return problem.shape.convexity(problem.geometry)


def _why_not(problem: Problem) -> str | None:
    if reason := convexity_missing(problem):
        return reason
    return f"it needs {lacks}" if isinstance(lacks := _convexity(problem), str) else None


def _choose(problem: Problem, n: Floats) -> Choices:
    convexity = _convexity(problem)
    assert isinstance(convexity, Convexity)
    return floor_choices(problem, n) | {
        "slope": convexity.slope,
        "least_curvature": convexity.least_curvature,
        "score_deviation": problem.geometry.deviation,
    }


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    least, greatest = chosen["least_curvature"], given.hessian / ops.square(given.input_norm)
    width = given.mean_norm * given.input_norm + chosen["score_deviation"]
    cost = offset_cost(ops, chosen["slope"], least, width)
    weighted = {**chosen, "variance_weight": (greatest + least) / (2 * least)}
    terms = {
        "training": training_gap(ops, given, n, weighted) / n,
        "deviation": cost * given.dim / n,
    }
    if (confidence := given.options[CONFIDENCE]) is not None:
        quantile = chi_square_quantile(ops, given.dim, -ops.log1p(-confidence))
        terms["confidence"] = cost * (quantile - given.dim) / n
    return Derivation(terms, {}, floor_conditions(ops, given, n, chosen))


def _symbols(symbol: SymbolMaker) -> Choices:
    own = {"slope": symbol("rho"), "least_curvature": symbol("h"), "score_deviation": symbol("S")}
    return floor_symbols(symbol) | own


_THEOREM = BoundTheorem(
    why_not=_why_not, statement=statement_within_limits, choose=_choose, derive=_derive
)
OFFSET = BuiltInBound(
    name="offset",
    source="docs/derivations/offset.md",
    theorems=lambda problem: [_THEOREM],
    options=(CONFIDENCE,),
    typical=_THEOREM,
    symbols=_symbols,
)
