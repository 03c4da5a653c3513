"""An integrand as a function on complex balls, which is what Arb's integrator takes."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import sympy
from flint import acb, arb

from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.verify.evaluation.exact import Exact
from riskbounds.verify.evaluation.opaque import UnknownError, interval, nodes, routine_of

_NAN = acb(arb(math.nan, math.inf), arb(math.nan, math.inf))
"""Arb reads the radius alone as the error, so that must be infinite too."""


class Analytic:
    """Asked to be analytic on a ball, it gives NaN unless it is. Otherwise, unless it is real."""

    def __init__(self, expression: Expression, x: Expression, constants: Exact) -> None:
        places, self._steps = {x: 0}, []
        moving = {x}
        for node in nodes(expression):
            if moving.intersection(node.args) or not isinstance(node, sympy.Expr):
                moving.add(node)
        self._values: list[Any] = [None]
        needed = {expression}.union(*(node.args for node in moving))
        for node in nodes(expression):
            if node in needed and node != x:
                places[node] = len(self._values)
                self._values.append(None if node in moving else _constant(node, constants))
                if node in moving:
                    self._steps.append((places[node], _rule(node), [places[a] for a in node.args]))
        self._output = places[expression]

    def __call__(self, ball: Any, analytic: bool) -> Any:
        values = self._values
        values[0] = ball
        for place, rule, arguments in self._steps:
            values[place] = rule(analytic, *[values[each] for each in arguments])
        return values[self._output]


def _constant(node: Expression, constants: Exact) -> Any:
    try:
        return acb(interval(constants(node)).ball())
    except UnknownError:
        raise
    except UndefinedError:
        # It may stand in a branch that is never taken.
        return _NAN


def _rule(node: Expression) -> Callable[..., Any]:
    if node.is_Pow and node.exp.is_Integer:
        exponent = int(node.exp)
        return lambda analytic, base, _: base**exponent
    if node.func in _MEROMORPHIC:
        method = getattr(acb, node.func.__name__)
        return lambda analytic, x: method(x)
    if node.is_Relational:
        return functools.partial(_compared, {sign: bool(node.func(sign, 0)) for sign in (-1, 1)})
    if node in (sympy.true, sympy.false):
        return lambda analytic: {bool(node)}
    if routine_of(node):
        raise UnknownError("Arb cannot integrate an integral, a sum or another computed term")
    if node.func not in _RULES:
        raise UnknownError(f"{node.func} cannot be integrated in Arb")
    rule: Callable[..., Any] = _RULES[node.func]
    return rule


def _compared(truths: dict[int, bool], analytic: bool, left: Any, right: Any) -> set[bool]:
    """The truth values that a condition may take, and none if its sides are undefined."""
    gap = left - right
    if not gap.is_finite():
        return set()
    return {truths[1]} if gap.real > 0 else {truths[-1]} if gap.real < 0 else {False, True}


def _joined(join: Callable[[bool, bool], bool]) -> Callable[..., set[bool]]:
    def pair(first: set[bool], second: set[bool]) -> set[bool]:
        return {join(a, b) for a in first for b in second}

    return lambda analytic, *parts: functools.reduce(pair, parts)


def _piecewise(analytic: bool, *branches: tuple[Any, set[bool]]) -> Any:
    possible = []
    for value, truths in branches:
        if not truths or (analytic and len(truths) > 1):
            break
        possible += [value] * (True in truths)
        if False not in truths:
            return (
                functools.reduce(acb.union, possible) if all(map(acb.is_finite, possible)) else _NAN
            )
    return _NAN


def _real(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function with a branch cut, on which it has no real value."""

    def rule(analytic: bool, *arguments: Any) -> Any:
        value = function(*arguments, analytic=analytic)
        return value if analytic or value.imag.is_zero() else _NAN

    return rule


def _where(test: Callable[[Any], Any], function: Callable[[Any], Any]) -> Callable[..., Any]:
    """For a function that is analytic on the balls that pass a test."""
    return lambda analytic, x: function(x) if test(x) else _NAN


def _off_imaginary_cuts(x: Any) -> bool:
    return bool(abs(x.imag) < 1 or abs(x.real) > 0)


def _folded(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda analytic, *xs: functools.reduce(lambda a, b: function(a, b, analytic), xs)


_MEROMORPHIC = {
    *(sympy.exp, sympy.sin, sympy.cos, sympy.tan, sympy.sinh, sympy.cosh, sympy.tanh),
    *(sympy.erf, sympy.erfc, sympy.gamma),
}
_RULES: dict[Any, Any] = {
    sympy.Add: lambda analytic, *terms: functools.reduce(operator.add, terms),
    sympy.Mul: lambda analytic, *factors: functools.reduce(operator.mul, factors),
    sympy.Pow: _real(acb.pow),
    sympy.log: _real(acb.log),
    sympy.atan: _where(_off_imaginary_cuts, acb.atan),
    sympy.asinh: _where(_off_imaginary_cuts, acb.asinh),
    sympy.asin: _where(lambda x: abs(x.real) < 1, acb.asin),
    sympy.acos: _where(lambda x: abs(x.real) < 1, acb.acos),
    sympy.atanh: _where(lambda x: abs(x.real) < 1, acb.atanh),
    sympy.loggamma: _where(lambda x: x.real > 0, acb.lgamma),
    sympy.Abs: lambda analytic, x: x.real_abs(analytic),
    sympy.sign: lambda analytic, x: x.real_sgn(analytic),
    sympy.floor: lambda analytic, x: x.real_floor(analytic),
    sympy.ceiling: lambda analytic, x: x.real_ceil(analytic),
    sympy.Heaviside: lambda analytic, x, at_zero: _piecewise(
        analytic,
        (acb(1), _compared({1: True, -1: False}, analytic, x, 0)),
        (acb(0), {True}),
    ),
    sympy.Max: _folded(acb.real_max),
    sympy.Min: _folded(acb.real_min),
    sympy.And: _joined(operator.and_),
    sympy.Or: _joined(operator.or_),
    sympy.Piecewise: _piecewise,
    sympy.functions.elementary.piecewise.ExprCondPair: lambda analytic, *pair: pair,
}
