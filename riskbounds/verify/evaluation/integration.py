"""Rigorous integrals over [0, 1], and against the standard normal density."""

import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import sympy
from flint import acb, arb

from riskbounds.core.balls import precision, upper
from riskbounds.enclosure.expressions import Enclosure, Expression
from riskbounds.enclosure.intervals import Interval
from riskbounds.verify.evaluation.exact import Exact, UnknownError, interval
from riskbounds.verify.evaluation.opaque import nodes

Parameters: TypeAlias = Mapping[Expression, Interval]
_Growth: TypeAlias = tuple[Any, int]
"""(c, k) stands for the bound c·|z|ᵏ."""

_CUTS = (12, 30, 80)
_NEGLIGIBLE = 1e-20


def unit_integral(integrand: Expression, x: Expression, parameters: Parameters) -> Interval:
    """The integral over [0, 1]."""
    return _integral(integrand, x, parameters, 0, 1)


def _integral(
    integrand: Expression, x: Expression, parameters: Parameters, low: int, high: int
) -> Interval:
    """By Arb's Gauss–Legendre integrator, which bounds its own error."""
    fixed = {symbol: acb(value.ball()) for symbol, value in parameters.items()}
    steps = []
    for node in nodes(integrand):
        if node.is_number:
            fixed[node] = acb(interval(Exact({})(node)).ball())
        elif not node.is_Symbol:
            steps.append((node, _analytic_rule(node)))

    def evaluate(point: Any, analytic: bool) -> Any:
        values = {**fixed, x: point}
        for node, rule in steps:
            values[node] = rule(analytic, *(values[argument] for argument in node.args))
        return values[integrand]

    with precision(96):
        result = acb.integral(evaluate, low, high, rel_tol=1e-18, abs_tol=1e-18, eval_limit=20_000)
    if not (result.is_finite() and result.imag.contains(0)):
        raise UnknownError("Arb could not enclose an integral")
    return Interval.of(result.real)


def normal_integral(integrand: Expression, z: Expression, parameters: Parameters) -> Interval:
    """The middle by Arb's integrator, and each tail from a bound on the integrand's growth."""
    for cut in _CUTS:
        left, right = (_Tail(z, side, cut, parameters).mass(integrand) for side in (-1, 1))
        tails = left + right
        if tails < _NEGLIGIBLE:
            break
    if not tails.is_finite():
        raise UnknownError("the tails of a Gaussian expectation could not be bounded")
    weighted = integrand * sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * sympy.pi)
    return _integral(weighted, z, parameters, -cut, cut) + Interval(-tails, tails)


class _Tail:
    """Bounds of the form c·|z|ᵏ that hold for all |z| ≥ `cut` on one side."""

    def __init__(self, z: Expression, side: int, cut: int, parameters: Parameters) -> None:
        self.z, self.cut, self.parameters = z, arb(cut), parameters
        self.span = Interval.between(*sorted([side * cut, side * math.inf]))

    def mass(self, integrand: Expression) -> Any:
        """∫ |integrand|·φ over the tail, given |integrand| ≤ exp(c·z²) with c < ½."""
        factor, power = self.log_size(integrand)
        decay = 1 - 2 * factor * self.cut ** (power - 2)
        if power > 2 or not decay > 0 or self.range(integrand) is None:
            return arb(math.inf)
        return (self.cut * (decay / 2).sqrt()).erfc() / (2 * decay.sqrt())

    def range(self, node: Expression) -> Interval | None:
        enclosure = Enclosure([node], [self.z, *self.parameters])
        return enclosure(self.span, *self.parameters.values())[0]

    def size(self, node: Expression) -> _Growth:
        """A bound on |node|."""
        if (values := self.range(node)) and values.bounded:
            return abs(values).high, 0
        if node == self.z:
            return arb(1), 1
        if node.func in (sympy.Add, sympy.Max, sympy.Min, sympy.Abs):
            return self._sum(*map(self.size, node.args))
        if node.is_Mul:
            factors, powers = zip(*map(self.size, node.args), strict=True)
            return math.prod(factors), sum(powers)
        if node.is_Pow and node.exp.is_Rational and node.exp > 0:
            (factor, power), exponent = self.size(node.base), -(-node.exp.p // node.exp.q)
            return (factor if node.exp.is_Integer else 1 + factor) ** exponent, power * exponent
        if node.func is sympy.log:
            return self._sum(self.log_size(node.args[0]), self.log_size(node.args[0], -1))
        return arb(math.inf), 0

    def log_size(self, node: Expression, direction: int = 1) -> _Growth:
        """A bound ≥ 0 on log |node|, or with direction −1 on log 1/|node|."""
        values = self.range(node)
        if values and (values.bounded if direction > 0 else values.sign):
            return (abs(values) ** direction).high.max(arb(1)).log(), 0
        if node.func is sympy.exp:
            return self.size(sympy.expand(node.args[0]))
        if node.is_Mul:
            return self._sum(*(self.log_size(factor, direction) for factor in node.args))
        if node.is_Pow and node.exp.is_Rational:
            factor, power = self.log_size(node.base, direction * int(sympy.sign(node.exp)))
            return factor * abs(node.exp.p) / node.exp.q, power
        if node.is_Add and direction > 0:
            parts = [self.log_size(part) for part in node.args]
            power = max(power for _, power in parts)
            largest = functools.reduce(arb.max, (c * self.cut ** (k - power) for c, k in parts))
            return self._sum((largest, power), (arb(len(parts)).log(), 0))
        if node.is_Add and all((part := self.range(a)) and part.low >= 0 for a in node.args):
            bounds = (self.log_size(part, -1) for part in node.args)
            return min(bounds, key=lambda bound: upper(bound[0] * self.cut ** bound[1]))
        if direction < 0:
            return arb(math.inf), 0
        # log(c·tᵏ) ≤ log c + k·t·log(cut)/cut, as log t/t falls.
        factor, power = self.size(node)
        return self._sum(((1 + factor).log(), 0), (power * self.cut.log() / self.cut, 1))

    def _sum(self, *bounds: _Growth) -> _Growth:
        power = max(power for _, power in bounds)
        return sum(c * self.cut ** (k - power) for c, k in bounds), power


def _analytic_rule(node: Expression) -> Callable[..., Any]:
    """On complex balls. Asked to be analytic, it must give NaN where it is not."""
    if node.is_Pow and node.exp.is_Integer:
        return lambda analytic, base, exponent: base ** int(node.exp)
    if node.func in _MEROMORPHIC:
        return lambda analytic, x: getattr(x, node.func.__name__)()
    if node.func not in _RULES:
        raise UnknownError(f"{node.func} cannot be integrated in Arb")
    rule: Callable[..., Any] = _RULES[node.func]
    return rule


_MEROMORPHIC = {
    *(sympy.exp, sympy.sin, sympy.cos, sympy.sinh, sympy.cosh, sympy.tanh),
    *(sympy.erf, sympy.erfc, sympy.gamma),
}
_RULES: dict[Any, Any] = {
    sympy.Add: lambda analytic, *terms: functools.reduce(operator.add, terms),
    sympy.Mul: lambda analytic, *factors: functools.reduce(operator.mul, factors),
    sympy.Pow: lambda analytic, base, exponent: base.pow(exponent, analytic=analytic),
    sympy.log: lambda analytic, x: x.log(analytic=analytic),
    sympy.Abs: lambda analytic, x: x.real_abs(analytic=analytic),
    sympy.Max: lambda analytic, *xs: functools.reduce(lambda a, b: a.real_max(b, analytic), xs),
    sympy.Min: lambda analytic, *xs: functools.reduce(lambda a, b: a.real_min(b, analytic), xs),
    sympy.Heaviside: lambda analytic, x, at_zero: x.real_heaviside(analytic=analytic),
}
