"""Evaluate a bound: rigorously at given n, or in floats along a curve."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from flint import arb

from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.progress import tracked
from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.report.typesetting import joined, typeset
from riskbounds.theory.bounds.record import Bound, BoundTheorem, Choices
from riskbounds.theory.premises import premise
from riskbounds.theory.problem import Problem, Quantities

_OVERFLOW = "it has no finite value in floating point"


@dataclass(frozen=True, kw_only=True)
class BoundValue(Record):
    """One bound at one n. `value` is rounded up; where the bound doesn't apply, `reason` says why.

    `confidence` is None for a bound in expectation. A `vacuous` bound exceeds the loss's range,
    or if it has none its spread over Q. A `conditional` one holds only for data that meet its
    `condition`. A user's is not `proven`.
    """

    name: str
    n: int
    value: float | None = None
    terms: dict[str, float] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    risk: str
    comparator: str
    confidence: float | None
    applies: bool = False
    reason: str | None = None
    assumptions: tuple[str, ...]
    vacuous: bool = False
    conditional: bool
    source: str
    proven: bool = True
    condition: str | None = None
    unsmoothed: bool = False
    relation: str | None = None
    """A claimed inequality. Its left side less its right is then what `value`, 0, bounds."""


def evaluate(bound: Bound, problem: Problem, sizes: Sequence[int]) -> list[BoundValue]:
    """The bound at each n: its parameters searched in floats, its value enclosed in Arb."""
    columns = [_values(bound, theorem, problem, sizes) for theorem in bound.theorems(problem)]
    return [min(row, key=lambda each: each.value or math.inf) for row in zip(*columns, strict=True)]


def curve(bound: Bound, problem: Problem, sizes: Array) -> Array:
    """The bound at an array of n, in floats. NaN where it doesn't apply."""
    curves = [_curve(theorem, problem, sizes) for theorem in bound.theorems(problem)]
    return np.asarray(np.fmin.reduce(curves))


def stays_above(claim: Bound, problem: Problem, low: int, high: int, level: float) -> bool | None:
    """Whether a claim's enclosure is above `level` for all n between; None if it has none."""
    (theorem,) = claim.theorems(problem)
    if theorem.why_not(problem) or theorem.choose(problem, np.ones(1)):
        return None
    with precision():
        sizes = arb(low).union(arb(high))
        return bool(theorem.derive(BALLS, problem.quantities(BALLS), sizes, {}).value > level)


def regimes(bound: Bound, problem: Problem, sizes: Array) -> tuple[Array, list[tuple[Any, ...]]]:
    """The `curve`, and at each n which theorems apply and what their discrete choices are.

    A built-in bound can jump only where those change.
    """
    curves, marks = [], []
    for theorem in bound.theorems(problem):
        values, chosen = _in_floats(theorem, problem, sizes)
        curves.append(values)
        columns = (np.broadcast_to(each, sizes.shape) for each in chosen.values())
        marks += [np.isnan(values), *(each for each in columns if each.dtype.kind != "f")]
    return np.fmin.reduce(curves), list(zip(*(each.tolist() for each in marks), strict=True))


def _values(
    bound: Bound, theorem: BoundTheorem, problem: Problem, sizes: Sequence[int]
) -> list[BoundValue]:
    reason, said = theorem.why_not(problem), theorem.statement(problem)
    ns = np.asarray(sizes, dtype=float)
    of_data = None if reason else premise(partial(_curve, theorem, sizes=ns), problem)
    condition = joined(", and ", filter(None, (said.condition, of_data))) or None
    blank = BoundValue(
        name=bound.name,
        n=0,
        risk=said.risk,
        comparator=said.comparator or _best_point(problem),
        confidence=said.confidence,
        reason=reason,
        assumptions=(),
        conditional=condition is not None,
        source=bound.source,
        proven=bound.proven,
        condition=condition,
        unsmoothed=said.unsmoothed,
        relation=said.relation,
    )
    if reason:
        return [replace(blank, n=n) for n in sizes]
    assumptions = (*said.assumptions, condition, *problem.floats.loss.assumptions)
    blank = replace(blank, assumptions=tuple(filter(None, assumptions)))
    with np.errstate(all="ignore"):
        choices = _per_size(_choices(theorem, problem, ns), len(sizes))
    spread = None if said.unsmoothed else problem.spread
    with precision():
        given = problem.quantities(BALLS)
        return [
            _enclosed(replace(blank, n=n), theorem, given, chosen, spread)
            for n, chosen in tracked(zip(sizes, choices, strict=True), bound.name, total=len(sizes))
        ]


def _curve(theorem: BoundTheorem, problem: Problem, sizes: Array) -> Array:
    return _in_floats(theorem, problem, sizes)[0]


def _in_floats(theorem: BoundTheorem, problem: Problem, sizes: Array) -> tuple[Array, Choices]:
    if theorem.why_not(problem):
        return np.full(np.shape(sizes), np.nan), {}
    with np.errstate(all="ignore"):
        chosen = _choices(theorem, problem, sizes)
        derived = theorem.derive(FLOATS, problem.floats, sizes, chosen)
        applies = np.isfinite(derived.value + 0 * sizes)
        for margin in derived.conditions.values():
            applies &= margin > 0
    return np.where(applies, derived.value, np.nan), chosen


def _best_point(problem: Problem) -> str:
    point, criterion = typeset("the risk of the best point $w$ with $‖w‖ ≤ B_m$"), problem.criterion
    harsher = f", both scored by the {criterion.loss_name} loss, which exceeds the log loss"
    return point if criterion.pools_latent else point + harsher


def _choices(theorem: BoundTheorem, problem: Problem, n: Floats) -> Choices:
    """The bound's free parameters. If it sets no floor, the family's stands."""
    return {"min_variance": problem.family.min_variance} | theorem.choose(problem, n)


def _per_size(chosen: Choices, count: int) -> list[Choices]:
    columns = {name: np.broadcast_to(value, count).tolist() for name, value in chosen.items()}
    return [{name: column[row] for name, column in columns.items()} for row in range(count)]


def _enclosed(
    blank: BoundValue,
    theorem: BoundTheorem,
    given: Quantities[arb],
    chosen: Choices,
    spread: float | None,
) -> BoundValue:
    lifted = {name: BALLS.number(value) for name, value in chosen.items()}
    derived = theorem.derive(BALLS, given, BALLS.number(blank.n), lifted)
    for reason, margin in derived.conditions.items():
        if not margin > 0:
            # A constant that overflows leaves a condition undecided, which is not its fault.
            overflows = not (margin.is_finite() or _has_finite_constants(given))
            return replace(blank, reason=_OVERFLOW if overflows else reason)
    as_float = upper if blank.proven else _as_written
    value = as_float(derived.value)
    if not math.isfinite(value):
        if math.isfinite(upper(derived.constants.get("psi", BALLS.number(0)))):
            return replace(blank, reason=_OVERFLOW)
        return replace(blank, reason="Ψ has no finite bound at its λ: set a smaller `lambda`")
    constants = {
        name: (lower if name in derived.lower_bounds else upper)(ball)
        for name, ball in derived.constants.items()
    }
    return replace(
        blank,
        value=value,
        # A term that is 0 has a ball around 0, whose upper end would be noise in a table or plot.
        terms={
            name: as_float(term) * (not term.contains(0)) for name, term in derived.terms.items()
        },
        constants=constants | chosen,
        applies=True,
        vacuous=spread is not None and value > spread,
    )


def _has_finite_constants(given: Quantities[arb]) -> bool:
    constants = [*vars(given).values(), *vars(given.loss).values()]
    return all(each.is_finite() for each in constants if isinstance(each, arb))


def _as_written(ball: arb) -> float:
    """A claim's value: the short decimal that its ball holds, if any, or else the upper end."""
    short = float(f"{upper(ball):.14g}")
    return short if lower(ball) <= short <= upper(ball) else upper(ball)
