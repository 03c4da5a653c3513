"""Bound a sum or an integral by multiples of a simpler one, as the mean value theorem does."""

import contextlib
import itertools
import math
from collections.abc import Iterator

import numpy as np
from flint import arb, fmpq

from riskbounds.checker.calculus import Goal, between, derivative
from riskbounds.checker.context import context
from riskbounds.checker.limits import limit
from riskbounds.checker.polynomials import factors
from riskbounds.checker.terms import ONE, Term, exp, fresh, mul, number, opened, substitute
from riskbounds.checker.work import RejectedError
from riskbounds.verify.proof.moves import Move, Sequel, Then, by_signs
from riskbounds.verify.proof.primitives import by_polygamma, primitive
from riskbounds.verify.proof.samples import points
from riskbounds.verify.proof.tactics.bisection import simple

_MOST_FACTORS = 5


def bounded(goal: Goal, total: Term, then: Then) -> Iterator[Move]:
    """An integrand that is evidently bounded, whatever its formula does at an end."""
    t, inside = between(goal, total)
    body = opened(total.args[0], t)
    if context(inside.facts).range(body).ball().is_finite():
        yield from _sandwiched(goal, total, body, ONE, then)


def dominated(goal: Goal, total: Term, body: Term, then: Then) -> Iterator[Move]:
    """The body, in normal form, as a bounded factor times a weight whose total is known."""
    t, _ = between(goal, total)
    scale, found = factors(body)
    moving = [part**count for part, count in found if t in part.variables]
    fixed = [part**count for part, count in found if t not in part.variables]
    for count in range(len(moving)) if len(moving) <= _MOST_FACTORS else ():
        for chosen in itertools.combinations(moving, count):
            rest = mul(scale, *fixed, *(each for each in moving if each not in chosen))
            yield from _sandwiched(goal, total, rest, mul(*chosen), then)
    for weight in _scales(total, t):
        yield from _sandwiched(goal, total, body / weight, weight, then, may_guess=True)


def _scales(total: Term, t: Term) -> Iterator[Term]:
    """Weights that are integrable at an end, the smallest first."""
    _, low, high = total.args
    if total.op == "sum":
        yield from [t**-2] if high.op == "infinity" else []
    elif "infinity" in (low.op, high.op):
        if low.op != high.op:
            far = t if high.op == "infinity" else -t
            yield from (exp(-far), far**-2, far ** fmpq(-3, 2), far ** fmpq(-9, 8))
    else:
        yield ONE
        for order, gap in itertools.product((fmpq(1, 2), fmpq(7, 8)), (t - low, high - t)):
            yield gap**-order


def _sandwiched(
    goal: Goal, total: Term, factor: Term, weight: Term, then: Then, may_guess: bool = False
) -> Iterator[Move]:
    """Of factor·weight, by the factor's least and greatest values."""
    t, inside = between(goal, total)
    known, sign = context(inside.facts), points(inside.facts).sign(weight)
    is_sum = total.op == "sum"
    if not sign or (weight is ONE and total.args[2].op == "infinity"):
        return
    factor, weight = factor * sign, weight * sign
    extremes = [_extreme(goal, total, factor, side, may_guess) for side in (-1, 1)]
    if extremes[0] is None or extremes[1] is None:
        return
    normal = known.normal(weight)
    area = by_polygamma(known, normal, t) if is_sum else None
    if (area := area or primitive(known, normal, t, is_sum)) is None:
        return
    x = fresh("real", "x", total, t, *goal.terms())
    sides, hints = [], dict[Term, Sequel]()
    for side, extreme in zip((1, -1), extremes, strict=True):
        sides.append(mul(extreme, substitute(area, {t: x})))
        here = substitute(sides[-1], {x: t})
        rate = substitute(sides[-1], {x: t + 1}) - here if is_sum else derivative(here, t)
        if known.range(form := (factor - extreme) * side * weight).above_zero(False):
            hints[(opened(total.args[0], t) - rate) * side] = by_signs(form)
    yield Move("primitives", (total, x, *sides), then, hints)


def _extreme(goal: Goal, total: Term, factor: Term, side: int, may_guess: bool) -> Term | None:
    """A bound from above (side 1) or below: an evident number, or a limit at an end."""
    t, inside = between(goal, total)
    known, sample = context(inside.facts), points(inside.facts)
    span = known.range(factor * side)
    options = [rational(span.high, 1) * side] if span.high.is_finite() else []
    x = fresh("real", "x", total, t, *goal.terms())
    for end, inward in zip(total.args[1:], (1, -1), strict=True):
        if total.variables or not options:
            with contextlib.suppress(RejectedError):
                value = limit(context(goal.facts), substitute(factor, {t: x}), x, end, inward)
                options += [value] * (side not in sample.seen(factor - value))
    for option in options:
        if all(side not in sample.seen(option - other) for other in options):
            return option
    if options or not may_guess:
        return next(iter(options), None)
    return _guessed(sample.values(t), sample.values(factor) * side, side)


def _guessed(places: np.ndarray, values: np.ndarray, side: int) -> Term | None:
    """A number well beyond the values, unless they seem to grow without bound at an end."""
    values = values[np.argsort(places)]
    values = values[np.isfinite(values)]
    if not values.size or abs(values).max() > 4 * abs(values[4:-4:8]).max(initial=0):
        return None
    room = abs(values).max() + math.ulp(1)
    return simple(values.max() + room, room / 4) * side


def rational(ball: arb, side: int) -> Term:
    """A short number at the ball's edge, or just beyond it."""
    scaled = ((ball * side).upper() * 10**24).upper()
    whole = scaled.ceil().unique_fmpz() + (not scaled.is_integer())
    return number(fmpq(whole, 10**24) * side)
