"""Add up facts, each times a formula in the parameters, so that the unknowns leave the goal.

A linear programme at one value of the parameters picks the facts. Their multipliers are then solved
for exactly.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import linprog

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Context, Fact, context
from riskbounds.checker.polynomials import factors, summands, together
from riskbounds.checker.terms import ONE, ZERO, Term, add, log, mul, number
from riskbounds.checker.work import remembered, spend
from riskbounds.core.validation import Array
from riskbounds.verify.proof.forms import atoms, fraction, having, parts
from riskbounds.verify.proof.moves import Move, by_signs
from riskbounds.verify.proof.samples import Points, points

_Row: TypeAlias = dict[Term, Term]
"""The coefficient of each product of unknowns."""
_MOST_CHOICES, _LARGEST = 4, 1500


class Combination(NamedTuple):
    multipliers: dict[Fact, Term]
    remainder: Term


def combined(unknowns: frozenset[Term]) -> Callable[[Goal], Iterator[Move]]:
    """The tactic, for goals in which these variables stand for means and values."""

    def tactic(goal: Goal) -> Iterator[Move]:
        for multipliers, remainder in combinations(goal, goal.facts, unknowns):
            sample = points(_about_parameters(goal.facts, unknowns))
            is_firm = goal.strict and not sample.vanishes(remainder)
            lemmas = [
                Fact(m, goal.strict and f.strict and not is_firm) for f, m in multipliers.items()
            ]
            form = add(*(m * fact.term for fact, m in multipliers.items()), remainder)
            yield by_signs(form, [*lemmas, Fact(remainder, is_firm)])

    return tactic


def in_logarithms(goal: Goal) -> Iterator[Move]:
    """Products are compared by their logarithms, if the facts speak of those."""
    terms = parts(fraction(goal.term)[0], "add")
    if (
        len(terms) == 2
        and not having(goal.term, "log")
        and any(having(f.term, "log") for f in goal.facts)
    ):
        known = context(goal.facts)
        smaller, larger = sorted((each / fraction(goal.term)[1] for each in terms), key=known.sign)
        if known.shows(larger, strict=True) and known.shows(-smaller, strict=True):
            yield Move("increasing", (log(larger), log(-smaller)))


def combinations(
    goal: Goal, facts: Sequence[Fact], unknowns: frozenset[Term]
) -> Iterator[Combination]:
    """Of these facts. Those of the goal give the signs and the values of the parameters."""
    known, sample = context(goal.facts), points(_about_parameters(goal.facts, unknowns))
    usable = [fact for fact in facts if fact.term.size < _LARGEST]
    for is_unknown in _readings(goal, usable, unknowns) if sample.count else ():
        target = _row(known, goal.term, is_unknown)
        rows = {fact: _row(known, fact.term, is_unknown) for fact in usable}
        rows = _signs(known, [target, *rows.values()]) | rows
        rows = {fact: row for fact, row in rows.items() if row.keys() - {ONE}}
        if rows and target.keys() - {ONE}:
            yield from _matched(goal, target, rows, sample)


def _signs(known: Context, rows: Sequence[_Row]) -> dict[Fact, _Row]:
    """Products of unknowns whose sign is evident need no fact."""
    products = dict.fromkeys(product for row in rows for product in row)
    signs = {product: known.range(product).sign(False) for product in products}
    return {
        Fact(sign * product, known.shows(sign * product, strict=True)): {product: number(sign)}
        for product, sign in signs.items()
        if sign
    }


def _matched(
    goal: Goal, target: _Row, rows: dict[Fact, _Row], sample: Points
) -> Iterator[Combination]:
    """A choice that fails at some values of the parameters is made again at one of those."""
    table = _table([*rows.values(), target], sample)
    places = _mildest(table)
    for _ in range(_MOST_CHOICES):
        chosen = _support(table[:, :, places[0]], list(rows), goal.strict) if places.size else None
        if chosen is None:
            return
        multipliers = _solved(target, {fact: rows[fact] for fact in chosen})
        rest = goal.term - add(*(m * fact.term for fact, m in multipliers.items()))
        remainder = context(goal.facts).normal(rest)
        signs = np.array([sample.signs(term) for term in (remainder, *multipliers.values())])
        if not (places := places[(signs[:, places] < 0).any(axis=0)]).size:
            is_firm = not sample.vanishes(remainder) or any(fact.strict for fact in multipliers)
            if is_firm or not goal.strict:
                yield Combination(multipliers, remainder)


def _about_parameters(facts: Sequence[Fact], unknowns: frozenset[Term]) -> tuple[Fact, ...]:
    return tuple(fact for fact in facts if fact.term.variables.isdisjoint(unknowns))


def _readings(
    goal: Goal, facts: Sequence[Fact], unknowns: frozenset[Term]
) -> Iterator[Callable[[Term], bool]]:
    """Which factors are unknowns: means; means and functions; or all that vary."""
    if not goal.term.variables.isdisjoint(unknowns):
        yield lambda part: not part.variables.isdisjoint(unknowns)
    if any(atoms(fact.term) for fact in _about_parameters(facts, unknowns)):
        yield lambda part: bool(atoms(part)) or not part.variables.isdisjoint(unknowns)
    if not unknowns:
        yield lambda part: bool(part.variables)


def _row(known: Context, term: Term, is_unknown: Callable[[Term], bool]) -> _Row:
    groups = defaultdict(list)
    for scale, powers in _monomials(known.normal(term)):
        product = together(mul(*(part**count for part, count in powers if is_unknown(part))))
        groups[product].append(mul(scale, *(p**count for p, count in powers if not is_unknown(p))))
    return {product: add(*group) for product, group in groups.items()}


@remembered
def _monomials(term: Term) -> list[tuple[Term, tuple[tuple[Term, int], ...]]]:
    split = ((scale, *factors(each)) for scale, each in summands(term))
    return [(mul(scale, inner), powers) for scale, inner, powers in split]


def _table(rows: Sequence[_Row], sample: Points) -> Array:
    """For each product, the constant first, its coefficient in each row at each point."""
    products = list(dict.fromkeys([ONE, *(product for row in rows for product in row)]))
    table = np.zeros((len(products), len(rows), sample.count))
    for column, row in enumerate(rows):
        for product, coefficient in row.items():
            table[products.index(product), column] = sample.values(coefficient)
    return table


def _mildest(table: Array) -> Array:
    """The points, but first those where no coefficient is tiny, huge, or special by accident."""
    used = abs(table[(table != 0).any(axis=2)])
    wildness = np.nan_to_num(abs(np.log(used)).max(axis=0, initial=0), nan=np.inf, posinf=np.inf)
    order = np.argsort(wildness + (used * 64 % 1 == 0).sum(axis=0), kind="stable")
    places: Array = order[np.isfinite(wildness[order])]
    return places


def _support(table: Array, facts: Sequence[Fact], strict: bool) -> list[Fact] | None:
    """Few facts that add up to the last column, or leave a positive constant of it."""
    matrix = table / abs(table[1:]).max(axis=0).clip(1e-12)
    costs = [1 if strict and fact.strict else 2 for fact in facts]
    spend(600)
    found = linprog(costs, matrix[:1, :-1], matrix[:1, -1] + 1e-9, matrix[1:, :-1], matrix[1:, -1])
    return [f for f, x in zip(facts, found.x, strict=True) if x > 1e-8] if found.success else None


def _solved(target: _Row, rows: dict[Fact, _Row]) -> dict[Fact, Term]:
    """By Gauss and Jordan. The constants are matched only if the rest leaves a choice."""
    products = dict.fromkeys(p for row in rows.values() for p in row if p is not ONE)
    equations = [
        [together(row.get(product, ZERO)) for row in (*rows.values(), target)]
        for product in (*products, ONE)
    ]
    pivots: dict[int, int] = {}
    for column in range(len(rows)):
        free = (
            i for i, each in enumerate(equations) if i not in pivots and each[column] is not ZERO
        )
        if (index := next(free, None)) is None:
            continue
        pivots[index] = column
        pivot = [together(each / equations[index][column]) for each in equations[index]]
        equations = [
            pivot if i == index else _less(equation, equation[column], pivot)
            for i, equation in enumerate(equations)
        ]
    facts = list(rows)
    return {facts[column]: equations[index][-1] for index, column in pivots.items()}


def _less(equation: list[Term], scale: Term, pivot: list[Term]) -> list[Term]:
    pairs = zip(equation, pivot, strict=True)
    return [a if ZERO in (scale, b) else together(a - scale * b) for a, b in pairs]
