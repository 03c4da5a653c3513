"""The supremum of an expression over all scores: branch and bound near 0, series beyond."""

import itertools
import math
from dataclasses import dataclass

import sympy

from riskbounds.core.balls import lower, precision
from riskbounds.enclosure.branch_and_bound import Box, Point, supremum
from riskbounds.enclosure.curvature.domains import inner_points
from riskbounds.enclosure.expressions import Enclosure, Expression
from riskbounds.enclosure.intervals import Interval
from riskbounds.enclosure.parser import SCORE
from riskbounds.enclosure.tails import Tail, TailBound

# Boxes times the expression's distinct nodes: a few seconds' work.
_WORK = 600_000
_STARTS = (3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 2**10, 2**12, 2**16, 2**20, 2**30, 2**50)
_GRID = (*(k / 4 for k in range(-32, 33)), *(s * 1.5**k for s in (1, -1) for k in range(5, 20)))


@dataclass(frozen=True)
class Found:
    """lower ≤ the supremum ≤ upper. `place` says in words where `upper` comes from."""

    lower: float
    upper: float
    place: str


class Line:
    """A box whose side for f may be infinite, with a share of the work allowed for a search."""

    def __init__(self, box: Box, share: float) -> None:
        self._work = _WORK * max(share, 1 / 8)
        self.box = box
        self._parameters = {symbol: ends for symbol, ends in box.items() if symbol != SCORE}
        self._tails: dict[object, Tail] = {}

    def glance(self, expression: Expression) -> float:
        """A quick lower bound on the supremum, from a grid and the limits at infinity."""
        best = -math.inf
        low, high = self.box[SCORE]
        grid = [Interval.between(x, x) for x in _GRID if low <= x <= high]
        with precision():
            for fixed in _samples(self._parameters):
                points = Enclosure([*fixed.values(), *inner_points(low, high)], [])()
                known = [point for point in points if point is not None]
                at = Enclosure([expression], [*fixed, SCORE])
                for score in (*grid, *known[len(fixed) :]):
                    [value] = at(*known[: len(fixed)], score)
                    best = best if value is None else max(best, lower(value.low))
            for variable, direction in self._open_ends(self.box):
                others = {symbol: ends for symbol, ends in self.box.items() if symbol != variable}
                for fixed in _samples(others):
                    best = max(best, self._limit(expression, variable, direction, fixed))
        return best

    def search(self, expression: Expression, attained: float, tolerance: float) -> Found:
        """Bound the supremum to within `tolerance` of itself or of `attained`, if possible."""
        ends, beyond = list(self.box[SCORE]), -math.inf
        for _, direction in self._open_ends({SCORE: self.box[SCORE]}):
            start, bound = self._tail(expression, direction, attained + tolerance)
            if bound == math.inf:
                return Found(-math.inf, bound, f"as f → {'∞' if direction > 0 else '−∞'}")
            ends[direction > 0], beyond = direction * start, max(beyond, bound)
        nodes = len(set(sympy.preorder_traversal(expression)))
        found = supremum(
            expression,
            {**self.box, SCORE: (ends[0], ends[1])},
            relative=0,
            absolute=tolerance,
            attained=attained,
            budget=int(self._work / max(nodes, 15)),
        )
        return Found(found.lower, max(found.upper, beyond), _near(found.hardest))

    def _tail(self, expression: Expression, direction: int, goal: float) -> tuple[int, float]:
        """The nearest start of a tail that stays below `goal`, or else nearly as low as any."""
        near = direction * self.box[SCORE][direction < 0]
        tried = []
        with precision():
            for start in (start for start in _STARTS if start >= near):
                bound = self._bound(expression, SCORE, direction, start, self._parameters)
                tried.append((start, math.inf if bound is None else bound.upper))
                if tried[-1][1] <= goal:
                    return tried[-1]
        least = min((bound for _, bound in tried), default=math.inf)
        close = (pair for pair in tried if pair[1] <= least + 1e-7 * abs(least))
        return next(close, (0, math.inf))

    def _limit(
        self, expression: Expression, variable: Expression, direction: int, fixed: Point
    ) -> float:
        # A lower bound needs only the leading term, so the farthest tail serves best.
        start = _STARTS[-1]
        if direction * self.box[variable][direction < 0] > start:
            return -math.inf
        box = {symbol: (value, value) for symbol, value in fixed.items()}
        bound = self._bound(expression, variable, direction, start, box)
        return -math.inf if bound is None else bound.lower

    def _bound(
        self, expression: Expression, variable: Expression, direction: int, start: int, others: Box
    ) -> TailBound | None:
        key = variable, direction, start, tuple(others.items())
        if key not in self._tails:
            self._tails[key] = Tail(variable, direction, start, others)
        return self._tails[key].bound(expression)

    @staticmethod
    def _open_ends(box: Box) -> list[tuple[Expression, int]]:
        return [
            (symbol, direction)
            for symbol, ends in box.items()
            for direction, end in zip((-1, 1), ends, strict=True)
            if end.is_infinite
        ]


def _near(point: Point | None) -> str:
    places = (f"{name} = {round(float(value), 9) + 0:.6g}" for name, value in (point or {}).items())
    return "near " + ", ".join(places)


def _samples(box: Box) -> list[Point]:
    corners = itertools.product(*(inner_points(*ends) for ends in box.values()))
    return [dict(zip(box, corner, strict=True)) for corner in corners]
