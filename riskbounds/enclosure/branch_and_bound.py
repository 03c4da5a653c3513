"""A rigorous enclosure of the supremum of an expression over a box.

The box whose upper bound is highest is always the next to be halved. Its bound is the better of
the plain enclosure and the mean-value form, whose error shrinks as the square of the width, and a
box on which the expression is monotone shrinks to a face. Points give the lower bound.
"""

import heapq
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy

from riskbounds.core.balls import lower, precision, upper
from riskbounds.enclosure.boxes import Box, Point
from riskbounds.enclosure.derivatives import differentiated
from riskbounds.enclosure.expressions import Enclosure, Expression
from riskbounds.enclosure.intervals import Interval

_Sides: TypeAlias = tuple[tuple[float, float], ...]

_FARTHEST = 1e100


@dataclass(frozen=True)
class Supremum:
    """lower ≤ sup ≤ upper, however the search ended.

    A finite `upper` also proves that the expression is real and finite wherever the constraints
    hold. It is −∞ if they hold nowhere.
    """

    lower: float
    upper: float
    witness: Point | None
    """An exact point that meets the constraints, where the expression is at least `lower`."""
    hardest: Point | None
    """A point of the box that `upper` comes from."""
    boxes: int
    converged: bool
    """Whether the tolerance was met or the threshold decided, before the budget ran out."""


def supremum(
    expression: Expression,
    box: Mapping[Expression, tuple[Any, Any]],
    *,
    constraints: Sequence[Expression] = (),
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
    search = _Search(expression, Box(box), constraints)

    def settled(top: float) -> bool:
        if threshold is not None:
            return top <= threshold or search.best > threshold
        best = max(search.best, attained)
        return top <= best or (
            best > -math.inf and top - best <= max(absolute, relative * abs(best))
        )

    with precision(bits):
        search.add(search.whole, math.inf)
        while not settled(search.top) and search.boxes < budget and search.halve():
            pass
    return Supremum(
        lower=search.best,
        upper=search.top,
        witness=search.point(search.witness),
        hardest=search.point(_centre(search.queue[0][2]) if search.queue else search.witness),
        boxes=search.boxes,
        converged=settled(search.top),
    )


class _Search:
    def __init__(self, expression: Expression, box: Box, constraints: Sequence[Expression]) -> None:
        self.variables = [sympy.Dummy(real=True) for _ in box]
        charts = [_chart(x, *ends) for x, ends in zip(self.variables, box.values(), strict=True)]
        self.charts = {symbol: chart for symbol, (chart, _) in zip(box, charts, strict=True)}
        self.whole: _Sides = tuple(side for _, side in charts)
        value, *limits = (
            sympy.sympify(each, strict=True).xreplace(self.charts)
            for each in (expression, *constraints)
        )
        # The mean-value theorem needs continuity: these are undefined wherever there is a jump.
        jumps = [
            sympy.DiracDelta(step.args[0], evaluate=False)
            for step in value.atoms(sympy.sign, sympy.Heaviside)
        ]
        slopes = [differentiated(value, x) for x in self.variables]
        self.at_point = Enclosure([value, *limits], self.variables)
        self.on_box = Enclosure([value, *limits, *slopes, *jumps], self.variables)
        self.constraints = len(limits)
        used = value.free_symbols.union(*(limit.free_symbols for limit in limits))
        self.used = [x in used for x in self.variables]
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
        exact = dict(zip(self.variables, map(sympy.Rational, place), strict=True))
        return {symbol: chart.xreplace(exact) for symbol, chart in self.charts.items()}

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
        intervals = [Interval.between(*side) for side in sides]
        value, *rest = self.on_box(*intervals)
        limits, rest = rest[: self.constraints], rest[self.constraints :]
        if any(limit is not None and limit.sign < 0 for limit in limits):
            return
        slopes = [slope for slope in rest[: len(sides)] if slope is not None]
        if value is not None:
            ceiling = min(ceiling, upper(value.high))
        if ceiling <= self.best:
            return
        smooth = value is not None and None not in rest
        inside = _hold(limits)
        if smooth and inside and (face := tuple(map(_uphill, sides, slopes))) != sides:
            self.add(face, ceiling)
            return
        centre = _centre(sides)
        central = self._probe(centre)
        weights = [high - low for low, high in sides]
        if smooth and central is not None:
            for slope, interval, x in zip(slopes, intervals, centre, strict=True):
                central += slope * (interval - Interval.between(x, x))
            ceiling = min(ceiling, upper(central.high))
            steep = [upper(abs(slope).high) * w for slope, w in zip(slopes, weights, strict=True)]
            if inside and all(map(math.isfinite, steep)):
                weights = steep
        if ceiling > self.best:
            # Of equal boxes the newest goes first, so that a singular point is reached at once.
            entry = -ceiling, -next(self.order), sides, self._axis(sides, weights)
            heapq.heappush(self.queue, entry)

    def _probe(self, place: Sequence[float]) -> Interval | None:
        value, *limits = self.at_point(*(Interval.between(x, x) for x in place))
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


def _chart(
    x: Expression, low: Expression, high: Expression
) -> tuple[Expression, tuple[float, float]]:
    """The symbol in terms of a variable `x` whose ends are floats, so that none is rounded."""
    if not low <= high or low == sympy.oo or high == -sympy.oo:
        raise ValueError(f"The interval from {low} to {high} is empty.")
    if all(
        end.is_infinite or (abs(end) < _FARTHEST and sympy.Rational(float(end)) == end)
        for end in (low, high)
    ):
        return x, (float(low), float(high))
    if low.is_infinite or high.is_infinite:
        return (low + x if high.is_infinite else high - x), (0.0, math.inf)
    return low + (high - low) * x, (0.0, 1.0)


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


def _hold(limits: Sequence[Interval | None]) -> bool:
    return all(limit is not None and limit.low >= 0 for limit in limits)


def _uphill(side: tuple[float, float], slope: Interval) -> tuple[float, float]:
    """The end of a side where the expression is greatest, if it is monotone along it."""
    low, high = side
    if slope.low >= 0 and math.isfinite(high):
        return high, high
    return (low, low) if slope.high <= 0 and math.isfinite(low) else side
