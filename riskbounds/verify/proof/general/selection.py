"""Which of many facts a goal needs, once its means are numbers."""

import itertools
from collections.abc import Container, Iterator, Sequence

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.means import normal
from riskbounds.checker.polynomials import together
from riskbounds.checker.rules.laws import stand_ins
from riskbounds.checker.terms import ONE, Term, substitute
from riskbounds.verify.proof.general.combinations import combinations
from riskbounds.verify.proof.general.events import decides
from riskbounds.verify.proof.samples import is_plausible, points

_MOST_RECENT = 5


class Selection:
    """`hints` are the facts that a user proved on the way. Each is meant for some goals only."""

    def __init__(self, goal: Goal, facts: Sequence[Fact], hints: Container[Fact]) -> None:
        names = stand_ins(normal(goal.term), *(normal(fact.term) for fact in facts))
        self._unknowns = frozenset(names.values())
        self._plain = {f: Fact(substitute(normal(f.term), names), f.strict) for f in facts}
        self._needed = substitute(normal(goal.term), names).variables
        self._ones = self._equal_to_one()
        names = {term: ONE if x in self._ones else x for term, x in names.items()}
        self._forms = {f: Fact(substitute(normal(f.term), names), f.strict) for f in facts}
        self._goal = Goal((), substitute(normal(goal.term), names), goal.strict)
        self._facts = self._connected()
        self._optional = {f for f in self._facts if f in hints and len(self._variables(f)) > 1}

    def _equal_to_one(self) -> set[Term]:
        known = context(tuple(f for f in self._plain.values() if len(f.term.variables) == 1))
        spans = {x: known.range(x) for x in self._unknowns}
        return {x for x, span in spans.items() if span.low == 1 and span.high == 1}

    def _variables(self, fact: Fact) -> frozenset[Term]:
        return self._forms[fact].term.variables

    def _connected(self) -> list[Fact]:
        """Those that reach the goal through shared means, or speak of no mean. Nearest first."""
        distinct = {(together(f.term), f.strict): fact for fact, f in self._forms.items()}
        kept = {fact for (term, _), fact in distinct.items() if term.variables}
        rest = [fact for fact in reversed(self._forms) if fact in kept]
        found: list[Fact] = []
        reached = set(self._goal.term.variables & self._unknowns)
        while near := [f for f in rest if f not in found and self._variables(f) & reached]:
            found += near
            reached.update(x for fact in near for x in self._variables(fact) & self._unknowns)
        return found + [f for f in rest if self._variables(f).isdisjoint(self._unknowns)]

    def _completed(self, chosen: Sequence[Fact]) -> list[Fact]:
        """With all that was assumed of the numbers that they and the goal speak of."""
        used = self._goal.term.variables.union(*map(self._variables, chosen))
        means = used & self._unknowns
        rest = [
            fact
            for fact in self._facts
            if fact not in self._optional and self._variables(fact) & self._unknowns <= means
        ]
        found = list(chosen)
        while near := [f for f in rest if f not in found and self._variables(f) & used]:
            found += near
            used = used.union(*map(self._variables, near))
        return found

    def _as_goal(self, facts: Sequence[Fact]) -> Goal:
        return self._goal.given(*(self._forms[fact] for fact in reversed(facts)))

    def _kept(self, facts: Sequence[Fact]) -> tuple[Fact, ...]:
        """With the facts that some means are 1, and in the order in which they became known."""
        ones = self._needed.union(*(self._plain[f].term.variables for f in facts)) & self._ones
        units = {f for f, form in self._plain.items() if len(form.term.variables) == 1}
        chosen = {*facts, *(f for f in units if self._plain[f].term.variables <= ones)}
        return tuple(fact for fact in self._plain if fact in chosen)

    def evident(self) -> Iterator[tuple[Fact, ...]]:
        """Sets from which the goal is known, or follows by ranges or by adding facts up."""
        target = together(self._goal.term)
        for fact in (f for f in self._facts if together(self._forms[f].term) is target):
            if fact.strict or not self._goal.strict:
                yield self._kept([fact])
        goal = self._as_goal(assumed := self._completed(()))
        if context(goal.facts).shows(goal.term, goal.strict):
            yield self._kept(assumed)
        if cases := [f for f in self._facts if decides(self._forms[f].term, self._goal.term)]:
            yield self._kept(self._completed(cases))
        small = [f for f in self._facts if len(self._variables(f)) == 1]
        numbers = [f for f in self._facts if self._variables(f).isdisjoint(self._unknowns)]
        if not points(self._as_goal(numbers).facts).count:
            # They may contradict one another, whatever the goal speaks of.
            yield self._kept(numbers)
        signs = self._as_goal([f for f in small + numbers if f not in self._optional])
        forms = {self._forms[fact]: fact for fact in self._facts}
        for found in combinations(signs, list(forms), self._unknowns):
            yield self._kept(self._completed([forms[f] for f in found.multipliers if f in forms]))

    def plausible(self) -> Iterator[tuple[Fact, ...]]:
        """Sets under which floats find no counterexample, the smallest and the nearest first."""
        assumed = self._completed(())
        others = [f for f in self._facts if f not in assumed and len(self._variables(f)) > 1]
        sets = itertools.chain(
            [()],
            itertools.combinations(others[:12], 1),
            itertools.combinations(others[:8], 2),
            itertools.combinations(others[:6], 3),
            [tuple(others[:_MOST_RECENT])],
        )
        found: list[set[Fact]] = []
        for chosen in dict.fromkeys(sets):
            # A true goal may still need a hint, but a set that is enough needs no more.
            is_padded = any(each and each < {*chosen} for each in found)
            facts = self._completed(chosen)
            if not is_padded and _seems_true(self._as_goal(facts)):
                found.append({*chosen})
                yield self._kept(facts)
        recent = [fact for fact in others if fact in self._optional][:_MOST_RECENT]
        if found:
            yield self._kept(self._completed(recent))


def _seems_true(goal: Goal) -> bool:
    return is_plausible(goal) and not (goal.strict and points(goal.facts).touches(goal.term))
