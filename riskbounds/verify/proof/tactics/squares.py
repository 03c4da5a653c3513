"""Sums of squares, with products of the facts as multipliers. Functions count as variables."""

import itertools
from collections.abc import Iterator
from typing import Any

from flint import fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import Polynomial, Ring, coefficient_of
from riskbounds.checker.terms import ONE, Term, add, mul, number
from riskbounds.checker.work import RejectedError, remembered, require, spend
from riskbounds.verify.proof.cones import Block, combination, dominant_squares, pruned, whitened
from riskbounds.verify.proof.forms import TRANSCENDENTAL, atoms, fraction, ordered, parts
from riskbounds.verify.proof.moves import Move, by_signs
from riskbounds.verify.proof.samples import is_plausible

_MOST_MULTIPLIERS, _MOST_BASIS, _MOST_SIZE = 400, 120, 40_000


def linear_programme(goal: Goal) -> Iterator[Move]:
    return _solved(goal, 0, is_semidefinite=False)


def semidefinite_programme(goal: Goal) -> Iterator[Move]:
    return _solved(goal, 0, is_semidefinite=True)


def of_first_degree(goal: Goal) -> Iterator[Move]:
    """A linear term follows from the linear facts by a linear programme, if at all."""
    if _is_linear(goal.term) and len(goal.term.variables) > 1:
        linear = goal._replace(facts=tuple(f for f in goal.facts if _is_linear(f.term)))
        if len(linear.facts) > 5 and (problem := _problem(linear, 0)):
            yield from problem.solved(is_semidefinite=False)


def _is_linear(term: Term) -> bool:
    return not any(coefficient_of(each)[1].args for each in parts(term, "add"))


def of_many_variables(goal: Goal) -> Iterator[Move]:
    """For such a polynomial, both programmes come before the moves that take it apart."""
    if len(goal.term.variables) > 5 and not atoms(goal.term):
        yield from linear_programme(goal)
        yield from semidefinite_programme(goal)


def higher_degrees(goal: Goal) -> Iterator[Move]:
    return _solved(goal, 1, is_semidefinite=True) if goal.facts else iter(())


def _solved(goal: Goal, surplus: int, is_semidefinite: bool) -> Iterator[Move]:
    """With the fewest facts that seem to be enough, as each one enlarges the programme."""
    spans = {x: context(goal.facts).range(x) for x in ordered(goal.term.variables)}
    signs = tuple(Fact(x, span.above_zero(True)) for x, span in spans.items() if span.low >= 0)
    fewer = [goal._replace(facts=facts) for facts in ((), signs, _without_bounds(goal))]
    enough = next((each for each in fewer if not atoms(goal.term) and is_plausible(each)), goal)
    for each in dict.fromkeys([enough, goal]) if _is_algebraic(goal) else ():
        if problem := _problem(each, surplus):
            yield from problem.solved(is_semidefinite)


def _without_bounds(goal: Goal) -> tuple[Fact, ...]:
    return tuple(f for f in goal.facts if not f.term.args or len(f.term.variables) > 1)


def _is_algebraic(goal: Goal) -> bool:
    """Whether it might hold for no other reason than the facts, whatever its functions are."""
    stated = {atom for fact in goal.facts for atom in atoms(fact.term)}
    loose = [
        a for a in atoms(goal.term) if a.op in TRANSCENDENTAL and a.op != "exp" and a not in stated
    ]
    return fraction(goal.term)[1] is ONE and bool(goal.term.variables) and not loose


@remembered
def _problem(goal: Goal, surplus: int) -> "_Problem | None":
    try:
        return _Problem(goal, surplus)
    except RejectedError:
        return None


class _Problem:
    """`surplus` is how far the certificate's degrees may exceed the goal's."""

    def __init__(self, goal: Goal, surplus: int) -> None:
        known = context(goal.facts)
        normal = {fact: known.normal(fact.term) for fact in goal.facts}
        self.goal, self.ring = goal, Ring(term := known.normal(goal.term), *normal.values())
        self.target, divisor = self.ring.ratio(term)
        require(divisor.is_one() and 0 < len(self.target) <= 400, "not a small polynomial")
        ratios = {fact: self.ring.ratio(each) for fact, each in normal.items()}
        given = {
            f: top
            for f, (top, bottom) in ratios.items()
            if bottom.is_one() and not top.is_constant()
        }
        self.equations = [
            (f.term, p) for i, (f, p) in enumerate(given.items()) if -p in list(given.values())[:i]
        ]
        given = {f: p for f, p in given.items() if all(p not in (e, -e) for _, e in self.equations)}
        given |= self._of_generators(list(given.values()))
        self._set_limits([*given.values(), *(p for _, p in self.equations)], surplus)
        self.multiples = [(t, p * m, m) for t, p in self.equations for m in self._monomials(p, 1)]
        self.free = [product for _, product, _ in self.multiples]
        blocks = [Block(label, p, self._monomials(p, 2)) for label, p in self._products(given)]
        require(
            sum(len(b.basis) ** 2 * len(b.multiplier) for b in blocks) <= _MOST_SIZE, "too large"
        )
        self.blocks = pruned(self.target, blocks, self.free)

    def _of_generators(self, given: list[Polynomial]) -> dict[Fact, Polynomial]:
        """The evident bounds of functions and constants. Each root also adds its equation."""
        found = {}
        for index, base in enumerate(self.ring.bases):
            term, x = self.ring.generator(index), self.ring.context.gen(index)
            span = context(self.goal.facts).range(term)
            for end, side in (span.low, 1), (-span.high, -1):
                if (term.args or not term.variables) and abs(end) < 1e6:
                    floor = fmpq((end * 1024).floor().unique_fmpz(), 1024)
                    if x * side - floor not in given:
                        gap = term * side - floor
                        strict = context(self.goal.facts).range(gap).above_zero(True)
                        found[Fact(gap, strict)] = x * side - floor
            if term.op == "pow" and base.op in ("add", "mul", "number"):
                value, divisor = self.ring.ratio(base)
                if divisor.is_one():
                    self.equations.append((number(0), x ** int(term.value.q) - value))
        return found

    def _set_limits(self, given: list[Polynomial], surplus: int) -> None:
        """Groups of generators, each with the most degree that a certificate may have in them."""
        count = len(self.ring.bases)
        linked = [{i} for i in range(count)]
        for each in given:
            used = {i for i, degree in enumerate(each.degrees()) if degree > 0}
            linked = [g for g in linked if not g & used] + [
                set().union(*(g for g in linked if g & used))
            ]
        names = [str(b.value).partition("[")[0] if not b.args else b for b in self.ring.bases]
        vectors = [{i for i in range(count) if names[i] == name} for name in dict.fromkeys(names)]
        groups = [set(range(count)), *linked, *vectors, *({i} for i in range(count))]
        self.groups = list(dict.fromkeys(tuple(sorted(group)) for group in groups))
        own, others = self._degrees(self.target), [self._degrees(each) for each in given]
        self.limits = [max(column) + surplus for column in zip(own, *others, strict=True)]
        if any(degrees[0] > 1 for degrees in others):
            self.limits[0] += self.limits[0] % 2
        # Among generators that facts link, a square may hold one that the goal has only once.
        for place, group in enumerate(self.groups):
            for whole in (tuple(sorted(each)) for each in linked if set(group) < each):
                most = min(2, self.limits[self.groups.index(whole)])
                self.limits[place] = max(self.limits[place], most)

    def _degrees(self, polynomial: Polynomial) -> list[int]:
        monomials = [list(map(int, counts)) for counts in polynomial.monoms()]
        spend(len(monomials) * len(self.groups) // 3)
        return [max(sum(m[i] for i in group) for m in monomials) for group in self.groups]

    def _products(self, given: dict[Fact, Polynomial]) -> list[tuple[tuple[Fact, ...], Polynomial]]:
        """Products of distinct facts within the limits, shortest first."""
        facts = [(fact, p, self._degrees(p)) for fact, p in given.items()]
        found: list[Any] = [((), self.ring.one, [0] * len(self.groups), 0)]
        for label, product, degrees, start in found:
            for index, (fact, p, own) in enumerate(facts[start:], start):
                total = [a + b for a, b in zip(degrees, own, strict=True)]
                if len(found) < _MOST_MULTIPLIERS and all(map(int.__le__, total, self.limits)):
                    found.append(((*label, fact), product * p, total, index + 1))
        spend(len(found) * len(facts))
        return [(label, product) for label, product, _, _ in found]

    def _monomials(self, factor: Polynomial, power: int) -> list[Polynomial]:
        """Those whose power, times the factor, is within the limits."""
        room = [
            (limit - d) // power
            for limit, d in zip(self.limits, self._degrees(factor), strict=True)
        ]
        found: list[Any] = [(self.ring.one, room, 0)]
        for monomial, left, start in found:
            for i in range(start, len(self.ring.bases)):
                after = [r - (i in group) for r, group in zip(left, self.groups, strict=True)]
                if min(after) >= 0:
                    found.append((monomial * self.ring.context.gen(i), after, i))
            spend(len(self.groups))
            require(len(found) <= _MOST_BASIS * (3 - power) ** 2, "too many monomials")
        return [monomial for monomial, _, _ in found]

    def solved(self, is_semidefinite: bool) -> Iterator[Move]:
        blocks = whitened(self.target, self.blocks, self.free) if is_semidefinite else self.blocks
        squares = [(block, p) for block in blocks for p in dominant_squares(block.basis)]
        if self.goal.strict and is_semidefinite and blocks:
            squares += [(block, self.ring.one) for block in self.blocks]
        wanted = [
            self.goal.strict and p.is_constant() and all(f.strict for f in b.label)
            for b, p in squares
        ]
        columns = [block.multiplier * p * p for block, p in squares]
        if not blocks or (weights := combination(self.target, columns, self.free, wanted)) is None:
            return
        term = self.ring.term
        used = [(w, b.label, p) for w, (b, p) in zip(weights, squares, strict=False) if w]
        summands: list[Term] = [
            mul(w, *(fact.term for fact in label), ONE if p.is_one() else term(p) ** 2)
            for w, label, p in used
        ]
        multiples = zip(weights[len(squares) :], self.multiples, strict=True)
        zeros = [
            (equation, term(m * w)) for w, (equation, _, m) in multiples if w and equation.variables
        ]
        lemmas = [Fact(e * s) for e, _ in zeros for s in (1, -1)]
        yield by_signs(add(*summands, *itertools.starmap(mul, zeros)), dict.fromkeys(lemmas))
