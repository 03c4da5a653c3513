"""Signs from algebra: factors, coefficients, multiples of a fact, and functions of both sides."""

import math
from collections import defaultdict
from collections.abc import Iterator

from flint import fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import coefficient_of, factors, together
from riskbounds.checker.terms import ONE, ZERO, Term, add, exp, fresh, log, mul, number, substitute
from riskbounds.verify.proof.forms import (
    KINKS,
    End,
    as_power,
    atoms,
    coefficients,
    collected,
    complexity,
    ends,
    fraction,
    having,
    holds,
    ordered,
    parts,
)
from riskbounds.verify.proof.moves import Move, by_signs, cases, forgetting, settling
from riskbounds.verify.proof.samples import points


def factored(goal: Goal) -> Iterator[Move]:
    """Prove the sign of each factor, or split into cases where one changes sign."""
    known, sample = context(goal.facts), points(goal.facts)
    coefficient, found = factors(goal.term)
    if len(found) == 1 and found[0][1] == 1:
        return
    lemmas, form, scale = [], [], coefficient
    unknown = [p for p, count in found if not known.range(p).sign(goal.strict and count > 0)]
    signs = {p: known.range(p).sign(False) or sample.sign(p) for p, _ in found}
    odd = [p for p, count in found if count % 2 and not signs[p]]
    if len(odd) == 1 and len(sample.seen(odd[0])) < 2:
        signs[odd[0]] = math.prod(signs[p] or 1 for p, k in found if k % 2) * (
            1 if scale > 0 else -1
        )
    elif odd:
        yield cases(goal, min(odd, key=complexity))
        return
    for part, count in found:
        sign = signs[part] or 1
        form.append((signed := together(part * sign)) ** count)
        scale *= sign ** abs(count)
        if part in unknown and (count % 2 or (goal.strict and count > 0)):
            lemmas.append(Fact(signed, goal.strict and count > 0))
    yield by_signs(mul(scale, *form), lemmas).costing(0, final=len(lemmas) < 2)


def one_fact(goal: Goal) -> Iterator[Move]:
    """The term is a multiple of a fact, plus something that is evidently not negative."""
    known = context(goal.facts)
    mine = {rest: c for c, rest in map(coefficient_of, parts(goal.term, "add"))}
    for fact in goal.facts:
        theirs = map(coefficient_of, parts(fact.term, "add"))
        ratios = [mine[rest] / c for c, rest in theirs if rest in mine and rest is not ONE]
        for ratio in dict.fromkeys(ratios) if len(parts(fact.term, "add")) > 1 else ():
            if ratio > 0 and known.range(rest := together(goal.term - ratio * fact.term)).low >= 0:
                yield by_signs(add(ratio * fact.term, rest))


def eliminated(goal: Goal) -> Iterator[Move]:
    """Take away the multiple of a fact that cancels one of the term's functions."""
    for atom in reversed(atoms(goal.term)):
        yield from without(goal, as_power(atom)[0] if atom.op == "exp" else atom)


def without(goal: Goal, atom: Term) -> Iterator[Move]:
    known, sample = context(goal.facts), points(goal.facts)
    mine = coefficients(known.normal(goal.term), atom)
    for fact in reversed(goal.facts) if len(mine) == 2 else ():
        theirs = (
            coefficients(known.normal(fact.term), atom)
            if holds(known.normal(fact.term), atom)
            else []
        )
        if len(theirs) == 2 and -1 not in sample.seen(mine[1] / theirs[1]):
            weight = known.normal(mine[1] / theirs[1])
            rest = known.normal(goal.term - weight * fact.term)
            gains = goal.strict and fact.strict
            lemmas = Fact(weight, gains), Fact(rest, goal.strict and not gains)
            yield by_signs(add(weight * fact.term, rest), lemmas, {rest: forgetting(fact)})


def on_a_simplex(goal: Goal) -> Iterator[Move]:
    """Made homogeneous in weights ≥ 0 whose sum is at most 1, it has no negative coefficient."""
    known, (top, bottom) = context(goal.facts), fraction(goal.term)
    for fact in goal.facts if top.size < 2000 else ():
        weights = ordered(fact.term.variables)
        if not weights or together(fact.term + add(*weights)) is not ONE:
            continue
        if not all(known.shows(p) and coefficients(goal.term, p) for p in weights):
            continue
        if len(weights) == 1 and not (goal.strict or having(goal.term, *KINKS)):
            continue
        slack = fresh("real", "s", *goal.terms())
        degrees = {
            m: sum(int(as_power(f)[1]) for f in parts(m, "mul") if as_power(f)[0] in weights)
            for m in parts(top, "add")
        }
        most = max(degrees.values())
        if not 0 < most <= 4:
            continue
        even = together(add(*(m * add(slack, *weights) ** (most - k) for m, k in degrees.items())))
        groups = defaultdict(list)
        for factors_ in (parts(m, "mul") for m in parts(even, "add")):
            inside = [f for f in factors_ if as_power(f)[0] in (slack, *weights)]
            groups[mul(*inside)].append(mul(*(f for f in factors_ if f not in inside)))
        products = [substitute(key, {slack: fact.term}) for key in groups]
        values = [add(*group) / bottom for group in groups.values()]
        yield _weighted(goal, values, products, [])
        if goal.strict and most == 1 and len(values) > len(weights):
            yield _mean_of_positives([known.normal(each) for each in values], products)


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
        yield from (_expanded(goal, x, line, end) for end in limits)
        for low in (end for end in limits if end.side > 0):
            yield from (_bernstein(goal, x, line, low, high) for high in limits if high.side < 0)


def _evident_ends(goal: Goal, x: Term) -> list[End]:
    span, found = context(goal.facts).range(x), []
    for end, side, strict in (span.low, 1, span.open_low), (span.high, -1, span.open_high):
        if end.is_finite() and abs(end) < 100 and end.is_integer():
            point = number(end.unique_fmpz())
            found.append(End(point, side, strict, Fact((x - point) * side, strict)))
    return found


def _weighted(goal: Goal, weights: list[Term], products: list[Term], known: list[Fact]) -> Move:
    """Σ weight·product, where each product's sign follows from the `known` facts."""
    sample, normal = points(goal.facts), context(goal.facts).normal
    if any(-1 in sample.seen(weight) for weight in weights):
        return by_signs(ZERO - 1)
    weights = [normal(weight) for weight in weights]
    lemmas = [Fact(w, goal.strict and bool((sample.signs(w) > 0).all())) for w in weights]
    move = by_signs(add(*map(mul, weights, products)), [*known, *lemmas])
    return move.costing(int(max(weight.size for weight in weights) > 2 * goal.term.size + 20))


def _expanded(goal: Goal, x: Term, line: list[Term], end: End) -> Move:
    gap = (x - end.point) * end.side
    weights = [
        add(*(c * math.comb(k, j) * end.point ** (k - j) for k, c in enumerate(line) if k >= j))
        * end.side**j
        for j in range(len(line))
    ]
    return _weighted(goal, weights, [gap**j for j in range(len(line))], [Fact(gap, end.strict)])


def _bernstein(goal: Goal, x: Term, line: list[Term], low: End, high: End) -> Move:
    a, b, n = low.point, high.point, len(line) - 1
    if n > 12:
        return by_signs(ZERO - 1)
    weights = [
        add(
            *(
                c * math.comb(k, i) * math.comb(n - k, j - i) * b**i * a ** (k - i)
                for k, c in enumerate(line)
                for i in range(min(k, j) + 1)
            )
        )
        for j in range(n + 1)
    ]
    rise, fall, width = x - a, b - x, b - a
    products = [rise**j * fall ** (n - j) * width**-n for j in range(n + 1)]
    if not (points(goal.facts).signs(width) > 0).all():
        return settling(goal, width).costing(1)
    return _weighted(
        goal,
        weights,
        products,
        [Fact(rise, low.strict), Fact(fall, high.strict), Fact(width, True)],
    )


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


def both_sides(goal: Goal) -> Iterator[Move]:
    """Isolate a function, and take logarithms, powers or exponentials of both sides."""
    if fraction(goal.term)[1] is not ONE:
        return
    yield from _exponentials(goal)
    known, sample = context(goal.facts), points(goal.facts)
    outer = {f for monomial in parts(goal.term, "add") for f in parts(monomial, "mul")}
    options, seen = [], set()
    for atom in reversed(ordered(outer & {*atoms(goal.term)})):
        base, exponent = as_power(atom)
        if atom.op not in ("exp", "pow"):
            continue
        monomials = parts(goal.term, "add")
        inside = [
            m
            for m in monomials
            if any(
                f.op == atom.op and as_power(f)[0] is base and (f.op == "exp" or f.value.q > 1)
                for f in parts(m, "mul")
            )
        ]
        one, other = add(*inside), add(*(m for m in monomials if m not in inside))
        if other is ZERO or one in seen or other in seen or not (sign := sample.sign(one)):
            continue
        seen.add(one)
        b, a = (one, together(-other)) if sign > 0 else (other, together(-one))
        if -1 in sample.seen(a):
            options.append(cases(goal, a).costing(1))
            continue
        larger, smaller = (log(b), log(a)) if atom.op == "exp" else (b**exponent.q, a**exponent.q)
        move = Move("increasing", (larger, smaller))
        if atom.op == "pow":
            if len(monomials) > 30 or exponent.q > 12:
                continue
            after, before = complexity(known.normal(larger - smaller)), complexity(goal.term)
            # The root of a variable is better named than squared away.
            is_simpler = after[:2] < before[:2] and (bool(base.args) or after[2] <= before[2])
        else:
            is_simpler = len(monomials) == 2 or _is_steep(base, goal.term)
            if zero := next((side for side in (a, b) if sample.touches(side)), None):
                move = cases(goal, zero)
        options.append(move.costing(0 if is_simpler else 2))
    yield from sorted(options, key=lambda move: move.cost)


def _is_steep(base: Term, term: Term) -> bool:
    """Whether derivatives would never remove this exponential's own exponent."""
    exponent = base.args[0]
    curved = any(len(coefficients(exponent, x)) != 2 for x in exponent.variables)
    return curved and not any(
        atom.op in ("erfc", "log") and not holds(exponent, atom) for atom in atoms(term)
    )


def _exponentials(goal: Goal) -> Iterator[Move]:
    """Of a sum of logarithms with rational weights."""
    pairs = [coefficient_of(each) for each in parts(goal.term, "add")]
    logs = [c for c, rest in pairs if rest.op == "log"]
    moving = [rest for _, rest in pairs if rest.variables]
    if not logs or not moving or any(atoms(rest) and rest.op != "log" for rest in moving):
        return
    scale = math.lcm(*(int(c.q) for c in logs))
    if max(abs(c) for c in logs) * scale > 12:
        return
    b, a = (add(*(rest * (c * s * scale) for c, rest in pairs if c * s > 0)) for s in (1, -1))
    lemma = Fact(b - a, goal.strict)
    move = by_signs(
        lemma.term * fmpq(1, scale), [lemma], {lemma.term: Move("increasing", (exp(b), exp(a)))}
    )
    yield move.costing(0 if all(rest.op == "log" for rest in moving) else 2)


def termwise(goal: Goal) -> Iterator[Move]:
    """The terms that hold one variable, and the others, each have the sign."""
    if fraction(goal.term)[1] is not ONE:
        return
    for x in [*ordered(goal.term.variables), *atoms(goal.term)]:
        if (rest := collected(goal.term, x).get(ONE)) is not None:
            first = together(goal.term - rest)
            for strict in {goal.strict, False}:
                lemmas = Fact(first, strict), Fact(rest, goal.strict and not strict)
                yield by_signs(add(first, rest), lemmas)
