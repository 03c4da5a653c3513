"""Bound logarithms and exponentials by their tangent lines, term by term, as Jensen does."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from flint import fmpq, fmpq_mat

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import coefficient_of
from riskbounds.checker.terms import HALF, ONE, ZERO, Term, add, exp, fresh, log, mul, substitute
from riskbounds.verify.proof.forms import as_power, atoms, complexity, fraction, having, parts
from riskbounds.verify.proof.moves import Move, by_signs
from riskbounds.verify.proof.samples import points


def _by_lemma(
    goal: Goal, y: Term, lemma: Term, given: list[Fact], uses: list[tuple[Term, Term]]
) -> Iterator[Move]:
    """Take away weight·lemma(value) for each use. The lemma is ≥ 0 for all y as `given`."""
    gaps = [substitute(lemma, {y: value}) for _, value in uses]
    taken = add(*(weight * gap for (weight, _), gap in zip(uses, gaps, strict=True)))
    if not uses or -1 in points(goal.facts).seen(goal.term - taken):
        return
    rest = context(goal.facts).normal(goal.term - taken)
    lemmas = [*(Fact(weight) for weight, _ in uses), *map(Fact, gaps), Fact(rest, goal.strict)]
    hints = {
        gap: Move("instance", ((y,), (value,), tuple(given), lemma))
        for gap, (_, value) in zip(gaps, uses, strict=True)
    }
    yield by_signs(add(taken, rest), lemmas, hints)


def _weights(term: Term, op: str) -> dict[Term, Term]:
    """The term as Σ weight·f(u) and a rest, by u. A product of exponentials counts as one."""
    groups = defaultdict(list)
    for monomial in parts(term, "add") if fraction(term)[1] is ONE else ():
        inside = [f for f in parts(monomial, "mul") if f.op == op]
        if len(inside) == 1 or (inside and op == "exp"):
            others = (f for f in parts(monomial, "mul") if f not in inside)
            groups[add(*(f.args[0] for f in inside))].append(mul(*others))
    return {u: add(*group) for u, group in groups.items()}


def logarithms(goal: Goal) -> Iterator[Move]:
    """Gather the logarithms as Σ w·log U with weights w ≥ 0, and use log U ≥ 1 − 1/U."""
    weights = _weights(goal.term, "log")
    if len(weights) > 1 and len(goal.term.variables) > 1 and points(goal.facts).count:
        if exponents := _exponents(goal.term):
            yield from _gathered(goal, weights | exponents)
        yield from _gathered(goal, weights)


def _exponents(term: Term) -> dict[Term, Term]:
    """The weights of summands u for which exp(u) also occurs, as those of log exp(u)."""
    cores = dict.fromkeys(as_power(each)[0].args[0] for each in having(term, "exp"))
    groups = defaultdict(list)
    for monomial in (m for m in parts(term, "add") if not atoms(m)):
        for core in [
            c for c in cores if c.variables and {*parts(c, "mul")} <= {*parts(monomial, "mul")}
        ][:1]:
            groups[exp(core)].append(monomial / core)
    return {u: add(*group) for u, group in groups.items()}


def _gathered(goal: Goal, weights: dict[Term, Term]) -> Iterator[Move]:
    sample = points(goal.facts)
    signed = [w * sign for w in weights.values() if (sign := sample.sign(w))]
    # The smallest weights are the ones of which the others are sums.
    signed.sort(key=lambda w: float(np.mean(np.log(abs(sample.values(w)) + 1e-9))))
    normal = context(goal.facts).normal
    columns = [
        dict(coefficient_of(m)[::-1] for m in parts(normal(w), "add"))
        for w in [*signed, *weights.values()]
    ]
    monomials = list(dict.fromkeys(m for column in columns for m in column))
    reduced, rank = fmpq_mat([[column.get(m, 0) for column in columns] for m in monomials]).rref()
    products = []
    for row in reduced.tolist()[:rank]:
        pivot, powers = row.index(1), row[len(signed) :]
        if pivot >= len(signed) or any(each.height_bits() > 4 for each in powers):
            return
        largest = max(abs(k) for u, k in zip(weights, powers, strict=True) if u.variables) or 1
        product = mul(*(u ** (k / largest) for u, k in zip(weights, powers, strict=True) if k))
        products.append((signed[pivot] * largest, product))
    y = fresh("real", "y", *goal.terms())
    for power in fmpq(1), HALF:
        lemma = log(y) - (1 - y**-power) * (1 / power)
        for move in _by_lemma(goal, y, lemma, [Fact(y, True)], products):
            rest = move.arguments[1][-1].term
            yield move.costing(int(rest.size > goal.term.size or (power < 1 and rest is not ZERO)))


def tangent_lines(goal: Goal) -> Iterator[Move]:
    """They cost nothing where they leave a simpler goal in several variables."""
    before = complexity(goal.term)
    for move in _tangent_lines(goal) if goal.term.size < 1500 else ():
        rest = move.arguments[1][-1].term
        is_simpler = rest is ZERO or (before[0] > 3 and complexity(rest)[1] < before[1])
        yield move.costing(2 if before[0] == 1 else int(not is_simpler))


def _tangent_lines(goal: Goal) -> Iterator[Move]:
    """Tangents at the argument of another of the terms, or at a neutral point."""
    sample, y = points(goal.facts), fresh("real", "y", *goal.terms())
    weights = _weights(goal.term, "exp")
    rising = {u: w for u, w in weights.items() if u.variables and sample.sign(w) > 0}
    for at in [*(u for u in weights if u not in rising), ZERO][:3]:
        uses = [(w * exp(at), u - at) for u, w in rising.items()]
        yield from _by_lemma(goal, y, exp(y) - 1 - y, [], uses)
    weights = {u: w for u, w in _weights(goal.term, "log").items() if u.variables}
    signs = {u: sample.sign(w) for u, w in weights.items()}
    # The normal form of log Σ exp(−x) has taken this factor out of the logarithm.
    common = mul(*dict.fromkeys(each for u in weights for each in having(u, "exp")))
    for at in [*dict.fromkeys([ONE, common, *weights])][:4] if all(signs.values()) else ():
        uses = [(w * signs[u], (at / u) ** signs[u]) for u, w in weights.items() if u is not at]
        yield from _by_lemma(goal, y, y - 1 - log(y), [Fact(y, True)], uses)
