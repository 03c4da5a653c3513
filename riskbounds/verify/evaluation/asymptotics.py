"""What an expression does toward infinity: its limit, and the tail of its integral or its sum."""

import functools
from collections.abc import Mapping

import sympy
from flint import arb

from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import ONE, ZERO, Interval, UndefinedError
from riskbounds.enclosure.scales import LOG_POWER, POWER, UNIT, Scale, monomial, product
from riskbounds.enclosure.series import Series, constant, within
from riskbounds.enclosure.tails import Tail
from riskbounds.verify.evaluation.exact import Exact, is_simple, rational
from riskbounds.verify.evaluation.opaque import Number, infinite, interval

_SHARE = Interval(ZERO, ONE)


class Parameters:
    """The values of the free symbols of an integral, a sum or a limit."""

    def __init__(self, values: Mapping[Expression, Number], seed: int) -> None:
        self.values, self.seed = values, seed
        self.exact = Exact(values, seed)
        self._simple = {x: rational(value) for x, value in values.items() if is_simple(value)}

    def filled(self, expression: Expression) -> Expression:
        """With the simple values put in, so that t⁻ᵃ is exactly 1/t at a = 1."""
        return expression.xreplace(self._simple)

    def at(self, x: Expression, value: Number) -> Exact:
        return Exact({**self.values, x: value}, self.seed)

    def box(self) -> Box:
        spans = {x: interval(value) for x, value in self.values.items() if x not in self._simple}
        return Box({x: (_dyadic(span.low), _dyadic(span.high)) for x, span in spans.items()})


class Asymptotics(Tail):
    """Holds for every x ≥ `start` ≥ 3. What cannot be proved raises `UndefinedError`."""

    def __init__(self, x: Expression, start: int, parameters: Parameters) -> None:
        super().__init__(x, 1, start, parameters.box())
        self._from = Interval(arb(start), arb(start))

    def limit(self, expression: Expression) -> Expression:
        """The exact limit, which may be ±∞."""
        ops, series = self._ops, self._expanded(expression)
        growth, relative = ops.growth(series.order), ops.relative(series)
        if growth > 0 and relative.sign:
            return relative.sign * sympy.oo
        scale, size = series.remainder or (monomial(-1), _SHARE)
        if growth > 0 or ops.growth(scale) >= 0 or not size.bounded:
            raise UndefinedError
        return dict(series.terms).get(UNIT, sympy.S.Zero)

    def total(self, expression: Expression, *, discrete: bool) -> Interval:
        """The integral from `start` on, or if `discrete`, the sum."""
        ops, series = self._ops, self._expanded(expression)

        def mass(scale: Scale) -> Interval:
            # The sum of a falling function exceeds its integral by at most its first term.
            area = self._area(scale)
            return area + Interval(ZERO, ops.span(scale).high) if discrete else area

        whole = ops.relative(series) * mass(series.order)
        if not whole.bounded:
            return whole
        parts = [(scale, ops.value(coefficient)) for scale, coefficient in series.terms]
        shares = (size * mass(scale) for scale, size in [*parts, *filter(None, [series.remainder])])
        return whole & sum(shares, Interval(ZERO, ZERO))

    def _area(self, scale: Scale) -> Interval:
        """∫ scale(x) dx, which is ∫ x·scale(x) d log x."""
        ops, density = self._ops, product(scale, monomial(1))
        if ops.growth(density) >= 0:
            return infinite(1)
        (rank, power), *lesser = density
        if rank == LOG_POWER:
            if power == -1 or ops.value(power + 1).sign > 0:
                return infinite(1)
            return self._from.log().power(ops.value(power + 1)) * ops.value(-1 - power).inverse()
        if rank == POWER and not lesser:
            return self._from.power(ops.value(power)) * ops.value(-power).inverse()
        decay = -power / 2 if rank == POWER else sympy.S.One
        factor = Interval(ZERO, ops.span(product(density, monomial(decay))).high)
        return factor * self._area(monomial(-1 - decay))

    def _expansion(self, node: Expression) -> Series:
        if not node.has(self._variable):
            return super()._expansion(node)
        if node.is_Piecewise:
            for value, condition in node.args:
                if self._holds(condition):
                    return self._expanded(value)
            raise UndefinedError
        if node.func in (sympy.floor, sympy.ceiling):
            return self._rounded(node)
        if node.is_Pow and node.base == 0 and self._sign(node.exp) > 0:
            return Series()
        if node.func is sympy.loggamma:
            return self._stirling(node.args[0])
        if node.func is sympy.binomial:
            return self._expanded(node.rewrite(sympy.gamma))
        if node.func is sympy.polygamma and node.args[0] == 0:
            return self._digamma(node.args[1])
        factors = sympy.Mul.make_args(node)
        if any(self._is_gamma(factor.as_base_exp()[0]) for factor in factors):
            return self._with_gammas(factors)
        if node.func is sympy.log and self._is_gamma(node.args[0]):
            return self._logarithm(node.args[0])
        return super()._expansion(node)

    def _sign(self, expression: Expression) -> int:
        """The sign that an expression keeps all along the tail."""
        series = self._expanded(expression)
        if series != Series() and not self._ops.relative(series).sign:
            raise UndefinedError
        return self._ops.relative(series).sign

    def _holds(self, condition: Expression) -> bool:
        if condition.is_Relational:
            return bool(condition.func(self._sign(condition.lhs - condition.rhs), 0))
        if condition.func in (sympy.And, sympy.Or):
            return (all if condition.func is sympy.And else any)(map(self._holds, condition.args))
        return {sympy.true: True, sympy.false: False}[condition]

    def _rounded(self, node: Expression) -> Series:
        ops, inner = self._ops, self._expanded(node.args[0])
        level = dict(inner.terms).get(UNIT, sympy.S.Zero)
        if ops.growth(inner.order) <= 0 and level.is_Rational:
            # Near its limit the value is constant, if the limit is approached from one side.
            rest = ops.add(inner, constant(-level))
            if (side := ops.relative(rest).sign) and abs(ops.values(rest)).high * level.q < 1:
                return constant(node.func(level + sympy.Rational(side, 2 * level.q)))
        return ops.add(inner, within(-_SHARE if node.func is sympy.floor else _SHARE))

    def _is_gamma(self, node: Expression) -> bool:
        return node.func in (sympy.gamma, sympy.factorial) and node.has(self._variable)

    def _with_gammas(self, factors: tuple[Expression, ...]) -> Series:
        """No scale grows as Γ does, so the factors that may offset it meet it in the exponent."""
        ops, exponents, others = self._ops, [], []
        for factor in factors:
            base, power = factor.as_base_exp()
            if self._is_gamma(base) or (power.has(self._variable) and base != 0):
                exponents.append(ops.multiply(self._expanded(power), self._logarithm(base)))
            else:
                others.append(self._expanded(factor))
        return functools.reduce(ops.multiply, others, ops.exp(ops.add(*exponents)))

    def _logarithm(self, node: Expression) -> Series:
        if self._is_gamma(node):
            return self._stirling(node.args[0] + int(node.func is sympy.factorial))
        if node.is_Rational and node > 0:
            return constant(sympy.expand_log(sympy.log(node)))
        return self._ops.log(self._expanded(node))

    def _stirling(self, z: Expression) -> Series:
        """For z > 0, the error of Stirling's series for log Γ is a fraction of its next term."""
        main = (z - sympy.S.Half) * sympy.log(z) - z + sympy.log(2 * sympy.pi) / 2 + 1 / (12 * z)
        return self._with_error(main, -1 / (360 * z**3), z)

    def _digamma(self, z: Expression) -> Series:
        return self._with_error(sympy.log(z) - 1 / (2 * z), -1 / (12 * z**2), z)

    def _with_error(self, main: Expression, error: Expression, z: Expression) -> Series:
        ops = self._ops
        if self._sign(z) <= 0 or ops.growth(self._expanded(z).order) <= 0:
            raise UndefinedError
        return ops.add(self._expanded(main), ops.multiply(within(_SHARE), self._expanded(error)))


def is_narrow(part: Interval, beside: Interval, share: float) -> bool:
    """Whether a part's width is negligible in a total, or the part is infinite."""
    if not part.bounded:
        return bool(part.sign)
    return bool(part.high - part.low <= share * max(abs(part).high, abs(beside).high))


def _dyadic(end: arb) -> Expression:
    if not end.is_finite() or abs(end.man_exp()[1]) > 100_000:
        raise UndefinedError
    mantissa, exponent = end.man_exp()
    return int(mantissa) * sympy.Integer(2) ** int(exponent)
