"""Intervals with open or closed ends, computed in Arb and rounded outward.

The range of a function holds its values at the points where it is defined, and says nothing of
whether it is defined.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from flint import acb, arb, fmpq

from riskbounds.checker.terms import Term

_ZERO, _ONE, _INFINITY = arb(0), arb(1), arb(math.inf)


class Range:
    """From the bottom of the ball `low` to the top of `high`. Both ends are then exact."""

    __slots__ = ("high", "low", "open_high", "open_low")

    def __init__(self, low: Any, high: Any, open_low: bool = False, open_high: bool = False):
        self.low = low.lower() if low.is_finite() else -_INFINITY
        self.high = high.upper() if high.is_finite() else _INFINITY
        self.open_low, self.open_high = open_low, open_high

    def above_zero(self, strict: bool) -> bool:
        return bool(self.low > _ZERO or (self.low == _ZERO and (self.open_low or not strict)))

    def sign(self, strict: bool) -> int:
        """1 or −1 if every value has that sign (or is 0, unless `strict`), and otherwise 0."""
        return 1 if self.above_zero(strict) else -1 if (-self).above_zero(strict) else 0

    def ball(self) -> Any:
        return self.low.union(self.high)

    def __neg__(self) -> "Range":
        return Range(-self.high, -self.low, self.open_high, self.open_low)

    def __abs__(self) -> "Range":
        if self.low >= _ZERO:
            return self
        return -self if self.high <= _ZERO else (self | -self) & NONNEGATIVE

    def __and__(self, other: "Range") -> "Range":
        low, open_low = max((self.low, self.open_low), (other.low, other.open_low))
        high, open_high = max((-self.high, self.open_high), (-other.high, other.open_high))
        return Range(low, -high, open_low, open_high)

    def __or__(self, other: "Range") -> "Range":
        low, open_low = min((self.low, self.open_low), (other.low, other.open_low))
        high, open_high = min((-self.high, self.open_high), (-other.high, other.open_high))
        return Range(low, -high, open_low, open_high)

    def __add__(self, other: "Range") -> "Range":
        opens = self.open_low or other.open_low, self.open_high or other.open_high
        return Range(self.low + other.low, self.high + other.high, *opens)

    def __mul__(self, other: "Range") -> "Range":
        if self.low >= _ZERO and other.low >= _ZERO:
            low, open_low = _corner(self.low, self.open_low, other.low, other.open_low)
            high, open_high = _corner(self.high, self.open_high, other.high, other.open_high)
            return Range(low, high, open_low, open_high)
        corners = [_corner(*a, *b) for a in self._ends() for b in other._ends()]
        low, open_low = min((_bottom(value), is_open) for value, is_open in corners)
        high, open_high = min((_bottom(-value), is_open) for value, is_open in corners)
        return Range(low, -high, open_low, open_high)

    def _ends(self) -> tuple[tuple[Any, bool], ...]:
        return (self.low, self.open_low), (self.high, self.open_high)

    def power(self, exponent: Any) -> "Range":
        p, q = int(fmpq(exponent).p), int(fmpq(exponent).q)
        if p <= 0:
            return self.power(fmpq(-p, q))._inverse() if p else Range(_ONE, _ONE)
        if max(p, q) > 10**6:
            return WHOLE
        if q > 1:
            base = self & NONNEGATIVE
            return base.rising(lambda x: x if x.is_zero() else x.root(q) ** p, NONNEGATIVE)
        return (self if p % 2 else abs(self)).rising(lambda x: x**p)

    def _inverse(self) -> "Range":
        if self.low >= _ZERO:
            image = Range(1 / self.high, 1 / self.low, self.open_high, self.open_low)
            return image & POSITIVE
        return -(-self)._inverse() if self.high <= _ZERO else WHOLE

    def rising(self, function: Callable[[Any], Any], image: "Range | None" = None) -> "Range":
        """Under a strictly rising function, whose values all lie in `image`."""
        low, high = (function(end) if end.is_finite() else end for end in (self.low, self.high))
        result = Range(low, high, self.open_low, self.open_high)
        return result & image if image else result


def _bottom(value: Any) -> Any:
    return value.lower() if value.is_finite() else _INFINITY if value > _ZERO else -_INFINITY


def _corner(a: Any, open_a: bool, b: Any, open_b: bool) -> tuple[Any, bool]:
    """A product of two ends, and whether it is out of reach. Zero annihilates an infinite end."""
    if a.is_zero() or b.is_zero():
        return _ZERO, (open_a or not a.is_zero()) and (open_b or not b.is_zero())
    if not (a.is_finite() and b.is_finite()):
        return _INFINITY if (a > _ZERO) == (b > _ZERO) else -_INFINITY, True
    return a * b, open_a or open_b


def exactly(value: Any) -> Range:
    ball = arb(value)
    return Range(ball, ball)


WHOLE = Range(-_INFINITY, _INFINITY)
NONNEGATIVE, POSITIVE = Range(_ZERO, _INFINITY), Range(_ZERO, _INFINITY, True)


def image(term: Term, args: Sequence[Range]) -> Range:
    """The range of a term, from those of its arguments."""
    match term.op:
        case "number":
            return exactly(term.value)
        case "pi":
            return exactly(arb.pi())
        case "add" | "mul":
            return functools.reduce(Range.__add__ if term.op == "add" else Range.__mul__, args)
        case "pow":
            return args[0].power(term.value)
        case "abs":
            return abs(args[0])
        case "max":
            floors = (Range(each.low, _INFINITY, each.open_low) for each in args)
            return functools.reduce(operator.and_, floors, functools.reduce(operator.or_, args))
        case "if":
            test, above, below = args
            return above if test.above_zero(True) else below if test.high <= 0 else above | below
        case "exp":
            return args[0].rising(arb.exp, POSITIVE)
        case "log":
            return args[0].rising(arb.log)
        case "atan":
            return args[0].rising(arb.atan, Range(-arb.pi() / 2, arb.pi() / 2))
        case "erfc":
            return (-args[0]).rising(lambda x: (-x).erfc(), Range(_ZERO, arb(2), True, True))
        case "floor":
            top = args[0].high.ceil() - 1 if args[0].open_high else args[0].high.floor()
            return Range(args[0].low.floor(), top)
        case "sin":
            return _wave(args[0], arb.sin, arb.cos)
        case "cos":
            return _wave(args[0], arb.cos, lambda x: -x.sin())
        case "psi":
            return _psi(term.value, args[0] & POSITIVE)
    return WHOLE


def _wave(x: Range, function: Callable[[Any], Any], slope: Callable[[Any], Any]) -> Range:
    if slope(x.ball()) > 0:
        return x.rising(function)
    if slope(x.ball()) < 0:
        return -x.rising(lambda end: -function(end))
    return exactly(function(x.ball())) & Range(-_ONE, _ONE)


def _psi(order: int, x: Range) -> Range:
    if order == 0:
        return x.rising(arb.digamma)
    if order > 0:
        # ψ⁽ⁿ⁾(x) = (−1)ⁿ⁺¹ n! ζ(n + 1, x), and ζ falls in x.
        zeta = (-x).rising(lambda end: acb(order + 1).zeta(-end).real, POSITIVE)
        return zeta * exactly((-1) ** (order + 1) * math.factorial(order))
    # log Γ is convex, and its least value, at 1.46…, is above −1/8.
    if x.low >= 1.5:
        return x.rising(arb.lgamma)
    ends = exactly(x.low.lgamma()) | exactly(x.high.lgamma())
    near = exactly(x.ball().lgamma()) if x.low > 0 else WHOLE
    return Range(arb(-0.125), ends.high) & near
