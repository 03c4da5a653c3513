"""Steps for goals that speak of laws. Such a goal holds for all laws, functions and points.

On a finite law, "h ≥ 0 at every point" is the fact that the least value of h is ≥ 0.
"""

import itertools
from collections.abc import Mapping

from riskbounds.checker.calculus import Goal, Statement, defined
from riskbounds.checker.context import Fact
from riskbounds.checker.means import normal
from riskbounds.checker.points import at, instantiated, law_of, new_point, over
from riskbounds.checker.terms import (
    LAWS,
    NOT_NUMBERS,
    OPAQUE,
    OVER_POINTS,
    Term,
    is_whole,
    make,
    substitute,
    subterms,
)
from riskbounds.checker.work import remembered, require


def lemma(goal: Goal, fact: Fact) -> list[Goal]:
    """Prove the fact, and go on with it."""
    return [*defined(goal, fact.term), goal.asking(*fact), goal.given(fact)]


def cite(
    goal: Goal,
    assumptions: tuple[Fact, ...],
    conclusions: tuple[Fact, ...],
    variables: tuple[Term, ...],
    values: tuple[Term, ...],
) -> list[Goal]:
    """Prove a statement, and its assumptions at these values. Go on with its conclusions there."""
    changes = dict(zip(variables, values, strict=True))
    for x, value in changes.items():
        kinds = {
            "real": value.op not in NOT_NUMBERS,
            "integer": is_whole(value),
            "law": value.op in LAWS,
            "function": value.op == "least",
        }
        require(kinds.get(x.op), "a value is of the wrong kind")
    given, gained = (
        [Fact(instantiated(term, changes), strict) for term, strict in side]
        for side in (assumptions, conclusions)
    )
    # The statement itself says that its terms are defined, each where those before it hold.
    premises = [goal.given(*given[:i]).asking(*fact) for i, fact in enumerate(given)]
    stated = Statement(assumptions, conclusions).goals()
    return [*stated, *defined(goal, *values), *premises, goal.given(*gained)]


def pointwise(goal: Goal, point: Term) -> list[Goal]:
    """A mean or a least value has the sign that its body has at every point."""
    _require_new(point, goal.term, goal)
    return [goal.asking(at(goal.term, point), goal.strict)]


def specialise(goal: Goal, fact: Fact, point: Term) -> list[Goal]:
    """What holds at every point holds at this one."""
    _require_everywhere(fact, goal)
    return [*defined(goal, point), goal.given(Fact(at(fact.term, point), fact.strict))]


def average(goal: Goal, fact: Fact) -> list[Goal]:
    """What holds at every point holds in the mean."""
    _require_everywhere(fact, goal)
    return [goal.given(Fact(_averaged(fact.term), fact.strict))]


def attained(goal: Goal, least: Term, point: Term) -> list[Goal]:
    """The least value is the body's at some point, and at most the body's at every point."""
    require(least.op == "least", "the term is not a least value")
    _require_new(point, least, goal)
    gap = at(least, point) - least
    return [*defined(goal, least), goal.given(Fact(-gap), Fact(over("least", point, gap)))]


def opaque(goal: Goal, kept: tuple[Fact, ...]) -> list[Goal]:
    """With these facts alone, and in normal form, it holds whatever numbers the means may be."""
    require(set(kept) <= set(goal.facts), "a fact is not known")
    terms = [normal(term) for term in (goal.term, *(fact.term for fact in kept))]
    names = stand_ins(*terms)
    term, *others = (substitute(term, names) for term in terms)
    facts = (Fact(each, fact.strict) for each, fact in zip(others, kept, strict=True))
    return [Goal(tuple(dict.fromkeys(facts)), term, goal.strict)]


@remembered
def stand_ins(*terms: Term) -> Mapping[Term, Term]:
    """A new variable for each mean, least value and function's value that is inside no other."""
    parts = subterms(*terms, within=lambda term: () if term.op in OPAQUE else term.args)
    taken = {x.value for term in terms for x in term.variables}
    names = (name for i in itertools.count(1) if (name := f"m{i}") not in taken)
    return {term: make("real", value=next(names)) for term in parts if term.op in OPAQUE}


def _require_new(point: Term, binder: Term, goal: Goal) -> None:
    is_any = binder.op in OVER_POINTS and point.op == "point" and point.args[0] is law_of(binder)
    is_new = all(point not in term.variables for term in (binder, *goal.terms()))
    require(is_any and is_new, "the point is not a new point of that law")


def _require_everywhere(fact: Fact, goal: Goal) -> None:
    require(fact in goal.facts and fact.term.op == "least", "that is not known at every point")


def _averaged(term: Term) -> Term:
    if term.op != "least":
        return term
    x = new_point(law_of(term), term)
    return over("mean", x, _averaged(at(term, x)))
