"""What a term does toward infinity: its limit, and the tail of its integral or its sum."""

from flint import arb

from riskbounds.checker.ranges import Range, exactly
from riskbounds.checker.terms import HALF, ONE, ZERO, Term, make
from riskbounds.enclosure.coefficients import flat
from riskbounds.enclosure.ranges import between, clear_sign
from riskbounds.enclosure.scales import LOG_LOG_POWER, LOG_POWER, POWER, Scale, monomial, product
from riskbounds.enclosure.tails import Tail
from riskbounds.expressions.ranges import UnknownError, infinite, infinite_sign, is_bounded


class Asymptotics(Tail):
    """Toward +∞. What cannot be proved raises one of the tails' `FAILURES`."""

    def limit(self, term: Term) -> Term:
        """The exact limit, which may be ±∞."""
        ops, series = self._ops, self._expanded(term)
        growth = ops.growth(series.order)
        if growth > 0 and (sign := clear_sign(ops.relative(series))):
            return make("infinity", value=sign)
        scale, size = series.remainder or (monomial(-1), exactly(0))
        if growth > 0 or ops.growth(scale) >= 0 or not is_bounded(size):
            raise UnknownError
        return series.level

    def total(self, term: Term, *, discrete: bool) -> Range:
        """The integral from the start on, or if `discrete`, the sum."""
        ops, series = self._ops, self._expanded(term)

        def mass(scale: Scale) -> Range:
            # The sum of a falling function exceeds its integral by at most its first term.
            area = self._area(scale)
            return area + between(0, 1) * ops.span(scale) if discrete else area

        whole = ops.relative(series) * mass(series.order)
        if not is_bounded(whole):
            return whole
        return whole & sum((size * mass(scale) for scale, size in ops.shares(series)), exactly(0))

    def _area(self, scale: Scale) -> Range:
        """∫ scale(x) dx, which is ∫ x·scale(x) d log x."""
        ops, density = self._ops, product(scale, monomial(1))
        if ops.growth(density) >= 0 or density[0][0] is LOG_LOG_POWER:
            return infinite(1)
        (rank, power), *lesser = density
        if rank is not POWER and rank is not LOG_POWER:
            return self._under(density, monomial(-1))
        # In u = x or u = log x, the integrand is u to the power `excess` − 1.
        excess = flat(power + 1) if rank is LOG_POWER else power
        if (excess is ZERO and not lesser) or ops.value(excess).sign(True) > 0:
            return infinite(1)
        if ops.value(excess).sign(True) == 0:
            raise UnknownError
        if lesser:
            return self._under(density, ((rank, flat(power - excess * HALF)),))
        start = ops.beyond.low if rank is POWER else ops.beyond.low.log()
        return (exactly(start.log()) * ops.value(excess)).rising(arb.exp) * ops.value(-ONE / excess)

    def _under(self, density: Scale, simpler: Scale) -> Range:
        """The area for a density, by that for one which falls more slowly."""
        ratio = between(0, 1) * self._ops.span(product(density, simpler, -1))
        return ratio * self._area(product(simpler, monomial(-1)))


def is_narrow(part: Range, beside: Range, share: float) -> bool:
    """Whether a part's width is negligible in a total, or the part is infinite."""
    if not is_bounded(part):
        return bool(infinite_sign(part))
    return bool(part.high - part.low <= share * max(abs(part).high, abs(beside).high))
