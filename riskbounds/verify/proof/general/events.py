"""Facts such as 1[A] ≤ 1[B], which `suppose` gives, are used by cases."""

from collections.abc import Iterator

from riskbounds.checker.calculus import Goal
from riskbounds.checker.polynomials import together
from riskbounds.checker.terms import Term
from riskbounds.verify.proof.forms import having
from riskbounds.verify.proof.moves import Move, cases


def tests(term: Term) -> list[Term]:
    """Those of the indicators in it."""
    return [each.args[0] for each in having(term, "if") if _is_indicator(each) and not each.loose]


def _is_indicator(term: Term) -> bool:
    return term.op == "number" or (term.op == "if" and all(map(_is_indicator, term.args[1:])))


def decides(fact: Term, term: Term) -> bool:
    """Whether the fact holds an indicator of the term's sign."""
    return any(together(test) in (together(term), together(-term)) for test in tests(fact))


def by_events(goal: Goal) -> Iterator[Move]:
    for fact in (each for each in goal.facts if decides(each.term, goal.term)):
        yield cases(goal, min(tests(fact.term), key=lambda test: test.size))
        return
