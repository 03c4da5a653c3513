"""Formulas on floats and NumPy arrays: quick, and right up to rounding."""

import math
from typing import TypeAlias

import numpy as np

from riskbounds.core.arithmetic import Arithmetic
from riskbounds.core.validation import Array

Floats: TypeAlias = Array | float

# Below 1/16 these terms of the series reach double precision; above it, cancellation is mild.
_SERIES_RADIUS = 1 / 16
_EXP_GAP_SERIES = [1 / math.factorial(power) for power in range(10, 1, -1)]


class FloatArithmetic(Arithmetic[Floats]):
    def number(self, x: Floats) -> Floats:
        return np.asarray(x, dtype=float)[()]

    def between(self, low: float, high: float) -> Floats:
        return np.float64(low + (high - low) / 2)

    @property
    def pi(self) -> Floats:
        return np.pi

    def log(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(x)

    def log1p(self, x: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log1p(x)

    def exp(self, x: Floats) -> Floats:
        return np.exp(x)

    def expm1(self, x: Floats) -> Floats:
        return np.expm1(x)

    def exp_gap(self, x: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            gap, is_small = np.expm1(x) - x, np.abs(x) < _SERIES_RADIUS
            if not is_small.any():
                return gap
            series: Floats = 0.0
            for coefficient in _EXP_GAP_SERIES:
                series = series * x + coefficient
            return np.where(is_small, series * x * x, gap)[()]

    def sqrt(self, x: Floats) -> Floats:
        return np.sqrt(x)

    def maximum(self, x: Floats, y: Floats) -> Floats:
        return np.maximum(x, y)

    def minimum(self, x: Floats, y: Floats) -> Floats:
        return np.minimum(x, y)


FLOATS = FloatArithmetic()
