"""Enclose a term on a whole half-line, by expanding it at infinity part by part."""

import contextlib
import functools
import math
from dataclasses import dataclass

from flint import fmpq

from riskbounds.checker.calculus import derivative
from riskbounds.checker.ranges import Range, exactly, image
from riskbounds.checker.terms import HALF, ONE, PI, ZERO, Term, add, exp, log, make, mul, substitute
from riskbounds.checker.work import RejectedError
from riskbounds.core.balls import lower, upper
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.ranges import between, clear_sign, defined_image
from riskbounds.enclosure.scales import UNIT, monomial
from riskbounds.enclosure.series import STEP, Series, SeriesArithmetic, within
from riskbounds.expressions.ranges import UnknownError, is_bounded

FAILURES = UnknownError, RejectedError
"""What is raised where nothing can be proved. The checker rejects a term that grows too large."""
_ANALYTIC = ("erfc", "sin", "cos", "atan", "psi")
_SHARE = make("real", value="(share)")
"""Some number from 0 to 1, which may differ wherever it stands."""

# At a positive argument, the error of each of these series is a share of its next term. So is that
# of every derivative of Stirling's.
_ERFC = mul(PI**-HALF, exp(-(STEP**2)), STEP**-1) * add(
    *(c * STEP ** (-2 * k) for k, c in enumerate([1, -HALF, fmpq(3, 4), fmpq(-15, 8)])),
    mul(fmpq(105, 16), _SHARE, STEP**-8),
)
_STIRLING = add(
    (STEP - HALF) * log(STEP) - STEP + log(2 * PI) * HALF,
    mul(fmpq(1, 12), STEP**-1) - mul(fmpq(1, 360), _SHARE, STEP**-3),
)


@dataclass(frozen=True)
class TailBound:
    """lower ≤ the supremum on a tail ≤ upper. An infinite `lower` proves that it is unbounded."""

    lower: float
    upper: float


class Tail:
    """The points where direction·variable ≥ start ≥ 3, for all parameters in a box."""

    def __init__(self, variable: Term, direction: int, start: float, parameters: Box) -> None:
        self._variable, self._parameters = variable, parameters
        self._ops = ops = SeriesArithmetic(start, parameters)
        self._place = {variable: ops.beyond * exactly(direction)}
        self._known: dict[Term, Series | None] = {
            variable: ops.constant(direction, monomial(1)),
            _SHARE: within(between(0, 1)),
        }

    def bound(self, term: Term) -> TailBound | None:
        """None unless the term is proved to be defined all along the tail."""
        with contextlib.suppress(*FAILURES):
            return self._bound(self._expanded(term))
        return None

    def _bound(self, series: Series) -> TailBound:
        ops, remainder = self._ops, series.remainder
        values, growth = ops.values(series), ops.growth(series.order)
        low, high = lower(values.low), upper(values.high)
        if remainder and not remainder[1].low.is_finite():
            # A remainder with no floor, as in x − Γ(x), can outweigh terms of any order.
            return TailBound(low, high)
        # Far enough out only the parts of the highest order count.
        highest = (size for scale, size in ops.shares(series) if scale == series.order)
        limit = sum(highest if growth >= 0 else [], exactly(0))
        if growth > 0:
            return TailBound(math.inf if clear_sign(limit) > 0 else low, high)
        if series.order == UNIT and series.level.variables:
            # The limit may hold a parameter several times, as t² − 2t does.
            top = _greatest(series.level, self._parameters)
            high = min(high, upper(ops.values(series.rest).high + top))
        return TailBound(lower(limit.low), high)

    def _expanded(self, term: Term) -> Series:
        if (series := self._attempted(term)) is None:
            raise UnknownError
        return series

    def _attempted(self, term: Term) -> Series | None:
        if term not in self._known:
            self._known[term] = None
            for method in self._expansion, self._enclosed:
                with contextlib.suppress(*FAILURES):
                    series = method(term)
                    # One that grows for some parameters and decays for others is of no use.
                    self._ops.growth(series.order)
                    self._known[term] = series
                    break
        return self._known[term]

    def _enclosed(self, term: Term) -> Series:
        """What has no series keeps only its range of values, as sin f keeps [−1, 1]."""
        args = map(self._attempted, term.args)
        values = defined_image(term, *(self._ops.values(each) if each else None for each in args))
        return within(values or self._ops.over(term, self._place))

    def _relative(self, term: Term) -> Range:
        """The term's values over a positive function. They have its signs."""
        return self._ops.relative(self._expanded(term))

    def _expansion(self, term: Term) -> Series:
        ops = self._ops
        if term.variables.isdisjoint([self._variable, _SHARE]):
            return ops.constant(term)
        if term.op == "add":
            return ops.add(*map(self._expanded, term.args))
        if term.op == "log":
            factor, exponent = self._split(term.args[0])
            return ops.add(ops.log(self._expanded(factor)), self._expanded(exponent))
        factor, exponent = self._split(term)
        if exponent is not ZERO:
            return ops.multiply(self._expanded(factor), ops.exp(self._expanded(exponent)))
        if term.op == "mul":
            return functools.reduce(ops.multiply, map(self._expanded, term.args))
        inner = self._expanded(term.args[0])
        if term.op == "pow":
            return ops.power(inner, term.value)
        if term.op == "abs" and not ops.relative(inner).sign(False):
            return within(abs(ops.relative(inner)), inner.order)
        if term.op in _ANALYTIC and ops.growth(inner.order) <= 0 and is_bounded(ops.values(inner)):
            function = make(term.op, inner.level + STEP, value=term.value)
            return ops.taylor(function, ops.add(inner, ops.constant(-inner.level)))
        return self._expanded(self._rewritten(term))

    def _split(self, term: Term) -> tuple[Term, Term]:
        """f and g, where the term is f·exp(g).

        No scale grows as Γ does, so the factors that may offset it must meet it in the exponent.
        """
        if self._variable not in term.variables:
            return term, ZERO
        if term.op == "exp":
            return ONE, term.args[0]
        if term.op == "if":
            with contextlib.suppress(UnknownError):
                return self._split(self._rewritten(term))
        if term.op not in ("mul", "pow"):
            return term, ZERO
        factors, exponents = zip(*map(self._split, term.args), strict=True)
        if (exponent := add(*exponents)) is ZERO:
            return term, ZERO
        if term.op == "mul":
            return mul(*factors), exponent
        return factors[0] ** term.value, exponent * term.value

    def _rewritten(self, term: Term) -> Term:
        """A term that is simpler to expand, and equal to this one along the tail."""
        u = term.args[0]
        sign, grows = self._relative(u).sign(True), self._ops.growth(self._expanded(u).order) > 0
        match term.op:
            case "if" if sign > 0 or self._relative(u).high <= 0:
                return term.args[1 if sign > 0 else 2]
            case "abs":
                return self._relative(u).sign(False) * u
            case "max":
                return functools.reduce(self._greater, term.args)
            case "floor":
                whole = image(term, [self._ops.values(self._expanded(u))]).ball().unique_fmpz()
                return u - _SHARE if whole is None else add(whole)
            case "atan" if sign and grows:
                return mul(sign, HALF, PI) - make("atan", u**-1)
            case "erfc" if sign and grows:
                return add(1 - sign, sign * substitute(_ERFC, {STEP: sign * u}))
            case "psi" if sign > 0 and grows:
                series = functools.reduce(derivative, [STEP] * (term.value + 1), _STIRLING)
                return substitute(series, {STEP: u})
        raise UnknownError

    def _greater(self, first: Term, second: Term) -> Term:
        if not (sign := self._relative(first - second).sign(False)):
            raise UnknownError
        return first if sign > 0 else second


@functools.lru_cache(maxsize=256)
def _greatest(level: Term, parameters: Box) -> float:
    return supremum(level, parameters, relative=1e-8, absolute=1e-14, budget=300).upper
