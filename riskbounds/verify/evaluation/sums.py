"""Sums, products and series of any length: the first terms one by one, and the rest in bulk."""

import contextlib
import functools
import math
import operator
from collections.abc import Sequence

import numpy as np
from flint import arb, fmpq

from riskbounds.checker.ranges import NONNEGATIVE, Range, exactly
from riskbounds.checker.terms import log
from riskbounds.core.validation import Array
from riskbounds.enclosure.tails import FAILURES
from riskbounds.expressions.derivatives import JUMPS, KINKS
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.nodes import INFINITY, Node
from riskbounds.expressions.ranges import (
    Number,
    UnknownError,
    UnsettledError,
    infinite,
    infinite_sign,
    span,
)
from riskbounds.expressions.walker import parts
from riskbounds.verify.evaluation.binder import Binder
from riskbounds.verify.evaluation.long_sums import in_blocks, series
from riskbounds.verify.evaluation.parameters import Parameters
from riskbounds.verify.evaluation.quadrature import (
    SHARE_WEIGHTS,
    SHARES,
    UNRELIABLE,
    sampled,
    trapezoid,
)

_HEAD, _ROUGH_HEAD = 128, 1024
"""How many terms floats add one by one, if they vary smoothly and if they do not."""
_FARTHEST = 1e40
_EXACT_HEAD, _MOST_TERMS = 200, 5000


class Summation(Binder):
    """The sum, or the product, over the integers between two ends. The upper may be infinite."""

    def __init__(self, binder: Node) -> None:
        super().__init__(binder)
        self._multiply, self._endless = binder.op == "product", self.ends[1] is INFINITY
        self.may_diverge = self._endless or any(each.may_diverge for each in self.inner)
        self._limits = FloatsWithErrors(self.ends, self.inputs)
        self._terms = FloatsWithErrors([self.body], [self.x, *self.inputs])
        self._smooth = not any(self.x in p.variables and _is_rough(p) for p in parts(self.body))

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        low, high = self._limits(arguments)[0].round()[..., None]
        head = _HEAD if self._smooth or self.inner else _ROUGH_HEAD
        places = low + np.arange(head)
        values, noise = sampled(self._terms, np.where(places <= high, places, math.nan), arguments)
        values, noise = np.where(places > high, self._multiply, values), np.nan_to_num(noise)
        terms = np.log(abs(values)) if self._multiply else values
        rest, error = np.zeros((2, len(low)))
        if (long := (high - low >= head)[:, 0]).any():
            rest[long], error[long] = self._rest(
                terms[long], low[long], high[long], arguments[:, long]
            )
        if not self._multiply:
            return values.sum(axis=1) + rest, error + noise.sum(axis=1)
        size, larger = (each.prod(axis=1) for each in (abs(values), abs(values) + noise))
        return values.prod(axis=1) * np.exp(rest), (larger * np.exp(error) - size) * np.exp(rest)

    def _rest(self, terms: Array, low: Array, high: Array, arguments: Array) -> tuple[Array, Array]:
        """What follows the first terms, by Euler and Maclaurin or by how those terms settle."""
        head, endless = terms.shape[1], self._endless
        mass = abs(terms).sum(axis=1)
        settling = 4 * np.ptp(terms.cumsum(axis=1)[:, head // 2 :], axis=1)
        value = np.where(endless & (settling <= UNRELIABLE * mass), 0, math.nan)
        if not self._smooth:
            return value, settling
        # The midpoint rule, read backward, in the logarithm of the distance.
        reach = np.log1p((np.minimum(high - low, _FARTHEST) + 1 - head) / head)
        distances = head * np.exp(reach * SHARES)
        values, noise = sampled(self._terms, low - 0.5 + distances, arguments)
        if self._multiply:
            values, noise = np.log(values), noise / values
        area, error, size = trapezoid(values, noise, reach * SHARE_WEIGHTS * distances)
        slopes = abs(terms[:, -1] - terms[:, -2]) + np.nan_to_num(
            abs(values[:, -1] - values[:, -29]) / (distances[:, -1] - distances[:, -29])
        )
        error += slopes / 12 + endless * 100 * np.nan_to_num(abs(values * distances)[:, -1])
        reliable = np.isfinite(area) & (error <= UNRELIABLE * (mass + size))
        return np.where(reliable, area, value), np.where(reliable, error, settling)

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        at = self.parameters(arguments, seed)
        low = _whole(at, self.ends[0])
        stop = None if self._endless else _whole(at, self.ends[1]) + 1
        few = 2 * _EXACT_HEAD if self._smooth or self.inner else _MOST_TERMS
        if stop is not None and stop <= max(low + few, _EXACT_HEAD):
            return self._termwise(at, low, stop)
        start = max(low, 0) + _EXACT_HEAD
        head = span(self._termwise(at, low, start))
        with contextlib.suppress(*FAILURES):
            term = log(at(self.body)) if self._multiply else at(self.body)
            if stop is None:
                rest = series(term, at.x, at.box(), start, exactly(1) if self._multiply else head)
            else:
                rest = in_blocks(term, at.x, at.box(), start, stop)
            return head * _exponential(rest) if self._multiply else head + rest
        if stop is None:
            raise UnsettledError("a series could not be shown to converge")
        return self._termwise(at, low, stop)

    def _termwise(self, at: Parameters, start: int, stop: int) -> Number:
        if stop - start > _MOST_TERMS:
            raise UnknownError("a sum has too many terms")
        terms = [at.at(fmpq(k))(self.body) for k in range(start, stop)]
        terms.append(fmpq(int(self._multiply)))
        if not all(isinstance(each, fmpq) and each.height_bits() < 2000 for each in terms):
            terms = [span(each) for each in terms]
        return functools.reduce(operator.mul if self._multiply else operator.add, terms)


def _exponential(total: Range) -> Range:
    """A product from the sum of its logarithms, which is 0 if that diverges to −∞."""
    if sign := infinite_sign(total):
        return infinite(1) if sign > 0 else exactly(0)
    return total.rising(arb.exp, NONNEGATIVE)


def _whole(at: Parameters, end: Node) -> int:
    value = at.exact(end)
    if isinstance(value, fmpq) and value.q == 1:
        return int(value)
    if (whole := span(value).ball().unique_fmpz()) is None:
        raise UnknownError("the number of terms of a sum could not be settled")
    return int(whole)


def _is_rough(part: Node) -> bool:
    """Whether it may keep the terms off a curve that an integral can follow."""
    if part.op == "power":
        return part.args[0].op == "number" and part.args[0].value < 0
    return part.op in (*JUMPS, *KINKS, "sin", "cos", "routine")
