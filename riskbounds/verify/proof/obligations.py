"""What must be shown before an expression counts as defined, continuous or differentiable."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy

from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import nodes

KINKS = sympy.Abs, sympy.Max, sympy.Min
JUMPS = sympy.Piecewise, sympy.sign, sympy.Heaviside
_ENTIRE = {
    *(sympy.Add, sympy.Mul, sympy.exp, sympy.sin, sympy.cos, sympy.atan),
    *(sympy.sinh, sympy.cosh, sympy.tanh, sympy.asinh, sympy.erf, sympy.erfc),
}
_OF_POSITIVE = {sympy.log, sympy.gamma, sympy.loggamma, sympy.polygamma}


@dataclass(frozen=True)
class Obligation:
    """expression ≥ 0, or > 0 if `strict`. With `either_sign`, its negative will do as well."""

    expression: Expression
    strict: bool = True
    either_sign: bool = False


_IMPOSSIBLE = Obligation(sympy.S.NegativeOne)


def obligations(expression: Expression, *, smooth: bool) -> Iterator[Obligation]:
    """Conditions that make the expression real and continuous, or if `smooth`, analytic.

    Inner terms come first, so that each condition is defined once those before it are met.
    """
    for node in nodes(expression):
        if node.is_Atom:
            if not node.is_real:
                yield _IMPOSSIBLE
        elif node.is_Pow:
            yield from _of_power(node, smooth)
        elif node.func in _OF_POSITIVE:
            yield Obligation(node.args[-1])
        elif node.func is sympy.tan:
            yield Obligation(sympy.cos(node.args[0]), either_sign=True)
        elif node.func in (sympy.atanh, sympy.asin, sympy.acos):
            yield Obligation(1 - node.args[0] ** 2, strict=smooth or node.func is sympy.atanh)
        elif node.func not in _ENTIRE and (smooth or node.func not in KINKS):
            yield _IMPOSSIBLE


def is_smooth(expression: Expression) -> bool:
    """Whether the expression is continuous wherever it is defined, and has no kinks."""
    return _IMPOSSIBLE not in obligations(expression, smooth=True)


def cases(expression: Expression) -> Iterator[tuple[Expression, Expression, tuple[Any, Any]]]:
    """Each kink or jump, a test, and its values where the test is > 0 and where it is < 0."""
    for node in nodes(expression):
        first = node.args[0] if node.args else node
        if node.func is sympy.Abs:
            yield node, first, (first, -first)
        elif node.func in (sympy.Max, sympy.Min):
            rest = node.func(*node.args[1:])
            yield node, first - rest, (first, rest) if node.func is sympy.Max else (rest, first)
        elif node.func in (sympy.sign, sympy.Heaviside):
            yield node, first, (node.func(1), node.func(-1))
        elif node.is_Piecewise and first.cond.is_Relational:
            rest = sympy.Piecewise(*node.args[1:]) if node.args[1:] else sympy.nan
            above, below = (first.expr if first.cond.func(s, 0) else rest for s in (1, -1))
            yield node, first.cond.lhs - first.cond.rhs, (above, below)


def _of_power(node: Expression, smooth: bool) -> Iterator[Obligation]:
    if node.base.is_zero:
        # 0ˣ jumps at x = 0.
        yield _IMPOSSIBLE
    elif not node.exp.is_Integer:
        yield Obligation(node.base, strict=smooth or not node.exp.is_positive)
    elif node.exp < 0:
        yield Obligation(node.base, either_sign=True)
