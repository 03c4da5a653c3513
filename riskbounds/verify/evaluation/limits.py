"""Limits in claims. Floats cannot estimate one safely, so even the search takes it rigorously."""

import contextlib
import math
from collections.abc import Sequence

import numpy as np
import sympy
from flint import fmpq

from riskbounds.core.balls import precision
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.verify.evaluation.asymptotics import Asymptotics, Parameters
from riskbounds.verify.evaluation.opaque import Number, UnsettledError, interval
from riskbounds.verify.evaluation.quadrature import Operator

_STARTS = 10**4, 10**40
_U = sympy.Dummy("u", positive=True)


class Approach(Operator):
    """The limit at `point`, from the sides "+", "-" or "+-"."""

    def __init__(self, body: Expression, x: Expression, point: Expression, sides: str) -> None:
        super().__init__(body, x, point)
        self.cases = 24
        paths = [point + (1 if side == "+" else -1) / _U for side in sides]
        paths = [sympy.sign(point) * _U] if point.is_infinite else paths
        self._paths = [body.xreplace({x: path}) for path in paths]

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        values = np.full(arguments.shape[1], math.nan)
        for index in np.flatnonzero(np.isfinite(arguments).all(axis=0)):
            point = [fmpq(*x.as_integer_ratio()) for x in arguments[:, index].tolist()]
            with precision(), contextlib.suppress(UndefinedError):
                limit = interval(self.enclose(point, seed))
                values[index] = float(limit.ball()) if limit.bounded else math.nan
        return values, 1e-13 * abs(values)

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        at = self.parameters(arguments, seed)
        first, *others = (_limit(at.filled(path), at) for path in self._paths)
        for other in others:
            if other != first and (sign := at.exact.sign(first, other)) != 0:
                raise UndefinedError if sign else UnsettledError("a limit may differ by its side")
        return at.exact(first)


def _limit(path: Expression, at: Parameters) -> Expression:
    for start in _STARTS:
        with contextlib.suppress(UndefinedError):
            return Asymptotics(_U, start, at).limit(path)
    raise UnsettledError("a limit could not be shown to exist")
