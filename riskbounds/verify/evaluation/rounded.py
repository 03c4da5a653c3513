"""Expressions in floats, at many points at once, with an estimate of the rounding error.

Beside the plain computation run a few in which every step is off in its last bits. Their spread
shows where cancellation has eaten the digits, so that a search does not chase noise. Nothing here
is rigorous: it only says where to look.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import Routine, nodes, routine_of

_COPIES = 4
_JITTER = 1e-15
_SAFETY = 8
_HUGE = 1e300
"""Stands for ∞, so that a claim that something is finite can be tested."""
_UNDERFLOW = np.array([[0], [1e-305], [1e-305], [0]])


class Rounded:
    """Expressions in `symbols`, compiled together."""

    def __init__(
        self, expressions: Sequence[Expression], symbols: Sequence[Expression], seed: int = 0
    ) -> None:
        places = {symbol: place for place, symbol in enumerate(symbols)}
        whole = {symbol for symbol in symbols if symbol.is_integer}
        self._steps: list[tuple[Callable[..., Any], list[int], bool]] = []
        for node in nodes(*expressions):
            if node not in places:
                inexact = isinstance(node, sympy.Expr) and not _is_whole(node, whole)
                self._steps.append((_rule(node, seed), [places[a] for a in node.args], inexact))
                places[node] = len(places)
        self._outputs = [places[expression] for expression in expressions]
        self._jitter = 1 + _JITTER * np.random.default_rng(0).normal(size=(len(places), _COPIES, 1))
        self._jitter[:, 0] = 1
        self._jitter[[places[symbol] for symbol in symbols if symbol.is_integer]] = 1

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """Values and errors of shape (expressions, points), from (symbols, points)."""
        with np.errstate(all="ignore"):
            values = list(points[:, None] * self._jitter[: len(points)])
            for rule, places, inexact in self._steps:
                value = rule(*[values[place] for place in places])
                values.append(value * self._jitter[len(values)] if inexact else value)
            copies = np.empty((len(self._outputs), _COPIES, points.shape[1]))
            for row, place in enumerate(self._outputs):
                copies[row] = values[place]
            # An error that is NaN only means that a step lay on the edge of its domain.
            spread = np.fmax.reduce(abs(copies - copies[:, :1]), axis=1)
            return copies[:, 0], _SAFETY * spread


def _is_whole(node: Expression, whole: set[Expression]) -> bool:
    """Whether floats get it exactly, as they do small integers. If so, it joins `whole`."""
    counts = node.func in (sympy.Add, sympy.Mul) and whole.issuperset(node.args)
    if counts or node.func in (sympy.floor, sympy.ceiling) or (node.is_Integer and abs(node) < 1e9):
        whole.add(node)
    return node in whole or bool(node.is_Integer)


def _rule(node: Expression, seed: int) -> Callable[..., Any]:
    if routine := routine_of(node):
        return functools.partial(_estimated, routine, seed)
    if node.is_Atom and not node.is_Symbol:
        value = np.float64(_constant(node))
        return lambda: value
    return _RULES.get(node.func) or _translated(node.func, len(node.args), str(node.func))


def _constant(node: Expression) -> float:
    if node in (sympy.true, sympy.false):
        return bool(node)
    if node in (sympy.oo, -sympy.oo):
        return _HUGE if node is sympy.oo else -_HUGE
    return float(node) if node.is_extended_real else math.nan


def _snapped(x: Any) -> Any:
    """What is an integer but for rounding, as log 8/log 2 is, counts as that integer."""
    return np.where(abs(x - np.round(x)) < 1e-14 * abs(x), np.round(x), x)


def _estimated(routine: Routine, seed: int, *arguments: Any) -> Array:
    rows = np.broadcast_arrays(*(np.atleast_2d(argument)[0] for argument in arguments))
    value, error = routine.estimate(np.array(rows) if rows else np.empty((0, 1)), seed)
    estimates: Array = value + error / _SAFETY * np.array([[0], [1], [-1], [0.5]])
    return estimates


def _piecewise(*branches: tuple[Any, Any]) -> Any:
    result = math.nan
    for value, condition in reversed(branches):
        result = np.where(condition, value, result)  # type: ignore[assignment]
    return result


def _folded(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *arguments: functools.reduce(function, arguments)


@functools.cache
def _translated(kind: Any, arity: int, name: str) -> Callable[..., Any]:
    """SciPy's version of a function, with NaN for a value that is not real."""
    slots = sympy.symbols(f"x:{arity}", real=True)
    try:
        function = sympy.lambdify(slots, kind(*slots), ["scipy", "numpy"])
        with np.errstate(all="ignore"):
            function(*np.ones((arity, 2))).real  # noqa: B018
    except Exception as error:
        raise InputError(f"There is no way to compute {name} in a claim.") from error

    def real(*arguments: Any) -> Any:
        value = function(*np.broadcast_arrays(*arguments))
        return np.where(np.isreal(value), np.real(value), math.nan)

    return real


_RULES: dict[Any, Callable[..., Any]] = {
    sympy.Add: _folded(operator.add),
    sympy.Mul: _folded(operator.mul),
    sympy.Max: _folded(np.maximum),
    sympy.Min: _folded(np.minimum),
    sympy.And: _folded(np.logical_and),
    sympy.Or: _folded(np.logical_or),
    sympy.floor: lambda x: np.floor(_snapped(x)),
    sympy.ceiling: lambda x: np.ceil(_snapped(x)),
    sympy.Pow: lambda base, exponent: np.power(base, exponent) + _UNDERFLOW,
    sympy.exp: lambda x: np.exp(x) + _UNDERFLOW,
    sympy.log: np.log,
    sympy.Abs: np.abs,
    sympy.Heaviside: np.heaviside,
    sympy.DiracDelta: lambda x, order=0: np.where(x == 0, math.nan, 0),
    sympy.Piecewise: _piecewise,
    sympy.functions.elementary.piecewise.ExprCondPair: lambda *pair: pair,
    sympy.Le: operator.le,
    sympy.Lt: operator.lt,
    sympy.Ge: operator.ge,
    sympy.Gt: operator.gt,
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
}
