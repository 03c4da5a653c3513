"""Floats at points that meet some facts. They steer the search, and are no part of a proof."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from riskbounds.checker.calculus import Goal, derivative
from riskbounds.checker.context import Fact, context
from riskbounds.checker.ranges import Range
from riskbounds.checker.terms import BINDERS, VARIABLES, Term, make, opened, subterms
from riskbounds.checker.work import RejectedError, remembered, spend
from riskbounds.core.validation import Array
from riskbounds.verify.proof.forms import coefficients, having, is_opaque, ordered

Rough: TypeAlias = tuple[Any, Any]
"""Values, and the scale of their rounding errors."""

_POINTS, _MOST_SUMMED = 400, 24
_ROUNDING, _UNDERFLOW = 1e-13, 1e-280
_SPECIAL = np.repeat([0, 0.25, 0.5, 1, np.nan], [24, 8, 8, 8, _POINTS - 48])
_FUNCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "exp": (np.exp, np.exp),
    "log": (np.log, np.reciprocal),
    "abs": (np.abs, np.ones_like),
    "sin": (np.sin, np.ones_like),
    "cos": (np.cos, np.ones_like),
    "atan": (np.arctan, lambda u: 1 / (1 + u * u)),
    "erfc": (special.erfc, lambda u: np.exp(-u * u)),
}


class Points:
    """Evaluates terms where the variables have these values. Other variables are drawn freely."""

    def __init__(self, values: dict[Term, Array], count: int) -> None:
        self.count = count
        self._known: dict[Term, Rough] = {x: (each, abs(each)) for x, each in values.items()}

    def rough(self, term: Term) -> Rough:
        def within(each: Term) -> tuple[Term, ...]:
            return () if each in self._known or each.op in (*BINDERS, "exists") else each.args

        for each in subterms(term, within=within):
            if each not in self._known:
                spend(2 + 2 * len(each.args))
                self._known[each] = self._computed(each)
        return self._known[term]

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

    def _computed(self, term: Term) -> Rough:
        if term.op in VARIABLES:
            value = _drawn(term, -math.inf, math.inf, False, False)[: self.count]
            return value, abs(value)
        if term.op in ("number", "pi"):
            constant = np.float64(math.pi if term.op == "pi" else _float(term.value))
            return constant, abs(constant)
        if term.op == "sum" and term.args[2].op != "infinity":
            return self._summed(*term.args)
        if term.op in (*BINDERS, "exists", "infinity"):
            return np.float64("nan"), np.float64("nan")
        value, scale = _applied(term, [self._known[each] for each in term.args])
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


def _float(value: Any) -> float:
    return float(value) if value.height_bits() < 1000 else math.nan


def _applied(term: Term, args: list[Rough]) -> Rough:
    u, scale = args[0]
    if term.op == "log" or (term.op == "pow" and term.value < 0):
        # Next to a pole, a first-order estimate of the error means nothing.
        u = np.where(abs(u) > _ROUNDING * scale, u, np.nan)
    if term.op in _FUNCTIONS:
        function, slope = _FUNCTIONS[term.op]
        return function(u), abs(slope(u)) * scale + _UNDERFLOW
    match term.op:
        case "add":
            return sum(value for value, _ in args), sum(each for _, each in args)
        case "mul":
            for value, other in args[1:]:
                u, scale = u * value, scale * abs(value) + (abs(u) + _ROUNDING * scale) * other
            return u, scale
        case "pow":
            r = _float(term.value)
            base = u if term.value.q == 1 else np.where(u > -_ROUNDING * scale, abs(u), np.nan)
            rate = abs(r) * (abs(u) + (r > 0) * _ROUNDING * scale) ** (r - 1)
            return base**r, rate * scale + _UNDERFLOW * (u != 0)
        case "max":
            return functools.reduce(np.maximum, [v for v, _ in args]), sum(s for _, s in args)
        case "if":
            unclear = np.isnan(u) | (abs(u) < _ROUNDING * scale)
            value, scale = (np.where(u > 0, a, b) for a, b in zip(args[1], args[2], strict=True))
            return np.where(unclear, np.nan, value), scale
        case "floor":
            return np.floor(u), np.where(abs(u - u.round()) < _ROUNDING * scale, 1 / _ROUNDING, 0)
        case "psi":
            u = np.where(u > 0, u, np.nan)
            value = special.gammaln(u) if term.value < 0 else special.polygamma(term.value, u)
            return value, 10 * (1 + abs(value)) * scale / u
    size = math.isqrt(len(args))
    stack = np.stack(np.broadcast_arrays(*(value for value, _ in args)), axis=-1)
    matrices = np.nan_to_num(stack, posinf=0, neginf=0).reshape(*stack.shape[:-1], size, size)
    spend(150)
    value = np.linalg.eigvalsh(matrices / 2 + matrices.mT / 2)[..., term.value]
    return np.where(np.isfinite(stack).all(axis=-1), value, np.nan), sum(s for _, s in args)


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
