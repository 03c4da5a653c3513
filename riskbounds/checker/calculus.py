"""Goals; where a term is defined or smooth; and its derivative there."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from riskbounds.checker.context import Fact
from riskbounds.checker.points import at, law_of, new_point
from riskbounds.checker.terms import (
    BINDERS,
    HALF,
    ONE,
    OVER_POINTS,
    PI,
    ZERO,
    Term,
    add,
    exp,
    fresh,
    is_whole,
    make,
    mul,
    needed,
    opened,
    subterms,
)
from riskbounds.checker.work import RejectedError, remembered, require, spend


class Goal(NamedTuple):
    """Wherever the facts hold and the term is defined, it is ≥ 0, or if `strict`, > 0."""

    facts: tuple[Fact, ...]
    term: Term
    strict: bool = False

    def given(self, *facts: Fact) -> "Goal":
        return self._replace(facts=tuple(dict.fromkeys(self.facts + facts)))

    def asking(self, term: Term, strict: bool = False) -> "Goal":
        return Goal(self.facts, term, strict)

    def terms(self) -> list[Term]:
        return [self.term, *(fact.term for fact in self.facts)]


class Statement(NamedTuple):
    """Each assumption is defined where those before it hold. Where all hold, so do the conclusions.

    That a conclusion holds includes that it is defined.
    """

    assumptions: tuple[Fact, ...]
    conclusions: tuple[Fact, ...]

    def goals(self) -> list[Goal]:
        goals, known = [], Goal((), ZERO)
        for fact in self.assumptions:
            goals += defined(known, fact.term)
            known = known.given(fact)
        goals += defined(known, *(fact.term for fact in self.conclusions))
        return goals + [known.asking(*fact) for fact in self.conclusions]

    def variables(self) -> set[Term]:
        return {x for side in self for fact in side for x in fact.term.variables}


def defined(goal: Goal, *terms: Term) -> list[Goal]:
    """Goals that make the terms defined, wherever the goal's facts hold and its term is defined."""
    known = set(subterms(*goal.terms(), within=needed))
    unknown = subterms(*terms, within=lambda term: () if term in known else needed(term))
    found = [each for term in unknown if term not in known for each in _conditions(goal, term)]
    spend(len(found))
    return list(dict.fromkeys(found))


def _conditions(goal: Goal, term: Term) -> Iterator[Goal]:
    """For a term whose `needed` arguments are defined."""
    require(term.op not in ("infinity", "bound"), "a term is not a real number")
    if term.op in ("log", "psi"):
        yield goal.asking(term.args[0], strict=True)
    elif term.op == "pow" and term.value.q > 1:
        yield goal.asking(term.args[0], strict=term.value < 0)
    elif term.op == "pow" and term.value < 0:
        yield goal.asking(make("abs", *term.args), strict=True)
    elif term.op == "if":
        test, above, below = term.args
        yield from defined(goal.given(Fact(test, True)), above)
        yield from defined(goal.given(Fact(-test)), below)
    elif term.op == "sum" and term.args[2].op != "infinity":
        point, inside = between(goal, term)
        yield from defined(inside, opened(term.args[0], point))
    elif term.op in BINDERS:
        yield goal.asking(make("exists", term), strict=True)
    elif term.op == "repeated":
        yield goal.asking(term.args[1], strict=True)
    elif term.op in OVER_POINTS:
        yield from defined(goal, at(term, new_point(law_of(term), term, *goal.terms())))


def between(goal: Goal, total: Term, *others: Term) -> tuple[Term, Goal]:
    """A new variable, and the goal with the facts that it lies within a sum or an integral."""
    _, low, high = total.args
    is_sum = total.op == "sum"
    require(not is_sum or all(map(is_whole, needed(total))), "a sum's ends must be integers")
    kind = ("integer", "k") if is_sum else ("real", "t")
    point = fresh(*kind, total, *others, *goal.terms())
    ends = [(low, 1), (high, -1)]
    limits = [Fact((point - end) * sign, not is_sum) for end, sign in ends if end.op != "infinity"]
    return point, goal.given(*limits)


def smooth(facts: tuple[Fact, ...], term: Term, x: Term) -> list[Goal]:
    """Goals that make the term defined wherever the facts hold, and analytic in x there."""
    derivative(term, x)
    goal = Goal(facts, ZERO)
    roots = (t for t in subterms(term) if t.op == "pow" and t.value.q > 1 and x in t.variables)
    return defined(goal, term) + [goal.asking(root.args[0], strict=True) for root in roots]


@remembered
def derivative(term: Term, x: Term) -> Term:
    """Refuses a kink or a jump in x. So the term is continuous in x on its whole domain."""
    if x not in term.variables or term is x:
        return ONE if term is x else ZERO
    moving = [i for i, each in enumerate(term.args) if x in each.variables]
    if term.op == "add":
        return add(*(derivative(term.args[i], x) for i in moving))
    if term.op == "mul":
        args = term.args
        return add(*(mul(*args[:i], derivative(args[i], x), *args[i + 1 :]) for i in moving))
    return slope(term) * derivative(term.args[0], x)


def slope(term: Term) -> Term:
    """f′(u), for the term f(u)."""
    u = term.args[0]
    match term.op:
        case "pow":
            return mul(term.value, u ** (term.value - 1)) if term.value else ZERO
        case "exp":
            return term
        case "log":
            return u**-1
        case "sin":
            return make("cos", u)
        case "cos":
            return -make("sin", u)
        case "atan":
            return (1 + u**2) ** -1
        case "erfc":
            return mul(-2, PI**-HALF, exp(-(u**2)))
        case "psi":
            return make("psi", u, value=term.value + 1)
    raise RejectedError(f"{term.op} has no derivative")


def rows(entries: tuple[Term, ...]) -> list[tuple[Term, ...]]:
    size = math.isqrt(len(entries))
    require(size * size == len(entries) > 0, "a matrix is not square")
    return [entries[i * size : (i + 1) * size] for i in range(size)]
