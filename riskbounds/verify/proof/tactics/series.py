"""Sums with no closed form: power series, the ratio test, and comparison with an integral."""

import contextlib
from collections.abc import Iterator
from functools import partial

from riskbounds.checker.calculus import Goal, between
from riskbounds.checker.context import Context, Fact, context
from riskbounds.checker.limits import limit
from riskbounds.checker.polynomials import factors
from riskbounds.checker.rules.totals import maclaurin
from riskbounds.checker.terms import (
    HALF,
    INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    exp,
    fresh,
    log,
    make,
    mul,
    number,
    opened,
    substitute,
)
from riskbounds.checker.work import RejectedError
from riskbounds.verify.proof.forms import KINKS, having, is_opaque, powers
from riskbounds.verify.proof.moves import Move, Then, cases, forgetting
from riskbounds.verify.proof.primitives import by_polygamma, primitive
from riskbounds.verify.proof.samples import points

_UNITS = exp(ONE), log(ZERO), *(make(op, ONE) for op in ("atan", "sin", "cos"))
"""Each function at the u whose power in the ratio of its terms is 1."""


def remainders(goal: Goal, total: Term) -> Iterator[Move]:
    """The head of a known function's series is that function, less a multiple of the next term.

    If that is too rough, less the tail, which is then bounded as any series is.
    """
    if total.op != "sum":
        return
    body, low, high = total.args
    share = fresh("real", "θ", total, *goal.terms())
    for function, scale in _functions(goal, total):
        if high is INFINITY:
            arguments = make("sum", body, low, low - 1), function, scale, share
            yield Move("power_series", arguments, Move("replace", (total, scale * function)))
            return
        for cost, is_sharp in enumerate((False, True)):
            then = partial(_less_tail, total, is_sharp)
            yield Move("power_series", (total, function, scale, share), then, cost=cost)
        return
    if low.op == "number" and 0 < low.value < 4:
        whole, first = make("sum", body, ZERO, high), make("sum", body, ZERO, low - 1)
        if any(_functions(goal, whole)):
            yield Move("split", (whole, low - 1), Move("replace", (total, whole - first)))


def _functions(goal: Goal, total: Term) -> Iterator[tuple[Term, Term]]:
    """f(u) and a scale, if the goal speaks of f, and the terms' ratio is that in its series."""
    k, inside = between(goal, total)
    known, j = context(inside.facts), k - total.args[1]
    units = [unit for unit in _UNITS if having(goal.term, unit.op)]
    body = known.normal(opened(total.args[0], k)) if units else ZERO
    if body is ZERO or having(body, *KINKS) or is_opaque(body):
        return
    ratio = known.normal(substitute(body, {k: k + 1}) / body)
    for unit in units:
        power = known.normal(ratio / maclaurin(unit, j)[1])
        if k not in power.variables:
            u = {"exp": power, "log": 1 - power}.get(unit.op, power**HALF)
            function = make(unit.op, known.normal(u))
            first = opened(total.args[0], total.args[1])
            if any(each.variables == function.variables for each in having(goal.term, unit.op)):
                yield function, context(goal.facts).normal(first / maclaurin(function, j)[0])


def _less_tail(head: Term, is_sharp: bool, goal: Goal) -> Move:
    """The last six facts are two bounds on the share, the head's value, and the tail's."""
    known = context(goal.facts)
    value = head - goal.facts[-4].term + (ZERO if is_sharp else goal.facts[-2].term)

    def without_sums(each: Goal) -> Move:
        return forgetting(*each.facts[-6 if is_sharp else -4 :])(each)

    return Move("replace", (head, known.normal(value)), without_sums)


def bounds(goal: Goal, total: Term, body: Term, k: Term, x: Term, then: Then) -> Iterator[Move]:
    """The series of exp; or a comparison, perhaps after the first terms."""
    known = context(between(goal, total)[1].facts)
    _, low, high = total.args
    if high is INFINITY:
        rate = known.normal(substitute(body, {k: k + 1}) / body * (k - low + 1))
        if k not in rate.variables:
            yield Move("exponential_series", (total, substitute(body, {k: low}), rate), then)
    real = substitute(body, {k: x})
    options = [*_by_ratios(goal, total, body, k, x)]
    area = primitive(context((*goal.facts, Fact(x - low))), real, x, is_sum=False)
    if area is not None:
        ahead, middle, behind = (substitute(area, {x: x - s}) for s in (ZERO, number(HALF), ONE))
        options += [(ahead, behind), (behind, ahead), (ahead, middle), (middle, ahead)]
    if (exact := by_polygamma(known, real, x)) is not None:
        options.insert(0 if having(goal.term, "psi") else len(options), (exact, exact))
    for lower, upper in options:
        yield Move("primitives", (total, x, lower, upper), then, cost=1)
    if low.op == "number" and low.value < 12:
        for count in (1, 4) if total.variables else (1, 4, 24):
            cut = low + (count - 1)
            yield (
                Move("split", (total, cut), then, cost=1)
                if high is INFINITY or known.shows(high - cut)
                else cases(goal, high - cut).costing(2)
            )
    if high is not INFINITY:
        first, last = (substitute(body, {k: end}) * x for end in (low, high))
        for lower, upper in (first, last), (last, first):
            yield Move("primitives", (total, x, lower, upper), then, cost=1)


def _by_ratios(
    goal: Goal, total: Term, body: Term, k: Term, x: Term
) -> Iterator[tuple[Term, Term]]:
    """Telescoping bounds, for terms that alternate and shrink, or that shrink geometrically."""
    inside = between(goal, total)[1]
    known, sample = context(inside.facts), points(inside.facts)
    scale, found = factors(body)
    waves = [f**count for f, count in found if f.op in ("sin", "cos") and k in f.variables]
    size = mul(scale, *(f**count for f, count in found if f**count not in waves))
    if not (sign := sample.sign(size)):
        return
    size = substitute(_with_one_exponential(size * sign), {k: x})
    here = size * sign * substitute(mul(*waves), {k: x})
    if waves and known.equal(substitute(mul(*waves), {k: k + 1}), -mul(*waves)):
        yield (size - here) * HALF, (-size - here) * HALF
    ratio = known.normal(substitute(substitute(size, {x: x + 1}) / size, {x: k}))
    for rate in _rates(context(goal.facts), substitute(ratio, {k: x}), x, total.args[1]):
        if 1 not in sample.seen(ratio - rate) and (sample.signs(1 - rate) > 0).mean() > 0.9:
            most = -size / (1 - rate)
            least = -most if waves else -size if total.args[2] is INFINITY else ZERO
            yield (least, most) if sign > 0 or waves else (-most, -least)


def _with_one_exponential(product: Term) -> Term:
    """A limit is evident only from the sum of the exponents."""
    found = list(powers(product))
    exponent = add(*(f.args[0] * count for f, count in found if f.op == "exp"))
    return mul(exp(exponent), *(f**count for f, count in found if f.op != "exp"))


def _rates(known: Context, ratio: Term, x: Term, low: Term) -> Iterator[Term]:
    """A monotone ratio is greatest at the first term or in the limit."""
    with contextlib.suppress(RejectedError):
        yield known.normal(substitute(ratio, {x: low}))
        yield limit(known, ratio, x, INFINITY, -1)
