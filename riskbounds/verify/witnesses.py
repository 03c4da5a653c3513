"""From a suspect point in floats to a simple exact one."""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_DOWN, Context, Decimal
from fractions import Fraction

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.numbers import meant, nearest_float
from riskbounds.expressions.terms import Scalar
from riskbounds.verify.branches import Branch
from riskbounds.verify.instance import Point
from riskbounds.verify.judging import Judgement, Outcome, judge
from riskbounds.verify.language.domains import Real
from riskbounds.verify.search import FloatSearch

_SIMPLEST = tuple(map(meant, (0, 1, -1, 2, -2, 0.5, -0.5)))
_SHRINKING_ATTEMPTS = 200


def exact_points(branch: Branch, place: Array, *, few: bool = False) -> list[Point]:
    """Exact points of the domain near `place`, the simplest first."""
    instance = branch.instance
    roundings = [
        tuple(_rounded(x, s, digits, inward) for x, s in zip(place, instance.sides, strict=True))
        for digits in ((2, 6, 17) if few else (1, 2, 3, 5, 8, 12, 17))
        for inward in (False, True)
    ]
    fractions = tuple(meant(Fraction(x).limit_denominator(60)) for x in place)
    points = {p: branch.completed(p) for p in dict.fromkeys(roundings + [fractions] * (not few))}
    found = list(points.values())
    if points[roundings[-1]] is None:
        # Rounding left the domain's curved boundary, so step back toward the centre.
        centre = instance.place(np.full((len(place), 1), 0.5))[:, 0]
        for share in (1e-2, 1e-5, 1e-10):
            moved = (place + share * (centre - place)).tolist()
            found.append(branch.completed([meant(Decimal(f"{x:.15g}")) for x in moved]))
    return [point for point in dict.fromkeys(found) if point is not None]


def in_floats(points: Sequence[Sequence[Node]]) -> Array:
    return np.array([[_float(x) for x in point] for point in points]).T


def shrink(search: FloatSearch, found: Judgement, seed: int) -> Judgement:
    """Replace each entry in turn by the simplest number with which the claim still fails."""
    branch, instance, attempts = search.branch, search.branch.instance, _SHRINKING_ATTEMPTS
    free = [i for i, x in enumerate(instance.variables) if x not in branch.formulas]
    for index in free * 2:
        before, entry, after = found.point[:index], found.point[index], found.point[index + 1 :]
        options = [x for x in _simpler(entry, instance.sides[index]) if _cost([x]) < _cost([entry])]
        nearby = [instance.mended([*before, option, *after]) for option in options]
        for near, _ in promising(search, nearby):
            point = branch.completed(near)
            if point is not None and _cost(point) < _cost(found.point):
                judgement, attempts = judge(instance, point, seed), attempts - 1
                if judgement.outcome is Outcome.FAILS:
                    found = judgement
                    break
        if attempts <= 0:
            break
    return found


def promising(search: FloatSearch, points: Sequence[Point]) -> Iterator[tuple[Point, bool]]:
    """The points where floats do not show that the claim holds, and whether they show it fails."""
    if points:
        scores = search.score(in_floats(points))
        for index in np.flatnonzero(~scores.satisfied).tolist():
            yield points[index], bool(scores.violated[index])


def _float(x: Node) -> float:
    return nearest_float(x.value) if x.op == "number" else float(Scalar(x))


def _rounded(x: float, side: Real, digits: int, inward: bool) -> Node:
    for end, near in (side.low, side.floats[0]), (side.high, side.floats[1]):
        if end in side.closed_ends and math.isclose(x, near, rel_tol=1e-15):
            return end
    return meant(Context(prec=digits, rounding=ROUND_DOWN if inward else None).plus(Decimal(x)))


def _simpler(entry: Node, side: Real) -> list[Node]:
    x = _float(entry)
    roundings = [_rounded(x, side, d, inward) for d in (1, 2, 3, 5, 8) for inward in (False, True)]
    milder = [math.copysign(10.0 ** round(math.log10(abs(x)) / k), x) for k in (1, 2, 4) if x]
    options = [
        *_SIMPLEST,
        *side.closed_ends,
        *roundings,
        *(meant(Decimal(f"{y:g}")) for y in milder),
    ]
    inside = (each for each in {*options} if side.floats[0] <= _float(each) <= side.floats[1])
    return sorted(inside, key=lambda option: (_cost([option]), _float(option)))


def _cost(point: Sequence[Node]) -> float:
    """Roughly, the digits that it takes to write the numbers down."""
    fractions = [x.value for x in point if x.op == "number"]
    digits = (math.log(abs(int(x.p)) + 1) + math.log(int(x.q)) + (x < 0) / 10 for x in fractions)
    return sum(digits) + 3 * (len(point) - len(fractions))
