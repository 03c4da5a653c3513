"""The supremum of a term over all scores: branch and bound near 0, series beyond."""

import math
from dataclasses import dataclass

from riskbounds.checker.terms import Term
from riskbounds.core.balls import lower, precision, upper
from riskbounds.enclosure.algebra import count_parts, sign_on
from riskbounds.enclosure.boxes import Box, End, Point, Side, around
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.curvature.reading import SCORE
from riskbounds.enclosure.curvature.regions import Region
from riskbounds.enclosure.ranges import Enclosure, between
from riskbounds.enclosure.tails import Tail, TailBound
from riskbounds.enclosure.tidying import differentiated

_STARTS = (3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 2**10, 2**12, 2**16, 2**20, 2**30, 2**50)
_GRID = (*(k / 4 for k in range(-32, 33)), *(s * 1.5**k for s in (1, -1) for k in range(5, 20)))
# A feature at either end of the unit interval may be of any width.
_NEAR_ENDS = tuple(x for k in range(3, 40) for x in (0.5**k, 1 - 0.5**k))


@dataclass(frozen=True)
class LineSupremum:
    """lower ≤ the supremum ≤ upper. `place` says in words where `upper` comes from."""

    lower: float
    upper: float
    place: str
    work: float = 0
    """The boxes that were bounded, times the term's distinct nodes."""


class Line:
    """A region whose side for f may be infinite."""

    def __init__(self, region: Region) -> None:
        self.region, self.box = region, region.box
        self._parameters = self.box.without(SCORE)
        self._tails: dict[object, Tail] = {}

    def sampled(self, term: Term) -> float:
        """A quick lower bound on the supremum, from a grid and the limits at infinity."""
        term, best = self.region.on_box(term), -math.inf
        low, high = _inner_floats(self.box[SCORE])
        grid = (*_GRID, *_NEAR_ENDS) if (low, high) == (0, 1) else _GRID
        scores = [between(x, x) for x in grid if low <= x <= high]
        at = Enclosure([term], [SCORE, *self._parameters])
        with precision():
            for corner in self._parameters.corners():
                fixed = Box.at(corner).intervals()
                for score in scores:
                    [value] = at(score, *fixed)
                    best = best if value is None else max(best, lower(value.low))
            for variable, direction in self._open_ends(self.box):
                for corner in self.box.without(variable).corners():
                    best = max(best, self._limit(term, variable, direction, corner))
        return best

    def search(self, term: Term, attained: float, tolerance: float, work: float) -> LineSupremum:
        """Bound the supremum to within `tolerance` of itself or of `attained`, if possible."""
        term = self.region.on_box(term)
        ends, beyond = list[End](self.box[SCORE]), -math.inf
        for variable, direction in self._open_ends(self.box):
            if variable is SCORE and SCORE in term.variables:
                start, bound = self._tail(term, direction, attained + tolerance)
                if bound == math.inf:
                    return LineSupremum(-math.inf, bound, self._towards(direction))
                ends[direction > 0], beyond = direction * start, max(beyond, bound)
        nodes = max(count_parts(term), 15)
        found = supremum(
            term,
            self.box.with_side(SCORE, *ends),
            relative=0,
            absolute=tolerance,
            attained=attained,
            budget=int(work / nodes),
        )
        place = self._near(found.hardest or {})
        return LineSupremum(found.lower, max(found.upper, beyond), place, found.boxes * nodes)

    def _towards(self, direction: int) -> str:
        step = differentiated(self.region.on_box(SCORE), SCORE)
        return f"as f → {'∞' if direction * sign_on(self.box, step) > 0 else '−∞'}"

    def _near(self, point: Point) -> str:
        with precision():
            places = {x: Box.at(point).enclose(self.region.on_box(x)) for x in point}
        known = {x: round(lower(at.low), 9) + 0 for x, at in places.items() if at is not None}
        order = sorted(known, key=lambda x: x is not SCORE)
        return "near " + ", ".join(f"{x.value} = {known[x]:.6g}" for x in order)

    def _tail(self, term: Term, direction: int, goal: float) -> tuple[int, float]:
        """The nearest start of a tail that stays below `goal`, or else nearly as low as any."""
        near = direction * _inner_floats(self.box[SCORE])[direction < 0]
        tried = []
        with precision():
            for start in (start for start in _STARTS if start >= near):
                bound = self._bound(term, SCORE, direction, start, self._parameters)
                tried.append((start, math.inf if bound is None else bound.upper))
                if tried[-1][1] <= goal:
                    return tried[-1]
        least = min((bound for _, bound in tried), default=math.inf)
        close = (pair for pair in tried if pair[1] <= least + 1e-7 * abs(least))
        return next(close, (0, math.inf))

    def _limit(self, term: Term, variable: Term, direction: int, fixed: Point) -> float:
        # A lower bound needs only the leading term, so the farthest tail serves best.
        start = _STARTS[-1]
        if direction * _inner_floats(self.box[variable])[direction < 0] > start:
            return -math.inf
        bound = self._bound(term, variable, direction, start, Box.at(fixed))
        return -math.inf if bound is None else bound.lower

    def _bound(
        self, term: Term, variable: Term, direction: int, start: int, others: Box
    ) -> TailBound | None:
        key = variable, direction, start, others
        if key not in self._tails:
            self._tails[key] = Tail(variable, direction, start, others)
        return self._tails[key].bound(term)

    @staticmethod
    def _open_ends(box: Box) -> list[tuple[Term, int]]:
        return [(x, end.value) for x in box for end in box[x] if end.op == "infinity"]


def _inner_floats(side: Side) -> tuple[float, float]:
    """A side's ends, rounded inward."""
    low, high = side
    with precision():
        return (
            -math.inf if low.op == "infinity" else upper(around(low).high),
            math.inf if high.op == "infinity" else lower(around(high).low),
        )
