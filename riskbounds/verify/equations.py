"""No search can hit an assumed equation, so each one is solved for a variable."""

from collections.abc import Iterator, Sequence
from operator import methodcaller
from typing import TypeAlias

import sympy

from riskbounds.core.errors import InputError
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import nodes, routine_of
from riskbounds.verify.language.domains import Domain, Real
from riskbounds.verify.language.relations import Relation, Statement

_Parts: TypeAlias = Sequence[tuple[str, Domain, Sequence[Expression]]]
_Solution: TypeAlias = tuple[dict[Expression, Expression], tuple[Relation, ...]]
"""A symbol's formula, and the assumptions that keep it in its domain."""


def solved(statement: Statement, parts: _Parts) -> tuple[Statement, dict[Expression, Expression]]:
    """The statement without assumed equations, and a formula for each symbol that they fix."""
    formulas: dict[Expression, Expression] = {}
    while equations := [each for each in statement.assumptions if each.sign == "="]:
        left, right = equations[0].left, equations[0].right
        found = ({}, ()) if left == right else next(_solutions(left - right, parts, formulas), None)
        if found is None:
            raise InputError(f"No search can meet {left} = {right}: substitute for a variable.")
        fixed, limits = found
        change = methodcaller("xreplace", fixed)
        formulas = {x: change(formula) for x, formula in formulas.items()} | fixed
        others = (each for each in statement.assumptions if each != equations[0])
        statement = Statement(
            tuple(each.mapped(change) for each in (*others, *limits)),
            tuple(each.mapped(change) for each in statement.conclusions),
        )
    return statement, formulas


def _solutions(
    gap: Expression, parts: _Parts, earlier: dict[Expression, Expression]
) -> Iterator[_Solution]:
    """One for each symbol that the equation is linear in, or in whose square or inverse."""
    if any(map(routine_of, nodes(gap))):
        return
    size, root = gap.as_coeff_Add()
    if size < 0 and root.is_Pow and 2 * root.exp == 1:
        gap = root.base - size**2
    for power in 1, 2, -1:
        for _, domain, part in parts:
            linked = sympy.Tuple(*domain.dependent(part).items()).free_symbols
            for x, side in zip(part, domain.sides(), strict=True):
                formula = None if x in linked or x in earlier else _root(gap, x, power)
                if formula is not None and (formula.is_integer or not x.is_integer):
                    inside = [Relation(sympy.S.Zero, "≤", c) for c in domain.constraints(part)]
                    limits = (*_within(x, side), *inside)
                    change = methodcaller("xreplace", earlier)
                    yield {x: formula}, tuple(each.mapped(change) for each in limits)


def _root(gap: Expression, x: Expression, power: int) -> Expression | None:
    slot = sympy.Dummy(real=True)
    line = gap.xreplace({x**power: slot})
    if line.has(x) or not line.is_polynomial(slot):
        return None
    slope = line.diff(slot)
    if slope == 0 or slope.has(slot):
        return None
    value = (-line.xreplace({slot: sympy.S.Zero}) / slope) ** sympy.Rational(1, power)
    # The search's own value for the symbol then only chooses the sign of a square root.
    return value * sympy.Piecewise((-1, x < 0), (1, True)) if power == 2 else value


def _within(x: Expression, side: Real) -> Iterator[Relation]:
    yield Relation(side.low, "≤" if side.has_low else "<", x)
    yield Relation(x, "≤" if side.has_high else "<", side.high)
