"""Limits in claims. Floats cannot estimate one safely, so even the search takes it rigorously."""

import collections
import contextlib
import math
from collections.abc import Sequence

import numpy as np
import sympy
from flint import fmpq

from riskbounds.core.balls import precision
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import Interval, UndefinedError
from riskbounds.verify.evaluation.asymptotics import Asymptotics, Parameters
from riskbounds.verify.evaluation.binder import Binder
from riskbounds.verify.evaluation.opaque import Number, UnsettledError
from riskbounds.verify.evaluation.rounded import Rounded

_STARTS = 10**4, 10**40
_MOST_ATTEMPTS = 300
_U = sympy.Dummy("u", positive=True)


class Approach(Binder):
    """The limit at `point`, from the sides "+", "-" or "+-"."""

    def __init__(self, body: Expression, x: Expression, point: Expression, sides: str) -> None:
        super().__init__(body, x, point)
        paths = [self.ends[0] + (1 if side == "+" else -1) / _U for side in sides]
        paths = [sympy.sign(point) * _U] if point.is_infinite else paths
        self._paths = [self.body.xreplace({x: path}) for path in paths]
        self._attempts = _MOST_ATTEMPTS
        self._known: list[tuple[Array, Array, Rounded]] = []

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
            fmpq(*a.as_integer_ratio()) if a == b else Interval.between(a, b)
            for a, b in zip(low.tolist(), high.tolist(), strict=True)
        ]
        with precision(), contextlib.suppress(UndefinedError):
            limit = self._limit(self.parameters(spans, seed))
            formula = Rounded([sympy.nan if limit.is_infinite else limit], self.symbols)
            self._known.append((low, high, formula))
            return True
        return False

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        at = self.parameters(arguments, seed)
        return at.exact(self._limit(at))

    def _limit(self, at: Parameters) -> Expression:
        first, *others = (_along(at.filled(path), at) for path in self._paths)
        for other in others:
            if other != first and (sign := at.exact.sign(first, other)) != 0:
                raise UndefinedError if sign else UnsettledError("a limit may differ by its side")
        return first


def _along(path: Expression, at: Parameters) -> Expression:
    for start in _STARTS:
        with contextlib.suppress(UndefinedError):
            return Asymptotics(_U, start, at).limit(path)
    raise UnsettledError("a limit could not be shown to exist")
