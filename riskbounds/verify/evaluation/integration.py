"""Rigorous integrals: by Arb where the integrand is finite, and by asymptotics at the ends."""

import contextlib
import functools
import itertools
from collections.abc import Sequence

from flint import acb, arb

from riskbounds.checker.ranges import Range, exactly
from riskbounds.checker.terms import (
    INFINITY,
    MINUS_INFINITY,
    ZERO,
    Term,
    exp,
    log,
    make,
    number,
    substitute,
)
from riskbounds.checker.work import RejectedError
from riskbounds.core.balls import precision
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.coefficients import flat
from riskbounds.enclosure.tails import FAILURES
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.ranges import (
    NoValueError,
    UnknownError,
    UnsettledError,
    infinite_sign,
    is_bounded,
    span,
)
from riskbounds.expressions.walker import fold, parts
from riskbounds.verify.evaluation.analytic import on_complex_balls
from riskbounds.verify.evaluation.asymptotics import Asymptotics, is_narrow
from riskbounds.verify.evaluation.parameters import Parameters

_TOLERANCE = 1e-18
_REACHES = 4, 100, 10**6, 10**18, 10**40
"""How far out, as a multiple of where a half-line starts, the asymptotics are tried."""


def enclosed_integral(
    body: Node, ends: Sequence[Node], landmarks: Sequence[Node], at: Parameters
) -> Range:
    """The integral between the ends. Any landmark will do, as they only say where to split it."""
    if (order := at.exact.sign(*ends)) == 0:
        return exactly(0)
    cuts = [*ends][:: -1 if order == 1 else 1]
    for mark in landmarks:
        with contextlib.suppress(NoValueError):
            sides = [at.exact.sign(mark, cut) for cut in cuts]
            if set(sides) == {-1, 1}:
                cuts.insert(sides.count(1), mark)
    with contextlib.suppress(UnsettledError, RejectedError):
        signs = [infinite_sign(at.exact(cut)) for cut in cuts]
        places = [
            make("infinity", value=s) if s else at(c) for s, c in zip(signs, cuts, strict=True)
        ]
        term = at(body)
        integrator = _Integrator(at.x, at.box())
        pieces = (integrator.between(term, *pair) for pair in itertools.pairwise(places))
        total = sum(pieces, exactly(0))
        if total.low.is_finite() or total.high.is_finite():
            return -total if order == 1 else total
    for low, high in itertools.pairwise(span(at.exact(cut)) for cut in cuts):
        _probe(body, low, high, at)
    raise UnsettledError("an integral could not be shown to converge")


def _probe(body: Node, low: Range, high: Range, at: Parameters) -> None:
    """Raises `UndefinedError` if the integrand has no value on some short interval."""
    a = low.high if is_bounded(low) else min(high.low, arb(0)) - 100
    b = high.low if is_bounded(high) else max(low.high, arb(0)) + 100
    for k in range(8 if a < b else 0):
        with contextlib.suppress(UnknownError):
            at.at(exactly(a + (b - a) * arb(k + 0.6, 1e-20) / 8))(body)


class _Integrator:
    def __init__(self, x: Term, parameters: Box) -> None:
        self._x, self._parameters = x, parameters

    def between(self, body: Term, low: Term, high: Term) -> Range:
        x = self._x
        if low is MINUS_INFINITY and high is INFINITY:
            return self.between(body, low, ZERO) + self.between(body, ZERO, high)
        if low is MINUS_INFINITY:
            return self.between(substitute(body, {x: -x}), -high, INFINITY)
        if high is INFINITY:
            start = max(3, int(self._ball(low).upper().ceil().unique_fmpz()) + 1)
            head = self.between(body, low, number(start))
            return head + self._onward(body, start, head)
        function = on_complex_balls(body, x, self._parameters)
        balls = (self._ball(end) for end in (low, high))
        near = (ball + arb(0, 1e-25) * (1 + abs(ball).upper()) for ball in balls)
        regular = [function(acb(ball), False).is_finite() for ball in near]
        # A singular end goes to infinity, as x = end ± width/u, from u = 4 on.
        width = high - low
        first, last = (
            low if regular[0] else low + width / 4,
            high if regular[1] else high - width / 4,
        )
        total = self._proper(body, first, last)
        for path, is_regular in zip((low + width / x, high - width / x), regular, strict=True):
            if not is_regular:
                total += self._onward(substitute(body, {x: path}) * width / x**2, 4, total)
        return total

    def _ball(self, end: Term) -> arb:
        if not ((values := self._parameters.enclose(end)) and abs(values).high < 2**4000):
            raise UnknownError("an end of an integral could not be enclosed")
        return values.ball()

    def _onward(self, body: Term, start: int, beside: Range) -> Range:
        """From `start` to infinity, to an accuracy that suits the part `beside` it."""
        x, found = self._x, None
        waves = any(p.op in ("sin", "cos", "floor") and x in p.variables for p in parts(body))
        for cut in (start * reach for reach in _REACHES):
            with contextlib.suppress(*FAILURES):
                tail = Asymptotics(x, 1, cut, self._parameters).total(body, discrete=False)
                if found is None or is_bounded(tail) or infinite_sign(tail):
                    found = cut, tail
                # Arb cannot follow many oscillations, so then the tail's bound must start sooner.
                if is_narrow(tail, beside, _TOLERANCE) or (waves and cut >= 100 * start):
                    break
        if found is None:
            raise UnsettledError
        ends = [log(number(end)) for end in (start, found[0])]
        tidy = functools.partial(_tidied, self._parameters.with_side(x, *ends))
        logarithmic = fold(substitute(body, {x: exp(x)}) * exp(x), tidy, {})
        return self._proper(logarithmic, *ends, beside=beside) + found[1]

    def _proper(self, body: Term, *ends: Term, beside: Range | None = None) -> Range:
        """By Arb's Gauss–Legendre integrator, which bounds its own error."""
        function = on_complex_balls(body, self._x, self._parameters)
        a, b = map(self._ball, ends)
        samples = [function(acb(a + (b - a) * k / 8), False) * (b - a) for k in range(9)]
        sizes = [abs(each).upper() for each in samples if each.is_finite()]
        sizes += [abs(beside).high] if beside and is_bounded(beside) else []
        floor = _TOLERANCE * max(sizes, default=arb(1))
        with precision(128):
            result = acb.integral(
                function, a, b, rel_tol=_TOLERANCE, abs_tol=floor.upper(), eval_limit=10_000
            )
        if not result.is_finite():
            raise UnsettledError
        return exactly(result.real)


def _tidied(box: Box, part: Term, args: list[Term]) -> Term:
    """With log(a + eˣ − a) as x where it is defined, since wide balls cannot cancel."""
    part = make(part.op, *args, value=part.value)
    if part.op not in ("log", "pow", "abs", "if") or not box.enclose(args[0]):
        return part
    u = min(args[0], flat(args[0]), key=lambda each: each.size)
    if not ((values := box.enclose(u)) and (sign := values.sign(True))):
        return part
    if part.op == "if":
        return args[1 if sign > 0 else 2]
    part = make(part.op, u, value=part.value)
    return flat(part) if u.op != "add" and box.enclose(part) else part
