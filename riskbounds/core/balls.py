"""Formulas in Arb's ball arithmetic: the result encloses the true value."""

import math
import numbers
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import arb, ctx, fmpq

from riskbounds.core.arithmetic import Arithmetic

_PRECISION_LOCK = threading.RLock()


@contextmanager
def precision(bits: int = 128) -> Iterator[None]:
    """Scope Arb's precision. It is one setting for the whole process, so threads take turns."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def upper(ball: arb) -> float:
    """A float no smaller than any point of the ball; infinite where Arb knows nothing."""
    if not ball.is_finite():
        return math.inf
    end = ball.upper()
    nearest = float(end)
    return nearest if arb(nearest) >= end else math.nextafter(nearest, math.inf)


def lower(ball: arb) -> float:
    """A float no larger than any point of the ball."""
    return 0.0 - upper(-ball)


class BallArithmetic(Arithmetic[arb]):
    def number(self, x: arb | float) -> arb:
        """A float's ball holds both the float and the decimal that it was written as."""
        if isinstance(x, arb):
            return x
        if isinstance(x, numbers.Rational):
            return arb(fmpq(int(x.numerator), int(x.denominator)))
        if isinstance(x, numbers.Real):
            binary = arb(float(x))
            return binary.union(arb(repr(float(x)))) if math.isfinite(x) else binary
        return x

    def between(self, low: float, high: float) -> arb:
        return self.number(low).union(self.number(high))

    @property
    def pi(self) -> arb:
        return arb.pi()

    def log(self, x: arb | float) -> arb:
        return self.number(x).log()

    def log1p(self, x: arb | float) -> arb:
        return self.number(x).log1p()

    def exp(self, x: arb | float) -> arb:
        return self.number(x).exp()

    def expm1(self, x: arb | float) -> arb:
        return self.number(x).expm1()

    def exp_gap(self, x: arb | float) -> arb:
        x = self.number(x)
        # Two enclosures of the same number; the first has no cancellation near 0.
        return x * x * x.hypgeom_1f1(1, 3) / 2 if abs(x) < 0.01 else x.expm1() - x

    def sqrt(self, x: arb | float) -> arb:
        return self.number(x).sqrt()

    def maximum(self, x: arb | float, y: arb | float) -> arb:
        return self.number(x).max(self.number(y))

    def lower_end(self, x: arb | float) -> arb:
        return self.number(x).lower()

    def minimum(self, x: arb | float, y: arb | float) -> arb:
        return self.number(x).min(self.number(y))


BALLS = BallArithmetic()
