"""Interval arithmetic on smaller and smaller boxes, for a goal that holds with room to spare."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.ranges import Range
from riskbounds.checker.rules.numerics import Box, enclosure, halves, settles, whole_box
from riskbounds.checker.terms import Term, number
from riskbounds.verify.proof.forms import atoms, is_opaque
from riskbounds.verify.proof.moves import Move
from riskbounds.verify.proof.samples import points


def as_written(goal: Goal) -> Iterator[Move]:
    """The error of an approximation is smooth, and far shorter before it is expanded."""
    if goal.term.size > 24 and _is_on_a_segment(goal) and atoms(goal.term):
        gaps = points(goal.facts).values(goal.term)
        gaps = gaps[np.isfinite(gaps)]
        # A bound that is attained at an end needs derivatives, and boxes would never settle it.
        if gaps.size and gaps.min() > 3e-4 * gaps.max():
            yield from _bisected(goal, 200, room=0)


def briefly(goal: Goal) -> Iterator[Move]:
    if _is_on_a_segment(goal):
        yield from _bisected(goal, 60)


def _is_on_a_segment(goal: Goal) -> bool:
    return len(goal.term.variables) == 1 and all(
        side.ball().is_finite() for side in whole_box(goal).values()
    )


def at_length(goal: Goal) -> Iterator[Move]:
    yield from _bisected(goal, 40_000 // (goal.term.size + 10), by_taylor=False)


def _bisected(goal: Goal, most: int, room: float = 1e-9, by_taylor: bool = True) -> Iterator[Move]:
    """Taylor models save cuts where terms cancel, and elsewhere only make each piece dearer."""
    box = whole_box(goal)
    if not 0 < len(box) <= 4 or is_opaque(goal.term):
        return
    value, scale = points(goal.facts).rough(goal.term)
    if (value < room * scale).any():
        return
    cuts: list[tuple[Term, ...]] = []
    pieces = [(box, 0)]
    while pieces:
        piece, depth = pieces.pop()
        if settles(goal, piece, by_taylor):
            cuts.append(())
            continue
        if len(cuts) > most or depth > 8 + 8 * len(box):
            return
        x = _widest(goal, piece, depth)
        cuts.append((x, _middle(piece[x])))
        pieces += [(half, depth + 1) for half in reversed(halves(piece, *cuts[-1]))]
    yield Move("bisect", (tuple(cuts),))


def _widest(goal: Goal, box: Box, depth: int) -> Term:
    """Mostly the variable whose width costs most, and otherwise each in turn."""

    def width_without(x: Term) -> float:
        low, high = halves(box, x, _middle(box[x]))
        span = enclosure(goal.term, box | {x: low[x] & high[x]})
        return float(span.high) - float(span.low)

    if (
        len(box) > 1
        and depth % 3
        and math.isfinite(width_without(best := min(box, key=width_without)))
    ):
        return best
    return list(box)[depth // 3 % len(box) if depth % 3 == 0 else depth % len(box)]


def _middle(side: Range) -> Term:
    low, high = float(side.low), float(side.high)
    if math.isinf(low) or math.isinf(high):
        end = 0 if low < 0 < high else 2 * low + 1 if math.isinf(high) else 2 * high - 1
        return simple(end, 1)
    if 0 < 16 * low < high:
        return simple(math.sqrt(low * high), low)
    return simple((low + high) / 2, (high - low) / 8)


def simple(value: float, tolerance: float) -> Term:
    """A short binary fraction near the value."""
    unit = Fraction(2) ** math.floor(math.log2(max(tolerance, 1e-300)))
    near = round(Fraction(value) / unit) * unit
    return number(fmpq(near.numerator, near.denominator))
