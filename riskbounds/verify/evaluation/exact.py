"""Expressions at one exact point: as fractions for as long as possible, and then in Arb."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import sympy
from flint import arb, fmpq

from riskbounds.enclosure.expressions import Expression, rule_for
from riskbounds.enclosure.intervals import Interval, UndefinedError
from riskbounds.verify.evaluation.opaque import routine_of

Number: TypeAlias = Any
"""A fraction (fmpq) or an Interval."""

FLOAT_DOUBT = 1e-12
"""A float that is no short decimal was computed, and is trusted to this relative error."""
_CANCELLED = 1e-15
"""It may also be what is left of a zero, as in 0.1 + 0.2 − 0.3."""
_MOST_BITS = 20_000


class UnknownError(UndefinedError):
    """The value may well exist, but there is no rigorous way to it."""


class Exact:
    """The values of expressions at `point`, at Arb's current precision."""

    def __init__(self, point: Mapping[Expression, Expression], seed: int = 0) -> None:
        self._point = point
        self._seed = seed
        self._known: dict[Expression, Number] = {}

    def __call__(self, node: Expression) -> Number:
        """Raises `UndefinedError` where the value cannot be shown to be real and finite."""
        if node not in self._known:
            self._known[node] = self._compute(node)
        return self._known[node]

    def sign(self, left: Expression, right: Expression = sympy.S.Zero) -> int | None:
        """The sign of left − right, or None if the enclosure does not settle it."""
        a, b = self(left), self(right)
        if isinstance(a, fmpq) and isinstance(b, fmpq):
            return int(a > b) - int(a < b)
        gap = interval(a) - interval(b)
        return 0 if gap.low == gap.high == 0 else gap.sign or None

    def _compute(self, node: Expression) -> Number:
        if node.is_Rational:
            return fmpq(node.p, node.q)
        if node.is_Float:
            value = arb(self(sympy.Rational(node)))
            return Interval.of(value * arb(1, FLOAT_DOUBT) + arb(0, _CANCELLED))
        if node in self._point:
            return self(self._point[node])
        if node.is_Atom and not node.is_real:
            raise UndefinedError
        if node.is_Piecewise:
            for value, condition in node.args:
                if self._true(condition):
                    return self(value)
            raise UndefinedError
        values = [self(argument) for argument in node.args]
        if routine := routine_of(node):
            return routine.enclose([interval(value) for value in values], self._seed)
        if node.func in _RATIONAL and all(isinstance(value, fmpq) for value in values):
            result = _RATIONAL[node.func](*values)
            if result is not None:
                return result
        if node.is_Pow and isinstance(values[1], fmpq) and values[1].q == 1:
            return interval(values[0]) ** int(values[1].p)
        rule, arguments = rule_for(node)
        if node.args and not arguments:
            raise UnknownError(f"{node.func} has no enclosure in Arb")
        result = rule(*(interval(self(argument)) for argument in arguments))
        return _as_fraction(result)

    def _true(self, condition: Expression) -> bool:
        if condition.is_Relational:
            sign = self.sign(condition.lhs, condition.rhs)
            if sign is None:
                raise UnknownError("the point lies on the edge of a Piecewise condition")
            return bool(condition.func(sign, 0))
        if condition.func in (sympy.And, sympy.Or):
            return (all if condition.func is sympy.And else any)(map(self._true, condition.args))
        return not self._true(condition.args[0]) if condition.is_Not else bool(condition)


def interval(value: Number) -> Interval:
    return Interval.of(arb(value)) if isinstance(value, fmpq) else value


def _as_fraction(value: Interval) -> Number:
    """Arb knows that log 1 is 0 and √4 is 2, and ties can be settled only if that is kept."""
    whole = value.low.unique_fmpz() if value.low == value.high and abs(value.low) < 1e9 else None
    return value if whole is None else fmpq(whole)


def _power(base: Number, exponent: Number) -> Number:
    if base == 0 and exponent < 0:
        raise UndefinedError
    if exponent.q != 1 or base.height_bits() * abs(exponent.p) > _MOST_BITS:
        return None
    return base ** int(exponent.p)


_RATIONAL: dict[Any, Callable[..., Number]] = {
    sympy.Add: lambda *terms: functools.reduce(operator.add, terms),
    sympy.Mul: lambda *factors: functools.reduce(operator.mul, factors),
    sympy.Pow: _power,
    sympy.Abs: abs,
    sympy.Max: max,
    sympy.Min: min,
    sympy.floor: lambda x: fmpq(x.floor()),
    sympy.ceiling: lambda x: fmpq(x.ceil()),
    sympy.sign: lambda x: fmpq(int(x > 0) - int(x < 0)),
    sympy.Heaviside: lambda x, at_zero: at_zero if x == 0 else fmpq(int(x > 0)),
}
