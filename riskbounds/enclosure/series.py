"""Asymptotic series with a rigorous remainder, which hold for every x from some point on.

The leading terms are exact, so they cancel exactly, as x² − x² must in the probit loss's
curvature. Whatever is dropped goes into the remainder, as in a Taylor model.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import sympy

from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import ONE, ZERO, Interval, UndefinedError
from riskbounds.enclosure.parser import has_high_root
from riskbounds.enclosure.scales import (
    LOG,
    LOG_POWER,
    POWER,
    UNIT,
    Scale,
    Scales,
    distributed,
    monomial,
    product,
)

TERMS = 4
STEP = sympy.Dummy(real=True)
"""The variable of the functions that `taylor` takes."""


@dataclass(frozen=True)
class Series:
    """Σ coefficient·scale(x) + r(x)·scale(x), where r stays within an interval.

    The terms fall in order, and none is of lower order than the remainder.
    """

    terms: tuple[tuple[Scale, Expression], ...] = ()
    remainder: tuple[Scale, Interval] | None = None

    @property
    def order(self) -> Scale:
        return self.terms[0][0] if self.terms else self.remainder[0] if self.remainder else UNIT


def constant(value: Expression) -> Series:
    return Series(((UNIT, sympy.S(value)),) if value != 0 else ())


def within(interval: Interval, scale: Scale = UNIT) -> Series:
    return Series((), (scale, interval))


class SeriesArithmetic(Scales):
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

    def relative(self, series: Series) -> Interval:
        """The values of a series divided by its own order."""
        parts = [(scale, self.value(coefficient)) for scale, coefficient in series.terms]
        return self._total([*parts, *filter(None, [series.remainder])], series.order)

    def values(self, series: Series) -> Interval:
        direct = self.relative(series) * self.span(series.order)
        if not series.terms or series.order != UNIT:
            return direct
        # This way shows from which side the limit is approached.
        rest = Series(series.terms[1:], series.remainder)
        return direct & (self.value(series.terms[0][1]) + self.values(rest))

    def power(self, base: Series, exponent: Expression) -> Series:
        if exponent.is_Integer and exponent > 0 and base.terms:
            half = self.power(base, exponent // 2) if exponent > 1 else constant(1)
            square = self.multiply(half, half)
            return self.multiply(square, base) if exponent % 2 else square
        scale = product(UNIT, base.order, exponent)
        if not base.terms or has_high_root(exponent):
            return within(self.over(STEP**exponent, STEP, self.relative(base)), scale)
        lead, rest = self._factored(base, positive=not exponent.is_Integer)
        if exponent.is_number and abs(self.value(exponent)).high > 1000:
            raise UndefinedError
        series = self.taylor((1 + STEP) ** exponent, rest)
        return self.multiply(Series(((scale, lead**exponent),)), series)

    def log(self, series: Series) -> Series:
        parts = [self._log_of_scale(rank, coefficient) for rank, coefficient in series.order]
        if not series.terms:
            return self.add(*parts, within(self.relative(series).log()))
        lead, rest = self._factored(series, positive=True)
        return self.add(*parts, constant(sympy.log(lead)), self.taylor(sympy.log(1 + STEP), rest))

    def exp(self, series: Series) -> Series:
        """Powers of x and log x become the scale, and the rest must stay bounded."""
        scale, level, rest = [], sympy.S.Zero, []
        for order, coefficient in series.terms:
            if order == UNIT:
                level = self.argument(coefficient)
            elif order == LOG:
                scale.append((POWER, coefficient))
            elif len(order) == 1 and order[0][0] == POWER and _is_rank(order[0][1]):
                scale.append((order[0][1], coefficient))
            else:
                rest.append((order, coefficient))
        small = Series(tuple(rest), series.remainder)
        if self.growth(small.order) > 0:
            return self._steep_exp(series)
        lead = (
            within(self.value(level).exp(), tuple(scale))
            if level.has(sympy.log) and has_high_root(level)
            else Series(((tuple(scale), sympy.exp(level)),))
        )
        return self.multiply(lead, self.taylor(sympy.exp(STEP), small))

    def taylor(self, function: Expression, step: Series) -> Series:
        """A function of STEP, at a series, by Taylor's theorem about 0 with its remainder."""
        if step == Series():
            return constant(function.xreplace({STEP: sympy.S.Zero}))
        reach = self.values(step)
        if self.growth(step.order) >= 0:
            return within(self.over(function, STEP, reach))
        *coefficients, last = _taylor_coefficients(function)
        total = within(self.over(last, STEP, Interval(min(reach.low, ZERO), max(reach.high, ZERO))))
        for coefficient in reversed(coefficients):
            total = self.add(constant(coefficient), self.multiply(step, total))
        return total

    def _steep_exp(self, series: Series) -> Series:
        """Where no scale fits, as for exp(−eˣ), a simpler function may still bound it above."""
        for degree in map(sympy.Integer, (2, 1)):
            rate = self.relative(series) * self.span(product(series.order, monomial(degree), -1))
            if rate.high < -1 / 8:
                return within(Interval(ZERO, ONE), ((degree, sympy.Rational(-1, 8)),))
        return within(self.values(series).exp())

    def _log_of_scale(self, rank: Expression, coefficient: Expression) -> Series:
        if rank == LOG_POWER:
            # 0 ≤ log log x ≤ log x.
            return within(Interval(ZERO, ONE) * self.value(coefficient), LOG)
        return Series(((LOG if rank == POWER else monomial(rank), coefficient),))

    def _factored(self, series: Series, positive: bool) -> tuple[Expression, Series]:
        """c and u, where the series is c·order·(1 + u) and never vanishes."""
        lead = series.terms[0][1]
        sign = self.value(lead).sign
        if not sign or (positive and sign < 0) or self.relative(series).sign != sign:
            raise UndefinedError
        inverse = Series(((product(UNIT, series.order, -1), 1 / lead),))
        return lead, self.multiply(Series(series.terms[1:], series.remainder), inverse)

    def _collected(
        self,
        terms: Iterable[tuple[Scale, Expression]],
        remainders: Iterable[tuple[Scale, Interval]],
    ) -> Series:
        sums: dict[Scale, Expression] = {}
        for scale, coefficient in terms:
            sums[scale] = sums.get(scale, 0) + coefficient
        sums = {scale: total for scale, total in sums.items() if total != 0}
        dropped = list(remainders)
        try:
            return self._truncated(sums, dropped)
        except UndefinedError:
            # Which of x⁻ᵛ and x⁻⁴ is greater depends on ν, so the first yields to a bound on it.
            varying = [scale for scale in sums if self.ceiling(scale) != scale]
            dropped += [(scale, self.value(sums.pop(scale))) for scale in varying]
            raised = [(self.ceiling(part[0]), part) for part in dropped]
            return self._truncated(sums, [(top, self._total([part], top)) for top, part in raised])

    def _truncated(
        self, sums: dict[Scale, Expression], dropped: list[tuple[Scale, Interval]]
    ) -> Series:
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

    def _total(self, parts: Iterable[tuple[Scale, Interval]], unit: Scale) -> Interval:
        shares = (factor * self.span(product(scale, unit, -1)) for scale, factor in parts)
        return sum(shares, Interval(ZERO, ZERO))


def _is_rank(degree: Expression) -> bool:
    return bool(degree.is_Rational and degree > 0)


@functools.lru_cache(maxsize=256)
def _taylor_coefficients(function: Expression) -> list[Expression]:
    """Those at 0, and then the next as a function of STEP."""
    found = []
    for order in range(1, TERMS + 1):
        found.append(function.xreplace({STEP: sympy.S.Zero}))
        function = function.diff(STEP) / order
    return [*found, function]
