"""Enclose an expression on a whole half-line, by expanding it at infinity node by node."""

import functools
import math
from dataclasses import dataclass

import sympy

from riskbounds.core.balls import lower, upper
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.expressions import Expression, rule_for
from riskbounds.enclosure.intervals import ONE, ZERO, Interval, UndefinedError
from riskbounds.enclosure.scales import UNIT, monomial
from riskbounds.enclosure.series import (
    STEP,
    TERMS,
    Series,
    SeriesArithmetic,
    constant,
    within,
)

_ANALYTIC = (sympy.erf, sympy.erfc, sympy.sin, sympy.cos, sympy.atan, sympy.asinh)
_BY_SIGN = (sympy.Abs, sympy.sign, sympy.Heaviside, sympy.DiracDelta)
_EXPANDED = (sympy.exp, sympy.log, sympy.tanh, sympy.cosh, sympy.sinh, *_ANALYTIC, *_BY_SIGN)


@dataclass(frozen=True)
class TailBound:
    """lower ≤ the supremum on a tail ≤ upper. An infinite `lower` proves that it is unbounded."""

    lower: float
    upper: float


class Tail:
    """The points where direction·variable ≥ start, for all parameters in a box."""

    def __init__(self, variable: Expression, direction: int, start: float, parameters: Box) -> None:
        self._variable, self._parameters = variable, parameters
        self._ops = SeriesArithmetic(start, parameters)
        self._known: dict[Expression, Series | None] = {
            variable: Series(((monomial(1), sympy.Integer(direction)),))
        }

    def bound(self, expression: Expression) -> TailBound | None:
        """None unless the expression is proved to be real and finite all along the tail."""
        ops = self._ops
        try:
            series = self._expanded(expression)
            values, growth = ops.values(series), ops.growth(series.order)
            # Far enough out only the parts of the highest order count.
            remainder = series.remainder
            leading = Series(
                series.terms[:1], remainder if remainder and remainder[0] == series.order else None
            )
            limit = ops.relative(leading) if growth >= 0 else Interval(ZERO, ZERO)
        except UndefinedError:
            return None
        if remainder and lower(remainder[1].low) == -math.inf:
            # A remainder with no floor, as in x − Γ(x), can outweigh terms of any order.
            return TailBound(lower(values.low), upper(values.high))
        if growth > 0:
            return TailBound(math.inf if limit.sign > 0 else lower(values.low), upper(values.high))
        return TailBound(lower(limit.low), min(upper(values.high), self._top_of_level(series)))

    def _top_of_level(self, series: Series) -> float:
        """A closer bound on a series whose limit holds a parameter several times, as t² − 2t."""
        if not (series.terms and series.order == UNIT and series.terms[0][1].free_symbols):
            return math.inf
        top = _greatest(series.terms[0][1], self._parameters)
        return upper(self._ops.values(Series(series.terms[1:], series.remainder)).high + top)

    def _expanded(self, node: Expression) -> Series:
        if node not in self._known:
            self._known[node] = None
            try:
                expansion = self._expansion(node)
                # One that grows for some parameters and decays for others is of no further use.
                self._ops.growth(expansion.order)
                self._known[node] = expansion
            except UndefinedError:
                self._known[node] = self._enclosed(node)
        if (series := self._known[node]) is None:
            raise UndefinedError
        return series

    def _expansion(self, node: Expression) -> Series:
        ops = self._ops
        if not node.has(self._variable):
            ops.value(node)
            return constant(node)
        if node.is_Add:
            return ops.add(*map(self._expanded, node.args))
        if node.is_Mul:
            return functools.reduce(ops.multiply, map(self._expanded, node.args))
        if node.is_Pow and node.exp.has(self._variable):
            logarithm = ops.log(self._expanded(node.base))
            return ops.exp(ops.multiply(self._expanded(node.exp), logarithm))
        if node.is_Pow:
            return ops.power(self._expanded(node.base), node.exp)
        if node.func in (sympy.Max, sympy.Min):
            return self._extreme(node)
        if node.func not in _EXPANDED:
            return self._enclosed(node)
        return self._applied(node.func, self._expanded(node.args[0])) or self._enclosed(node)

    def _applied(self, function: Expression, inner: Series) -> Series | None:
        ops = self._ops
        if function is sympy.exp:
            return ops.exp(inner)
        if function is sympy.log:
            return ops.log(inner)
        if function is sympy.tanh:
            odds = ops.add(ops.exp(self._times(2, inner)), constant(1))
            return ops.add(constant(1), self._times(-2, self._inverse(odds)))
        if function in (sympy.cosh, sympy.sinh):
            mirror = self._times(
                1 if function is sympy.cosh else -1, ops.exp(self._times(-1, inner))
            )
            return self._times(sympy.S.Half, ops.add(ops.exp(inner), mirror))
        sign, growth = ops.relative(inner).sign, ops.growth(inner.order)
        if function in _BY_SIGN and sign:
            return self._times(sign, inner) if function is sympy.Abs else constant(function(sign))
        if function in _ANALYTIC and growth <= 0 and ops.values(inner).bounded:
            level = ops.argument(dict(inner.terms).get(UNIT, sympy.S.Zero))
            return ops.taylor(function(level + STEP), ops.add(inner, constant(-level)))
        return self._far(function, sign, self._times(sign, inner)) if sign and growth > 0 else None

    def _far(self, function: Expression, sign: int, size: Series) -> Series | None:
        """A function of sign·size, where size is positive and tends to infinity."""
        ops = self._ops
        if function in (sympy.erf, sympy.erfc):
            erf = self._times(sign, ops.add(constant(1), self._times(-1, self._erfc(size))))
            return erf if function is sympy.erf else ops.add(constant(1), self._times(-1, erf))
        if function is sympy.atan:
            gap = ops.taylor(-sympy.atan(STEP), self._inverse(size))
            return self._times(sign, ops.add(constant(sympy.pi / 2), gap))
        if function is sympy.asinh:
            root = ops.power(ops.add(ops.multiply(size, size), constant(1)), sympy.S.Half)
            return self._times(sign, ops.log(ops.add(size, root)))
        return None

    def _erfc(self, z: Series) -> Series:
        """For z > 0 the error of erfc's asymptotic series is a fraction of its next term."""
        ops = self._ops
        inverse = self._inverse(z)
        ratio = self._times(-sympy.S.Half, ops.multiply(inverse, inverse))
        total = within(Interval(ZERO, ONE))
        for index in range(TERMS, 0, -1):
            total = ops.add(constant(1), self._times(2 * index - 1, ops.multiply(ratio, total)))
        bell = ops.exp(self._times(-1, ops.multiply(z, z)))
        return self._times(
            1 / sympy.sqrt(sympy.pi), ops.multiply(ops.multiply(bell, inverse), total)
        )

    def _extreme(self, node: Expression) -> Series:
        best, *others = map(self._expanded, node.args)
        for other in others:
            sign = self._ops.relative(self._ops.add(other, self._times(-1, best))).sign
            if not sign:
                return self._enclosed(node)
            best = other if (sign > 0) == (node.func is sympy.Max) else best
        return best

    def _enclosed(self, node: Expression) -> Series:
        """What has no series keeps only its interval of values, as sin f keeps [−1, 1]."""
        rule, arguments = rule_for(node)
        return within(rule(*(self._ops.values(self._expanded(part)) for part in arguments)))

    def _times(self, factor: Expression, series: Series) -> Series:
        return self._ops.multiply(constant(factor), series)

    def _inverse(self, series: Series) -> Series:
        return self._ops.power(series, sympy.S.NegativeOne)


@functools.lru_cache(maxsize=256)
def _greatest(level: Expression, parameters: Box) -> float:
    return supremum(level, parameters, relative=1e-8, absolute=1e-14, budget=300).upper
