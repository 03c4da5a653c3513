"""What the bounds on the exact minimiser of a convex loss share."""

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, lower, precision
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.record import (
    BoundStatement,
    Choices,
    Chosen,
    SymbolMaker,
    needs_convex,
    trace_missing,
    vi_statement,
)
from riskbounds.theory.divergence import largest, smallest
from riskbounds.theory.optimality import leverage_sum
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.shapes.logistic import variance_weight
from riskbounds.theory.shapes.shape import WITHIN_TARGET_BOUND

INACTIVE_FLOOR = typeset("the floor $b_V$ is inactive (checked)")
_ACTIVE_FLOOR = typeset(
    "it needs an inactive floor, $b_V < 1/(1/s_min + ηn·B_H)$: lower `min_variance`"
)


def convexity_missing(problem: Problem) -> str | None:
    """Why the loss of q is not the mean of a convex loss over a Gaussian score."""
    if reason := trace_missing(problem):
        return reason
    if not problem.floats.loss.convex:
        return needs_convex(problem, "loss")
    pooled = problem.geometry.pooled
    return "it needs a loss that is averaged outside the logarithm" if pooled else None


def statement_within_limits(problem: Problem, *assumptions: str) -> BoundStatement:
    """Of a bound whose constants may hold only for the targets that `target_bound` allows."""
    limit = [WITHIN_TARGET_BOUND] if problem.geometry.target_bound else []
    return vi_statement(problem, *dict.fromkeys([*assumptions, *limit]))


def ridge(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    """λ₀, the least curvature that the prior gives the objective."""
    return 1 / (given.eta * largest(ops, given.spectrum))


def ridge_per_score(problem: Problem) -> float:
    """λ₀/B_x², rounded down."""
    with precision():
        given = problem.quantities(BALLS)
        return lower(ridge(BALLS, given) / BALLS.square(given.input_norm))


def prior_pull(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    """P/η, where P bounds (ŵ − μ)ᵀΣ⁻¹(ŵ − μ)."""
    return ops.square(given.radius) / (given.eta * smallest(ops, given.spectrum))


def leverages(
    ops: Arithmetic[Value], given: Quantities[Value], points: Value, curvature: Value
) -> Value:
    """D(h), on this many points."""
    mass, inputs = points * ops.square(given.input_norm), given.dim / given.loss.shape.scores
    return leverage_sum(ops, mass, inputs, curvature, ridge(ops, given))


def floor_choices(problem: Problem, n: Floats) -> Choices:
    """`floor_binds` is 1 where b_V may bind the fit, and otherwise 0."""
    # A wide margin, so that balls agree. To call a floor active is always valid.
    inactive = _floor_room(FLOATS, problem.floats, n, problem.family.min_variance) > 1e-6
    return {"floor_binds": np.where(inactive, 0, 1)[()]}


def floor_symbols(symbol: SymbolMaker) -> Choices:
    return {"min_variance": symbol("b_V"), "floor_binds": 1}


def active_floor(chosen: Chosen[Value]) -> Value:
    return chosen["min_variance"] * chosen["floor_binds"]


def floor_conditions(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> dict[str, Value]:
    """That any floor which the proof leaves out is indeed inactive."""
    ignored = chosen["min_variance"] * (1 - chosen.get("floor_binds", 0))
    return {_ACTIVE_FLOOR: _floor_room(ops, given, n, ignored)}


def training_choices(problem: Problem, n: Floats) -> Choices:
    """What the training gap of the plain logistic loss reads."""
    with precision():
        return floor_choices(problem, n) | {"variance_weight": variance_weight(problem.geometry)}


def training_gap(
    ops: Arithmetic[Value], given: Quantities[Value], points: Value, chosen: Chosen[Value]
) -> Value:
    """U: by how much the fit's summed loss can exceed the best point's."""
    floor = active_floor(chosen) * points * given.trace
    return prior_pull(ops, given) / 4 + chosen["variance_weight"] * (given.dim / given.eta + floor)


def _floor_room(ops: Arithmetic[Value], given: Quantities[Value], n: Value, floor: Value) -> Value:
    # Only the Hessian's mean under a member of Q matters, and its trace bounds that too.
    hessian = given.trace if given.loss.hessian is None else given.hessian
    return 1 - floor * (1 / smallest(ops, given.spectrum) + given.eta * n * hessian)
