"""Orders of growth, exp(Σ cₖxᵏ)·xᵃ·(log x)ᵇ·(log log x)ᶜ, and what they do for all x ≥ T.

A scale is stored as its logarithm: pairs of a rank and a coefficient, the highest rank first. A
rank k > 0 stands for xᵏ, the rank 0 for log x, −1 for log log x and −2 for the logarithm of that.
Coefficients are exact, and may hold the parameters.
"""

import functools
import math
from fractions import Fraction
from typing import TypeAlias

from flint import arb, fmpq

from riskbounds.checker.ranges import POSITIVE, Range, exactly
from riskbounds.checker.terms import ZERO, Operand, Term, number
from riskbounds.core.balls import upper
from riskbounds.enclosure.boxes import Box, exact
from riskbounds.enclosure.coefficients import distributed, total
from riskbounds.enclosure.ranges import between, compiled
from riskbounds.expressions.ranges import UnknownError

Scale: TypeAlias = tuple[tuple[Term, Term], ...]

POWER, LOG_POWER, LOG_LOG_POWER = ZERO, number(-1), number(-2)
UNIT: Scale = ()


def monomial(degree: Operand) -> Scale:
    return ((POWER, number(degree)),)


@functools.lru_cache(maxsize=4096)
def product(first: Scale, second: Scale, power: int | fmpq = 1) -> Scale:
    """first · second^power."""
    sums = dict(first)
    for rank, coefficient in second:
        sums[rank] = total(sums.get(rank, ZERO), distributed(coefficient, number(power)))
    ranks = sorted(sums, key=lambda rank: -rank.value)
    return tuple((rank, sums[rank]) for rank in ranks if sums[rank] is not ZERO)


class Scales:
    """Facts that hold for every x ≥ `start` ≥ 3 and all parameters in a box.

    What cannot be proved raises `UnknownError`.
    """

    def __init__(self, start: float, parameters: Box) -> None:
        self.beyond = between(start, math.inf)
        self._ranges = dict(zip(parameters, parameters.intervals(), strict=True))
        self.value = functools.cache(self.over)
        self.span = functools.cache(self._span)

    def over(self, term: Term, others: dict[Term, Range] | None = None) -> Range:
        """The values of a term in the parameters, and perhaps in other variables."""
        if term.op == "number":
            return exactly(term.value)
        ranges = self._ranges | (others or {})
        if (values := compiled(term, tuple(ranges))(*ranges.values())[0]) is None:
            raise UnknownError
        return values

    def growth(self, scale: Scale) -> int:
        """1 if the scale tends to infinity, −1 if to zero, and 0 if it is constant."""
        sign = self.value(scale[0][1]).sign(True) if scale else 0
        if scale and not sign:
            raise UnknownError
        return sign

    def compare(self, first: Scale, second: Scale) -> int:
        if first != second and not product(first, second, -1):
            # One scale in two spellings would hide a cancellation.
            raise UnknownError
        return self.growth(product(first, second, -1))

    def ceiling(self, scale: Scale) -> Scale:
        """A scale free of the parameters, and of no lower order than `scale` for any of them."""

        def raised(coefficient: Term) -> Term:
            top = upper(self.value(coefficient).high)
            if not abs(top) < 1e300:
                raise UnknownError
            return exact(Fraction(f"{top + (abs(top) or 1) / 32:.3g}"))

        return tuple((rank, raised(c) if c.variables else c) for rank, c in scale)

    def _span(self, scale: Scale) -> Range:
        """The values of a scale, which its value at `start` bounds if it is monotone."""
        if not (growth := self.growth(scale)):
            return exactly(1)
        start, top = self.beyond.low, scale[0][0].value
        logs = [start.log(), start.log().log(), start.log().log().log()]
        # The logarithm at `start`, and its derivative divided by that of the top rank's function.
        level = trend = exactly(0)
        for rank, coefficient in ((each.value, self.value(c)) for each, c in scale):
            height = start ** arb(rank) if rank > 0 else logs[int(-rank)]
            rate = exactly(rank if rank > 0 else 1)
            if rank < top and top > 0:
                rate *= Range(arb(0), start ** arb(max(rank, 0) - top))
            for logarithm in logs[int(-min(top, 0)) : int(-min(rank, 0))]:
                rate *= Range(arb(0), 1 / logarithm)
            level += coefficient * exactly(height)
            trend += coefficient * rate
        if trend.sign(True) != growth:
            return POSITIVE
        onward = level + between(0, math.inf) * exactly(growth)
        return onward.rising(arb.exp, POSITIVE)
