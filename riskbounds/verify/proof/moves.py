"""What a tactic proposes: a step of the checker, and perhaps the steps that follow it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.terms import Term
from riskbounds.verify.proof.samples import points

Sequel: TypeAlias = "Move | Callable[[Goal], Move | None] | None"


@dataclass(frozen=True)
class Move:
    rule: str
    arguments: tuple[Any, ...] = ()
    then: Sequel = None
    """The move for the last goal that the rule leaves. The other goals go to the search."""
    hints: Mapping[Term, Sequel] = field(default_factory=dict)
    """Moves for other goals, by their terms."""
    cost: int = 0
    """How much of the search's allowance it uses. Moves that must end, or must help, are free."""
    final: bool = False
    """Whether it loses nothing, so that no other move need be tried in its place."""

    def costing(self, cost: int, final: bool = False) -> "Move":
        return replace(self, cost=cost, final=final)


Tactic: TypeAlias = Callable[[Goal], Iterable[Move]]
Then: TypeAlias = Callable[[Goal], Move]
EVIDENT = Move("evident")


def by_signs(form: Term, lemmas: Iterable[Fact] = (), hints: Mapping[Term, Sequel] = {}) -> Move:
    """The goal's term equals a form whose sign is evident from some lemmas."""
    return Move("rewrite", (form, tuple(lemmas)), EVIDENT, hints)


def have(
    goal: Goal, lemmas: Iterable[Fact], then: Sequel = None, hints: Mapping[Term, Sequel] = {}
) -> Move:
    return Move("rewrite", (goal.term, tuple(lemmas)), then, hints)


def forgetting(*facts: Fact) -> Callable[[Goal], Move]:
    """Simplify, and go on without these facts."""
    return lambda goal: Move("simplify", (tuple(fact not in facts for fact in goal.facts),))


def cases(goal: Goal, test: Term) -> Move:
    return Move("cases", (context(goal.facts).normal(test),))


def settling(goal: Goal, term: Term) -> Move:
    """Toward knowing the term's strict sign: as a lemma if it seems to have one, or by cases."""
    sample = points(goal.facts)
    sign = sample.sign(term)
    if sign and not sample.touches(term):
        return have(goal, [Fact(context(goal.facts).normal(term * sign), True)])
    return cases(goal, term * (sign or 1))
