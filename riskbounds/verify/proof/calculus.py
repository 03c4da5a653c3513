"""The steps of a proof that use derivatives, for an expression that is analytic on an open box."""

import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy

from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import length, nodes
from riskbounds.verify.proof import algebra
from riskbounds.verify.proof.obligations import obligations
from riskbounds.verify.proof.regions import Box, enclosure, seen_signs, with_side

if TYPE_CHECKING:
    from riskbounds.verify.proof.signs import Prover

_LANDMARKS = tuple(map(sympy.S, (0, 1, -1, "1/2", 2, -2)))
_LONGEST_LIMIT = 80
"""SymPy can take minutes over the limit of a longer expression, above all with parameters."""


def attempts(
    prover: "Prover", value: Expression, box: Box, strict: bool, depth: int
) -> Iterator[bool]:
    """The outcome of each way to trace the value's sign back to fewer symbols."""
    for x, low, high in box:
        yield _monotone(prover, value, box, x, strict, depth)
        for factor in algebra.isolations(value, x):
            if sign := prover.sign(factor, box, True, min(depth, 2)):
                yield _monotone(prover, _divided(value, sign * factor), box, x, strict, depth)
        if len(seen_signs(value.diff(x), box)) == 2:
            for point in _stationary_points(value, box, x):
                yield _least_at(prover, value, box, (x, low, high), point, strict, depth)


def cuts(
    value: Expression, box: Box, x: Expression, low: Expression, high: Expression
) -> Iterator[Expression]:
    """Where to split a side: at a simple point of equality, and with one symbol, anywhere."""
    for point in _LANDMARKS:
        if low < point < high and _is_flat(value.xreplace({x: point}), box):
            yield point
            return
    if len(box) == 1 or low < 0 < high:
        yield algebra.middle(low, high)


def touches_zero(value: Expression, box: Box) -> bool:
    """Whether the value seems to vanish, or be undefined, on a face or at a simple cut."""
    return any(
        _is_flat(value.xreplace({x: point}), box)
        for x, low, high in box
        for point in (low, high, *_LANDMARKS[:2])
        if point.is_finite and low <= point <= high
    )


def simple_roots(test: Expression, box: Box) -> Iterator[tuple[Expression, Expression]]:
    """Symbols, and numbers inside their sides at which the test vanishes."""
    for x, low, high in box:
        for root in dict.fromkeys([*_roots(test, x), *_LANDMARKS[:2]]):
            inside = root.is_number and root.is_real and low < root < high
            if inside and _is_flat(test.xreplace({x: root}), box):
                yield x, root


def radical_splits(value: Expression) -> Iterator[tuple[Expression, Expression]]:
    """(a, b·√r) such that the value is their sum, for its outermost square root."""
    roots = [n for n in nodes(value) if n.is_Pow and n.exp == sympy.S.Half and n.free_symbols]
    if roots:
        slot = sympy.Dummy()
        line = sympy.expand(value).xreplace({roots[-1]: slot})
        if (slope := line.diff(slot)) != 0 and not slope.has(slot):
            yield line.xreplace({slot: 0}), slope * roots[-1]


def _monotone(
    prover: "Prover", value: Expression, box: Box, x: Expression, strict: bool, depth: int
) -> bool:
    """The value moves away from its limit at one end of x's side, and that limit is ≥ 0."""
    slope = value.diff(x)
    seen = seen_signs(slope, box)
    if len(seen) > 1:
        return False
    direction = min(seen, default=1)
    [end] = [low if direction > 0 else high for y, low, high in box if y == x]
    if not prover.positive(direction * slope, box, False, depth):
        return False
    start = _limit(prover, value, box, x, end, direction)
    if start is None:
        return False
    return prover.positive(start, box, strict, depth) or (
        strict
        and prover.positive(start, box, False, depth)
        and prover.positive(direction * slope, box, True, depth)
    )


def _least_at(
    prover: "Prover",
    value: Expression,
    box: Box,
    side: tuple[Expression, Expression, Expression],
    point: Expression,
    strict: bool,
    depth: int,
) -> bool:
    """The value is least at x = `point`, which may depend on other symbols, and is ≥ 0 there."""
    x, low, high = side
    least, slope = value.xreplace({x: point}), value.diff(x)
    if -1 in seen_signs(least, box) or not prover.regular(point, box, smooth=False):
        return False
    # A point beyond the side will serve if all that follows is true on a longer side.
    for ends in (low, high), (min(low, sympy.S.Zero), sympy.oo), (-sympy.oo, sympy.oo):
        gaps = [gap for gap in (point - ends[0], ends[1] - point) if not gap.has(sympy.oo)]
        if all(prover.positive(gap, box, True, min(depth, 1)) for gap in gaps):
            break
    if (x.is_positive and ends[0] < 0) or (x.is_negative and ends[1] > 0):
        return False
    longer = with_side(box, x, (x, *ends))
    if not (
        prover.regular(value, longer, smooth=True) and prover.positive(least, box, strict, depth)
    ):
        return False
    return prover.positive((x - point) * slope, longer, False, 0) or (
        algebra.vanishes(slope.xreplace({x: point}), box)
        and prover.positive(slope.diff(x), longer, False, depth)
    )


def _limit(
    prover: "Prover", value: Expression, box: Box, x: Expression, end: Expression, direction: int
) -> Expression | None:
    """The limit as x goes to an end of its side, if it is finite."""
    if end.is_finite and all(
        # Substituting is right only where each part of the expression stays continuous.
        prover.positive(part, box, duty.strict, 1)
        or (duty.either_sign and prover.positive(-part, box, True, 1))
        for duty in obligations(value, smooth=False)
        for part in [duty.expression.xreplace({x: end})]
    ):
        return value.xreplace({x: end})
    if length(value) * len(box) > _LONGEST_LIMIT or _has_rival_orders(value, x, end):
        return None
    if any(n.func in (sympy.asinh, sympy.atan) and len(n.free_symbols) > 1 for n in nodes(value)):
        return None
    limit = _sympy_limit(value, x, end, direction)
    if not prover.regular(limit, box, smooth=False):
        return None
    # The value falls toward its limit, so a point below that exposes a mistake of SymPy's.
    return None if -1 in seen_signs(value - limit, box) else limit


def _has_rival_orders(value: Expression, x: Expression, end: Expression) -> bool:
    """Whether other symbols may decide which term dominates as x goes to `end`.

    SymPy then picks one without a word: it takes xᵃ/(x + xᵃ) to 1 at 0, even for a > 1.
    """
    rates = [
        order.diff(x)
        for order in map(_log_order, nodes(algebra.exponentials(value)))
        if order.has(x) and (end.is_infinite or order.xreplace({x: end}).has(sympy.nan, sympy.zoo))
    ]
    if all(rate.free_symbols <= {x} for rate in rates):
        return False
    # Powers of a single exp(a·x) have one order for each sign of a, and SymPy does ask for that.
    return any(rate.has(x) or not (rate / rates[0]).is_number for rate in rates)


def _log_order(node: Expression) -> Expression:
    """The logarithm of a term's growth or decay, where that is not just a fixed power."""
    if node.func is sympy.exp or (node.is_Pow and node.exp.free_symbols):
        return node.exp * sympy.log(node.base)
    if node.func in (sympy.erf, sympy.erfc):
        return node.args[0] ** 2
    return sympy.loggamma(node.args[0]) if node.func is sympy.gamma else sympy.S.Zero


@functools.lru_cache(maxsize=1024)
def _sympy_limit(value: Expression, x: Expression, end: Expression, direction: int) -> Expression:
    # The shortcuts in `limit` misread error functions: they take erfc(2 − 1/x) to 0 at 0⁺.
    method = sympy.gruntz if value.has(sympy.erf, sympy.erfc) else sympy.limit
    try:
        return method(value, x, end, "+" if direction > 0 else "-")
    except (NotImplementedError, ValueError, TypeError, sympy.PoleError):
        return sympy.nan


def _divided(value: Expression, divisor: Expression) -> Expression:
    """The quotient, with the coefficient of each transcendental term in lowest terms."""
    terms = [n for n in nodes(value) if n.is_Function and n.func is not sympy.exp]
    parts = sympy.collect(sympy.expand_mul(value), terms, evaluate=False)
    return sympy.Add(*(term * sympy.cancel(factor / divisor) for term, factor in parts.items()))


@functools.lru_cache(maxsize=1024)
def _stationary_points(value: Expression, box: Box, x: Expression) -> list[Expression]:
    """Guesses: the slope's roots where they are easy to find, the other symbols, 0 and 1."""
    slope = value.diff(x)
    others = [sign * y for y, _, _ in box if y != x for sign in (1, -1)] + [*_LANDMARKS[:2]]
    guesses = [point for point in others if _is_flat(slope.xreplace({x: point}), box, defined=True)]
    roots = itertools.chain(
        *(_roots(base, x) for base, power in algebra.factors(slope) if power > 0)
    )
    return [point for point in dict.fromkeys([*guesses, *roots]) if not point.has(sympy.I)]


def _roots(expression: Expression, x: Expression) -> list[Expression]:
    """Of a quadratic in x, or of what is linear in one exponential or logarithm of x."""
    numerator = sympy.together(expression).as_numer_denom()[0]
    if numerator.is_polynomial(x):
        return list(sympy.roots(numerator, x)) if 0 < sympy.degree(numerator, x) <= 2 else []
    slot = sympy.Dummy()
    for node in nodes(numerator):
        if node.func in (sympy.exp, sympy.log) and (rate := node.args[0].diff(x)) != 0:
            line = numerator.xreplace({node: slot})
            if not (line.has(x) or rate.has(x) or line.diff(slot).has(slot)):
                level = -line.xreplace({slot: 0}) / line.diff(slot)
                return [(node.inverse()(level) - node.args[0].xreplace({x: 0})) / rate]
    return []


def _is_flat(value: Expression, box: Box, *, defined: bool = False) -> bool:
    if value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        return not defined
    return not seen_signs(value, box) and (value.free_symbols or enclosure(value, ()) is not None)
