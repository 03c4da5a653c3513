"""From a claim's expression, as it was written, to one that the evaluators can compute."""

from collections.abc import Callable
from typing import Any

import sympy

from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.limits import Approach
from riskbounds.verify.evaluation.opaque import BINDERS, rebuilt
from riskbounds.verify.evaluation.quadrature import Quadrature
from riskbounds.verify.evaluation.sums import Summation

_DEFINITIONS: dict[Any, Callable[..., Expression]] = {
    sympy.beta: lambda a, b: sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b),
    sympy.KroneckerDelta: lambda a, b: sympy.Piecewise((1, sympy.Eq(a, b)), (0, True)),
    sympy.harmonic: lambda n, order=1: _harmonic(n, order),
    sympy.sec: lambda x: 1 / sympy.cos(x),
    sympy.csc: lambda x: 1 / sympy.sin(x),
    sympy.cot: lambda x: sympy.cos(x) / sympy.sin(x),
    sympy.sech: lambda x: 1 / sympy.cosh(x),
    sympy.csch: lambda x: 1 / sympy.sinh(x),
    sympy.coth: lambda x: 1 / sympy.tanh(x),
}


def computable(expression: Expression) -> Expression:
    """With a routine for each integral, sum, product and limit, and rarer functions spelled out."""
    return rebuilt(expression, _computed, whole=BINDERS)


def _computed(node: Expression) -> Expression:
    if node.func in _DEFINITIONS:
        return _DEFINITIONS[node.func](*node.args)
    return _operator(node) if isinstance(node, BINDERS) else node


def _operator(node: Expression) -> Expression:
    if isinstance(node, sympy.Limit):
        body, x, point, sides = node.args
        return Approach(computable(body), x, computable(point), str(sides)).term()
    *inner, (x, low, high) = node.limits
    body = computable(node.func(node.function, *inner) if inner else node.function)
    low, high = computable(low), computable(high)
    if isinstance(node, sympy.Integral):
        if low is sympy.oo or high is -sympy.oo:
            return (
                -Quadrature(_one_exponential(body), x, high, low).term() if low != high else 0 * x
            )
        return Quadrature(_one_exponential(body), x, low, high).term()
    multiply = isinstance(node, sympy.Product)
    if low is not -sympy.oo:
        return Summation(body, x, low, high, multiply=multiply).term()
    middle = sympy.S.Zero if high is sympy.oo else high
    parts = (body.xreplace({x: -x}), -middle, sympy.oo), (body, middle + 1, high)
    halves = (Summation(f, x, *ends, multiply=multiply).term() for f, *ends in parts)
    return (sympy.Mul if multiply else sympy.Add)(*halves)


def _one_exponential(body: Expression) -> Expression:
    """exp(a)·exp(b) as exp(a + b), which overflows later and shows where its peak is."""
    exponents = [f.args[0] for f in sympy.Mul.make_args(body) if f.func is sympy.exp]
    others = [f for f in sympy.Mul.make_args(body) if f.func is not sympy.exp]
    return sympy.Mul(*others, sympy.exp(sympy.Add(*exponents)))


def _harmonic(n: Expression, order: Expression) -> Expression:
    if order == 1 and not n.is_integer:
        return sympy.polygamma(0, n + 1) + sympy.EulerGamma
    k = sympy.Dummy("k", integer=True)
    if not n.is_integer:
        return sympy.zeta(order) - sympy.zeta(order, n + 1)
    return _operator(sympy.Sum(k**-order, (k, 1, n)))
