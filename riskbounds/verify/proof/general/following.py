"""Prove a statement by way of a user's steps, or say at which of them the proof stops."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riskbounds.checker.calculus import Goal, Statement
from riskbounds.checker.context import Fact
from riskbounds.checker.points import over
from riskbounds.checker.proofs import Proof, Step
from riskbounds.checker.rules import RULES
from riskbounds.checker.terms import ONE, Term
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.core.balls import precision
from riskbounds.verify.proof.general.search import Chain, GeneralSearch
from riskbounds.verify.proof.search import EFFORT

_WORK = 10 * EFFORT


@dataclass(frozen=True)
class ProofLine:
    """One step of a user's proof, which gives some facts at every value of its `points`."""

    path: tuple[int, ...]
    points: tuple[Term, ...]
    facts: tuple[Fact, ...]


@dataclass(frozen=True)
class Cited(ProofLine):
    lemma: Proof
    variables: tuple[Term, ...]
    values: tuple[Term, ...]


@dataclass(frozen=True)
class Supposed(ProofLine):
    """Its facts are alternatives, of which the first that has a value is taken."""

    premise: Term
    """1 where it holds, and 0 elsewhere."""
    lines: Sequence[ProofLine]


class Stall(NamedTuple):
    """The step, or () for the conclusion; what of it was left; and the goal, if one is to blame."""

    path: tuple[int, ...]
    part: str
    goal: Goal | None = None


class StalledError(Exception):
    def __init__(self, *stall: Any) -> None:
        self.stall = Stall(*stall)


def followed(statement: Statement, lines: Sequence[ProofLine]) -> Proof:
    """Raises `StalledError` if there is none."""
    with precision(), np.errstate(all="ignore"), budget(_WORK) as allowed:
        follower, goals = _Follower(GeneralSearch(allowed)), statement.goals()
        count = len(goals) - len(statement.conclusions)
        try:
            values = [follower.with_a_value(goal, statement, lines) for goal in goals[:count]]
            signs = [follower.after(goal, lines, ()) for goal in goals[count:]]
        except ExhaustedError:
            raise StalledError(follower.path, "the search ran out of work") from None
        except RejectedError as error:
            raise StalledError(follower.path, str(error)) from None
    return Proof(statement, (*values, *signs))


VALUE, ASSUMPTION, ITSELF = "value", "assumption", "itself"


class _Follower:
    def __init__(self, search: GeneralSearch) -> None:
        self._search = search
        self.path: tuple[int, ...] = ()

    def _settled(self, goal: Goal, part: str) -> Step:
        if step := self._search.settled(goal):
            return step
        raise StalledError(self.path, part, goal)

    def with_a_value(self, goal: Goal, statement: Statement, lines: Sequence[ProofLine]) -> Step:
        """The steps may be needed to show that a conclusion is defined."""
        if step := self._search.settled(goal, briefly=True):
            return step
        is_assumed = set(statement.assumptions) <= set(goal.facts)
        return self.after(goal, lines if is_assumed else (), (), VALUE)

    def after(
        self, goal: Goal, lines: Sequence[ProofLine], path: tuple[int, ...], part: str = ITSELF
    ) -> Step:
        chain = Chain(goal)
        for line in lines:
            self.path = line.path
            if isinstance(line, Cited) and not line.points:
                self._cite(chain, line)
            else:
                for fact in self._given(chain, line):
                    self._prove(chain, line, fact)
        self.path = path
        return chain.ended(self._settled(chain.goal, part))

    def _given(self, chain: Chain, line: ProofLine) -> Sequence[Fact]:
        facts = [_everywhere(fact, line.points) for fact in line.facts]
        if not isinstance(line, Supposed):
            return facts
        sides = chain.sides("lemma", facts[0])[:-1]
        return facts[:1] if all(self._search.settled(g, briefly=True) for g in sides) else facts[1:]

    def _prove(self, chain: Chain, line: ProofLine, fact: Fact) -> None:
        if fact in chain.goal.facts:
            return
        *sides, own = chain.sides("lemma", fact)
        steps = [self._settled(side, VALUE) for side in sides]
        inner = Chain(own)
        for point in line.points:
            inner.take("pointwise", (point,))
        if isinstance(line, Cited):
            self._cite(inner, line)
        if isinstance(line, Supposed):
            last = self._supposing(inner.goal, line.premise, line)
        else:
            last = self._settled(inner.goal, ITSELF)
        chain.take("lemma", (fact,), [*steps, inner.ended(last)])
        self._search.hints.add(fact)

    def _cite(self, chain: Chain, line: Cited) -> None:
        arguments = *line.lemma.statement, line.variables, line.values
        sides = chain.sides("cite", *arguments)[len(line.lemma.steps) :]
        count = len(sides) - len(line.lemma.statement.assumptions)
        steps = [self._settled(g, VALUE if i < count else ASSUMPTION) for i, g in enumerate(sides)]
        self._search.hints.update(fact for fact in line.facts if fact not in chain.goal.facts)
        chain.take("cite", arguments, [*line.lemma.steps, *steps])

    def _supposing(self, goal: Goal, premise: Term, line: Supposed) -> Step:
        """By cases on each comparison in the premise, until it is known to hold or to fail."""
        self.path = line.path
        if premise.op != "if":
            return self.after(goal, line.lines if premise is ONE else (), line.path)
        test, *branches = premise.args
        *sides, above, below = RULES["cases"](goal, test)
        steps = [self._settled(side, VALUE) for side in sides]
        steps += [
            self._supposing(g, b, line) for g, b in zip((above, below), branches, strict=True)
        ]
        return Step("cases", (test,), tuple(steps))


def _everywhere(fact: Fact, points: Sequence[Term]) -> Fact:
    term = fact.term
    for point in reversed(points):
        term = over("least", point, term)
    return Fact(term, fact.strict)
