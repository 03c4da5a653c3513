"""From a suspect point in floats to a simple exact one, judged without rounding."""

import enum
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from fractions import Fraction

import numpy as np
import sympy

from riskbounds.core.balls import precision
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import Interval, UndefinedError
from riskbounds.verify.evaluation.exact import Exact
from riskbounds.verify.evaluation.opaque import (
    UnknownError,
    UnsettledError,
    infinite_sign,
    interval,
)
from riskbounds.verify.instance import Instance, Point
from riskbounds.verify.language.domains import Real
from riskbounds.verify.language.relations import Relation
from riskbounds.verify.search import Search

_SIMPLEST = tuple(map(sympy.S, (0, 1, -1, 2, -2, "1/2", "-1/2")))
_SHRINKING_ATTEMPTS = 200
_TIE = 1e-5


class Outcome(enum.Enum):
    FAILS = enum.auto()
    HOLDS = enum.auto()
    TIED = enum.auto()
    """The enclosures of the two sides overlap."""
    EXCLUDED = enum.auto()
    """The point is not known to meet the assumptions."""
    UNDEFINED = enum.auto()
    UNKNOWN = enum.auto()
    """Some term has no rigorous enclosure."""
    BLURRED = enum.auto()
    """The enclosures overlap, and are too wide for that to be a tie."""
    UNSETTLED = enum.auto()
    """An integral, a series or a limit may have no finite value."""


_FAULTS: dict[type, Outcome] = {UnknownError: Outcome.UNKNOWN, UnsettledError: Outcome.UNSETTLED}


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    point: Point
    detail: str = ""


def judge(instance: Instance, point: Point, seed: int) -> Judgement:
    """The claim at one point, in fractions and balls, with more bits if they are needed."""
    if not instance.contains(point):
        return Judgement(Outcome.EXCLUDED, point)
    for bits in (192,) if instance.routines else (192, 2048):
        with precision(bits):
            judgement = _judged(instance, point, seed)
        if judgement.outcome not in (Outcome.TIED, Outcome.BLURRED, Outcome.UNDEFINED):
            break
    return judgement


def exact_points(instance: Instance, place: Array, *, few: bool = False) -> list[Point]:
    """Exact points of the domain near `place`, the simplest first."""
    roundings = [
        [_rounded(x, side, digits, inward) for x, side in zip(place, instance.sides, strict=True)]
        for digits in ((2, 6, 17) if few else (1, 2, 3, 5, 8, 12, 17))
        for inward in (False, True)
    ]
    fractions = [sympy.Rational(Fraction(x).limit_denominator(60)) for x in place]
    points = dict.fromkeys(map(instance.mended, roundings if few else [*roundings, fractions]))
    inside = [point for point in points if instance.contains(point)]
    if instance.mended(roundings[-1]) not in inside:
        # Rounding left the domain's curved boundary, so step back toward the centre.
        centre = instance.place(np.full((len(place), 1), 0.5))[:, 0]
        for share in (1e-2, 1e-5, 1e-10):
            moved = (place + share * (centre - place)).tolist()
            point = instance.mended([sympy.Rational(f"{x:.15g}") for x in moved])
            inside += [point] * instance.contains(point)
    return inside


def shrink(instance: Instance, search: Search, found: Judgement, seed: int) -> Judgement:
    """Replace each entry in turn by the simplest number with which the claim still fails."""
    attempts = _SHRINKING_ATTEMPTS
    for index in [*range(len(instance.symbols))] * 2:
        before, entry, after = found.point[:index], found.point[index], found.point[index + 1 :]
        options = _simpler(entry, instance.sides[index])
        points = [instance.mended([*before, option, *after]) for option in options]
        points = [
            point
            for point in points
            if _cost(point) < _cost(found.point) and instance.contains(point)
        ]
        for point, _ in promising(search, points):
            judgement, attempts = judge(instance, point, seed), attempts - 1
            if judgement.outcome is Outcome.FAILS:
                found = judgement
                break
        if attempts <= 0:
            break
    return found


def promising(search: Search, points: Sequence[Point]) -> Iterator[tuple[Point, bool]]:
    """The points where floats do not show that the claim holds, and whether they show it fails."""
    if points:
        scores = search.score(np.array(points, dtype=float).T)
        for index in np.flatnonzero(~scores.satisfied).tolist():
            yield points[index], bool(scores.violated[index])


def _judged(instance: Instance, point: Point, seed: int) -> Judgement:
    exact = Exact(dict(zip(instance.symbols, point, strict=True)), seed)
    try:
        if not all(_decided(each, exact) for each in instance.computed.assumptions):
            return Judgement(Outcome.EXCLUDED, point)
    except UnknownError as error:
        return Judgement(Outcome.UNKNOWN, point, str(error))
    except UndefinedError:
        return Judgement(Outcome.EXCLUDED, point)
    result = Judgement(Outcome.HOLDS, point)
    for relation in instance.computed.conclusions:
        try:
            holds = _decided(relation, exact)
        except UndefinedError as error:
            result = Judgement(_FAULTS.get(type(error), Outcome.UNDEFINED), point, str(error))
            continue
        if holds is False:
            return Judgement(Outcome.FAILS, point, _failure(relation, exact))
        if holds is None and result.outcome in (Outcome.HOLDS, Outcome.TIED):
            result = _overlap(relation, exact, instance, point)
    return result


def _decided(relation: Relation, exact: Exact) -> bool | None:
    sign = exact.sign(relation.left, relation.right)
    return None if sign is None else relation.allows(sign)


def _overlap(relation: Relation, exact: Exact, instance: Instance, point: Point) -> Judgement:
    """Enclosures that overlap are a tie if they are narrow, or as narrow as sampling allows."""
    sides = [interval(exact(each)) for each in (relation.left, relation.right)]
    if any(r.may_diverge for r in instance.routines) and not all(side.bounded for side in sides):
        return Judgement(Outcome.UNSETTLED, point, "a side may be infinite")
    narrow = all(side.high - side.low <= _TIE * (1 + abs(side).low) for side in sides)
    if narrow or any(routine.proviso for routine in instance.routines):
        return Judgement(Outcome.TIED, point)
    return Judgement(Outcome.BLURRED, point, "a side could not be enclosed closely enough")


def _failure(relation: Relation, exact: Exact) -> str:
    """The two sides, with as many digits as it takes to tell them apart."""
    left, right = (interval(exact(side)) for side in (relation.left, relation.right))
    tied = exact.sign(relation.left, relation.right) in (0, None)
    below = bool(left.high < right.low)
    for digits in (6, 8, 12, 24, 48):
        shown = [_spelled(left, digits, above=not below), _spelled(right, digits, above=below)]
        if shown[0] != shown[1] or tied:
            break
    if isinstance(relation.written, tuple) and relation.sign != "=":
        return f"the difference of the sides has the eigenvalue {shown[1]}"
    if isinstance(relation.written, sympy.Basic):
        return "the condition is false"
    return f"{shown[0]} {relation.sign} {shown[1]} is false"


def _spelled(side: Interval, digits: int, *, above: bool) -> str:
    """A side's value, or if its digits are not all known, the end that faces the other side."""
    if infinite_sign(side):
        return "∞" if side.sign > 0 else "-∞"
    end = side.low if above else side.high
    low, high = (_trimmed(each.str(digits, radius=False)) for each in (side.low, side.high))
    if low == high or side.high - side.low < 1e-9 * abs(end):
        return _trimmed(side.ball().mid().str(digits, radius=False))
    if not side.sign and side.high - side.low < 1e-12:
        return "0"
    return f"(at least {low})" if above else f"(at most {high})"


def _trimmed(number: str) -> str:
    digits, mark, exponent = number.partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + exponent


def _rounded(x: float, side: Real, digits: int, inward: bool) -> Expression:
    for end in side.closed_ends:
        if math.isclose(x, float(end), rel_tol=1e-15):
            return end
    context = Context(prec=digits, rounding=ROUND_DOWN if inward else None)
    return sympy.Rational(*context.plus(Decimal(x)).as_integer_ratio())


def _simpler(entry: Expression, side: Real) -> list[Expression]:
    x = float(entry)
    roundings = [_rounded(x, side, d, inward) for d in (1, 2, 3, 5, 8) for inward in (False, True)]
    milder = [math.copysign(10.0 ** round(math.log10(abs(x)) / k), x) for k in (1, 2, 4) if x]
    options = {
        *_SIMPLEST,
        *side.closed_ends,
        *roundings,
        *(sympy.Rational(f"{y:g}") for y in milder),
    }
    return sorted(options, key=lambda option: (_cost([option]), float(option)))


def _cost(point: Point) -> float:
    """Roughly, the digits that it takes to write the numbers down."""
    return sum(
        math.log(abs(x.p) + 1) + math.log(x.q) + (x.p < 0) / 10 if x.is_Rational else 3
        for x in point
    )
