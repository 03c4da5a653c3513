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


def infinite(sign: int) -> Range:
    """±∞, as the numbers beyond any that a claim will meet. Interval arithmetic then covers it."""
    beyond = Range(arb(2) ** 2**60, arb(math.inf))
    return beyond if sign > 0 else -beyond


def infinite_sign(value: Number) -> int:
    """1 or −1 if the value stands for ±∞, or for a multiple or a root of it, and otherwise 0."""
    if not isinstance(value, Range) or is_bounded(value):
        return 0
    return value.sign(True) if abs(value).low > infinite(1).low.root(2**10) else 0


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
