"""Inequalities at a point whose mean is the goal."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from riskbounds.checker.calculus import Goal, derivative
from riskbounds.checker.context import Fact, context
from riskbounds.checker.means import normal
from riskbounds.checker.points import at, law_of, new_point, over
from riskbounds.checker.rules.laws import stand_ins
from riskbounds.checker.terms import (
    HALF,
    ONE,
    ZERO,
    Term,
    add,
    fresh,
    is_arithmetic,
    make,
    mul,
    substitute,
)
from riskbounds.checker.work import RejectedError
from riskbounds.verify.proof.forms import having
from riskbounds.verify.proof.general.consequences import weighted


def averaged(goal: Goal) -> Iterator[Fact]:
    """Means that equal the goal's term, and whose bodies may have its sign at every point."""
    for term in dict.fromkeys([goal.term, context(()).normal(normal(goal.term))]):
        yield from _averaged(goal.asking(term, goal.strict))


def _averaged(goal: Goal) -> Iterator[Fact]:
    means = [each for each in stand_ins(goal.term) if each.op == "mean"]
    for law in dict.fromkeys(map(law_of, means)):
        x = new_point(law, *goal.terms())
        if degree := _degree(goal.term, law):
            for body in _at_one_point(goal, x, [each for each in means if law_of(each) is law]):
                yield Fact(over("mean", x, body), goal.strict)
        if degree == 2:
            y = new_point(law, x, *goal.terms())
            one, other = (partial(at, point=point) for point in (x, y))
            body = _opened(goal.term, law, [one, other]) + _opened(goal.term, law, [other, one])
            yield Fact(over("mean", x, over("mean", y, body * HALF)), goal.strict)


def _at_one_point(goal: Goal, x: Term, means: Sequence[Term]) -> Iterator[Term]:
    """A density that all the means share has the mean 1, and so may multiply the rest too."""
    splits = {mean: weighted(at(mean, x), goal.facts) for mean in means}
    if len({weight for weight, _ in splits.values()}) > 1:
        splits = {mean: (ONE, at(mean, x)) for mean in means}
    weight, body = splits[means[0]][0], _opened(goal.term, x.args[0], [lambda m: splits[m][1]])
    yield mul(weight, body)
    # Jensen's way: take away a tangent at a mean, which is 0 on average.
    for mean in (each for each in means if each in stand_ins(body)):
        inner = splits[mean][1]
        with contextlib.suppress(RejectedError):
            if x not in (slope := _slope(body, inner, mean)).variables:
                yield mul(weight, body - slope * (inner - mean))


def _slope(body: Term, inner: Term, place: Term) -> Term:
    """In one of the body's parts, where that part is `place`."""
    slot = fresh("real", "slot", body)
    marked = substitute(body, {inner: slot})
    for kink in reversed([each for each in having(marked, "abs", "max") if slot in each.variables]):
        # At a kink, the slope of either side will do.
        a, b = (*kink.args, -kink.args[0])[:2]
        side = make("if", substitute(a - b, {slot: place}), ONE, ZERO)
        marked = substitute(marked, {kink: side * a + (1 - side) * b})
    names = stand_ins(marked)
    slope = derivative(substitute(marked, names), slot)
    return substitute(slope, {slot: place} | {x: term for term, x in names.items()})


def _degree(term: Term, law: Term) -> int:
    """As a polynomial in the means over a law."""
    if term.op == "mean":
        return law_of(term) is law
    if not is_arithmetic(term) or (term.op == "pow" and term.value < 1):
        return 0
    degrees = [_degree(each, law) for each in term.args]
    return max(degrees) if term.op == "add" else sum(degrees) * int(term.value or 1)


def _opened(term: Term, law: Term, readers: Sequence[Callable[[Term], Term]]) -> Term:
    """With the first means of each product read at a point, each by the next of the readers."""
    if not (_degree(term, law) and readers):
        return term
    if term.op == "add":
        return add(*(_opened(each, law, readers) for each in term.args))
    if term.op == "mean":
        return readers[0](term)
    found = []
    for factor in term.args * int(term.value or 1):
        count = _degree(factor, law)
        found.append(_opened(factor, law, readers[:count]))
        readers = readers[count:]
    return mul(*found)
