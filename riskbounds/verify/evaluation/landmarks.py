"""Guesses at an integrand's kinks, jumps, poles and peaks, which say where to split it."""

import contextlib
import itertools
from collections.abc import Iterator

from riskbounds.checker.calculus import derivative
from riskbounds.checker.polynomials import factors
from riskbounds.checker.terms import HALF, ZERO, Term, make, substitute
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.enclosure.coefficients import flat
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.translation import Algebra
from riskbounds.expressions.walker import parts

_MOST, _WORK = 8, 100_000
_WIDTHS = -9, -3, 0, 3, 9
"""Where a Gaussian factor splits its integral, in standard deviations from its peak."""


def landmarks(body: Node, x: Node) -> list[Node]:
    term, found = Algebra(), []
    with contextlib.suppress(RejectedError, ExhaustedError), budget(_WORK):
        for mark in _marks(term(body), term(x)):
            found.append(term.back(flat(mark)))
    return [mark for mark in dict.fromkeys(found) if x not in mark.variables][:_MOST]


def _marks(body: Term, x: Term) -> Iterator[Term]:
    for part in parts(body):
        if part.op == "max":
            for a, b in itertools.combinations(part.args, 2):
                yield from _roots(a - b, x)
        elif part.op in ("if", "abs", "log", "psi") or (
            part.op == "pow" and (part.value.q > 1 or part.value < 0)
        ):
            yield from _roots(part.args[0], x)
    for part in parts(body, within=lambda each: each.args if each.op in ("add", "mul") else ()):
        if part.op == "exp" and (found := _quadratic(part.args[0], x)) and found[0] is not ZERO:
            a, b, _ = found
            yield from (k * make("abs", 2 * a) ** -HALF - b / (2 * a) for k in _WIDTHS)


def _roots(gap: Term, x: Term) -> Iterator[Term]:
    for factor, _ in factors(gap)[1] if x in gap.variables else ():
        if x not in factor.variables:
            continue
        if factor.op in ("pow", "abs", "log"):
            yield from _roots(factor.args[0] - int(factor.op == "log"), x)
        elif size := next((p for p in parts(factor) if p.op == "abs" and x in p.variables), None):
            for sign in -1, 1:
                yield from _roots(substitute(factor, {size: sign * size.args[0]}), x)
        elif found := _quadratic(factor, x):
            a, b, c = found
            # Without real roots, the vertex is still where a denominator is least.
            spread = make("max", b**2 - 4 * a * c, ZERO) ** HALF
            yield from [-c / b] if a is ZERO else ((s * spread - b) / (2 * a) for s in (-1, 1))


def _quadratic(term: Term, x: Term) -> list[Term] | None:
    """a, b and c, if the term is a·x² + b·x + c."""
    moving = (part for part in parts(term) if part.args and x in part.variables)
    if all(p.op in ("add", "mul") or (p.op == "pow" and p.value in (0, 2)) for p in moving):
        slope = derivative(term, x)
        if x not in (bend := flat(derivative(slope, x) / 2)).variables:
            return [bend, *(flat(substitute(each, {x: ZERO})) for each in (slope, term))]
    return None
