"""Sums and integrals: closed forms, induction, comparison with an integral, and quadrature."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator

from flint import fmpq

from riskbounds.checker.calculus import Goal, between, defined, derivative
from riskbounds.checker.context import context
from riskbounds.checker.ranges import exactly
from riskbounds.checker.rules.numerics import enclosure, integrated
from riskbounds.checker.terms import (
    BINDERS,
    HALF,
    INFINITY,
    MINUS_INFINITY,
    ONE,
    PI,
    ZERO,
    Term,
    exp,
    fresh,
    make,
    number,
    opened,
    substitute,
)
from riskbounds.checker.work import RejectedError
from riskbounds.verify.proof.forms import (
    KINKS,
    atoms,
    coefficients,
    ends,
    fraction,
    having,
    holds,
    ordered,
    parts,
    roots,
)
from riskbounds.verify.proof.moves import EVIDENT, Move, Then, cases, settling
from riskbounds.verify.proof.primitives import primitive
from riskbounds.verify.proof.samples import points
from riskbounds.verify.proof.tactics import majorants, series
from riskbounds.verify.proof.tactics.algebra import factored, without
from riskbounds.verify.proof.tactics.discrete import generalised
from riskbounds.verify.proof.tactics.majorants import rational
from riskbounds.verify.proof.tactics.sides import both_sides

_TAIL, _NEAR = 14, fmpq(1, 2**24)
"""Arb stops at this point of a light tail, and this near to a singular end or to 1/∞."""


def converging(goal: Goal) -> Iterator[Move]:
    """A sum or an integral exists if it is proper, or lies between two that do."""
    if goal.term.op == "exists":
        total = goal.term.args[0]
        if total.op == "integral" and all(end.op != "infinity" for end in total.args[1:]):
            yield Move("proper")
            yield from majorants.bounded(goal, total, lambda each: EVIDENT)
        yield from _bounds(goal, total, lambda each: EVIDENT)


def estimated(goal: Goal) -> Iterator[Move]:
    """Put a value or a bound in the place of a sum or an integral."""
    for total in having(goal.term, *BINDERS)[-1:]:
        is_product = any(holds(each, total) for each in having(goal.term, "exp"))
        if is_product and len(parts(fraction(goal.term)[0], "add")) == 2:
            # A product is better compared by its logarithm.
            yield from itertools.chain(factored(goal), both_sides(goal))
        yield from without(goal, total)
        yield from series.remainders(goal, total)
        bounds = _bounds(goal, total, functools.partial(_used, total))
        first = next(bounds, None)
        exact = [first] if first and not first.cost else []
        yield from [*exact, *_inductions(goal, total), *([first] if first and not exact else [])]
        yield from bounds


def _used(total: Term, goal: Goal) -> Move:
    """The last two facts bound the total from below and from above."""
    known = context(goal.facts)
    low, high = known.normal(total - goal.facts[-2].term), known.normal(total + goal.facts[-1].term)
    if low is high:
        return Move("replace", (total, low))
    named = generalised(goal, {total: fresh("real", "y", *goal.terms())})
    return next(without(goal, total), named)


def _inductions(goal: Goal, total: Term) -> Iterator[Move]:
    """On the upper end of a sum. The step splits off the last term of each sum."""
    if total.op != "sum" or any(having(fact.term, *BINDERS) for fact in goal.facts):
        return
    for n in ordered(total.args[2].variables - total.args[0].variables):
        for end in (end for end in ends(goal.facts, n) if end.side > 0):
            sums = [each for each in having(goal.term, "sum") if n in each.args[2].variables]
            yield Move("induction", (n, end.point), _peeling(sums, n))


def _peeling(sums: list[Term], n: Term) -> Callable[[Goal], Move | None]:
    def move(goal: Goal) -> Move | None:
        if not sums:
            return None
        body, _, high = sums[0].args
        longer = substitute(sums[0], {n: n + 1})
        shorter = make("sum", longer.args[0], longer.args[1], high)
        value = shorter + make("sum", body, high + 1, longer.args[2])
        return Move(
            "split", (longer, high), Move("replace", (longer, value), _peeling(sums[1:], n))
        )

    return move


def _bounds(goal: Goal, total: Term, then: Then) -> Iterator[Move]:
    """Moves that add facts about the total, and go on as told. Exact ones are free."""
    known, sample = context(goal.facts), points(goal.facts)
    _, low, high = total.args
    is_sum = total.op == "sum"
    if "infinity" not in (low.op, high.op):
        length = high - low + int(is_sum)
        if -1 in sample.seen(length) or (not is_sum and (sample.signs(length) == 0).any()):
            yield cases(goal, length)
            return
    t, inside = between(goal, total)
    there, x = context(inside.facts), fresh("real", "x", total, t, *goal.terms())
    body = there.normal(opened(total.args[0], t))
    for kink in having(body, *KINKS)[:1]:
        yield from _at_kink(goal, inside, total, kink, t, then)
        return
    if not is_sum and not total.variables and _has_room(goal, total, body, t):
        yield from _by_quadrature(goal, total, body, t, then)
    exact = primitive(there, body, t, is_sum)
    if exact is not None:
        exact = substitute(exact, {t: x})
        for divisor in (each.args[0] for each in having(exact, "pow") if each.value < 0):
            if x not in divisor.variables and not known.sign(divisor, strict=True):
                yield settling(goal, divisor)
                return
        for rate in _decays(goal, total, body, t):
            yield settling(goal, rate)
            return
        yield Move("primitives", (total, x, exact, exact), then)
    cost = int(exact is not None)
    if not is_sum and not total.variables:
        yield from (move.costing(cost) for move in _by_quadrature(goal, total, body, t, then))
    elif exact is None:
        if is_sum:
            yield from series.bounds(goal, total, body, t, x, then)
        elif low is MINUS_INFINITY and high is INFINITY:
            yield from _by_parabolas(goal, total, x, then)
        yield from (move.costing(1) for move in majorants.dominated(goal, total, body, then))


def _decays(goal: Goal, total: Term, body: Term, t: Term) -> Iterator[Term]:
    """Rates of exponential decay whose sign a limit needs, and that is not yet evident."""
    known = context(goal.facts)
    for each in (
        having(body, "exp") if INFINITY in total.args or MINUS_INFINITY in total.args else ()
    ):
        rate = coefficients(each.args[0], t)[-1:]
        if (
            len(having(body, "exp")) == 1
            and rate
            and t in each.variables
            and not known.sign(rate[0], True)
        ):
            yield rate[0]


def _at_kink(
    goal: Goal, inside: Goal, total: Term, kink: Term, t: Term, then: Then
) -> Iterator[Move]:
    known, sample = context(goal.facts), points(goal.facts)
    test = kink.args[0] - kink.args[1] if kink.op == "max" else kink.args[0]
    if t not in test.variables:
        yield cases(goal, test)
    elif total.op == "sum" and known.equal(substitute(test, {t: total.args[1]}), ZERO):
        yield Move("split", (total, total.args[1]), then)
    for root in roots(context(inside.facts), test, t) if total.op == "integral" else ():
        if len(points(inside.facts).seen(t - root)) < 2 and len(coefficients(test, t)) != 2:
            continue
        cut = known.normal(root)
        for gap in (cut - end for end in total.args[1:] if end.op != "infinity"):
            if len(sample.seen(gap)) == 2:
                yield cases(goal, gap)
                return
        if not any(known.equal(cut, end) for end in total.args[1:] if end.op != "infinity"):
            yield Move("split", (total, cut), then)


def _by_parabolas(goal: Goal, total: Term, x: Term, then: Then) -> Iterator[Move]:
    """A Gaussian mean lies between those of two parabolas that touch its function at the centre."""
    known, density = context(goal.facts), exp(x**2 * -HALF)
    g = known.normal(opened(total.args[0], x) / density)
    tangent = substitute(g, {x: ZERO}) + substitute(derivative(g, x), {x: ZERO}) * x
    slopes = [coefficients(each.args[0], x)[1:] for each in atoms(g)]
    spread = next((line[0] ** 2 for line in slopes if len(line) == 1), ONE) * (2 * PI) ** -HALF
    sides = []
    for side in -1, 1:
        bends = [spread * (side * c) for c in (0, fmpq(1, 8), HALF, 2)]
        parabolas = (tangent + bend * x**2 for bend in bends)
        fitting = (each for each in parabolas if side not in points(goal.facts).seen(g - each))
        if (parabola := next(fitting, None)) is None:
            return
        sides.append(primitive(known, known.normal(parabola * density), x, is_sum=False))
    if None not in sides:
        yield Move("primitives", (total, x, *sides), then)


def _by_quadrature(goal: Goal, total: Term, body: Term, t: Term, then: Then) -> Iterator[Move]:
    """Arb, away from the singular ends. Next to one of those, a simpler integrand bounds it."""
    _, low, high = total.args
    known = context(goal.facts)
    sides = [(1, high, low), (-1, low, high)]
    sides = [each for each in sides if _is_singular(goal, body, t, each[1])]
    if not sides:
        value = integrated(total)
        if value.is_finite():
            yield Move("quadrature", (total, rational(value, -1), rational(value, 1)), then)
        return
    side, end, other = min(sides, key=lambda each: each[1].op != "infinity")
    if end.op != "infinity":
        if not known.shows(_NEAR - (high - low)):
            yield Move("split", (total, known.normal(end - _NEAR * side)), then)
            return
    elif other.op == "infinity" or not known.shows(other * side - _TAIL):
        yield Move("split", (total, number(side * _TAIL)), then)
        return
    elif not known.shows(other * side - 1 / _NEAR):
        x = fresh("real", "x", total, t, *goal.terms())
        height = enclosure(2 * make("abs", opened(total.args[0], other)), {}).high
        for rate in fmpq(1), HALF, fmpq(1, 8):
            tail = rational(height, 1) * exp((other - x) * (side * rate)) * (side / rate)
            yield Move("primitives", (total, x, tail, -tail), then)
        yield Move("split", (total, number(side / _NEAR)), then)
        return
    yield from majorants.dominated(goal, total, body, then)


def _has_room(goal: Goal, total: Term, body: Term, t: Term) -> bool:
    """Whether Arb's value settles the goal, so that no antiderivative need be sought."""
    if goal.term.variables or any(_is_singular(goal, body, t, end) for end in total.args[1:]):
        return False
    with contextlib.suppress(RejectedError):
        return enclosure(goal.term, {total: exactly(integrated(total))}).above_zero(True)
    return False


def _is_singular(goal: Goal, body: Term, t: Term, end: Term) -> bool:
    if end.op == "infinity":
        return True
    conditions = defined(goal.asking(ZERO), substitute(body, {t: end}))
    return not all(context(each.facts).shows(each.term, each.strict) for each in conditions)
