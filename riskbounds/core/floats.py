"""Formulas on floats and NumPy arrays: quick, and right up to rounding."""

import math

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value

# Below 1/16 these terms of the series reach double precision; above it, cancellation is mild.
_SERIES_RADIUS = 1 / 16
_EXP_GAP_SERIES = [1 / math.factorial(power) for power in range(10, 1, -1)]


class FloatArithmetic(Arithmetic):
    def number(self, x: Value) -> Value:
        return np.asarray(x, dtype=float)[()]

    def between(self, low: float, high: float) -> Value:
        return np.float64(low + (high - low) / 2)

    @property
    def pi(self) -> Value:
        return np.pi

    def log(self, x: Value) -> Value:
        with np.errstate(divide="ignore"):
            return np.log(x)

    def log1p(self, x: Value) -> Value:
        with np.errstate(divide="ignore"):
            return np.log1p(x)

    def exp(self, x: Value) -> Value:
        return np.exp(x)

    def expm1(self, x: Value) -> Value:
        return np.expm1(x)

    def exp_gap(self, x: Value) -> Value:
        with np.errstate(over="ignore", invalid="ignore"):
            series: Value = 0.0
            for coefficient in _EXP_GAP_SERIES:
                series = series * x + coefficient
            return np.where(abs(x) < _SERIES_RADIUS, series * x * x, np.expm1(x) - x)[()]

    def sqrt(self, x: Value) -> Value:
        return np.sqrt(x)

    def maximum(self, x: Value, y: Value) -> Value:
        return np.maximum(x, y)

    def minimum(self, x: Value, y: Value) -> Value:
        return np.minimum(x, y)


FLOATS = FloatArithmetic()
