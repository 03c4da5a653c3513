"""Look for a proof, depth first, in rounds that each allow more departures from the first choice.

A move is dropped at once if the checker refuses it, or if floats show one of its goals to be false.
Work is counted rather than timed, so the result is the same on every machine.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from riskbounds.checker.calculus import Goal, Statement
from riskbounds.checker.context import context
from riskbounds.checker.proofs import Proof, Step, check
from riskbounds.checker.rules import RULES
from riskbounds.checker.terms import Term, subterms
from riskbounds.checker.work import Budget, ExhaustedError, RejectedError, budget, spend
from riskbounds.core.balls import precision
from riskbounds.verify.proof.moves import Move, Sequel, Tactic
from riskbounds.verify.proof.samples import is_plausible
from riskbounds.verify.proof.tactics import TACTICS, Tactics

EFFORT = 1_100_000
_ROUNDS, _MOST_DEPTH, _MOST_REFUNDED = 14, 80, 2
_ROUND_WORK, _LEAST_SHARE, _SHARE = 150_000, 25_000, 0.7
"""A round's work, and how much of what is left of it a move may take, so that none takes all."""
_FLOAT_TROUBLES = ArithmeticError, ValueError
"""What overflow and NaN raise in a tactic. It then has no more to propose."""
_EVIDENT = Step("evident", (), ())


class Attempt(NamedTuple):
    """A proof that the checker accepted, as JSON data, or else the goal at which it stalled."""

    proof: dict[str, Any] | None
    stalled: Goal | None = None
    work: int = 0


class FoundSteps(NamedTuple):
    """A step for each goal, which the checker has yet to see."""

    steps: tuple[Step, ...] | None
    stalled: Goal | None
    work: int


def prove(statement: Statement, effort: int = EFFORT, tactics: Tactics = TACTICS) -> Attempt:
    """Search for a proof, and hand it to the checker."""
    steps, stalled, work = searched(statement.goals, effort, tactics)
    return Attempt(accepted(Proof(statement, steps)) if steps else None, stalled, work)


def searched(goals: Callable[[], list[Goal]], effort: int, tactics: Tactics) -> FoundSteps:
    steps = None
    with precision(), np.errstate(all="ignore"):
        with budget(effort) as allowed, contextlib.suppress(ExhaustedError):
            search = _Search(tactics, allowed)
            steps = search.steps(goals())
        return FoundSteps(steps, None if steps else search.stalled(), int(effort - allowed.left))


def accepted(proof: Proof) -> dict[str, Any]:
    """As JSON data. Raises `RejectedError` unless the checker accepts it."""
    with precision():
        if check(data := encoded(proof)).statement != proof.statement:
            raise RejectedError("the proof is of another statement")
    return data


class _Plan(NamedTuple):
    """A move that the checker's rule allows, with what is left to prove."""

    move: Move
    rest: "list[_Plan | Goal]"

    def goals(self) -> Iterator[Goal]:
        for each in self.rest:
            yield from each.goals() if isinstance(each, _Plan) else [each]


class _Search:
    def __init__(self, tactics: Tactics, allowed: Budget) -> None:
        self._tactics, self._budget = tactics, allowed
        self._refundable = _MOST_REFUNDED * allowed.left
        self._guesses = 0
        """How many of the moves in progress have alternatives."""
        self._current: Goal | None = None
        self._needs: dict[Goal, Goal] = {}
        """For a goal, the one that is left of it after a move that loses nothing."""
        self._proved: dict[Goal, Step] = {}
        self._failed: dict[Goal, int] = {}
        self._plans: dict[tuple[Goal, Tactic], tuple[list[_Plan], Iterator[_Plan]]] = {}

    def steps(self, goals: list[Goal]) -> tuple[Step, ...] | None:
        for goal in goals:
            self._current, before = goal, self._budget.left
            floors = (self._budget.left - _ROUND_WORK for _ in range(_ROUNDS))
            if not any(self._step(goal, i, floor, 0) for i, floor in enumerate(floors)):
                return None
            self._refund(before)
        return tuple(self._proved[goal] for goal in goals)

    def _refund(self, before: float) -> None:
        """Work that proved a needed or a large part is given back, up to a limit."""
        amount = min(self._refundable, max(0, before - self._budget.left))
        self._refundable -= amount
        self._budget.left += amount

    def stalled(self) -> Goal | None:
        path = [self._current]
        while path[-1] in self._needs and (goal := self._needs[path[-1]]) not in path:
            path.append(goal)
        return next((each for each in reversed(path) if each not in self._proved), None)

    def _step(self, goal: Goal, allowance: int, floor: float, depth: int) -> Step | None:
        """It gives up when the budget falls to `floor`. A later round goes on from there."""
        if self._is_settled(goal):
            return self._proved[goal]
        if self._failed.get(goal, -1) >= allowance or depth > _MOST_DEPTH:
            return None
        # Marked before it is tried, so that the search does not go round in circles.
        self._failed[goal] = allowance
        if self._guesses and not is_plausible(goal):
            return None
        penalty = 0
        for least, tactic in self._tactics:
            for plan in self._planned(goal, tactic) if least + penalty <= allowance else ():
                left = allowance - max(plan.move.cost, least) - penalty
                if left < 0:
                    continue
                if self._follows(goal, plan, left, floor, depth + 1):
                    self._proved[goal] = self._assembled(plan)
                    return self._proved[goal]
                if plan.move.final or not allowance or self._budget.left < floor:
                    return None
                penalty = 1
            if self._budget.left < floor:
                break
        return None

    def _follows(self, goal: Goal, plan: _Plan, allowance: int, floor: float, depth: int) -> bool:
        if not plan.move.final:
            share = max(_LEAST_SHARE, _SHARE * (self._budget.left - floor))
            floor = max(floor, self._budget.left - share)
        self._guesses += not plan.move.final
        try:
            for each in sorted(plan.goals(), key=lambda each: -each.term.size):
                before = self._budget.left
                if plan.move.final:
                    self._needs[goal] = each
                if not self._step(each, allowance, floor, depth):
                    return False
                if not self._guesses or before - self._budget.left > _LEAST_SHARE:
                    self._refund(before)
                else:
                    # A move that is getting on keeps its share.
                    floor -= before - self._budget.left
            return True
        finally:
            self._guesses -= not plan.move.final

    def _is_settled(self, goal: Goal) -> bool:
        spend(3)
        is_new = goal not in self._proved and goal not in self._failed
        if is_new and context(goal.facts).shows(goal.term, goal.strict):
            self._proved[goal] = _EVIDENT
        return goal in self._proved

    def _planned(self, goal: Goal, tactic: Tactic) -> Iterator[_Plan]:
        """Plans are made only when they are needed, and are kept for later rounds."""
        if (goal, tactic) not in self._plans:
            self._plans[goal, tactic] = [], _plans(goal, tactic)
        made, source = self._plans[goal, tactic]
        for index in itertools.count():
            made += itertools.islice(source, int(index == len(made)))
            if index == len(made):
                return
            yield made[index]

    def _assembled(self, plan: _Plan) -> Step:
        steps = (self._assembled(r) if isinstance(r, _Plan) else self._proved[r] for r in plan.rest)
        return Step(plan.move.rule, plan.move.arguments, tuple(steps))


def _plans(goal: Goal, tactic: Tactic) -> Iterator[_Plan]:
    with contextlib.suppress(RejectedError, *_FLOAT_TROUBLES):
        for move in tactic(goal):
            try:
                plan = _plan(goal, move)
            except RejectedError:
                continue
            if goal not in plan.goals():
                yield plan


def _plan(goal: Goal, move: Move) -> _Plan:
    goals = RULES[move.rule](goal, *move.arguments)
    if move.rule not in ("simplify", "cases") and not all(
        is_plausible(each) for each in reversed(goals[: -1 if move.then else None])
    ):
        raise RejectedError("a goal seems false")
    sequels: list[Sequel] = [move.hints.get(each.term) for each in goals[:-1]]
    rest: list[_Plan | Goal] = []
    for each, sequel in zip(goals, [*sequels, move.then], strict=False):
        following = sequel(each) if callable(sequel) else sequel
        rest.append(_plan(each, following) if following else each)
    if move.then and not all(map(is_plausible, _Plan(move, rest[-1:]).goals())):
        raise RejectedError("a goal seems false")
    return _Plan(move, rest)


def encoded(proof: Proof) -> dict[str, Any]:
    """As the JSON data that `check` reads. Equal terms and equal steps are written once."""
    terms: dict[Term, int] = {}
    places: dict[Step, int] = {}
    steps: dict[str, tuple[int, list[Any]]] = {}

    def written(value: Any) -> Any:
        if isinstance(value, Term):
            for each in subterms(value, within=lambda t: () if t in terms else t.args):
                terms.setdefault(each, len(terms))
            return terms[value]
        if isinstance(value, Step):
            if value not in places:
                row = [value.rule, written(value.arguments), written(value.steps)]
                places[value] = steps.setdefault(repr(row), (len(steps), row))[0]
            return places[value]
        return value if isinstance(value, bool) else [written(each) for each in value]

    data = {key: written(value) for key, value in proof.statement._asdict().items()}
    data["proof"] = written(proof.steps)
    rows = [
        [t.op, str(t.value) if isinstance(t.value, fmpq) else t.value, *map(terms.get, t.args)]
        for t in terms
    ]
    return data | {"terms": rows, "steps": [row for _, row in steps.values()]}
