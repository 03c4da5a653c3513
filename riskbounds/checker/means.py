"""The normal form of means, from the inside out. It uses no facts, so it is the same in every goal.

    linear      E(c·g + h) = c·E g + E h and E 1 = 1, where c does not hold the point
    swap        Eₓ a(x)·E_y h = E_y Eₓ a(x)·h, where y's law does not hold x

Below S is a sample of n draws from D, Ê is the mean over its entries, and g and h do not hold S.

    unbiased    E_S Ê g = E_D g
    covariance  E_S Ê g·Ê h = E g·E h + (E gh − E g·E h)/n
    product     E_S exp(Ê g) = exp(n·log E_D exp(g/n))

Each result is defined, and has the same value, wherever the term that it came from is defined.
"""

import contextlib
from collections.abc import Sequence

from riskbounds.checker.context import context
from riskbounds.checker.points import at, law_of, new_point, over
from riskbounds.checker.polynomials import factors, together
from riskbounds.checker.terms import (
    LAWS,
    ONE,
    OVER_POINTS,
    Term,
    add,
    exp,
    is_arithmetic,
    is_general,
    log,
    make,
    mul,
    substitute,
    subterms,
)
from riskbounds.checker.work import RejectedError, remembered, require, spend

_Powers = Sequence[tuple[Term, int]]


@remembered
def normal(term: Term) -> Term:
    if term.op == "apply" or not is_general(term):
        return term
    # `exists` would notice that a normal form is defined at more points.
    require(term.op != "exists", "an integral or a series holds a mean or a function's value")
    if term.op not in OVER_POINTS:
        args = map(_branch if term.op == "if" else normal, term.args)
        return make(term.op, *args, value=term.value)
    require(not term.loose, "a mean holds the index of a sum")
    x = new_point(law_of(term), term)
    body = normal(at(term, x))
    return _mean(x, body) if term.op == "mean" else over("least", x, context(()).normal(body))


def _branch(term: Term) -> Term:
    """One that is not taken may divide by zero, or hold a sum's index. Then it stays as it is."""
    inner = normal(term)
    with contextlib.suppress(RejectedError):
        return inner if inner.loose else context(()).normal(inner)
    return inner


def _mean(x: Term, body: Term) -> Term:
    """Of a body whose own means are in normal form."""
    products = _separated(_by_laws(body), x)
    return add(*(outside * _of_product(x, inside) for outside, inside in products))


@remembered
def _by_laws(term: Term) -> Term:
    """With each function in normal form, and no common denominator, which would hide a sum."""
    if is_arithmetic(term):
        return make(term.op, *map(_by_laws, term.args), value=term.value)
    return context(()).normal(term)


@remembered
def _separated(term: Term, x: Term) -> list[tuple[Term, Term]]:
    """Pairs (c, g), where c does not hold the point, such that the term is the sum of c·g."""
    if x not in term.variables:
        return [(term, ONE)]
    if not is_arithmetic(term):
        return [(ONE, term)]
    if term.op == "add":
        return [pair for each in term.args for pair in _separated(each, x)]
    if term.op == "pow" and term.value < 0:
        coefficient, parts = factors(term)
        outside = (part**count for part, count in parts if x not in part.variables)
        inside = (part**count for part, count in parts if x in part.variables)
        return [(mul(coefficient, *outside), mul(*inside))]
    require(term.op == "mul" or term.value <= 64, "a power is too large")
    found = [(ONE, ONE)]
    for factor in term.args * (1 if term.op == "mul" else int(term.value)):
        sums: dict[Term, list[Term]] = {}
        for c, g in found:
            for d, h in _separated(factor, x):
                spend(5)
                sums.setdefault(together(g * h), []).append(c * d)
        found = [(add(*outsides), inside) for inside, outsides in sums.items()]
    return found


@remembered
def _of_product(x: Term, product: Term) -> Term:
    coefficient, parts = factors(product)
    if not parts:
        return mul(coefficient)
    if any(part.op == "add" and count > 0 for part, count in parts):
        # The square of a root has turned out to be a sum.
        return mul(coefficient, _mean(x, _joined(parts)))
    found = _swapped(x, parts) or _over_samples(x, parts)
    return mul(coefficient, found or over("mean", x, together(_joined(parts))))


def _joined(parts: _Powers) -> Term:
    return mul(*(part**count for part, count in parts))


def _swapped(x: Term, parts: _Powers) -> Term | None:
    """Toward one order of the laws, with samples innermost, and of a function's arguments."""
    for index, (part, count) in enumerate(parts):
        if part.op != "mean" or count != 1 or x in law_of(part).variables:
            continue
        inner, outer = ((LAWS.index(law.op), law.key) for law in (law_of(part), x.args[0]))
        y = new_point(law_of(part), x, _joined(parts))
        if inner < outer or (inner == outer and _comes_first(y, x, at(part, y))):
            rest = _joined([*parts[:index], *parts[index + 1 :]])
            return _mean(y, _mean(x, rest * at(part, y)))
    return None


def _comes_first(y: Term, x: Term, body: Term) -> bool:
    pairs = [t.args for t in subterms(body) if t.op == "apply" and {x, y} <= set(t.args)]
    return bool(pairs) and all(args.index(y) < args.index(x) for args in pairs)


def _over_samples(sample: Term, parts: _Powers) -> Term | None:
    if sample.args[0].op != "repeated":
        return None
    law, n = sample.args[0].args
    z = new_point(law, sample, _joined(parts))
    if all(part.op == "exp" for part, _ in parts):
        g = _of_one_draw(add(*(count * part.args[0] for part, count in parts)), sample, z)
        return g and exp(n * log(_mean(z, exp(g / n))))
    if any(count not in (1, 2) for _, count in parts):
        return None
    match [_of_one_draw(part, sample, z) for part, count in parts for _ in range(count)]:
        case [Term() as g]:
            return _mean(z, g)
        case [Term() as g, Term() as h]:
            apart = _mean(z, g) * _mean(z, h)
            return apart + (_mean(z, g * h) - apart) / n
    return None


def _of_one_draw(term: Term, sample: Term, z: Term) -> Term | None:
    """g(z), which does not hold the sample, if the term is the mean of g over its entries."""
    found = []
    for outside, inside in _separated(term, sample):
        if inside.op != "mean" or law_of(inside) is not make("sample", sample):
            return None
        found.append(outside * substitute(inside.args[0], {inside.args[1]: z}))
    return None if sample in (g := add(*found)).variables else g
