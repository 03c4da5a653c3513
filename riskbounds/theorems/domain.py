"""Spread points over the values that a theorem allows for n, δ and its parameters."""

from typing import Any

import numpy as np
from scipy.special import expit

from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import Formulas, Point
from riskbounds.expressions.nodes import INFINITY, Node
from riskbounds.expressions.numbers import nearest_float
from riskbounds.theorems.statement import DELTA, LARGEST_N, N, Parameter, Theorem

_MOST_NATS, _LEAST_NATS = 600, 1e-4
_REACH = 22
"""A parameter comes within e⁻²² of a finite end, and goes e²² towards an infinite one."""


def geometric(unit: Any, low: float, high: float) -> Any:
    return low * (high / low) ** unit


class TheoremDomain:
    """Maps the unit cube onto them, on logarithmic scales."""

    def __init__(self, theorem: Theorem) -> None:
        self.theorem = theorem
        self.dim = 2 + len(theorem.parameters)
        self.sizes = theorem.sizes[0], min(theorem.sizes[1] or LARGEST_N, LARGEST_N)
        self.levels = nearest_float(theorem.levels[0]), nearest_float(theorem.levels[1])
        self._ends = {each: Formulas(each.low, each.high) for each in theorem.parameters}

    def at(self, units: Array, largest_n: float, delta: float | None = None) -> dict[Node, Any]:
        """For a column of `dim` numbers in [0, 1], or for many."""
        low, high = self.sizes
        n = np.floor(geometric(units[0], low, max(low, min(high, largest_n)) + 0.999))
        level = np.exp(-geometric(units[1], _LEAST_NATS, _MOST_NATS)) if delta is None else delta
        given = {N: n, DELTA: np.clip(level, *self.levels) + 0 * n}
        for parameter, unit in zip(self.theorem.parameters, units[2:], strict=True):
            given[parameter.name] = self.spread(parameter, given, unit)
        return given

    def spread(self, parameter: Parameter, given: Point, unit: Array) -> Any:
        """Most of [0, 1] goes to values of ordinary size."""
        return self.within(parameter, given, np.exp(_REACH * (2 * unit - 1) * abs(2 * unit - 1)))

    def within(self, parameter: Parameter, given: Point, odds: Array) -> Array:
        """A value of the parameter that rises with positive `odds`; NaN if its range is empty."""
        low, high = self._ends[parameter].in_floats(given)[0]
        value: Array
        if parameter.low is parameter.high:
            value = low
        elif parameter.high is INFINITY:
            value = odds - 1 / odds if parameter.low is -INFINITY else low + odds
        elif parameter.low is -INFINITY:
            value = high - 1 / odds
        else:
            value = np.where(low < high, low + (high - low) * expit(np.log(odds)), np.nan)
        return value

    def contains(self, given: Point) -> bool:
        """Whether one point lies inside."""
        ends = [(*self._ends[p].in_floats(given)[0], p) for p in self.theorem.parameters]
        return bool(
            self.sizes[0] <= given[N] <= self.sizes[1]
            and self.levels[0] <= given[DELTA] <= self.levels[1]
            and 0 < given[DELTA] < 1
            and all(
                low < given[p.name] < high or low == given[p.name] == high for low, high, p in ends
            )
        )
