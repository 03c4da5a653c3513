"""A box gives each symbol a closed interval, whose ends are exact and may be infinite."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import sympy

from riskbounds.enclosure.expressions import Enclosure, Expression
from riskbounds.enclosure.intervals import INFINITY, Interval

Point: TypeAlias = dict[Expression, Expression]
Side: TypeAlias = tuple[Expression, Expression]


class Box(Mapping[Expression, Side]):
    """An immutable mapping from symbols to their two ends. A float is read as its binary value."""

    def __init__(self, sides: Mapping[Expression, tuple[Any, Any]]) -> None:
        self._sides = {x: (_exact(low), _exact(high)) for x, (low, high) in sides.items()}

    @classmethod
    def at(cls, point: Point) -> "Box":
        """The box that holds one point."""
        return cls({symbol: (value, value) for symbol, value in point.items()})

    def __getitem__(self, symbol: Expression) -> Side:
        return self._sides[symbol]

    def __iter__(self) -> Iterator[Expression]:
        return iter(self._sides)

    def __len__(self) -> int:
        return len(self._sides)

    def __hash__(self) -> int:
        return hash(frozenset(self._sides.items()))

    def __repr__(self) -> str:
        return f"Box({self._sides})"

    def with_side(self, symbol: Expression, low: Any, high: Any) -> "Box":
        return Box({**self, symbol: (low, high)})

    def without(self, symbol: Expression) -> "Box":
        return Box({x: side for x, side in self.items() if x != symbol})

    def intervals(self) -> list[Interval]:
        """The sides, rounded outward at Arb's current precision."""
        return [Interval(_around(low).low, _around(high).high) for low, high in self.values()]

    def enclose(self, expression: Expression) -> Interval | None:
        """The expression's values here, or None if it may be undefined somewhere."""
        return compiled(expression, tuple(self))(*self.intervals())[0]

    def corners(self) -> list[Point]:
        """The corners, with a finite point standing in for each infinite end."""
        corners = itertools.product(*(inner_points(*side) for side in self.values()))
        return [dict(zip(self, corner, strict=True)) for corner in corners]


def inner_points(low: Expression, high: Expression) -> list[Expression]:
    """Two exact points of an interval: its ends, where those are finite."""
    if low.is_infinite and high.is_infinite:
        return [sympy.S.NegativeOne, sympy.S.One]
    if low.is_infinite or high.is_infinite:
        return [low, low + 1] if high.is_infinite else [high - 1, high]
    return [low, high]


@functools.lru_cache(maxsize=4096)
def compiled(expression: Expression, symbols: tuple[Expression, ...]) -> Enclosure:
    """One expression's `Enclosure`, built once however often it is asked for."""
    return Enclosure([expression], symbols)


def _exact(end: Any) -> Expression:
    if isinstance(end, float) and math.isfinite(end):
        return sympy.Rational(end)
    return sympy.sympify(end, strict=True)


def _around(end: Expression) -> Interval:
    return compiled(end, ())()[0] or Interval(-INFINITY, INFINITY)
