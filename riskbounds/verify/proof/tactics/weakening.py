"""Prove something more general, if floats suggest that it is still true."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.terms import HALF, Term, add, fresh, mul, needed, substitute, subterms
from riskbounds.verify.proof.forms import atoms, having, is_opaque, parts, weighted_summands
from riskbounds.verify.proof.moves import Move, by_signs, forgetting
from riskbounds.verify.proof.samples import is_plausible, points
from riskbounds.verify.proof.tactics.discrete import generalised


def repeated_parts(goal: Goal) -> Iterator[Move]:
    """A variable in the place of a sum that the claim uses several times, such as a mean."""
    if len(goal.term.variables) < 4 or is_opaque(goal.term) or goal.term.size > 2000:
        return
    if any(having(term, "eig") for term in goal.terms()):
        return
    sums = [t for t in subterms(goal.term, within=needed) if t.op == "add" and len(t.variables) > 2]
    if context(goal.facts).normal(goal.term) is goal.term:
        return
    tables = {t: weighted_summands(t) for t in sums[:12]}
    pairs = itertools.combinations(tables.values(), 2)
    shared = Counter(tuple(k for k in a if k in b and len(k.variables) > 1) for a, b in pairs)
    y, sample = fresh("real", "y", *goal.terms()), points(goal.facts)
    for common in (keys for keys, _ in shared.most_common(2) if len(keys) > 1):
        holders = {t: table for t, table in tables.items() if set(common) <= table.keys()}
        first = next(iter(holders.values()))
        changes: dict[Term, Term] = {}
        for each, table in holders.items():
            rest = (substitute(key, changes) * c for key, c in table.items() if key not in common)
            changes[each] = add(y * (table[common[0]] / first[common[0]]), *rest)
        general = goal.asking(substitute(goal.term, changes), goal.strict)
        is_lost = np.isnan(sample.values(general.term)) & ~np.isnan(sample.values(goal.term))
        if is_lost.sum() <= sample.count / 20 and is_plausible(general):
            value = add(*(key * first[key] for key in common))
            yield Move("instance", ((y,), (value,), goal.facts, general.term))


def coordinates(goal: Goal) -> Iterator[Move]:
    """A sum over the entries of some vectors may have its sign at each index."""
    groups = defaultdict(list)
    for summand in _summands(goal.term) if goal.term.size < 2000 else ():
        indices = {x.value.partition("[")[2] for x in summand.variables} - {""}
        groups[min(indices, default="")].append(summand)
        if len(indices) > 1:
            return
    if len(groups) > 1 and "" not in groups and not goal.strict:
        lemmas = [Fact(add(*group)) for group in groups.values()]
        yield by_signs(add(*(lemma.term for lemma in lemmas)), lemmas)


def _summands(term: Term) -> list[Term]:
    """With a common factor that holds no entry of a vector multiplied out."""
    if term.op == "add":
        return [part for each in term.args for part in _summands(each)]
    indexed = [f for f in parts(term, "mul") if any("[" in x.value for x in f.variables)]
    if len(indexed) != 1 or indexed[0].op != "add":
        return [term]
    others = [f for f in parts(term, "mul") if f is not indexed[0]]
    return [mul(*others, part) for part in _summands(indexed[0])]


def apart(goal: Goal) -> Iterator[Move]:
    """A polynomial in many variables: the part that holds one vector, and the rest."""
    if len(goal.term.variables) < (3 if goal.strict else 7) or atoms(goal.term):
        return
    monomials, sample = parts(goal.term, "add"), points(goal.facts)
    for name in sorted({x.value.partition("[")[0] for x in goal.term.variables}):
        inside = [
            m for m in monomials if any(x.value.partition("[")[0] == name for x in m.variables)
        ]
        sides = add(*inside), add(*(m for m in monomials if m not in inside))
        is_enough = not goal.strict or context(goal.facts).shows(sides[0], strict=True)
        if is_enough and all(sample.seen(side) == {1} for side in sides):
            yield by_signs(add(*sides), [Fact(sides[0], goal.strict), Fact(sides[1])])


def upper_bounds(goal: Goal) -> Iterator[Move]:
    """In the place of a maximum, any number that is at least each of its arguments."""
    for largest in [each for each in having(goal.term, "max") if each.size > 3][-1:]:
        names = {largest: fresh("real", "y", *goal.terms())}
        yield Move("definition", (largest,), partial(generalised, names=names))


def _is_involved(fact: Fact) -> bool:
    """Whether it is more than a linear inequality."""
    monomials = (parts(each, "mul") for each in parts(fact.term, "add"))
    moving = ([f for f in each if f.variables] for each in monomials)
    return any(len(each) > 1 or any(f.args for f in each) for each in moving)


def fewer_facts(goal: Goal) -> Iterator[Move]:
    """Forget the facts with functions or products that seem not to be needed."""
    kept, sample = goal, points(goal.facts)
    if is_opaque(goal.term) or not atoms(goal.term) or not sample.count:
        return
    for fact in reversed(goal.facts):
        if _is_involved(fact) and len(fact.term.variables) > 1:
            fewer = kept._replace(facts=tuple(each for each in kept.facts if each != fact))
            signs = points(fewer.facts).signs(goal.term)
            if (
                is_plausible(fewer)
                and (signs >= 0).mean() >= (sample.signs(goal.term) >= 0).mean() - 0.03
            ):
                kept = fewer
    if kept != goal:
        yield Move("instance", ((), (), kept.facts, goal.term))


def multipliers(goal: Goal) -> Iterator[Move]:
    """Take away a simple multiple of a fact, and then do without that fact."""
    for fact in [each for each in reversed(goal.facts) if _is_involved(each)][:2]:
        for weight in 1, HALF, 2:
            rest = goal.term - fact.term * weight
            lemma = Fact(rest, goal.strict and not fact.strict)
            yield by_signs(add(fact.term * weight, rest), [lemma], {rest: forgetting(fact)})
