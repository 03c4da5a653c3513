"""Sums, products and series of any length: the first terms one by one, and the rest in bulk."""

import contextlib
import functools
import math
import operator
from collections.abc import Sequence

import numpy as np
import sympy
from flint import arb, fmpq

from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import ZERO, Interval, UndefinedError
from riskbounds.verify.evaluation.asymptotics import Asymptotics, Parameters, is_narrow
from riskbounds.verify.evaluation.binder import Binder
from riskbounds.verify.evaluation.opaque import (
    JUMPS,
    KINKS,
    Number,
    UnknownError,
    UnsettledError,
    interval,
    nodes,
)
from riskbounds.verify.evaluation.quadrature import (
    SHARE_WEIGHTS,
    SHARES,
    UNRELIABLE,
    sampled,
    trapezoid,
)
from riskbounds.verify.evaluation.rounded import Rounded

_HEAD, _ROUGH_HEAD = 128, 1024
"""How many terms floats add one by one, if they vary smoothly and if they do not."""
_FARTHEST = 1e40
_EXACT_HEAD, _MOST_TERMS = 200, 5000
_BLOCK_TOLERANCE = 1e-8
_REACHES = 1, 50, 5000, 10**9, 10**15
"""How far out, as a multiple of where the first terms end, the asymptotics are tried."""


class Summation(Binder):
    """The sum, or the product, over the integers from `low` to `high`, which may be infinite."""

    def __init__(
        self, body: Expression, k: Expression, low: Expression, high: Expression, *, multiply: bool
    ) -> None:
        super().__init__(body, k, low, high)
        self._multiply = multiply
        self.may_diverge = high is sympy.oo or any(each.may_diverge for each in self.inner)
        self._additive = sympy.log(self.body) if multiply else self.body
        self._limits = Rounded(self.ends, self.symbols)
        self._terms = Rounded([self.body], [k, *self.symbols])
        self._smooth = _is_smooth(self.body, k)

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
        head, endless = terms.shape[1], self.ends[1] is sympy.oo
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
        high = math.inf if self.ends[1] is sympy.oo else _whole(at, self.ends[1])
        if high - low < (2 * _EXACT_HEAD if self._smooth or self.inner else _MOST_TERMS):
            return self._termwise(at, low, int(high) + 1)
        start = max(low, 0) + _EXACT_HEAD
        head = interval(self._termwise(at, low, start))
        try:
            if high == math.inf:
                rest = self._series(at, start, Interval(arb(1), arb(1)) if self._multiply else head)
            else:
                rest = _in_blocks(self._additive, self.x, at, start, int(high) + 1)
        except UndefinedError as error:
            if high == math.inf:
                raise UnsettledError("a series could not be shown to converge") from error
            return self._termwise(at, low, int(high) + 1)
        return head * rest.exp() if self._multiply else head + rest

    def _termwise(self, at: Parameters, start: int, stop: int) -> Number:
        if stop - start > _MOST_TERMS:
            raise UnknownError("a sum has too many terms")
        terms = [at.at(self.x, fmpq(k))(self.body) for k in range(start, stop)]
        terms.append(fmpq(int(self._multiply)))
        if not all(isinstance(each, fmpq) and each.height_bits() < 2000 for each in terms):
            terms = [interval(each) for each in terms]
        return functools.reduce(operator.mul if self._multiply else operator.add, terms)

    def _series(self, at: Parameters, start: int, beside: Interval) -> Interval:
        k, body = self.x, at.filled(self._additive)
        powers = [n for n in nodes(body) if n.is_Pow and n.exp.has(k) and not n.base.has(k)]
        if negative := [n for n in powers if at.exact.sign(n.base) == -1]:
            # Terms that tend to 0 may be added in pairs, which no longer alternate.
            first, second = (_at_index(body, k, 2 * k - start + i, negative) for i in (0, 1))
            if Asymptotics(k, 10**6 * start, at).limit(first) != 0:
                raise UndefinedError
            body = first + second
        found = None
        for cut in (start * reach for reach in _REACHES):
            with contextlib.suppress(UndefinedError):
                tail = Asymptotics(k, cut, at).total(body, discrete=True)
                if tail.bounded or tail.sign:
                    found = cut, tail
                if is_narrow(tail, beside, 1e-9):
                    break
        if found is None:
            raise UndefinedError
        return _in_blocks(body, k, at, start, found[0]) + found[1]


def _at_index(
    body: Expression, k: Expression, index: Expression, negative: Sequence[Expression]
) -> Expression:
    """The term at an index whose parity is known, and so too the signs of the `negative` powers."""
    exponents = {power: power.exp.xreplace({k: index}) for power in negative}
    sizes = {power: (-1) ** e * (-power.base) ** e for power, e in exponents.items()}
    return body.xreplace({k: index} | sizes)


def _in_blocks(body: Expression, k: Expression, at: Parameters, start: int, stop: int) -> Interval:
    """The sum from `start` to before `stop`, by Taylor's theorem on blocks as long as will do."""
    bend = body.diff(k, 2) if _is_smooth(body, k) else None
    total, count = Interval(ZERO, ZERO), 1
    while start < stop:
        # Once the total is wide, short blocks can no longer save it.
        shortest = 1 + start // (200 if is_narrow(total, total, 0.01) else 8)
        count = min(max(count, shortest), stop - start)
        block = at.at(k, Interval(arb(start), arb(start + count - 1)) if count > 1 else fmpq(start))
        if bend is None:
            mean = interval(block(body))
        else:
            mean = interval(at.at(k, start + fmpq(count - 1, 2))(body))
            mean += interval(block(bend)) * interval(fmpq(count**2 - 1, 24))
        part = mean * interval(fmpq(count))
        if count <= shortest or is_narrow(part, total, _BLOCK_TOLERANCE):
            total, start, count = total + part, start + count, min(count + 1 + count // 4, start)
        else:
            count //= 2
    return total


def _whole(at: Parameters, end: Expression) -> int:
    value = at.exact(end)
    whole = value.p if isinstance(value, fmpq) else value.ball().unique_fmpz()
    if whole is None:
        raise UnknownError("the number of terms of a sum could not be settled")
    return int(whole)


def _is_smooth(body: Expression, k: Expression) -> bool:
    """Whether the terms lie on a curve that an integral or a derivative can follow."""
    rough = *JUMPS, *KINKS, sympy.sin, sympy.cos, sympy.tan
    return not any(
        (node.func in rough or hasattr(node, "routine") or (node.is_Pow and node.base.is_negative))
        and node.has(k)
        for node in nodes(body)
    )
