"""A rigorous enclosure of the supremum of a term over a box.

The box whose upper bound is highest is always the next to be halved. Its bound is the better of
the plain enclosure and the mean-value form, whose error shrinks as the square of the width, and a
box on which the term is monotone shrinks to a face. Points give the lower bound.
"""

import heapq
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from riskbounds.checker.ranges import Range
from riskbounds.checker.terms import INFINITY, MINUS_INFINITY, ZERO, Term, substitute
from riskbounds.checker.work import RejectedError
from riskbounds.core.balls import lower, precision, upper
from riskbounds.enclosure.boxes import Box, End, Point, around, exact
from riskbounds.enclosure.coefficients import flat
from riskbounds.enclosure.ranges import Enclosure, between
from riskbounds.enclosure.slopes import slopes

_Sides: TypeAlias = tuple[tuple[float, float], ...]

_FARTHEST = 1e100


@dataclass(frozen=True)
class Supremum:
    """lower ≤ sup ≤ upper, however the search ended.

    A finite `upper` also proves that the term is real and finite wherever the constraints
    hold. It is −∞ if they hold nowhere.
    """

    lower: float
    upper: float
    witness: Point | None
    """An exact point that meets the constraints, where the term is at least `lower`."""
    hardest: Point | None
    """A point of the box that `upper` comes from."""
    boxes: int
    converged: bool
    """Whether the tolerance was met or the threshold decided, before the budget ran out."""


def supremum(
    term: Term,
    box: Mapping[Term, tuple[End, End]],
    *,
    constraints: Sequence[Term] = (),
    threshold: float | None = None,
    relative: float = 1e-6,
    absolute: float = 0.0,
    attained: float = -math.inf,
    budget: int = 20_000,
    bits: int = 128,
) -> Supremum:
    """Enclose the supremum over the points of `box` where every constraint is ≥ 0.

    The search ends when upper − lower ≤ max(`absolute`, `relative`·|lower|), or after `budget`
    boxes. With a `threshold` the tolerances are not used, and it ends as soon as upper ≤ threshold
    or lower > threshold. `attained` is a value reached elsewhere: the search also ends once upper
    is within tolerance of that.
    """

    def settled(top: float) -> bool:
        if threshold is not None:
            return top <= threshold or search.best > threshold
        best = max(search.best, attained)
        return top <= best or (
            best > -math.inf and top - best <= max(absolute, relative * abs(best))
        )

    with precision(bits):
        search = _BoxQueue(term, Box(box), constraints)
        search.add(search.whole, math.inf)
        while not settled(search.top) and search.boxes < budget and search.halve():
            pass
        hardest = _centre(search.queue[0][2]) if search.queue else search.witness
        points = search.point(search.witness), search.point(hardest)
    return Supremum(search.best, search.top, *points, search.boxes, settled(search.top))


class _BoxQueue:
    def __init__(self, term: Term, box: Box, constraints: Sequence[Term]) -> None:
        charts = {x: _chart(x, *ends) for x, ends in box.items()}
        self.charts = {x: chart for x, (chart, _) in charts.items()}
        self.whole: _Sides = tuple(side for _, side in charts.values())
        value, *limits = (substitute(each, self.charts) for each in (term, *constraints))
        try:
            gradient = [slopes(value, x) for x in box]
        except RejectedError:
            gradient = [ZERO**-1] * len(box)
        self.at_point = Enclosure([value, *limits], list(box))
        self.on_box = Enclosure([value, *limits, *gradient], list(box))
        self.constraints = len(limits)
        self.used = [any(x in each.variables for each in (value, *limits)) for x in box]
        self.queue: list[tuple[float, int, _Sides, int | None]] = []
        self.order = itertools.count()
        self.best = -math.inf
        self.witness: Sequence[float] | None = None
        self.boxes = 0

    @property
    def top(self) -> float:
        return max(self.best, -self.queue[0][0]) if self.queue else self.best

    def point(self, place: Sequence[float] | None) -> Point | None:
        if place is None:
            return None
        values = dict(zip(self.charts, map(exact, place), strict=True))
        return {x: flat(substitute(chart, values)) for x, chart in self.charts.items()}

    def halve(self) -> bool:
        """Split the highest box, unless floats cannot."""
        if not self.queue or (axis := self.queue[0][3]) is None:
            return False
        depth, _, sides, _ = heapq.heappop(self.queue)
        low, high = sides[axis]
        for half in (low, _middle(low, high)), (_middle(low, high), high):
            self.add((*sides[:axis], half, *sides[axis + 1 :]), -depth)
        return True

    def add(self, sides: _Sides, ceiling: float) -> None:
        """Bound a box, which cannot exceed `ceiling`, and queue it if it may hold the supremum."""
        self.boxes += 1
        intervals = [between(*side) for side in sides]
        value, *rest = self.on_box(*intervals)
        limits, rest = rest[: self.constraints], rest[self.constraints :]
        if any(limit is not None and limit.high < 0 for limit in limits):
            return
        gradient = [slope for slope in rest if slope is not None]
        if value is not None:
            ceiling = min(ceiling, upper(value.high))
        if ceiling <= self.best:
            return
        smooth = value is not None and None not in rest
        inside = _hold(limits)
        if smooth and inside and (face := tuple(map(_uphill, sides, gradient))) != sides:
            self.add(face, ceiling)
            return
        centre = _centre(sides)
        central = self._probe(centre)
        weights = [high - low for low, high in sides]
        if smooth and central is not None:
            for slope, interval, x in zip(gradient, intervals, centre, strict=True):
                central += slope * (interval + between(-x, -x))
            ceiling = min(ceiling, upper(central.high))
            steep = [upper(abs(each).high) * w for each, w in zip(gradient, weights, strict=True)]
            if inside and all(map(math.isfinite, steep)):
                weights = steep
        if ceiling > self.best:
            # Of equal boxes the newest goes first, so that a singular point is reached at once.
            entry = -ceiling, -next(self.order), sides, self._axis(sides, weights)
            heapq.heappush(self.queue, entry)

    def _probe(self, place: Sequence[float]) -> Range | None:
        value, *limits = self.at_point(*(between(x, x) for x in place))
        if value is not None and _hold(limits) and lower(value.low) > self.best:
            self.best, self.witness = lower(value.low), place
        return value

    def _axis(self, sides: _Sides, weights: Sequence[float]) -> int | None:
        """The side to halve. Infinite sides take turns, the one that starts nearest 0 first."""
        ranks = {
            axis: (weights[axis], -abs(_middle(low, high)))
            for axis, (low, high) in enumerate(sides)
            if self.used[axis] and low < _middle(low, high) < high and not _spent(low, high)
        }
        return max(ranks, key=ranks.__getitem__, default=None)


def _chart(x: Term, low: Term, high: Term) -> tuple[Term, tuple[float, float]]:
    """The variable in terms of one whose ends are floats, so that none is rounded."""
    first, last = around(low), around(high)
    if first.low > last.high or low is INFINITY or high is MINUS_INFINITY:
        raise ValueError("An interval of the box is empty.")
    side = lower(first.low), upper(last.high)
    if (low, high) == tuple(map(exact, side)) and not any(
        _FARTHEST <= abs(end) < math.inf for end in side
    ):
        return x, side
    if low is MINUS_INFINITY or high is INFINITY:
        return (low + x if high is INFINITY else high - x), (0.0, math.inf)
    return low + flat(high - low) * x, (0.0, 1.0)


def _middle(low: float, high: float) -> float:
    if math.isinf(low) or math.isinf(high):
        if low < 0 < high:
            return 0.0
        return 2 * low + 1 if math.isinf(high) else 2 * high - 1
    return low + (high - low) / 2


def _spent(low: float, high: float) -> bool:
    """Whether a side is so narrow or so far out that halving it again would be no use."""
    return high - low < 1 / _FARTHEST or low > _FARTHEST or high < -_FARTHEST


def _centre(sides: _Sides) -> list[float]:
    return [_middle(*side) for side in sides]


def _hold(limits: Sequence[Range | None]) -> bool:
    return all(limit is not None and limit.low >= 0 for limit in limits)


def _uphill(side: tuple[float, float], slope: Range) -> tuple[float, float]:
    """The end of a side where the term is greatest, if it is monotone along it."""
    low, high = side
    if slope.low >= 0 and math.isfinite(high):
        return high, high
    return (low, low) if slope.high <= 0 and math.isfinite(low) else side
