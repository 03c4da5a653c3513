"""Signs from factors, from multiples of a fact, and from the parts of a sum."""

import math
from collections.abc import Iterator

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import coefficient_of, factors, together
from riskbounds.checker.terms import ONE, Term, add, mul
from riskbounds.verify.proof.forms import (
    as_power,
    atoms,
    coefficients,
    collected,
    complexity,
    fraction,
    ordered,
    parts,
)
from riskbounds.verify.proof.moves import Move, by_signs, cases, forgetting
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
        others = math.prod(signs[part] or 1 for part, count in found if count % 2)
        signs[odd[0]] = others if scale > 0 else -others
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
    """Cancel this subterm by a multiple of a fact, which is then forgotten."""
    known, sample = context(goal.facts), points(goal.facts)
    mine = coefficients(known.normal(goal.term), atom)
    for fact in reversed(goal.facts) if len(mine) == 2 else ():
        theirs = coefficients(known.normal(fact.term), atom)
        if len(theirs) == 2 and -1 not in sample.seen(mine[1] / theirs[1]):
            weight = known.normal(mine[1] / theirs[1])
            rest = known.normal(goal.term - weight * fact.term)
            gains = goal.strict and fact.strict
            lemmas = Fact(weight, gains), Fact(rest, goal.strict and not gains)
            yield by_signs(add(weight * fact.term, rest), lemmas, {rest: forgetting(fact)})


def termwise(goal: Goal) -> Iterator[Move]:
    """The terms that hold one variable, and the others, each have the sign."""
    if fraction(goal.term)[1] is not ONE:
        return
    for x in [*ordered(goal.term.variables), *atoms(goal.term)]:
        if (rest := collected(goal.term, x).get(ONE)) is not None:
            first = together(goal.term - rest)
            for strict in (True, False) if goal.strict else (False,):
                lemmas = Fact(first, strict), Fact(rest, goal.strict and not strict)
                yield by_signs(add(first, rest), lemmas)
