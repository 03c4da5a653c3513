"""Limits in claims. Floats cannot estimate one safely, so even the search takes it rigorously."""

import collections
import contextlib
import math
from collections.abc import Sequence

import numpy as np
from flint import fmpq

from riskbounds.checker.terms import substitute
from riskbounds.core.balls import precision
from riskbounds.core.validation import Array
from riskbounds.enclosure.ranges import between
from riskbounds.enclosure.tails import FAILURES
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.nodes import UNDEFINED, Node
from riskbounds.expressions.ranges import (
    NoValueError,
    Number,
    UndefinedError,
    UnsettledError,
    infinite_sign,
)
from riskbounds.verify.evaluation.asymptotics import Asymptotics
from riskbounds.verify.evaluation.binder import Binder
from riskbounds.verify.evaluation.parameters import Parameters

_STARTS = 10**4, 10**40
_MOST_ATTEMPTS = 300


class Approach(Binder):
    """The limit at a point, from the sides "+", "-" or "+-"."""

    def __init__(self, binder: Node) -> None:
        super().__init__(binder)
        self._attempts = _MOST_ATTEMPTS
        self._known: list[tuple[Array, Array, FloatsWithErrors]] = []

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        """From formulas that each hold on a box of parameters. A box without one is halved."""
        found = np.full((2, arguments.shape[1]), math.nan)
        groups = collections.deque([np.flatnonzero(np.isfinite(arguments).all(axis=0))])
        while groups:
            group = groups.popleft()
            for low, high, formula in self._known:
                inside = ((low <= arguments.T[group]) & (arguments.T[group] <= high)).all(axis=1)
                if inside.any():
                    found[:, group[inside]] = np.vstack(formula(arguments[:, group[inside]]))
                    group = group[~inside]
            if group.size and self._attempts > 0:
                points = arguments[:, group]
                low, high = points.min(axis=1), points.max(axis=1)
                if self._learn(low, high, seed):
                    groups.append(group)
                elif (low < high).any():
                    axis = np.argmax(np.arcsinh(high) - np.arcsinh(low))
                    middle = min(np.median(points[axis]), np.nextafter(high[axis], -math.inf))
                    groups += [group[points[axis] <= middle], group[points[axis] > middle]]
        return found[0], found[1]

    def _learn(self, low: Array, high: Array, seed: int) -> bool:
        """Whether a formula for the limit was found between these values of the parameters."""
        self._attempts -= 1
        spans = [
            fmpq(*a.as_integer_ratio()) if a == b else between(a, b)
            for a, b in zip(low.tolist(), high.tolist(), strict=True)
        ]
        with precision(), contextlib.suppress(NoValueError):
            limit = self._limit(self.parameters(spans, seed))
            formula = FloatsWithErrors(
                [UNDEFINED if limit.op == "infinity" else limit], self.inputs
            )
            self._known.append((low, high, formula))
            return True
        return False

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        at = self.parameters(arguments, seed)
        return at.exact(self._limit(at))

    def _limit(self, at: Parameters) -> Node:
        first, *others = (self._from(side, at) for side in self.binder.value)
        for other in others:
            if other is not first and (sign := at.exact.sign(first, other)) != 0:
                raise UndefinedError if sign else UnsettledError("a limit may differ by its side")
        return first

    def _from(self, side: str, at: Parameters) -> Node:
        x, [point] = at.x, self.ends
        far = infinite_sign(at.exact(point))
        for start in _STARTS:
            with contextlib.suppress(*FAILURES):
                path = far * x if far else at(point) + x**-1 * (1 if side == "+" else -1)
                term = substitute(at(self.body), {x: path})
                return at.back(Asymptotics(x, 1, start, at.box()).limit(term))
        raise UnsettledError("a limit could not be shown to exist")
