"""The values of a loss and its derivatives on arrays.

Written as a user writes it, a loss overflows or cancels far from 0, as exp(−f) and 1 − σ(f) do.
`in_logarithms` is slower than `in_floats`, but keeps each value as a sign and log |x|, where
neither happens.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import fmpq
from scipy import special

from riskbounds.checker.terms import Term, make
from riskbounds.core.validation import Array
from riskbounds.enclosure.curvature.reading import SCORE, TARGET
from riskbounds.expressions.floats import float_rule
from riskbounds.expressions.walker import Program, fold

_Value = TypeVar("_Value")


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

    def power(self, exponent: fmpq) -> "_Signed":
        return _Signed(self.sign ** float(exponent), self.size * float(exponent))


class ExpressionValues:
    """Terms in f and y, compiled together so that each part is computed once."""

    def __init__(self, terms: Sequence[Term]) -> None:
        terms = [fold(term, _multiplied_out, {}) for term in terms]
        self._floats, self._logarithms = _compiled(terms, _in_floats), _compiled(terms, _in_logs)

    def in_floats(self, score: Array, target: Array) -> list[Array]:
        with np.errstate(all="ignore"):
            return self._floats(score, target)

    def in_logarithms(self, score: Array, target: Array) -> list[Array]:
        with np.errstate(all="ignore"):
            return [each.value() for each in self._logarithms(*map(_Signed.of, (score, target)))]


def _multiplied_out(part: Term, args: list[Term]) -> Term:
    """NumPy takes far longer over a whole power than over a few products, which are shared."""
    if part.op != "pow" or part.value.q > 1 or abs(part.value) < 2:
        return make(part.op, *args, value=part.value)
    return _by_squaring(args[0], int(part.value))


def _by_squaring(u: Term, count: int) -> Term:
    if abs(count) == 1:
        return u**count
    return _by_squaring(u, count // 2) * _by_squaring(u, count - count // 2)


def _compiled(
    terms: Sequence[Term], rules: Callable[[Term], Callable[..., _Value]]
) -> Program[_Value]:
    """The parts that are constant are computed now."""

    def rule_for(part: Term) -> Callable[..., _Value]:
        if part.variables:
            return rules(part)
        with np.errstate(all="ignore"):
            value: _Value = fold(part, lambda each, args: rules(each)(*args), {})
        return lambda: value

    return Program(terms, [SCORE, TARGET], rule_for, lambda u: u.args if u.variables else ())


def _in_floats(part: Term) -> Callable[..., Any]:
    # A loss that jumps in f is not fitted, so such a test is that of a kink in its derivative.
    return _across_kink if part.op == "if" and SCORE in part.args[0].variables else float_rule(part)


def _across_kink(test: Array, above: Array, below: Array) -> Array:
    """At the kink itself, only the means of the slopes add up to a slope of the whole loss."""
    return np.where(test > 0, above, np.where(test < 0, below, (above + below) / 2))


def _in_logs(part: Term) -> Callable[..., _Signed]:
    match part.op:
        case "add" | "mul":
            return lambda *args: reduce(_Signed.plus if part.op == "add" else _Signed.times, args)
        case "pow":
            return partial(_Signed.power, exponent=part.value)
        case "exp":
            return lambda x: _Signed(1.0, x.value())
        case "log":
            return lambda x: _Signed.of(np.where(x.sign < 0, np.nan, x.size))
        case "erfc":
            return lambda x: _Signed(1.0, np.log(2) + special.log_ndtr(-np.sqrt(2) * x.value()))
    rule = _in_floats(part)
    return lambda *args: _Signed.of(rule(*map(_Signed.value, args)))
