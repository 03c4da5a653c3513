"""A SymPy expression's values on arrays, by walking its tree: no code is generated or run.

Written as a user writes it, a loss overflows or cancels far from 0, as exp(−f) and 1 − σ(f) do.
`in_logarithms` is slower than `in_floats`, but keeps each value as a sign and log |x|, where
neither happens.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy
from scipy import special

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression, as_erfc

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: operator.pow,
    sympy.Max: lambda *values: reduce(np.maximum, values),
    sympy.Min: lambda *values: reduce(np.minimum, values),
    sympy.Abs: np.abs,
    sympy.Heaviside: np.heaviside,
    sympy.DiracDelta: lambda x: np.zeros_like(x),
    sympy.erf: special.erf,
    sympy.erfc: special.erfc,
    sympy.gamma: special.gamma,
    sympy.loggamma: special.gammaln,
    sympy.polygamma: lambda order, x: special.polygamma(int(order), x),
    **{
        getattr(sympy, name): getattr(np, name)
        for name in ("exp", "log", "sign", "sinh", "cosh", "tanh", "asinh", "sin", "cos", "atan")
    },
}


class _Signed(NamedTuple):
    """sign · exp(size)."""

    sign: Any
    size: Any

    @classmethod
    def of(cls, value: Any) -> "_Signed":
        return cls(np.sign(value), np.log(np.abs(value)))

    def value(self) -> Any:
        return self.sign * np.exp(self.size)

    def plus(self, other: "_Signed") -> "_Signed":
        top = np.maximum(self.size, other.size)
        gap = np.where(top == -np.inf, -np.inf, -np.abs(self.size - other.size))
        opposed = np.where(gap > -1, np.log(-np.expm1(gap)), np.log1p(-np.exp(gap)))
        change = np.where(self.sign == other.sign, np.log1p(np.exp(gap)), opposed)
        return _Signed(np.where(self.size >= other.size, self.sign, other.sign), top + change)

    def times(self, other: "_Signed") -> "_Signed":
        return _Signed(self.sign * other.sign, self.size + other.size)


class ExpressionValues:
    """Expressions compiled together, so that each subexpression is computed once."""

    def __init__(self, expressions: Sequence[Expression], symbols: Sequence[Expression]) -> None:
        self._places = {symbol: place for place, symbol in enumerate(symbols)}
        self._steps: list[tuple[Any, list[int]]] = []
        self._arity = len(symbols)
        self._outputs = [self._place(expression) for expression in expressions]

    def in_floats(self, *arrays: Array) -> list[Array]:
        return self._run(_FUNCTIONS, np.float64, arrays)

    def in_logarithms(self, *arrays: Array) -> list[Array]:
        with np.errstate(all="ignore"):
            results = self._run(_LOGARITHMIC, _Signed.of, list(map(_Signed.of, arrays)))
            return [result.value() for result in results]

    def _run(
        self, rules: Mapping[Any, Any], lift: Callable[[float], Any], inputs: Sequence[Any]
    ) -> list[Any]:
        values = list(inputs)
        with np.errstate(all="ignore"):
            for head, places in self._steps:
                values.append(rules[head](*(values[at] for at in places)) if places else lift(head))
        return [values[place] for place in self._outputs]

    def _place(self, node: Expression) -> int:
        if node not in self._places:
            head, arguments = node.func, node.args
            if node.is_number:
                head, arguments = float(node), ()
            elif reflected := as_erfc(node):
                head = sympy.Mul
                arguments = reflected[0], sympy.erfc(reflected[1], evaluate=False)
            elif head not in _FUNCTIONS:
                raise InputError(f"`loss` leads to {head.__name__}, which cannot be evaluated.")
            self._steps.append((head, [self._place(argument) for argument in arguments]))
            self._places[node] = self._arity + len(self._steps) - 1
        return self._places[node]


def _through_floats(function: Callable[..., Any]) -> Callable[..., _Signed]:
    return lambda *arguments: _Signed.of(function(*(each.value() for each in arguments)))


def _power(base: _Signed, exponent: _Signed) -> _Signed:
    # Rounding takes off what the trip through its logarithm adds to a whole exponent.
    power = np.round(exponent.value(), 12)
    return _Signed(base.sign**power, np.where(power == 0, 0.0, base.size * power))


def _hyperbolic(parity: int) -> Callable[[_Signed], _Signed]:
    def rule(x: _Signed) -> _Signed:
        rising, falling = _Signed(1, x.value()), _Signed(parity, -x.value())
        return rising.plus(falling).times(_Signed.of(0.5))

    return rule


_LOGARITHMIC: dict[Any, Callable[..., _Signed]] = {
    **{head: _through_floats(function) for head, function in _FUNCTIONS.items()},
    sympy.Add: lambda *terms: reduce(_Signed.plus, terms),
    sympy.Mul: lambda *factors: reduce(_Signed.times, factors),
    sympy.Pow: _power,
    sympy.exp: lambda x: _Signed(1.0, x.value()),
    sympy.log: lambda x: _Signed.of(np.where(x.sign < 0, np.nan, x.size)),
    sympy.erfc: lambda x: _Signed(1.0, np.log(2) + special.log_ndtr(-np.sqrt(2) * x.value())),
    sympy.cosh: _hyperbolic(1),
    sympy.sinh: _hyperbolic(-1),
}
