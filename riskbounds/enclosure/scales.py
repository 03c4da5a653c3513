"""Orders of growth, exp(Σ cₖxᵏ)·xᵃ·(log x)ᵇ, and what can be proved of them for all x ≥ T.

A scale is stored as its logarithm: pairs of a rank and a coefficient, the highest rank first. A
rank k > 0 stands for xᵏ, the rank 0 for log x and the rank −1 for log log x. Coefficients are
exact, and may hold the parameters.
"""

import functools
import math
from typing import TypeAlias

import sympy
from flint import arb

from riskbounds.core.balls import upper
from riskbounds.enclosure.boxes import Box, compiled
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import INFINITY, ONE, ZERO, Interval, UndefinedError

Scale: TypeAlias = tuple[tuple[Expression, Expression], ...]

POWER, LOG_POWER = sympy.S.Zero, sympy.S.NegativeOne
UNIT: Scale = ()
LOG: Scale = ((LOG_POWER, sympy.S.One),)
_MOST_SUMMANDS = 24
_MOST_BITS = 4000


def monomial(degree: Expression) -> Scale:
    return ((POWER, sympy.S(degree)),)


def distributed(first: Expression, second: Expression) -> Expression:
    """The product as a flat sum, so that equal terms cancel."""
    left, right = sympy.Add.make_args(first), sympy.Add.make_args(second)
    if max(len(left), len(right)) > _MOST_SUMMANDS:
        raise UndefinedError
    return sympy.Add(*(a * b for a in left for b in right))


@functools.lru_cache(maxsize=4096)
def product(first: Scale, second: Scale, power: Expression = 1) -> Scale:
    """first · second^power."""
    total = dict(first)
    for rank, coefficient in second:
        total[rank] = total.get(rank, 0) + distributed(coefficient, sympy.S(power))
    return tuple((rank, total[rank]) for rank in sorted(total, reverse=True) if total[rank] != 0)


class Scales:
    """Facts that hold for every x ≥ `start` ≥ 3 and all parameters in a box.

    What cannot be proved raises UndefinedError.
    """

    def __init__(self, start: float, parameters: Box) -> None:
        self._start = arb(start)
        self._symbols = list(parameters)
        self._intervals = parameters.intervals()
        self.value = functools.cache(self._value)
        self.span = functools.cache(self._span)

    def over(self, expression: Expression, symbol: Expression, interval: Interval) -> Interval:
        """The values of an expression in the parameters and one more symbol."""
        [image] = compiled(expression, (symbol, *self._symbols))(interval, *self._intervals)
        if image is None:
            raise UndefinedError
        return image

    def argument(self, coefficient: Expression) -> Expression:
        """A coefficient that SymPy can take a function of: it would choke on exp(exp(77000))."""
        if coefficient.is_number and abs(self.value(coefficient)).high > 2**_MOST_BITS:
            raise UndefinedError
        return coefficient

    def growth(self, scale: Scale) -> int:
        """1 if the scale tends to infinity, −1 if to zero, and 0 if it is constant."""
        if scale and not self.value(scale[0][1]).sign:
            raise UndefinedError
        return self.value(scale[0][1]).sign if scale else 0

    def compare(self, first: Scale, second: Scale) -> int:
        return self.growth(product(first, second, -1))

    def ceiling(self, scale: Scale) -> Scale:
        """A scale free of the parameters, and of no lower order than `scale` for any of them."""

        def raised(coefficient: Expression) -> Expression:
            if coefficient.is_number:
                return coefficient
            top = upper(self.value(coefficient).high)
            if not math.isfinite(top):
                raise UndefinedError
            return sympy.Rational(f"{top + (abs(top) or 1) / 32:.3g}")

        return tuple((rank, raised(coefficient)) for rank, coefficient in scale)

    def _value(self, coefficient: Expression) -> Interval:
        """The values of a coefficient. One that SymPy would choke on next is turned down."""
        sizes = (max(abs(n.p), n.q).bit_length() for n in coefficient.atoms(sympy.Rational))
        if max(sizes, default=0) > _MOST_BITS:
            raise UndefinedError
        return self.over(coefficient, sympy.S.Infinity, Interval(ZERO, ZERO))

    def _span(self, scale: Scale) -> Interval:
        """The values of a scale, which its value at `start` bounds if it is monotone."""
        if not (growth := self.growth(scale)):
            return Interval(ONE, ONE)
        start, beyond = Interval(self._start, self._start), Interval(self._start, INFINITY)
        # The logarithm at `start`, and its derivative times a positive power of x.
        level = trend = Interval(ZERO, ZERO)
        top = max(scale[0][0], POWER)
        for rank, coefficient in scale:
            if rank > 0:
                height, rate = start.power(self.value(rank)), self.value(rank)
            elif rank == POWER:
                height, rate = start.log(), Interval(ONE, ONE)
            else:
                height = start.log().log()
                rate = beyond.log().inverse() if len(scale) > 1 else Interval(ONE, ONE)
            level += self.value(coefficient) * height
            trend += self.value(coefficient) * rate * beyond.power(self.value(max(rank, 0) - top))
        if trend.sign != growth:
            return Interval(ZERO, INFINITY)
        first = level.exp()
        return Interval(first.low, INFINITY) if growth > 0 else Interval(ZERO, first.high)
