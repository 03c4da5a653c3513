"""Integrals, sums, products, limits and derivatives in claims, in one form and unevaluated."""

import functools
from collections.abc import Callable
from typing import Any

import sympy
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from riskbounds.core.errors import InputError
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import BINDERS, nodes, rebuilt
from riskbounds.verify.language.derivatives import Branchwise
from riskbounds.verify.language.functions import det
from riskbounds.verify.language.numbers import term
from riskbounds.verify.language.signs import check_declared
from riskbounds.verify.language.spectral import with_traces

_MOST_WRITTEN_OUT = 64
_STEP = sympy.Dummy(positive=True)


def normal_mean(
    function: Callable[[Expression], Any], mean: Any = 0, variance: Any = 1
) -> Expression:
    """E function(X) for a Gaussian X.

    Parameters
    ----------
    function : callable
        Called once, on a SymPy expression.
    mean, variance : number or expression
        Those of X.

    Returns
    -------
    sympy.Expr
        The integral against the standard normal density, unevaluated.

    Examples
    --------
    >>> from riskbounds.verify import Real, at_most, claim, normal_mean
    >>> fourth = claim(lambda v: at_most(normal_mean(lambda x: x**4, 0, v), v**2), v=Real(1, 2))
    >>> fourth.check().reason
    '3 ≤ 1 is false'
    """
    z = sympy.Dummy("z", real=True)
    value = term(function(term(mean) + sympy.sqrt(term(variance)) * z))
    density = sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * sympy.pi)
    return sympy.Integral(value * density, (z, -sympy.oo, sympy.oo)) if value.has(z) else value


def integral(function: Callable[[Expression], Any], low: Any, high: Any) -> Expression:
    """∫ function(t) dt.

    Parameters
    ----------
    function : callable
        Called once, on a real symbol.
    low, high : number or expression
        The limits, which may be infinite.

    Returns
    -------
    sympy.Expr
        A `sympy.Integral`.

    Examples
    --------
    >>> from riskbounds.verify import at_most, claim, integral
    >>> claim(lambda: at_most(integral(lambda t: 1 / t, 0, 1), 100)).check().reason
    '∞ ≤ 100 is false'
    """
    t = sympy.Dummy("t", real=True)
    return sympy.Integral(term(function(t)), (t, term(low), term(high)))


def standardised(expression: Expression) -> Expression:
    """The same value, in the forms that the evaluators and the prover know.

    Derivatives are carried out and short sums written out. Each bound variable is real or integer,
    and known by its name alone, so equal sums are equal terms. Conditions use only And and Or.
    """
    return rebuilt(expression, _standard)


def _written_out(node: Expression) -> Expression:
    """A sum or product as its terms, if they are few. An empty sum is 0 and an empty product 1."""
    *inner, (k, low, high) = node.limits
    body = _written_out(node.func(node.function, *inner)) if inner else node.function
    if not (low.is_Integer and high.is_Rational and high - low < _MOST_WRITTEN_OUT):
        return node.func(body, (k, low, high))
    terms = (body.subs(k, index) for index in range(low, sympy.floor(high) + 1))
    parts = [standardised(each) for each in terms]
    return (sympy.Add if isinstance(node, sympy.Sum) else sympy.Mul)(*parts)


def _standard(node: Expression) -> Expression:
    if isinstance(node, sympy.Derivative | sympy.Subs):
        done = node.doit(deep=False)
        if done.has(sympy.Derivative):
            raise InputError(f"There is no way to differentiate {node.expr}.")
        return standardised(done)
    if isinstance(node, sympy.Limit):
        body, x, point, side = node.args
        if point is sympy.oo and isinstance(body, ExprWithLimits) and body.limits[-1][-1] == x:
            endless = body.func(body.function, *body.limits[:-1], (*body.limits[-1][:2], point))
            if not endless.has(x):
                return endless
        near = [point + (_STEP if each == "+" else -_STEP) for each in str(side)]
        check_declared(x, *[[point] if point.is_extended_nonzero else near] * 2)
        return sympy.Limit(*_renamed(body, x, (point,), integer=False), point, side)
    if isinstance(node, BINDERS):
        body = node.function
        for limit in node.limits:
            body = _bound(node.func, body, limit)
        return body
    if isinstance(node, sympy.Mod | sympy.frac):
        value, modulus = (*node.args, 1)[:2]
        return value - modulus * sympy.floor(value / modulus)
    if isinstance(node, sympy.Trace):
        return with_traces(sympy.Matrix(node.arg).trace())
    if isinstance(node, sympy.Determinant):
        return det(node.arg)
    if isinstance(node, BooleanFunction):
        return node.to_nnf(simplify=False)
    if node.is_Piecewise:
        for _, condition in node.args:
            _check_condition(condition)
    return with_traces(node)


def _bound(kind: Any, body: Expression, limit: Any) -> Expression:
    if len(limit) != 3:
        raise InputError(f"An integral over {limit[0]} needs both its limits.")
    x, low, high = limit
    if kind is sympy.Integral:
        if body.has(sympy.DiracDelta):
            raise InputError("DiracDelta cannot be integrated: put in the value that it picks out.")
        if x.is_integer:
            raise InputError(f"{x} is declared an integer, so it cannot be integrated over.")
        # The ends themselves add nothing to an integral.
        check_declared(x, [low + _STEP, high + _STEP], [low - _STEP, high - _STEP])
        body, x = _renamed(body, x, (low, high), integer=False)
        # The points where a derivative has a kink add nothing to an integral.
        body = rebuilt(
            body, lambda n: n.args[0] if n.func is Branchwise and n.args[1].has(x) else n
        )
        return sympy.Integral(body, (x, low, high))
    if not (low.is_integer or low is -sympy.oo):
        raise InputError(f"A sum or product must start at an integer, not at {low}: use ceiling.")
    high = high if high.is_integer or high is sympy.oo else sympy.floor(high)
    check_declared(x, [low], [high])
    body, x = _renamed(body, x, (low, high), integer=True)
    return _written_out(kind(body, (x, low, high)))


def _renamed(
    body: Expression, x: Expression, ends: tuple[Expression, ...], *, integer: bool
) -> tuple[Expression, Expression]:
    """The body in a bound variable of which SymPy assumes no sign, and that variable."""
    name = ("k" if integer else "t") if x.name.startswith("Dummy_") else x.name
    taken = {node.name for node in nodes(body, *ends) if node.is_Symbol and node != x}
    while name in taken:
        name += "'"
    return body.xreplace({x: _dummy(name, integer)}), _dummy(name, integer)


@functools.cache
def _dummy(name: str, integer: bool) -> Expression:
    return sympy.Dummy(name, integer=True) if integer else sympy.Dummy(name, real=True)


def _check_condition(condition: Expression) -> None:
    if condition.func in (sympy.And, sympy.Or):
        for part in condition.args:
            _check_condition(part)
    elif not (condition.is_Relational or isinstance(condition, BooleanAtom)):
        raise InputError(f"{condition} is not a condition made of comparisons.")
