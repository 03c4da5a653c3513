"""Settle a goal that speaks of laws: choose its facts, and hand it to the search for numbers.

If that fails, look for an inequality at each point that gives it in the mean.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact
from riskbounds.checker.means import normal
from riskbounds.checker.points import at, law_of, new_point, over
from riskbounds.checker.proofs import Step
from riskbounds.checker.rules import RULES, laws
from riskbounds.checker.terms import ONE, Term, is_general
from riskbounds.checker.work import Budget, spend
from riskbounds.verify.proof.general.averaging import averaged
from riskbounds.verify.proof.general.combinations import combined, in_logarithms
from riskbounds.verify.proof.general.consequences import Offers, consequences, weighted
from riskbounds.verify.proof.general.events import by_events
from riskbounds.verify.proof.general.selection import Selection
from riskbounds.verify.proof.moves import Tactic
from riskbounds.verify.proof.search import EFFORT, searched
from riskbounds.verify.proof.tactics import TACTICS, tidying

_BRIEF = EFFORT // 8
_SETS_TRIED = {_BRIEF: 4, EFFORT: 2}
_MOST_DEPTH = 3
_ROUND = 1.2 * EFFORT
"""After this much work on one goal, no further way is tried with the same effort."""


class Chain:
    """Steps in a row, each of which goes on with the last goal that the one before it left."""

    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self._links: list[tuple[str, tuple[Any, ...], Sequence[Step]]] = []

    def sides(self, rule: str, *arguments: Any) -> list[Goal]:
        """The other goals that a step would leave."""
        return RULES[rule](self.goal, *arguments)[:-1]

    def take(self, rule: str, arguments: tuple[Any, ...], sides: Sequence[Step] = ()) -> None:
        self.goal = RULES[rule](self.goal, *arguments)[-1]
        self._links.append((rule, arguments, sides))

    def ended(self, last: Step) -> Step:
        for rule, arguments, sides in reversed(self._links):
            last = Step(rule, arguments, (*sides, last))
        return last


class GeneralSearch:
    """It remembers what it has tried. `hints` are the facts that a user's steps gave."""

    def __init__(self, allowed: Budget) -> None:
        self._budget, self._floor = allowed, 0.0
        self.hints: set[Fact] = set()
        self._found: dict[Goal, Step] = {}
        self._enough: dict[tuple[Term, bool], tuple[Fact, ...]] = {}
        """The facts that last gave a term its sign. Later steps ask for the same ones again."""
        self._failed: set[tuple[Goal, int, int]] = set()

    def settled(self, goal: Goal, briefly: bool = False) -> Step | None:
        for effort in (_BRIEF,) if briefly else (_BRIEF, EFFORT):
            self._floor = self._budget.left - _ROUND
            if step := self._step(goal, effort, _MOST_DEPTH):
                return step
        return None

    def _step(self, goal: Goal, effort: int, depth: int) -> Step | None:
        if goal not in self._found and (goal, effort, depth) not in self._failed:
            self._failed.add((goal, effort, depth))
            if step := next(filter(None, self._attempts(goal, effort, depth)), None):
                self._found[goal] = step
        return self._found.get(goal)

    def _attempts(self, goal: Goal, effort: int, depth: int) -> Iterator[Step | None]:
        if goal.term.op == "least":
            yield self._pointwise(goal, effort, depth)
        if not is_general(goal.term):
            numbers = [fact for fact in goal.facts if not is_general(fact.term)]
            yield self._leaf(goal, tuple(f for f in numbers if f not in self.hints), _BRIEF // 16)
        weight, rest = weighted(goal.term, goal.facts)
        if weight is not ONE and not goal.strict:
            yield self._by_way_of(goal, Fact(rest), self._step(goal.asking(rest), effort, depth))
        chain = self._with_least_values(goal)
        if step := self._from_facts(chain.goal, effort):
            yield chain.ended(step)
        for fact in averaged(chain.goal) if depth else ():
            if self._budget.left < self._floor:
                return
            own = self._pointwise(chain.goal.asking(*fact), effort, depth - 1)
            if step := self._by_way_of(chain.goal, fact, own):
                yield chain.ended(step)

    def _by_way_of(self, goal: Goal, fact: Fact, own: Step | None) -> Step | None:
        """The goal from a fact that has been proved, if that has a value."""
        if not own or (sides := self._each(laws.lemma(goal, fact)[:-2])) is None:
            return None
        last = self._from_facts(goal.given(fact), _BRIEF)
        return last and Step("lemma", (fact,), (*sides, own, last))

    def _pointwise(self, goal: Goal, effort: int, depth: int) -> Step | None:
        x = new_point(law_of(goal.term), *goal.terms())
        inner = self._step(laws.pointwise(goal, x)[0], effort, depth)
        return inner and Step("pointwise", (x,), (inner,))

    def _each(self, goals: Sequence[Goal]) -> list[Step] | None:
        steps = list(itertools.takewhile(bool, (self._step(g, _BRIEF, 1) for g in goals)))
        return list(filter(None, steps)) if len(steps) == len(goals) else None

    def _with_least_values(self, goal: Goal) -> Chain:
        """With a point at which each least value in the goal, or in a hint, is taken."""
        chain = Chain(goal)
        hinted = (f.term for f in goal.facts if f in self.hints and f.term.op != "least")
        for least in (t for t in laws.stand_ins(goal.term, *hinted) if t.op == "least"):
            x = new_point(law_of(least), *chain.goal.terms())
            if Fact(over("least", x, at(least, x) - least)) not in chain.goal.facts:
                sides = self._each(chain.sides("attained", least, x))
                if sides is not None:
                    chain.take("attained", (least, x), sides)
        return chain

    def _from_facts(self, goal: Goal, effort: int) -> Step | None:
        """An offer that cannot be derived is withdrawn, and the choice is made again."""
        offers = consequences(goal)
        while True:
            sets = self._sets(goal, offers, effort)
            leaves = ((kept, self._leaf(goal.given(*kept), kept, effort)) for kept in sets)
            kept, leaf = next((each for each in leaves if each[1]), ((), None))
            if leaf is None:
                return None
            chain = Chain(goal)
            if not (lost := [f for f in kept if not self._derived(chain, f, offers)]):
                self._enough[goal.term, goal.strict] = kept
                return chain.ended(leaf)
            offers = {fact: each for fact, each in offers.items() if fact not in lost}

    def _sets(self, goal: Goal, offers: Offers, effort: int) -> Iterator[tuple[Fact, ...]]:
        if (known := self._enough.get((goal.term, goal.strict))) and offers.keys() >= {*known}:
            yield known
        stated = (goal.term, *(f.term for f in offers if f.term.op != "least"))
        least = [atom for atom in laws.stand_ins(*map(normal, stated)) if atom.op == "least"]
        facts = [f for f in offers if f.term.op != "least" or (least and normal(f.term) in least)]
        selection = Selection(goal, facts, {f for f in facts if self._is_hint(f, offers)})
        yield from selection.evident()
        yield from itertools.islice(selection.plausible(), _SETS_TRIED[effort])

    def _is_hint(self, fact: Fact, offers: Offers) -> bool:
        """Whether it was not assumed, at any point or in the mean."""
        if fact in self.hints or not (derivation := offers.get(fact)):
            return fact in self.hints
        return derivation.parent is None or self._is_hint(derivation.parent, offers)

    def _derived(self, chain: Chain, fact: Fact, offers: Offers) -> bool:
        if fact in chain.goal.facts or not (derivation := offers.get(fact)):
            return fact in chain.goal.facts
        rule, arguments, parent = derivation
        if parent and not self._derived(chain, parent, offers):
            return False
        if rule == "lemma":
            own = self._pointwise(chain.goal.asking(*fact), _BRIEF, 1)
            sides = self._each(chain.sides(rule, fact)[:-1]) if own else None
            sides = [*sides, own] if own and sides is not None else None
        else:
            sides = self._each(chain.sides(rule, *arguments))
        if sides is not None:
            chain.take(rule, arguments, sides)
        return sides is not None

    def _leaf(self, goal: Goal, kept: tuple[Fact, ...], effort: int) -> Step | None:
        [plain] = laws.opaque(goal, kept)
        if plain not in self._found and (plain, effort, -1) not in self._failed:
            self._failed.add((plain, effort, -1))
            unknowns = _variables(plain) - _variables(goal)
            if step := _searched(plain, frozenset(unknowns), effort):
                self._found[plain] = step
        return Step("opaque", (kept,), (self._found[plain],)) if plain in self._found else None


def _variables(goal: Goal) -> set[Term]:
    return {x for term in goal.terms() for x in term.variables}


def _searched(goal: Goal, unknowns: frozenset[Term], effort: int) -> Step | None:
    place = TACTICS.index((0, tidying.equalities)) + 1
    own: list[Tactic] = [by_events, combined(unknowns), in_logarithms]
    tactics = [*TACTICS[:place], *((0, each) for each in own), *TACTICS[place:]]
    found = searched(lambda: [goal], effort, tactics)
    spend(found.work)
    return found.steps[0] if found.steps else None
