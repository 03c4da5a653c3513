"""A box gives each variable a closed interval, whose ends are exact and may be infinite."""

import itertools
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TypeAlias

from flint import fmpq

from riskbounds.checker.ranges import WHOLE, Range
from riskbounds.checker.terms import INFINITY, MINUS_INFINITY, ONE, Term, number
from riskbounds.enclosure.ranges import compiled

Point: TypeAlias = dict[Term, Term]
Side: TypeAlias = tuple[Term, Term]
End: TypeAlias = Term | fmpq | Fraction | float


class Box(Mapping[Term, Side]):
    """An immutable mapping from variables to their ends. A float is read as its binary value."""

    def __init__(self, sides: Mapping[Term, tuple[End, End]]) -> None:
        self._sides = {x: (exact(low), exact(high)) for x, (low, high) in sides.items()}

    @classmethod
    def at(cls, point: Point) -> "Box":
        """The box that holds one point."""
        return cls({x: (value, value) for x, value in point.items()})

    def __getitem__(self, x: Term) -> Side:
        return self._sides[x]

    def __iter__(self) -> Iterator[Term]:
        return iter(self._sides)

    def __len__(self) -> int:
        return len(self._sides)

    def __hash__(self) -> int:
        return hash(frozenset(self._sides.items()))

    def with_side(self, x: Term, low: End, high: End) -> "Box":
        return Box({**self, x: (low, high)})

    def without(self, x: Term) -> "Box":
        return Box({y: side for y, side in self.items() if y is not x})

    def intervals(self) -> list[Range]:
        """The sides, rounded outward at Arb's current precision."""
        return [Range(around(low).low, around(high).high) for low, high in self.values()]

    def enclose(self, term: Term) -> Range | None:
        """The term's values here, or None if it may be undefined somewhere."""
        return compiled(term, tuple(self))(*self.intervals())[0]

    def corners(self) -> list[Point]:
        """The corners, with a finite point standing in for each infinite end."""
        corners = itertools.product(*(inner_points(*side) for side in self.values()))
        return [dict(zip(self, corner, strict=True)) for corner in corners]


def inner_points(low: Term, high: Term) -> list[Term]:
    """Two exact points of an interval: its ends, where those are finite."""
    if high is INFINITY:
        return [-ONE, ONE] if low is MINUS_INFINITY else [low, low + 1]
    return [high - 1 if low is MINUS_INFINITY else low, high]


def exact(end: End) -> Term:
    if isinstance(end, float) and math.isinf(end):
        return INFINITY if end > 0 else MINUS_INFINITY
    return number(end if isinstance(end, Term | fmpq) else fmpq(*end.as_integer_ratio()))


def around(end: Term) -> Range:
    return compiled(end, ())()[0] or WHOLE
