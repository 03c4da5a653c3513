"""Rigorous integrals: by Arb where the integrand is finite, and by asymptotics at the ends."""

import contextlib
import itertools
from collections.abc import Sequence

import sympy
from flint import acb, arb

from riskbounds.core.balls import precision
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import ZERO, Interval, UndefinedError
from riskbounds.verify.evaluation.analytic import Analytic
from riskbounds.verify.evaluation.asymptotics import Asymptotics, Parameters, is_narrow
from riskbounds.verify.evaluation.opaque import UnknownError, UnsettledError, interval

_TOLERANCE = 1e-18
_REACHES = 4, 100, 10**6, 10**18, 10**40
"""How far out, as a multiple of where a half-line starts, the asymptotics are tried."""
_X = sympy.Dummy("x", real=True)


def enclosed_integral(
    integrand: Expression,
    x: Expression,
    ends: tuple[Expression, Expression],
    landmarks: Sequence[Expression],
    parameters: Parameters,
) -> Interval:
    """The integral between the ends. Any landmark will do, as they only say where to split it."""
    integrator = _Integrator(parameters)
    body = parameters.filled(integrand).xreplace({x: _X})
    low, high = map(parameters.filled, ends)
    direction = -1 if integrator.precedes(high, low) else 1
    cuts = [low, high][::direction]
    for mark in map(parameters.filled, landmarks):
        for index, (before, after) in enumerate(itertools.pairwise(cuts), 1):
            if integrator.precedes(before, mark) and integrator.precedes(mark, after):
                cuts.insert(index, mark)
                break
    parts = (integrator.between(body, *pair) for pair in itertools.pairwise(cuts))
    total = sum(parts, Interval(ZERO, ZERO))
    if not (total.low.is_finite() or total.high.is_finite()):
        raise UnsettledError("an integral could not be shown to converge")
    return total if direction > 0 else -total


class _Integrator:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._exact = parameters, parameters.exact

    def precedes(self, first: Expression, second: Expression) -> bool:
        with contextlib.suppress(UndefinedError):
            return self._exact.sign(first, second) == -1
        return False

    def between(self, body: Expression, low: Expression, high: Expression) -> Interval:
        if low is -sympy.oo and high is sympy.oo:
            return self.between(body, low, sympy.S.Zero) + self.between(body, sympy.S.Zero, high)
        if low is -sympy.oo:
            return self.between(body.xreplace({_X: -_X}), -high, sympy.oo)
        if high is sympy.oo:
            start = max(3, int(interval(self._exact(low)).high.ceil().unique_fmpz()) + 1)
            head = self.between(body, low, sympy.Integer(start))
            return head + self._onward(body, start, head)
        if self._exact.sign(low, high) == 0:
            return Interval(ZERO, ZERO)
        function = Analytic(body, _X, self._exact)
        if all(function(acb(self._near(end)), False).is_finite() for end in (low, high)):
            return self._proper(body, low, high)
        # Each end goes to infinity, as x = end ± width/u, and a quarter of the width is u = 4.
        width = high - low
        total = self._proper(body, low + width / 4, high - width / 4)
        for end, step in (low, width / _X), (high, -width / _X):
            if function(acb(self._near(end)), False).is_finite():
                inner = end + step.xreplace({_X: 4})
                total += self._proper(body, *((end, inner) if end is low else (inner, end)))
            else:
                total += self._onward(body.xreplace({_X: end + step}) * width / _X**2, 4, total)
        return total

    def _near(self, end: Expression) -> arb:
        ball = interval(self._exact(end)).ball()
        return ball + arb(0, 1e-25) * (1 + abs(ball).upper())

    def _onward(self, body: Expression, start: int, beside: Interval) -> Interval:
        """From `start` to infinity, to an accuracy that suits the part `beside` it."""
        found = None
        for reach in _REACHES:
            with contextlib.suppress(UndefinedError):
                tail = Asymptotics(_X, start * reach, self._parameters).total(body, discrete=False)
                if found is None or tail.bounded or tail.sign:
                    found = start * reach, tail
                if is_narrow(tail, beside, _TOLERANCE):
                    break
        if found is None:
            raise UnsettledError("an integral could not be shown to converge")
        cut, tail = found
        if body.has(sympy.sin, sympy.cos, sympy.floor, sympy.ceiling) and cut > 100 * start:
            # Arb cannot follow so many oscillations, so the tail's bound has to start sooner.
            cut = 100 * start
            tail = Asymptotics(_X, cut, self._parameters).total(body, discrete=False)
        logarithmic = body.xreplace({_X: sympy.exp(_X)}) * sympy.exp(_X)
        return self._proper(logarithmic, sympy.log(start), sympy.log(cut), beside) + tail

    def _proper(
        self, body: Expression, low: Expression, high: Expression, beside: Interval | None = None
    ) -> Interval:
        """By Arb's Gauss–Legendre integrator, which bounds its own error."""
        function = Analytic(body, _X, self._exact)
        a, b = (interval(self._exact(end)).ball() for end in (low, high))
        samples = [function(acb(a + (b - a) * k / 8), False) * (b - a) for k in range(9)]
        sizes = [abs(each).upper() for each in samples if each.is_finite()]
        sizes += [abs(beside).high] if beside and beside.bounded else []
        floor = _TOLERANCE * max(sizes, default=arb(1))
        with precision(128):
            result = acb.integral(
                function, a, b, rel_tol=_TOLERANCE, abs_tol=floor.upper(), eval_limit=10_000
            )
        if result.is_finite():
            return Interval.of(result.real)
        for k in range(1, 8):
            with contextlib.suppress(UnknownError):
                # This raises UndefinedError if the integrand has no real value there.
                self._parameters.at(_X, Interval.of(a + (b - a) * (k + 0.1) / 8))(body)
        raise UnsettledError("an integral could not be shown to converge")
