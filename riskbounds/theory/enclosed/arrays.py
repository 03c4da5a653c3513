"""NumPy arrays of Arb balls, and rigorous Gaussian means over them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from flint import arb, arb_mat

from riskbounds.core.balls import lower, upper
from riskbounds.core.validation import Array

Balls: TypeAlias = Any
"""An array of balls. NumPy applies +, −, ×, ÷, exp, log and sqrt to each entry."""

BITS = 60
"""Within one machine word, where Arb is quickest."""


def balls(values: Iterable[Any]) -> Balls:
    return np.array([arb(value) for value in values], dtype=object)


def spaced(low: float | arb, high: float | arb, cells: int) -> Balls:
    """The ends of equal cells from `low` to `high`."""
    return balls(range(cells + 1)) * ((arb(high) - low) / cells) + low


def cell_count(length: float, step: float, most: int) -> int:
    return min(max(math.ceil(length / step), 1), most)


def midpoints(values: Balls) -> Array:
    return np.asarray(values.astype(float))


def lowers(values: Balls) -> Array:
    return np.vectorize(lower, otypes=[float])(values)  # type: ignore[no-any-return]


def uppers(values: Balls) -> Array:
    return np.vectorize(upper, otypes=[float])(values)  # type: ignore[no-any-return]


def greatest(values: Balls) -> float:
    """A float no smaller than any of the balls."""
    top = arb("-inf")
    for value in np.ravel(values):
        top = top.max(value.upper())
    return upper(top)


def least(values: Balls) -> float:
    return 0.0 - greatest(-values)


def normal_tail(x: arb) -> arb:
    """P(ξ > x) for a standard normal ξ."""
    return (x / arb(2).sqrt()).erfc() / 2


def normal_density(x: Balls) -> Balls:
    return np.exp(-x * x / 2) / (2 * arb.pi()).sqrt()


def trapezoid_error(mass: arb, strip: arb, step: arb) -> arb:
    """How far the trapezoid rule on the whole line can be from an integral.

    The integrand is analytic where |Im| ≤ `strip`, and its modulus has an integral of at most
    `mass` along each line there (Trefethen & Weideman 2014, Theorem 5.1).
    """
    return 2 * mass / (2 * arb.pi() * strip / step).expm1()


@dataclass(frozen=True)
class NormalRule:
    """E[w(ξ)·φ(a + σξ)] for standard normal ξ and σ ≤ `deviation`, with its error in the radius.

    φ is analytic with |φ| ≤ 2 where |Im f| ≤ π/2, as the logistic function and its first two
    derivatives are. w is 1, ξ or ξ², perhaps times exp(−kξ²) with 0 ≤ k ≤ ½.
    """

    nodes: Balls
    weights: Balls
    error: arb

    @classmethod
    def of(cls, deviation: float, accuracy: float) -> Self:
        """A rule whose error is about exp(−`accuracy`)."""
        strip = 1.5 / max(deviation, 0.5)
        step = 2 * math.pi * strip / (accuracy + strip**2 + 3)
        count = math.ceil(math.sqrt(2 * accuracy + 8) / step)
        nodes = balls(range(-count, count + 1)) * step
        height, reach = arb(strip) * strip, nodes[-1]
        aliased = trapezoid_error(2 * (2 + height) * height.exp(), arb(strip), arb(step))
        # Past the last node ξ² times the density falls, so its integral bounds the terms left out.
        dropped = 4 * (reach * normal_density(reach) + normal_tail(reach))
        return cls(nodes, normal_density(nodes) * step, arb(0, upper(aliased + dropped)))

    def sigmoids(self, means: Balls, deviations: Balls) -> Balls:
        """The logistic function at a + σξ, with an axis each for a, σ and ξ."""
        spreads = np.exp(-np.multiply.outer(deviations, self.nodes))
        return arb(1) / (np.multiply.outer(np.exp(-means), spreads) + arb(1))

    def means(self, values: Balls, *factors: Balls) -> Balls:
        """The mean over the last axis times each factor w(ξ), in turn; by default w = 1."""
        columns = [self.weights * factor for factor in factors or (1,)]
        rows = arb_mat(values.reshape(-1, len(self.nodes)).tolist())
        sums = np.array((rows * arb_mat(np.transpose(columns).tolist())).entries(), dtype=object)
        return np.moveaxis(sums.reshape(*values.shape[:-1], -1), -1, 0) + self.error


def supremum(function: Callable[[arb], arb], low: float, high: float, splits: int = 150) -> float:
    """An upper bound on a function over [low, high], by splitting the cell that looks highest."""

    def cell(left: float, right: float) -> tuple[float, float, float]:
        return upper(function(arb(left).union(right))), left, right

    cells = [cell(low, high)]
    for _ in range(splits):
        cells.sort()
        _, left, right = cells.pop()
        middle = (left + right) / 2
        cells += [cell(left, middle), cell(middle, right)]
    return max(cells)[0]
