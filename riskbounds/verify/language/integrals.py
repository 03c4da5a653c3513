"""One-dimensional integrals in claims: by quadrature in a search, and by Arb to confirm."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import Interval
from riskbounds.verify.evaluation.integration import normal_integral, unit_integral
from riskbounds.verify.evaluation.opaque import Routine, nodes, routine_of
from riskbounds.verify.evaluation.rounded import Rounded
from riskbounds.verify.language.numbers import term

# Both rules are trapezoidal, so every other node gives a coarser rule, and so an error estimate.
_STEPS = np.linspace(-1, 1, 241)
_NORMAL_NODES = 12 * _STEPS
_NORMAL_WEIGHTS = np.exp(-(_NORMAL_NODES**2) / 2)
_UNIT_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(3 * _STEPS)))
_UNIT_WEIGHTS = np.cosh(3 * _STEPS) * _UNIT_NODES * (1 - _UNIT_NODES)
_BATCH = 64


def normal_mean(
    function: Callable[[Expression], Any], mean: Any = 0, variance: Any = 1
) -> Expression:
    """E function(X) for X ~ N(mean, variance). `function` is called once, on a symbol."""
    z = sympy.Dummy("z", real=True)
    return _integrated(term(function(term(mean) + sympy.sqrt(term(variance)) * z)), z, normal=True)


def integral(function: Callable[[Expression], Any], low: Any, high: Any) -> Expression:
    """∫ function(x) dx between finite limits. Unlike `sympy.Integral`, SymPy never evaluates it."""
    low, high, t = term(low), term(high), sympy.Dummy("t", positive=True)
    if low.is_infinite or high.is_infinite:
        raise InputError(f"The limits of an integral must be finite, got {low} and {high}.")
    return _integrated((high - low) * term(function(low + (high - low) * t)), t, normal=False)


def computable(expression: Expression) -> Expression:
    """With sums and derivatives carried out, and integrals handed to quadrature."""
    pending = sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative, sympy.Subs, sympy.Limit
    if not any(isinstance(node, pending) for node in nodes(expression)):
        return expression
    return expression.replace(lambda node: isinstance(node, pending), _carried_out)


def _carried_out(node: Expression) -> Expression:
    if isinstance(node, sympy.Integral) and [len(limit) for limit in node.limits] == [3]:
        x, low, high = node.limits[0]
        if not (low.is_infinite or high.is_infinite):
            return integral(lambda point: node.function.xreplace({x: point}), low, high)
    done = node.doit()
    if done.has(type(node)):
        raise InputError(f"SymPy cannot carry out {node}.")
    return done


def _integrated(integrand: Expression, variable: Expression, *, normal: bool) -> Expression:
    integrand = computable(integrand)
    if any(map(routine_of, nodes(integrand))):
        raise InputError("An integrand cannot hold another integral or computed term.")
    if variable not in integrand.free_symbols:
        return integrand
    parameters = sorted(integrand.free_symbols - {variable}, key=str)
    return Quadrature(integrand, variable, parameters, normal).of(*parameters)


class Quadrature(Routine):
    """The mean of `integrand` when `variable` is standard normal, or else uniform on [0, 1]."""

    cases = 300

    def __init__(
        self, integrand: Expression, variable: Expression, parameters: list[Any], normal: bool
    ) -> None:
        self.integrand, self.symbols, self.normal = integrand, [variable, *parameters], normal
        self.rounded = Rounded([integrand], self.symbols)

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        starts = range(0, arguments.shape[1], _BATCH)
        values, errors = np.hstack([self._batch(arguments[:, i : i + _BATCH]) for i in starts])
        return values, errors

    def _batch(self, arguments: Array) -> Array:
        places = _NORMAL_NODES if self.normal else _UNIT_NODES
        weights = _NORMAL_WEIGHTS if self.normal else _UNIT_WEIGHTS
        count = arguments.shape[1]
        grid = np.vstack([np.tile(places, count), arguments.repeat(len(places), axis=1)])
        values, noise = (each.reshape(count, -1) for each in self.rounded(grid))
        fine = np.average(values, axis=1, weights=weights)
        coarse = np.average(values[:, ::2], axis=1, weights=weights[::2])
        edges = abs(values[:, [0, -1]]) @ weights[[0, -1]]
        error = abs(fine - coarse) + edges + np.average(noise, axis=1, weights=weights)
        return np.array([fine, error])

    def enclose(self, arguments: Sequence[Interval], seed: int) -> Interval:
        method = normal_integral if self.normal else unit_integral
        variable, *parameters = self.symbols
        return method(self.integrand, variable, dict(zip(parameters, arguments, strict=True)))
