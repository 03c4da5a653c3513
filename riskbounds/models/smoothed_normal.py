"""The smoothed Gaussian log loss, averaged over a Gaussian residual of any width at one cost.

For a residual u in units of the noise, the loss is −log α less a bump,
log(1 + exp(height − u²/2)). Quadrature lays its nodes on the narrower of the bump and u's law.
"""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.quadrature import in_blocks, integrate


def bump_resolution(height: float) -> float:
    """The distance to the bump's singularities, where exp(height − u²/2) = −1."""
    return min(cmath.sqrt(2 * complex(height, math.pi)).imag, 2.0)


def average_bump(
    mean: Array, variance: Array, height: Array, tolerance: float, *, derivatives: bool
) -> Array:
    """The bump's mean for u ~ N(mean, variance), then, if asked, two derivatives in that mean."""
    wide = variance > 1
    if wide.all() or not wide.any():
        rule = _on_bump if wide.any() else _on_gaussian
        return rule(mean, variance, height, tolerance, derivatives)
    mean, variance, heights, wide = np.broadcast_arrays(mean, variance, height, wide)
    result = np.empty((3 if derivatives else 1, *mean.shape))
    for rule, rows in ((_on_bump, wide), (_on_gaussian, ~wide)):
        own = heights[rows] if height.ndim else height
        result[:, rows] = rule(mean[rows], variance[rows], own, tolerance, derivatives)
    return result


def _on_gaussian(
    mean: Array, variance: Array, height: Array, tolerance: float, derivatives: bool
) -> Array:
    def average(residuals: Array, weights: Array, height: Array) -> Sequence[Array]:
        squares = np.square(residuals, out=None if derivatives else residuals)
        odds = np.multiply(squares, -0.5, out=None if derivatives else squares)
        odds += height
        np.exp(odds, out=odds)
        if not derivatives:
            odds += 1
            return [weights @ np.log(odds, out=odds)]
        total = odds + 1
        trust = np.divide(odds, total, out=odds)
        squares /= total
        squares -= 1
        squares *= trust
        residuals *= trust
        return weights @ np.log(total, out=total), -weights @ residuals, weights @ squares

    resolution = bump_resolution(float(height.max()))
    return integrate(average, mean, variance, height, resolution=resolution, tolerance=tolerance)


def _on_bump(
    mean: Array, variance: Array, height: Array, tolerance: float, derivatives: bool
) -> Array:
    """The trapezoid rule across the bump. The derivatives fall on the Gaussian's density."""
    top, digits = float(height.max()), 5 - math.log(tolerance)
    strip = bump_resolution(top)
    step = 2 * math.pi * strip / (digits + strip**2 / 2)
    half = math.ceil(math.sqrt(2 * (max(top, 0) + digits)) / step)
    nodes = step * np.arange(-half, half + 1)[:, None]

    def average(mean: Array, deviation: Array, heights: Array) -> Sequence[Array]:
        bump = np.log1p(np.exp((heights if height.ndim else height) - nodes**2 / 2))
        standard = (nodes - mean) / deviation
        terms = np.exp(-0.5 * standard**2) * bump
        mass, value = step / (math.sqrt(2 * math.pi) * deviation), terms.sum(axis=0)
        if not derivatives:
            return [mass * value]
        terms *= standard
        first, second = terms.sum(axis=0), np.einsum("kr,kr->r", terms, standard)
        return mass * value, mass * first / deviation, mass * (second - value) / deviation**2

    return in_blocks(average, mean, np.sqrt(variance), height, row_bytes=nodes.nbytes)
