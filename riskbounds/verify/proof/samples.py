"""Floats at points that meet some facts. They steer the search, and are no part of a proof."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from riskbounds.checker.calculus import Goal, derivative
from riskbounds.checker.context import Fact, context
from riskbounds.checker.ranges import Range
from riskbounds.checker.terms import BINDERS, VARIABLES, Term, make, opened
from riskbounds.checker.work import RejectedError, remembered, spend
from riskbounds.core.validation import Array
from riskbounds.expressions.floats import float_rule
from riskbounds.expressions.walker import fold
from riskbounds.verify.proof.forms import coefficients, having, is_opaque, ordered

Rough: TypeAlias = tuple[Any, Any]
"""Values, and the scale of their rounding errors."""

_POINTS, _MOST_SUMMED = 400, 24
_ROUNDING, _UNDERFLOW = 1e-13, 1e-280
_SPECIAL = np.repeat([0, 0.25, 0.5, 1, np.nan], [24, 8, 8, 8, _POINTS - 48])
_STEEPNESS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["abs", "sin", "cos"], np.ones_like),
    "exp": np.exp,
    "log": np.reciprocal,
    "atan": lambda u: 1 / (1 + u * u),
    "erfc": lambda u: np.exp(-u * u),
}
"""Roughly how much each function magnifies an error."""


class Points:
    """Evaluates terms where the variables have these values. Other variables are drawn freely."""

    def __init__(self, values: dict[Term, Array], count: int) -> None:
        self.count = count
        self._known: dict[Term, Rough] = {x: (each, abs(each)) for x, each in values.items()}

    def rough(self, term: Term) -> Rough:
        return fold(term, self._computed, self._known, _within)

    def values(self, term: Term) -> Array:
        return np.broadcast_to(self.rough(term)[0], self.count)

    def signs(self, term: Term) -> Array:
        """±1 where the sign is clear, 0 where rounding hides it, NaN where there is no value."""
        value, scale = self.rough(term)
        spend(6)
        signs = np.where(
            np.isfinite(value), np.sign(value) * (abs(value) > _ROUNDING * scale), np.nan
        )
        return np.broadcast_to(signs, self.count)

    def seen(self, term: Term) -> set[int]:
        signs = self.signs(term)
        return {sign for sign in (-1, 1) if (signs == sign).any()}

    def sign(self, term: Term) -> int:
        """The one sign that is seen, or else 0."""
        return sum(self.seen(term))

    def vanishes(self, term: Term) -> bool:
        return not self.seen(term) and bool((self.signs(term) == 0).any())

    def touches(self, term: Term) -> bool:
        """Whether it seems to be 0 at some point, and not merely to underflow."""
        value, scale = self.rough(term)
        is_exact = scale < 1e6
        for function in (each for each in having(term, "exp", "erfc") if each.variables):
            is_exact = is_exact & (abs(self.values(function.args[0])) < 5)
        return bool(np.any((abs(value) <= _ROUNDING * scale / 50) & is_exact))

    def _computed(self, term: Term, args: list[Rough]) -> Rough:
        spend(3 + 2 * len(term.args))
        if term.op in VARIABLES:
            value = _drawn(term, -math.inf, math.inf, False, False)[: self.count]
            return value, abs(value)
        if term.op in ("number", "pi"):
            constant = float_rule(term)()
            return constant, abs(constant)
        if term.op == "sum" and term.args[2].op != "infinity":
            return self._summed(*term.args)
        if term.op in (*BINDERS, "exists", "infinity"):
            return np.float64("nan"), np.float64("nan")
        value, scale = _applied(term, args)
        return value, scale + abs(value)

    def _summed(self, body: Term, low: Term, high: Term) -> Rough:
        first, last = self.values(low), self.values(high)
        k = make("integer", value=f"k {body.key}")
        inner = opened(body, k)
        grid = first + np.arange(_MOST_SUMMED)[:, None]
        fixed = {x: np.tile(self.values(x), _MOST_SUMMED) for x in body.variables}
        spend(30 * inner.size)
        rough = Points(fixed | {k: grid.ravel()}, grid.size).rough(inner)
        value, scale = (
            np.where(grid <= last, np.broadcast_to(each, grid.size).reshape(grid.shape), 0).sum(0)
            for each in rough
        )
        return np.where(last < first + _MOST_SUMMED, value, np.nan), scale


def _within(term: Term) -> tuple[Term, ...]:
    return () if term.op in (*BINDERS, "exists") else term.args


def _applied(term: Term, args: list[Rough]) -> Rough:
    """The table's value, but none where rounding hides which side of an edge the argument is on."""
    (u, scale), values = args[0], [value for value, _ in args]
    if term.op == "log" or (term.op == "pow" and term.value < 0):
        u = np.where(abs(u) > _ROUNDING * scale, u, np.nan)
    if term.op == "pow" and term.value.q > 1:
        u = np.where(u > -_ROUNDING * scale, abs(u), np.nan)
    if term.op == "if":
        u = np.where(abs(u) < _ROUNDING * scale, np.nan, u)
    value = float_rule(term)(u, *values[1:])
    match term.op:
        case "mul":
            for factor, other in args[1:]:
                u, scale = u * factor, scale * abs(factor) + (abs(u) + _ROUNDING * scale) * other
            return value, scale
        case "pow":
            r = float(term.value)
            rate = abs(r) * (abs(u) + (r > 0) * _ROUNDING * scale) ** (r - 1)
            return value, rate * scale + _UNDERFLOW * (u != 0)
        case "if":
            return value, np.where(u > 0, args[1][1], args[2][1])
        case "floor":
            return value, np.where(abs(u - u.round()) < _ROUNDING * scale, 1 / _ROUNDING, 0)
        case "psi":
            return value, 10 * (1 + abs(value)) * scale / u
    if term.op in _STEEPNESS:
        return value, abs(_STEEPNESS[term.op](u)) * scale + _UNDERFLOW
    spend(150 * (term.op == "eig"))
    return value, sum(each for _, each in args)


@functools.lru_cache(maxsize=256)
def _randomness(key: int) -> tuple[Array, ...]:
    rng = np.random.default_rng(key)
    kind, even, spread = rng.random((3, _POINTS))
    near = 10 ** (-4 * spread)
    unit = np.select(
        [kind < 0.15, kind < 0.3, kind < 0.4],
        [near, 1 - near, (1 + near * np.sign(even - 0.5)) / 2],
        even,
    )
    return unit.clip(1e-4, 1 - 1e-4), rng.random(_POINTS)


def _drawn(x: Term, low: Any, high: Any, has_low: Any, has_high: Any) -> Array:
    """Spread over the interval, often near an end, and now and then at a closed one."""
    unit, chance = _randomness(x.key)
    spend(25)
    far = (3 if x.op == "integer" else 1) * unit / (1 - unit)
    value = np.where(
        np.isfinite(low),
        np.where(np.isfinite(high), low + (high - low) * unit, low + far),
        np.where(np.isfinite(high), high - far, (2 * unit - 1) / np.sqrt(unit * (1 - unit))),
    )
    value = np.where(
        has_low & (chance < 0.08), low, np.where(has_high & (chance > 0.92), high, value)
    )
    # Where variables vanish or agree, an inequality is often tight.
    special = np.where(chance < 0.8, _SPECIAL, np.nan)
    value = np.where((low < special) & (special < high), special, value)
    drawn: Array = value.round() if x.op == "integer" else value
    return drawn


@remembered
def points(facts: tuple[Fact, ...]) -> Points:
    """Each variable is drawn between the ends that those before it give. Misses are dropped."""
    usable = [fact for fact in facts if not is_opaque(fact.term)]
    lines = {(f, x): coefficients(f.term, x) for f in usable for x in f.term.variables}
    curved = {x for (_, x), line in lines.items() if len(line) != 2}
    values: dict[Term, Array] = {}
    for x in sorted(ordered({x for _, x in lines}), key=lambda x: x not in curved):
        ready = [f for f in usable if f.term.variables - values.keys() == {x}]
        limits = [(lines[f, x], f.strict) for f in ready if len(f.term.variables) > 1]
        values[x] = _between(x, context(facts).range(x), limits, Points(values, _POINTS))
    for matrix in dict.fromkeys(e.args for fact in usable for e in having(fact.term, "eig")):
        values |= _toward_diagonal(matrix, values)
    for fact in usable:
        if fact.term.variables <= curved and context(facts).range(-fact.term).above_zero(False):
            values |= _onto_surface(fact.term, values)
    drawn, met = Points(values, _POINTS), np.ones(_POINTS, dtype=bool)
    for fact in usable:
        signs = drawn.signs(fact.term)
        # A sign that cancellation hides might be negative.
        nearly = (signs == 0) & (drawn.rough(fact.term)[1] < 1e5) & (not fact.strict)
        met &= (signs > 0) | nearly
    return Points({x: each[met] for x, each in values.items()}, int(met.sum()))


def _between(x: Term, span: Range, limits: list[tuple[list[Term], bool]], drawn: Points) -> Array:
    low: Any = np.float64(float(span.low))
    high: Any = np.float64(float(span.high))
    has_low = np.isfinite(low) & (not span.open_low)
    has_high = np.isfinite(high) & (not span.open_high)
    for line, strict in limits:
        if len(line) == 2:
            slope = drawn.values(line[1])
            end = -drawn.values(line[0]) / slope
            raises, lowers = (slope > 0) & (end > low), (slope < 0) & (end < high)
            low, has_low = np.where(raises, end, low), np.where(raises, not strict, has_low)
            high, has_high = np.where(lowers, end, high), np.where(lowers, not strict, has_high)
    return _drawn(x, low, high, has_low, has_high)


def _toward_diagonal(matrix: tuple[Term, ...], values: dict[Term, Array]) -> dict[Term, Array]:
    """Shrink the entries off the diagonal, or the spectrum would seldom be within its limits."""
    if any(entry.op != "real" for entry in matrix):
        return {}
    size = math.isqrt(len(matrix))
    diagonal = np.array([values[x] for x in matrix[:: size + 1]])
    room = np.minimum(diagonal - diagonal.min(), diagonal.max() - diagonal)
    pairs = itertools.combinations(range(size), 2)
    scales = {matrix[i * size + j]: np.sqrt(room[i] * room[j]) for i, j in pairs}
    return {x: values[x] * scale / (1e-9 + abs(values[x]).max()) for x, scale in scales.items()}


def _onto_surface(term: Term, values: dict[Term, Array]) -> dict[Term, Array]:
    """By Newton's method, to where the term is 0."""
    moved = {x: values[x] for x in ordered(term.variables)}
    with contextlib.suppress(RejectedError):
        for _ in range(8):
            here = Points(moved, _POINTS)
            slopes = {x: here.values(derivative(term, x)) for x in moved}
            step = here.values(term) / sum(slope**2 for slope in slopes.values())
            moved = {x: moved[x] - step * slopes[x] for x in moved}
    return moved


def _is_zero_somewhere(sample: Points, term: Term) -> bool:
    return bool((sample.values(term) == 0).any()) and sample.touches(term)


def is_plausible(goal: Goal) -> bool:
    """Whether no point shows the goal to be false. Facts about sums are not sampled."""
    if any(is_opaque(fact.term) for fact in goal.facts) and is_opaque(goal.term):
        return True
    sample = points(goal.facts)
    if -1 in sample.seen(goal.term):
        return False
    if goal.strict and goal.term.op == "abs" and _is_zero_somewhere(sample, goal.term):
        return False
    return not (goal.strict and sample.count and (sample.values(goal.term) == 0).all())
