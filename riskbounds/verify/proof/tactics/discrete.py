"""Integers: floors, factorials, induction, and passing to the reals."""

from collections.abc import Iterator

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.rules.algebra import substituted
from riskbounds.checker.terms import Term, fresh, is_whole, make, number
from riskbounds.verify.proof.forms import coefficients, ends, having, is_opaque, ordered
from riskbounds.verify.proof.moves import EVIDENT, Move, Sequel, cases, have
from riskbounds.verify.proof.samples import points
from riskbounds.verify.proof.tactics.algebra import without


def generalised(goal: Goal, names: dict[Term, Term]) -> Move:
    """With variables in the place of some subterms."""
    general = substituted(goal, names)
    return Move("instance", (tuple(names.values()), tuple(names), general.facts, general.term))


def floors(goal: Goal) -> Iterator[Move]:
    """⌊u⌋ is an integer m with m ≤ u < m + 1."""
    found = [each for term in goal.terms() for each in having(term, "floor")]
    if found:
        floor, m = found[0], fresh("integer", "m", *goal.terms())
        span = context(goal.facts).range(floor)
        limits = [(end, side) for end, side in ((span.low, 1), (span.high, -1)) if abs(end) < 2**60]
        lemmas = [Fact((floor - number(end.unique_fmpz())) * side) for end, side in limits]
        named = have(goal, lemmas, lambda each: generalised(each, {floor: m}))
        yield Move("definition", (floor,), named, final=True)


def factorials(goal: Goal) -> Iterator[Move]:
    """Bound log Γ and its derivatives by Stirling's series, from the side that helps."""
    known, sample = context(goal.facts), points(goal.facts)
    for atom in [each for each in having(goal.term, "psi") if each.variables][-1:]:
        line = coefficients(goal.term, atom)
        if len(line) != 2 or not (sign := sample.sign(line[1])):
            return
        shifted = known.normal(atom.args[0] - 1)
        u = shifted if known.shows(shifted, strict=True) else atom.args[0]
        odd = (sign > 0) == (atom.value % 2 == 0)

        def then(each: Goal, atom: Term = atom) -> Move | None:
            return next(without(each, atom), None)

        for count in range(odd, 6, 2):
            yield Move("stirling", (make("psi", u, value=atom.value), number(count)), then)


def integers(goal: Goal) -> Iterator[Move]:
    """Prove it for all reals; or else take the first integer apart, or use induction."""
    whole = ordered({x for term in goal.terms() for x in term.variables if x.op == "integer"})
    reals = {n: make("real", value=n.value) for n in whole}
    if whole and not is_opaque(goal.term):
        yield generalised(goal, reals)
    if whole and is_whole(goal.term) and not goal.strict:
        above = Fact(context(goal.facts).normal(goal.term + 1), True)
        yield have(goal, [above], EVIDENT, {above.term: lambda each: generalised(each, reals)})
    for n in whole:
        yield from inductions(goal, n, 1 if having(goal.term, "psi", "exp") else 2)
        for end in ends(goal.facts, n):
            if end.point.op == "number" or end.side > 0:
                yield cases(goal, (n - end.point) * end.side).costing(
                    int(is_opaque(goal.term) or end.side < 0)
                )
        if not ends(goal.facts, n):
            yield cases(goal, n).costing(1)


def inductions(goal: Goal, n: Term, cost: int, then: Sequel = None) -> Iterator[Move]:
    for end in ends(goal.facts, n):
        if end.side > 0 and n in goal.term.variables:
            yield Move("induction", (n, end.point), then, cost=cost)
