"""The checker's ranges, with what they leave out: whether a function is defined on all of one."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from flint import arb, fmpq

from riskbounds.checker.ranges import Range, exactly
from riskbounds.expressions.nodes import Node

Number: TypeAlias = fmpq | Range
"""A value that is known exactly, or only enclosed."""


class NoValueError(ArithmeticError):
    """No value could be given."""


class UndefinedError(NoValueError):
    """There is none. `needs` is the condition that fails, if that is the cause."""

    def __init__(self, needs: Node | None = None) -> None:
        super().__init__()
        self.needs = needs


class UnknownError(NoValueError):
    """The value may well exist, but there is no rigorous way to it."""


class UnsettledError(UnknownError):
    """An integral, series or limit could not even be shown to converge."""


def span(value: Number) -> Range:
    return value if isinstance(value, Range) else exactly(value)


def is_bounded(value: Range) -> bool:
    return bool(value.low.is_finite() and value.high.is_finite())


class _Infinite(Range):
    """±∞ itself. A range that is merely unbounded may hold a finite number that overflowed.

    Only the operations here keep it infinite. Any other sees the numbers beyond a vast one, and
    gives a plain range that holds the result.
    """

    __slots__ = ()

    def __neg__(self) -> Range:
        return infinite(-infinite_sign(self))

    def __add__(self, other: Range) -> Range:
        opposing = other.low if infinite_sign(self) > 0 else other.high
        return self if opposing.is_finite() else super().__add__(other)

    def __mul__(self, other: Range) -> Range:
        # An open end at 0 will not do: a divergent series may converge under factors that near it.
        if abs(other).low > 0:
            return infinite(infinite_sign(self) * other.sign(True))
        return super().__mul__(other)

    __radd__, __rmul__ = __add__, __mul__


def infinite(sign: int) -> Range:
    """±∞: `oo`, or what has been shown to diverge."""
    vast, endless = arb(2) ** 2**60, arb(math.inf)
    return _Infinite(vast, endless) if sign > 0 else _Infinite(-endless, -vast)


def infinite_sign(value: Number) -> int:
    """1 or −1 if the value is known to be ±∞, and otherwise 0, however large it is."""
    return (1 if value.low > 0 else -1) if isinstance(value, _Infinite) else 0


def on_balls(function: Callable[..., arb]) -> Callable[..., Range]:
    """A rule for ranges, from one of Arb's functions."""

    def rule(*values: Range) -> Range:
        if not (ball := function(*(each.ball() for each in values))).is_finite():
            raise UnknownError("Arb could not enclose a function")
        return exactly(ball)

    return rule


def is_inside(op: str, value: fmpq, args: Sequence[Range]) -> bool:
    """Whether one of the checker's functions is defined on the whole of its argument's range."""
    if op in ("log", "psi"):
        return args[0].above_zero(True)
    if op == "pow" and value.q > 1:
        return args[0].above_zero(value < 0)
    return op != "pow" or value >= 0 or bool(args[0].sign(True))
