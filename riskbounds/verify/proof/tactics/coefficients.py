"""A polynomial in one variable or in some weights, by the signs of its coefficients."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from flint import fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import factors, together
from riskbounds.checker.terms import ONE, Term, add, fresh, mul, number, substitute
from riskbounds.checker.work import require
from riskbounds.verify.proof.forms import (
    KINKS,
    End,
    as_power,
    atoms,
    coefficients,
    ends,
    fraction,
    having,
    ordered,
    parts,
)
from riskbounds.verify.proof.moves import Move, by_signs, cases, settling
from riskbounds.verify.proof.samples import points


def on_a_simplex(goal: Goal) -> Iterator[Move]:
    """Made homogeneous in weights ≥ 0 whose sum is at most 1, it has no negative coefficient."""
    known, (top, bottom) = context(goal.facts), fraction(goal.term)
    for fact in goal.facts if top.size < 2000 else ():
        weights = ordered(fact.term.variables)
        if not weights or together(fact.term + add(*weights)) is not ONE:
            continue
        if not all(known.shows(p) and coefficients(goal.term, p)[1:] for p in weights):
            continue
        if len(weights) == 1 and not (goal.strict or having(goal.term, *KINKS)):
            continue
        groups = _homogeneous(top, weights, fact.term)
        values = [each / bottom for each in groups.values()]
        yield from _weighted(goal, values, list(groups), [])
        if goal.strict and set(groups) == {*weights, fact.term}:
            yield _mean_of_positives([known.normal(each) for each in values], list(groups))


def _homogeneous(polynomial: Term, weights: list[Term], last: Term) -> dict[Term, Term]:
    """The coefficient of each product of the weights and the `last` one, which all sum to 1."""
    slack = fresh("real", "s", polynomial, last)

    def split(monomial: Term) -> tuple[list[Term], list[Term]]:
        inside = [f for f in parts(monomial, "mul") if as_power(f)[0] in (slack, *weights)]
        return inside, [f for f in parts(monomial, "mul") if f not in inside]

    degrees = {m: sum(as_power(f)[1] for f in split(m)[0]) for m in parts(polynomial, "add")}
    most = max(degrees.values())
    require(0 < most <= 4, "the degree is too high")
    even = together(add(*(m * add(slack, *weights) ** (most - k) for m, k in degrees.items())))
    groups = defaultdict(list)
    for inside, outside in map(split, parts(even, "add")):
        groups[substitute(mul(*inside), {slack: last})].append(mul(*outside))
    return {product: add(*group) for product, group in groups.items()}


def _mean_of_positives(values: list[Term], weights: list[Term]) -> Move:
    """A mean is no less than 1/Σ(1/value), whichever of its weights may be 0."""
    others = (add(*(v**-1 for j, v in enumerate(values) if j != i)) for i in range(len(values)))
    form = (1 + add(*map(mul, weights, values, others))) / add(*(v**-1 for v in values))
    return by_signs(form, [Fact(each, True) for each in values])


def by_coefficients(goal: Goal) -> Iterator[Move]:
    """As a polynomial in a variable or a function: complete the square, or expand at its ends."""
    bases = dict.fromkeys(as_power(a)[0] if a.op == "exp" else a for a in atoms(goal.term))
    options = [(x, coefficients(goal.term, x)) for x in [*ordered(goal.term.variables), *bases]]
    options.sort(key=lambda option: len(option[1]))
    for x, line in (option for option in options if len(option[1]) > 1):
        if len(line) == 3 and points(goal.facts).sign(line[2]) > 0:
            yield from _squared(goal, x, *line)
        limits = ends(goal.facts, x) or _evident_ends(goal, x)
        for end in limits:
            yield from _expanded(goal, x, line, end)
        for low, high in itertools.permutations(limits, 2):
            if low.side > high.side and len(line) <= 13:
                yield from _bernstein(goal, x, line, low, high)


def _evident_ends(goal: Goal, x: Term) -> list[End]:
    span, found = context(goal.facts).range(x), []
    for end, side, strict in (span.low, 1, span.open_low), (span.high, -1, span.open_high):
        if end.is_finite() and abs(end) < 100 and end.is_integer():
            point = number(end.unique_fmpz())
            found.append(End(point, side, strict, Fact((x - point) * side, strict)))
    return found


def _weighted(
    goal: Goal, weights: list[Term], products: list[Term], known: list[Fact]
) -> Iterator[Move]:
    """Σ weight·product, where each product's sign follows from the `known` facts."""
    sample, normal = points(goal.facts), context(goal.facts).normal
    if any(-1 in sample.seen(weight) for weight in weights):
        return
    weights = [normal(weight) for weight in weights]
    lemmas = [Fact(w, goal.strict and bool((sample.signs(w) > 0).all())) for w in weights]
    move = by_signs(add(*map(mul, weights, products)), [*known, *lemmas])
    yield move.costing(int(max(weight.size for weight in weights) > 2 * goal.term.size + 20))


def _expanded(goal: Goal, x: Term, line: list[Term], end: End) -> Iterator[Move]:
    gap = (x - end.point) * end.side
    weights = [
        add(*(c * math.comb(k, j) * end.point ** (k - j) for k, c in enumerate(line) if k >= j))
        * end.side**j
        for j in range(len(line))
    ]
    return _weighted(goal, weights, [gap**j for j in range(len(line))], [Fact(gap, end.strict)])


def _bernstein(goal: Goal, x: Term, line: list[Term], low: End, high: End) -> Iterator[Move]:
    """In the products (x − a)ʲ·(b − x)ⁿ⁻ʲ."""
    a, b, n = low.point, high.point, len(line) - 1
    rise, fall, width = x - a, b - x, b - a
    if not (points(goal.facts).signs(width) > 0).all():
        return iter([settling(goal, width).costing(1)])

    def weight(j: int) -> Term:
        pairs = ((k, i) for k in range(n + 1) for i in range(min(k, j) + 1))
        counts = ((k, i, math.comb(k, i) * math.comb(n - k, j - i)) for k, i in pairs)
        return add(*(mul(count, line[k], b**i, a ** (k - i)) for k, i, count in counts if count))

    products = [rise**j * fall ** (n - j) * width**-n for j in range(n + 1)]
    known = [Fact(rise, low.strict), Fact(fall, high.strict), Fact(width, True)]
    return _weighted(goal, [*map(weight, range(n + 1))], products, known)


def _squared(goal: Goal, x: Term, c: Term, b: Term, a: Term) -> Iterator[Move]:
    sample = points(goal.facts)
    if -1 in sample.seen(4 * a * c - b**2):
        return
    if sample.touches(a):
        yield cases(goal, a).costing(1)
        return
    rest = context(goal.facts).normal(4 * a * c - b**2)
    form = (together(2 * a * x + b) ** 2 + rest) / a * fmpq(1, 4)
    move = by_signs(form, [Fact(a, True), Fact(rest, goal.strict)])
    yield move.costing(int(sum(part.size for part, _ in factors(rest)[1]) > 2 * goal.term.size))
