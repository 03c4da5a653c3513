"""Compile a SymPy expression into a function that encloses its values, on balls or intervals.

An enclosure is also a proof that the expression is real and finite at every point given. Where
that is in doubt, or a function is not in the table here, the answer is NaN (None for intervals).
Arb's current precision applies.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import sympy
from flint import arb, fmpq

from riskbounds.core.arithmetic import Value
from riskbounds.core.balls import BALLS
from riskbounds.enclosure.intervals import INFINITY, ONE, ZERO, Interval, UndefinedError

Expression: TypeAlias = Any
Rule: TypeAlias = Callable[..., Interval]

# Γ has its one positive minimum between these.
_GAMMA_TURN = (1.4616, 1.4617)


class Enclosure:
    """Expressions in `symbols`, compiled together so that each subexpression is computed once."""

    def __init__(self, expressions: Sequence[Expression], symbols: Sequence[Expression]) -> None:
        self.unsupported: set[str] = set()
        """The functions and symbols that have no rule, and so make a result unknown."""
        self._arity = len(symbols)
        self._places = {symbol: place for place, symbol in enumerate(symbols)}
        self._steps: list[tuple[Rule, list[int]]] = []
        self._outputs = [self._place(sympy.sympify(each, strict=True)) for each in expressions]

    def __call__(self, *intervals: Interval) -> list[Interval | None]:
        if len(intervals) != self._arity:
            raise TypeError(f"Expected {self._arity} intervals, got {len(intervals)}.")
        values: list[Interval | None] = list(intervals)
        for rule, places in self._steps:
            arguments = [values[place] for place in places]
            try:
                values.append(None if None in arguments else rule(*arguments))
            except UndefinedError:
                values.append(None)
        return [values[place] for place in self._outputs]

    def _place(self, node: Expression) -> int:
        if node not in self._places:
            rule, arguments = rule_for(node)
            if rule is _unknown:
                self.unsupported.add(str(node) if node.is_Atom else type(node).__name__)
            self._steps.append((rule, [self._place(argument) for argument in arguments]))
            self._places[node] = self._arity + len(self._steps) - 1
        return self._places[node]


def enclose(expression: Expression, symbols: Sequence[Expression]) -> Callable[..., Value]:
    """A function from one ball (or number) for each symbol to a ball that holds every value."""
    enclosure = Enclosure([expression], symbols)

    def on_balls(*balls: Value) -> Value:
        try:
            [image] = enclosure(*(Interval.of(BALLS.number(ball)) for ball in balls))
        except UndefinedError:
            image = None
        return arb(math.nan) if image is None else image.ball()

    return on_balls


def rule_for(node: Expression) -> tuple[Rule, Sequence[Expression]]:
    """How to enclose `node`, and the subexpressions whose enclosures that takes."""
    if node.is_Rational:
        ratio = fmpq(node.p, node.q)
        return lambda: Interval.of(arb(ratio)), ()
    if node.is_Float:
        # As in BALLS, a float is both its binary value and the decimal that it was written as.
        readings = (
            sympy.Rational(node),
            sympy.Rational(repr(float(node)) if abs(node) < 1e308 else node),
        )
        binary, decimal = (fmpq(reading.p, reading.q) for reading in readings)
        return lambda: Interval.of(arb(binary).union(arb(decimal))), ()
    if node in _CONSTANTS:
        return lambda: Interval.of(_CONSTANTS[node]()), ()
    if reflected := as_erfc(node):
        return lambda scale, z: scale * _RULES[sympy.erfc](z), reflected
    if node.is_Pow and node.exp.is_Integer:
        exponent = int(node.exp)
        return lambda base: base**exponent, (node.base,)
    if node.is_Pow and node.exp == sympy.S.Half:
        return _within(0, math.inf, arb.sqrt), (node.base,)
    if node.func is sympy.polygamma and node.args[0].is_Integer and node.args[0] >= 0:
        order = int(node.args[0])
        return lambda x: _polygamma(order, x), node.args[1:]
    if node.func is sympy.LambertW and len(node.args) == 1:
        return _within(-0.3678, math.inf, arb.lambertw), node.args
    return (_RULES[node.func], node.args) if node.func in _RULES else (_unknown, ())


def as_erfc(node: Expression) -> tuple[Expression, Expression] | None:
    """c and z, if `node` is a sum that equals c·erfc(z).

    SymPy rewrites erfc(−z) as 2 − erfc(z), which cancels to nothing far into the tail.
    """
    if not (node.is_Add and len(node.args) == 2):
        return None
    constant, rest = node.as_coeff_Add()
    factor, function = rest.as_coeff_Mul()
    if function.func is sympy.erfc and constant == -2 * factor:
        return -factor, -function.args[0]
    if function.func is sympy.erf and abs(constant) == abs(factor):
        return constant, -factor / constant * function.args[0]
    return None


def _unknown() -> Interval:
    raise UndefinedError


def _within(low: float, high: float, function: Callable[[Value], Value]) -> Rule:
    """The rule of a rising function on the closed interval from `low` to `high`."""

    def rule(x: Interval) -> Interval:
        if x.low < low or x.high > high:
            raise UndefinedError
        return x.rising(function)

    return rule


def _wave(function: Callable[[Value], Value]) -> Rule:
    whole = Interval(-ONE, ONE)
    return lambda x: Interval.of(function(x.ball())) & whole if x.bounded else whole


def _gamma_like(function: Callable[[Value], Value], least: float) -> Rule:
    """Γ or log Γ of positive numbers, where each falls to just above `least` and then rises."""

    def rule(x: Interval) -> Interval:
        if x.sign <= 0:
            raise UndefinedError
        if x.low >= _GAMMA_TURN[1]:
            return x.rising(function)
        if x.high <= _GAMMA_TURN[0]:
            return Interval(function(x.high), function(x.low))
        ends = function(x.low).max(function(x.high)) if x.bounded else INFINITY
        across = Interval(arb(least), ends)
        near = function(x.ball())
        return across & Interval(near, near)

    return rule


def _polygamma(order: int, x: Interval) -> Interval:
    if x.sign <= 0:
        raise UndefinedError
    if order == 0:
        return x.rising(arb.digamma)
    # ψ⁽ⁿ⁾(x) = (−1)ⁿ⁺¹ n! ζ(n + 1, x), and ζ falls in x.
    size = (-x).rising(lambda end: arb(order + 1).zeta(-end) * arb.fac_ui(order), floor=ZERO)
    return size if order % 2 else -size


def _atanh(x: Interval) -> Interval:
    if abs(x).high >= 1:
        raise UndefinedError
    return x.rising(arb.atanh)


def _step(x: Interval, at_zero: Interval) -> Interval:
    """Heaviside's step. At 0 it holds all of [0, 1], as the slope of a kink must."""
    if x.sign:
        return Interval(ONE, ONE) if x.sign > 0 else Interval(ZERO, ZERO)
    return Interval(min(ZERO, at_zero.low), max(ONE, at_zero.high))


def _spike(x: Interval, order: Interval | None = None) -> Interval:
    if not x.sign:
        raise UndefinedError
    return Interval(ZERO, ZERO)


_CONSTANTS = {sympy.pi: arb.pi, sympy.E: arb.const_e, sympy.EulerGamma: arb.const_euler}
_sin, _cos = _wave(arb.sin), _wave(arb.cos)
_RULES: dict[Any, Any] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: Interval.power,
    sympy.exp: Interval.exp,
    sympy.log: lambda x, base=None: x.log() if base is None else x.log() * base.log().inverse(),
    sympy.Abs: abs,
    sympy.Max: lambda *xs: Interval(max(x.low for x in xs), max(x.high for x in xs)),
    sympy.Min: lambda *xs: Interval(min(x.low for x in xs), min(x.high for x in xs)),
    sympy.sign: lambda x: Interval(-ONE if x.low <= 0 else ONE, ONE if x.high >= 0 else -ONE),
    sympy.Heaviside: _step,
    sympy.DiracDelta: _spike,
    sympy.erf: lambda x: x.rising(arb.erf, -ONE, ONE),
    sympy.erfc: lambda x: (-x).rising(lambda end: (-end).erfc(), ZERO, arb(2)),
    sympy.sinh: lambda x: x.rising(arb.sinh),
    sympy.cosh: lambda x: abs(x).rising(arb.cosh, ONE),
    sympy.tanh: lambda x: x.rising(arb.tanh, -ONE, ONE),
    sympy.asinh: lambda x: x.rising(arb.asinh),
    sympy.acosh: _within(1, math.inf, arb.acosh),
    sympy.atanh: _atanh,
    sympy.sin: _sin,
    sympy.cos: _cos,
    sympy.tan: lambda x: _sin(x) * _cos(x).inverse(),
    sympy.asin: _within(-1, 1, arb.asin),
    sympy.acos: lambda x: _within(-1, 1, lambda end: (-end).acos())(-x),
    sympy.atan: lambda x: x.rising(arb.atan, (-arb.pi() / 2).lower(), (arb.pi() / 2).upper()),
    sympy.gamma: _gamma_like(arb.gamma, 0.8856),
    sympy.loggamma: _gamma_like(arb.lgamma, -0.1215),
    sympy.factorial: lambda x: _RULES[sympy.gamma](x + Interval(ONE, ONE)),
}
