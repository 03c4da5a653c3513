"""Intervals of real numbers whose ends are computed in Arb and rounded outward.

A ball is a midpoint and a radius, so a wide one soon loses its sign: exp([0, 50]) holds negative
numbers. Keeping the two ends apart avoids that, and lets an end be infinite.
"""

import math
from collections.abc import Callable
from typing import Self

from flint import arb

from riskbounds.core.arithmetic import Value

ZERO, ONE, INFINITY = arb(0), arb(1), arb(math.inf)


class UndefinedError(ArithmeticError):
    """A function may have no real value somewhere in the interval that it was given."""


class Interval:
    """The reals from `low` to `high`. Both are exact, so comparing them is never in doubt."""

    __slots__ = ("high", "low")

    def __init__(self, low: Value, high: Value) -> None:
        """From the bottom of the ball `low` to the top of the ball `high`."""
        self.low = low.lower() if low.is_finite() else -INFINITY
        self.high = high.upper() if high.is_finite() else INFINITY

    @classmethod
    def of(cls, ball: Value) -> Self:
        if not ball.is_finite():
            raise UndefinedError
        return cls(ball, ball)

    @classmethod
    def between(cls, low: float, high: float) -> Self:
        return cls(arb(low), arb(high))

    def ball(self) -> Value:
        return self.low.union(self.high) if self.bounded else arb(0, math.inf)

    @property
    def bounded(self) -> bool:
        return bool(self.low.is_finite() and self.high.is_finite())

    @property
    def sign(self) -> int:
        """1 or −1 if every point has that sign, and otherwise 0."""
        return 1 if self.low > 0 else -1 if self.high < 0 else 0

    def __repr__(self) -> str:
        return f"Interval({self.low.str(8, radius=False)}, {self.high.str(8, radius=False)})"

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        return Interval(max(ZERO, self.low, -self.high), max(-self.low, self.high))

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(self.low - other.high, self.high - other.low)

    def __and__(self, other: "Interval") -> "Interval":
        """What two enclosures of the same values have in common."""
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def __mul__(self, other: "Interval") -> "Interval":
        a, b, c, d = self.low, self.high, other.low, other.high
        if a >= ZERO:
            return Interval(_times(a if c >= ZERO else b, c), _times(b if d >= ZERO else a, d))
        if b <= ZERO:
            return Interval(_times(a if d >= ZERO else b, d), _times(b if c >= ZERO else a, c))
        if c >= ZERO or d <= ZERO:
            return other * self
        first, second = Interval(a * d, a * c), Interval(b * c, b * d)
        return Interval(min(first.low, second.low), max(first.high, second.high))

    def __pow__(self, exponent: int) -> "Interval":
        if exponent < 0:
            return (self**-exponent).inverse()
        base = self if exponent % 2 else abs(self)
        return Interval(base.low**exponent, base.high**exponent)

    def inverse(self) -> "Interval":
        if not self.sign:
            raise UndefinedError
        return Interval(1 / self.high, 1 / self.low)

    def power(self, exponent: "Interval") -> "Interval":
        """A real power, of a positive base, or of one that reaches 0 if the power is positive."""
        if self.low == ZERO and exponent.sign > 0:
            if self.high == ZERO:
                return self
            top = Interval(self.high if self.bounded else ONE, self.high)
            return Interval(ZERO, top.power(exponent).high)
        return (exponent * self.log()).exp()

    def exp(self) -> "Interval":
        return self.rising(arb.exp, floor=ZERO)

    def log(self) -> "Interval":
        if self.sign <= 0:
            raise UndefinedError
        return self.rising(arb.log)

    def rising(
        self, function: Callable[[Value], Value], floor: Value = -INFINITY, cap: Value = INFINITY
    ) -> "Interval":
        """The image under a function that never falls here, and stays from `floor` to `cap`."""
        image = Interval(
            function(self.low) if self.low.is_finite() else floor,
            function(self.high) if self.high.is_finite() else cap,
        )
        image.low, image.high = max(image.low, floor), min(image.high, cap)
        return image


def _times(x: Value, y: Value) -> Value:
    """An infinite end stands for large finite numbers, which zero annihilates."""
    return ZERO if x.is_zero() or y.is_zero() else x * y
