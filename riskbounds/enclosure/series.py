"""Asymptotic series with a rigorous remainder, which hold for every x from some point on.

The leading terms are exact, so they cancel exactly, as x² − x² must in the probit loss's
curvature. Whatever is dropped goes into the remainder, as in a Taylor model.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from flint import arb, fmpq

from riskbounds.checker.calculus import derivative
from riskbounds.checker.context import Fact
from riskbounds.checker.ranges import POSITIVE, Range, exactly
from riskbounds.checker.terms import ONE, ZERO, Operand, Term, exp, log, make, number, substitute
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.coefficients import distributed, flat, total
from riskbounds.enclosure.ranges import between
from riskbounds.enclosure.scales import LOG_LOG_POWER, UNIT, Scale, Scales, monomial, product
from riskbounds.expressions.ranges import UnknownError

TERMS = 4
STEP = make("real", value="(step)")
"""The variable of the functions that `taylor` takes."""


@dataclass(frozen=True)
class Series:
    """Σ coefficient·scale(x) + r(x)·scale(x), where r stays within a range.

    The terms fall in order, and none is of lower order than the remainder.
    """

    terms: tuple[tuple[Scale, Term], ...] = ()
    remainder: tuple[Scale, Range] | None = None

    @property
    def order(self) -> Scale:
        return self.terms[0][0] if self.terms else self.remainder[0] if self.remainder else UNIT

    @property
    def level(self) -> Term:
        return dict(self.terms).get(UNIT, ZERO)

    @property
    def rest(self) -> "Series":
        return Series(self.terms[1:], self.remainder)


def within(values: Range, scale: Scale = UNIT) -> Series:
    return Series((), (scale, values))


class SeriesArithmetic(Scales):
    def __init__(self, start: float, parameters: Box) -> None:
        super().__init__(start, parameters)
        signs = {x: values.sign(True) for x, values in self._ranges.items()}
        self._facts = tuple(Fact(sign * x, True) for x, sign in signs.items() if sign)

    def constant(self, value: Operand, scale: Scale = UNIT) -> Series:
        """A term in the parameters, which must be defined for all of them, times a scale."""
        if (value := number(value)).op != "number":
            self.value(value)
            value = flat(value, self._facts)
        return Series(() if value is ZERO else ((scale, value),))

    def add(self, *parts: Series) -> Series:
        return self._collected(
            (term for part in parts for term in part.terms),
            (part.remainder for part in parts if part.remainder),
        )

    def multiply(self, first: Series, second: Series) -> Series:
        terms = [
            (product(scale, other), distributed(a, b))
            for scale, a in first.terms
            for other, b in second.terms
        ]
        # (A + r)(B + s) = AB + r(B + s) + As.
        pairs = (first.remainder, second), (second.remainder, Series(first.terms))
        remainders = [
            (product(remainder[0], factor.order), remainder[1] * self.relative(factor))
            for remainder, factor in pairs
            if remainder and factor != Series()
        ]
        return self._collected(terms, remainders)

    def shares(self, series: Series) -> list[tuple[Scale, Range]]:
        """Each term and the remainder, with the values of its coefficient."""
        parts = [(scale, self.value(coefficient)) for scale, coefficient in series.terms]
        return [*parts, *filter(None, [series.remainder])]

    def relative(self, series: Series) -> Range:
        """The values of a series divided by its own order."""
        return self._total(self.shares(series), series.order)

    def values(self, series: Series) -> Range:
        direct = self.relative(series) * self.span(series.order)
        if not series.terms or series.order != UNIT:
            return direct
        # This way shows from which side the limit is approached.
        return direct & (self.value(series.level) + self.values(series.rest))

    def power(self, base: Series, exponent: fmpq) -> Series:
        if exponent.q == 1 and 0 < exponent <= 1000 and base.terms:
            half = self.power(base, fmpq(exponent.p // 2)) if exponent > 1 else self.constant(1)
            square = self.multiply(half, half)
            return self.multiply(square, base) if exponent.p % 2 else square
        scale = product(UNIT, base.order, exponent)
        size = self.over(STEP**exponent, {STEP: self.relative(base)})
        if not base.terms:
            return within(size, scale)
        lead, rest = self._factored(base)
        series = self.taylor((1 + STEP) ** exponent, rest)
        return self.multiply(self.constant(lead**exponent, scale), series)

    def log(self, series: Series) -> Series:
        size = self.over(log(STEP), {STEP: self.relative(series)})
        parts = Series(tuple((_function_of(rank), c) for rank, c in series.order))
        if not series.terms:
            return self.add(parts, within(size))
        lead, rest = self._factored(series)
        return self.add(parts, self.constant(log(lead)), self.taylor(log(1 + STEP), rest))

    def exp(self, series: Series) -> Series:
        """Powers of x and its logarithms become the scale, and the rest must stay bounded."""
        ranks = {order: rank for order, _ in series.terms if (rank := _rank_of(order))}
        others = (term for term in series.terms if term[0] and term[0] not in ranks)
        small = Series(tuple(others), series.remainder)
        if self.growth(small.order) > 0:
            return self._steep_exp(series)
        scale = tuple((ranks[order], c) for order, c in series.terms if order in ranks)
        return self.multiply(self.constant(exp(series.level), scale), self.taylor(exp(STEP), small))

    def taylor(self, function: Term, step: Series) -> Series:
        """A function of STEP, at a series, by Taylor's theorem about 0 with its remainder."""
        *coefficients, last = _taylor_coefficients(function)
        if step == Series():
            return self.constant(coefficients[0])
        reach = self.values(step)
        if self.growth(step.order) >= 0:
            return within(self.over(function, {STEP: reach}))
        found = within(self.over(last, {STEP: reach | exactly(0)}))
        for coefficient in reversed(coefficients):
            found = self.add(self.constant(coefficient), self.multiply(step, found))
        return found

    def _steep_exp(self, series: Series) -> Series:
        """Where no scale fits, as for exp(−eˣ), a simpler function may still bound it above."""
        for degree in 2, 1:
            rate = self.relative(series) * self.span(product(series.order, monomial(degree), -1))
            if rate.high < -1 / 8:
                return within(between(0, 1) & POSITIVE, ((number(degree), number(fmpq(-1, 8))),))
        return within(self.values(series).rising(arb.exp, POSITIVE))

    def _factored(self, series: Series) -> tuple[Term, Series]:
        """c and u, where the series is c·order·(1 + u) and never vanishes."""
        lead = series.terms[0][1]
        if self.relative(series).sign(True) * self.value(lead).sign(True) <= 0:
            raise UnknownError
        inverse = self.constant(lead**-1, product(UNIT, series.order, -1))
        return lead, self.multiply(series.rest, inverse)

    def _collected(
        self, terms: Iterable[tuple[Scale, Term]], remainders: Iterable[tuple[Scale, Range]]
    ) -> Series:
        sums: dict[Scale, Term] = {}
        for scale, coefficient in terms:
            sums[scale] = total(sums[scale], coefficient) if scale in sums else coefficient
        sums = {scale: each for scale, each in sums.items() if each is not ZERO}
        dropped = list(remainders)
        try:
            return self._truncated(sums, dropped)
        except UnknownError:
            # Which of x⁻ᵛ and x⁻⁴ is greater depends on ν, so the first yields to a bound on it.
            varying = [scale for scale in sums if self.ceiling(scale) != scale]
            dropped += [(scale, self.value(sums.pop(scale))) for scale in varying]
            raised = [(self.ceiling(part[0]), part) for part in dropped]
            return self._truncated(sums, [(top, self._total([part], top)) for top, part in raised])

    def _truncated(self, sums: dict[Scale, Term], dropped: list[tuple[Scale, Range]]) -> Series:
        key = functools.cmp_to_key(self.compare)
        scales = sorted(sums, key=key, reverse=True)
        floors = [*(scale for scale, _ in dropped), *scales[TERMS : TERMS + 1]]
        if not floors:
            return Series(tuple((scale, sums[scale]) for scale in scales))
        floor = max(floors, key=key)
        kept = [scale for scale in scales[:TERMS] if self.compare(scale, floor) >= 0]
        dropped = dropped + [(scale, self.value(sums[scale])) for scale in scales[len(kept) :]]
        return Series(
            tuple((scale, sums[scale]) for scale in kept), (floor, self._total(dropped, floor))
        )

    def _total(self, parts: Iterable[tuple[Scale, Range]], unit: Scale) -> Range:
        shares = (factor * self.span(product(scale, unit, -1)) for scale, factor in parts)
        return sum(shares, exactly(0))


def _function_of(rank: Term) -> Scale:
    """What a rank stands for, as a scale."""
    if rank is LOG_LOG_POWER:
        raise UnknownError
    return monomial(rank) if rank.value > 0 else ((rank - 1, ONE),)


def _rank_of(scale: Scale) -> Term | None:
    """The rank that stands for a scale, if one does."""
    if len(scale) != 1 or scale[0][1].op != "number":
        return None
    [(rank, power)] = scale
    if rank.value == 0 and power.value > 0:
        return power
    return rank + 1 if rank.value < 0 and power is ONE else None


@functools.lru_cache(maxsize=256)
def _taylor_coefficients(function: Term) -> list[Term]:
    """Those at 0, and then the next as a function of STEP."""
    found = []
    for order in range(1, TERMS + 1):
        found.append(substitute(function, {STEP: ZERO}))
        function = derivative(function, STEP) * fmpq(1, order)
    return [*found, function]
