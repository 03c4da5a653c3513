"""What the bounds on the exact minimiser of a plain loss share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.record import (
    BoundTheorem,
    Choices,
    Chosen,
    SymbolMaker,
    trace_missing,
)
from riskbounds.theory.divergence import largest, smallest
from riskbounds.theory.enclosed.logistic_box import balances, least_curvature
from riskbounds.theory.optimality import leverage_sum, logistic_variance_weight
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.shapes.shape import LossShape

_NEEDS_PLAIN_LOSS = "it needs the logistic or Gaussian loss, with `smoothing` 0"
INACTIVE_FLOOR = typeset("the floor $b_V$ is inactive (checked)")
_ACTIVE_FLOOR = typeset(
    "it needs an inactive floor, $b_V < 1/(1/s_min + ηn·B_H)$: lower `min_variance`"
)


def by_shape(
    theorems: Mapping[type[LossShape], Sequence[BoundTheorem]],
) -> Callable[[Problem], Sequence[BoundTheorem]]:
    """The theorems that are proved for a problem's loss. For any other, the first is refused."""
    refused = replace(
        next(iter(theorems.values()))[0],
        why_not=lambda problem: trace_missing(problem) or _NEEDS_PLAIN_LOSS,
    )
    return lambda problem: theorems.get(type(problem.shape), [refused])


def ridge(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    """λ₀, the least curvature that the prior gives the objective."""
    return 1 / (given.eta * largest(ops, given.spectrum))


def prior_pull(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    """P/η, where P bounds (ŵ − μ)ᵀΣ⁻¹(ŵ − μ)."""
    return ops.square(given.radius) / (given.eta * smallest(ops, given.spectrum))


def leverages(
    ops: Arithmetic[Value], given: Quantities[Value], points: Value, curvature: Value
) -> Value:
    """D(h), on this many points."""
    mass = points * ops.square(given.input_norm)
    return leverage_sum(ops, mass, given.dim, curvature, ridge(ops, given))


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
        weight = upper(logistic_variance_weight(BALLS, problem.geometry.variance))
    return floor_choices(problem, n) | {
        "variance_weight": 1.0 if problem.geometry.latent else weight
    }


def training_gap(
    ops: Arithmetic[Value], given: Quantities[Value], points: Value, chosen: Chosen[Value]
) -> Value:
    """U: by how much the fit's summed logistic loss can exceed the best point's."""
    floor = active_floor(chosen) * points * ops.square(given.input_norm) / 4
    return prior_pull(ops, given) / 4 + chosen["variance_weight"] * (given.dim / given.eta + floor)


def balance_candidates(problem: Problem, active: Floats) -> list[Choices]:
    """Enclosed h₁, R and ρ² to choose among. An `active` floor rules out the entropy's help."""
    box = problem.geometry.reach, problem.geometry.deviation
    with precision():
        given = problem.quantities(BALLS)
        most = lower(ridge(BALLS, given) / BALLS.square(given.input_norm))
    entropy = max(0.0, min(least_curvature(*box), most))
    free = balances(*box, entropy)
    held = balances(*box, 0.0) if np.any(active) else free
    return [
        {name: np.where(active, vars(floored)[name], value) for name, value in vars(each).items()}
        for each, floored in zip(free, held, strict=True)
    ]


def _floor_room(ops: Arithmetic[Value], given: Quantities[Value], n: Value, floor: Value) -> Value:
    return 1 - floor * (1 / smallest(ops, given.spectrum) + given.eta * n * given.hessian)
