"""Expressions at one exact point: as fractions for as long as possible, and then in Arb."""

import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy
from flint import arb, fmpq, fmpz

from riskbounds.enclosure.expressions import Expression, rule_for
from riskbounds.enclosure.intervals import Interval, UndefinedError
from riskbounds.verify.evaluation.opaque import (
    Inexact,
    Number,
    UnknownError,
    infinite,
    infinite_sign,
    interval,
    nodes,
    routine_of,
)

FLOAT_DOUBT = 1e-12
"""A float that is no short decimal was computed, and is trusted to this relative error."""
_CANCELLED = 1e-15
"""It may also be what is left of a zero, as in 0.1 + 0.2 − 0.3."""
_MOST_BITS = 20_000
_LARGEST_FACTORIAL = 2000
_SIMPLE = 10_000


class Exact:
    """The values of expressions at `point`, at Arb's current precision.

    A symbol's value is an expression, a fraction or an interval.
    """

    def __init__(self, point: Mapping[Expression, Expression | Number], seed: int = 0) -> None:
        self._point = {x: value for x, value in point.items() if isinstance(value, sympy.Basic)}
        self._known = {x: value for x, value in point.items() if x not in self._point}
        self._seed = seed

    def __call__(self, node: Expression) -> Number:
        """Raises `UndefinedError` where the value cannot be shown to be real."""
        if node not in self._known:
            self._known[node] = self._compute(node)
        return self._known[node]

    def sign(self, left: Expression, right: Expression = sympy.S.Zero) -> int | None:
        """The sign of left − right, or None if the enclosure does not settle it."""
        a, b = self(left), self(right)
        if isinstance(a, fmpq) and isinstance(b, fmpq):
            return int(a > b) - int(a < b)
        if infinite_sign(interval(a)) * infinite_sign(interval(b)) > 0:
            return 0
        gap = interval(a) - interval(b)
        return gap.sign or (0 if gap.low == gap.high == 0 or self._cancel(left, right) else None)

    def _cancel(self, left: Expression, right: Expression) -> bool:
        """Balls never show that two irrational numbers are equal, but log 8 = 3 log 2 does."""
        values = {}
        for node in nodes(left, right):
            if routine_of(node) or isinstance(node, Inexact | sympy.floor | sympy.ceiling):
                return False
            if node.is_Symbol:
                values[node] = (
                    rational(self(node)) if is_simple(self(node)) else self._point.get(node)
                )
        if any(x is None or (x.is_Rational and not is_simple(self(x))) for x in values.values()):
            return False
        a, b = (sympy.expand_log(side.xreplace(values), factor=True) for side in (left, right))
        return bool(a == b)

    def _compute(self, node: Expression) -> Number:
        if node.is_Atom:
            return self._atom(node)
        if node.is_Piecewise:
            for value, condition in node.args:
                if self._true(condition):
                    return self(value)
            raise UndefinedError
        values = [self(argument) for argument in node.args]
        if routine := routine_of(node):
            return routine.enclose(values, self._seed)
        if node.func in _RATIONAL and all(isinstance(value, fmpq) for value in values):
            result = _RATIONAL[node.func](*values)
            if result is not None:
                return result
        try:
            return self._enclosed(node, values)
        except UndefinedError as error:
            # The root of an eigenvalue that is 0 to within rounding may well exist.
            blurred = any(isinstance(x, Interval) and not x.sign for x in values)
            if blurred and any(map(routine_of, nodes(node))):
                raise UnknownError("a computed term is too near the edge of a domain") from error
            raise

    def _atom(self, node: Expression) -> Number:
        if node.is_Rational:
            return fmpq(node.p, node.q)
        if node.is_Float or isinstance(node, Inexact):
            value = arb(self(sympy.Rational(node) if node.is_Float else node.value))
            return Interval.of(value * arb(1, FLOAT_DOUBT) + arb(0, _CANCELLED))
        if node in self._point:
            return self(self._point[node])
        if node in (sympy.oo, -sympy.oo):
            return infinite(1 if node.is_extended_positive else -1)
        if not node.is_real:
            raise UndefinedError
        return rule_for(node)[0]()

    def _enclosed(self, node: Expression, values: list[Number]) -> Number:
        if node.is_Pow and isinstance(values[1], fmpq) and values[1].q == 1:
            return interval(values[0]) ** int(values[1].p)
        if node.func in (sympy.floor, sympy.ceiling):
            return self._whole(node.args[0], node.func is sympy.ceiling)
        rule, arguments = rule_for(node)
        if arguments:
            return _as_fraction(rule(*(interval(self(argument)) for argument in arguments)))
        if node.func not in _ON_BALLS:
            raise UnknownError(f"{node.func} has no enclosure in Arb")
        return _as_fraction(
            Interval.of(_ON_BALLS[node.func](*(interval(x).ball() for x in values)))
        )

    def _whole(self, argument: Expression, upward: bool) -> Number:
        """The floor or the ceiling. A value that may be an integer is compared with it."""
        span = interval(self(argument))
        image = span.rising(arb.ceil if upward else arb.floor)
        whole = span.ball().unique_fmpz()
        if whole is not None and self.sign(argument, sympy.Integer(int(whole))) == 0:
            return fmpq(whole)
        return _as_fraction(image)

    def _true(self, condition: Expression) -> bool:
        if condition.is_Relational:
            sign = self.sign(condition.lhs, condition.rhs)
            if sign is None:
                raise UnknownError("the point lies on the edge of a Piecewise condition")
            return bool(condition.func(sign, 0))
        if condition.func in (sympy.And, sympy.Or):
            return (all if condition.func is sympy.And else any)(map(self._true, condition.args))
        if condition not in (sympy.true, sympy.false):
            raise UnknownError(f"{condition.func} is not a known condition")
        return bool(condition)


def is_simple(value: Number) -> bool:
    """Whether it is a fraction that SymPy can put into any formula without labouring."""
    return isinstance(value, fmpq) and max(abs(value.p), value.q) <= _SIMPLE


def rational(value: Number) -> Expression:
    return sympy.Rational(int(value.p), int(value.q))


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


def _factorial(x: Number) -> Number:
    return fmpq(fmpz.fac_ui(int(x))) if x.q == 1 and 0 <= x <= _LARGEST_FACTORIAL else None


def _binomial(n: Number, k: Number) -> Number:
    if k.q != 1 or abs(k) > _LARGEST_FACTORIAL:
        return None
    if n.q == 1 and n >= 0:
        return fmpq(math.comb(int(n), int(k)) if k >= 0 else 0)
    return math.prod(((n - i) / (i + 1) for i in range(int(k))), start=fmpq(int(k >= 0)))


_ON_BALLS: dict[Any, Callable[..., Any]] = {
    sympy.binomial: lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    sympy.zeta: lambda s, *shift: s.zeta(*shift),
    sympy.erfinv: lambda x: x.erfinv(),
    sympy.erfcinv: lambda x: x.erfcinv(),
    sympy.Ei: lambda x: x.ei(),
    sympy.Si: lambda x: x.si(),
    sympy.besseli: lambda order, x: x.bessel_i(order),
    sympy.besselk: lambda order, x: x.bessel_k(order),
    sympy.lowergamma: lambda s, x: x.gamma_lower(s),
    sympy.uppergamma: lambda s, x: x.gamma_upper(s),
}
_RATIONAL: dict[Any, Callable[..., Number]] = {
    sympy.Add: lambda *terms: functools.reduce(operator.add, terms),
    sympy.Mul: lambda *factors: functools.reduce(operator.mul, factors),
    sympy.Pow: _power,
    sympy.Abs: abs,
    sympy.Max: max,
    sympy.Min: min,
    sympy.floor: lambda x: fmpq(x.floor()),
    sympy.ceiling: lambda x: fmpq(x.ceil()),
    sympy.factorial: _factorial,
    sympy.binomial: _binomial,
    sympy.sign: lambda x: fmpq(int(x > 0) - int(x < 0)),
    sympy.Heaviside: lambda x, at_zero: at_zero if x == 0 else fmpq(int(x > 0)),
}
