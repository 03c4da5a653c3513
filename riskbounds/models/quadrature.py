"""Expectations over a Gaussian score, by rules that stay accurate at any variance.

An integrand is described by its `resolution`: how far from the real line it stays analytic (π
for the logistic loss). Only the ratio of the standard deviation to that distance matters.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from riskbounds.core.validation import Array, within_limit

TOLERANCE = 1e-11
MAX_NODES = 10**6
_MOST_HERMITE_NODES = 24
REACH = 7.5
# Temporaries of this size stay in the processor's cache.
_BLOCK_BYTES = 400_000
# glibc hands freed memory back to the system, and faults it in again for the next block, until it
# has once freed something larger. Making and dropping this array, never touched, ends that.
np.empty(2**24, dtype=np.uint8)


def normal_rule(spread: float, tolerance: float = TOLERANCE) -> tuple[Array, Array]:
    """Nodes and weights for N(0, 1), where `spread` is standard deviation over resolution.

    Gauss–Hermite needs few nodes while the spread is small, but their number grows as its
    square. The trapezoid rule's grows only in proportion, so it takes over.
    """
    if spread < 1:
        # The k-point rule's error is about the 2k-th Taylor term: (k − 1)!·spread²ᵏ.
        error = spread**4
        for count in range(2, _MOST_HERMITE_NODES + 1):
            if error <= tolerance:
                return _hermite(count)
            error *= count * spread**2
    # The trapezoid rule's error at step h is about exp(−2πd/h + d²/2), for any d ≤ 1/spread.
    digits = 5 - math.log(tolerance)
    strip = min(1 / spread, math.sqrt(2 * digits))
    half = REACH * (digits + strip**2 / 2) / (2 * math.pi * strip)
    within_limit("The number of quadrature nodes for so wide a q", 2 * half, MAX_NODES)
    return _trapezoid(math.ceil(half))


def integrate(
    summarise: Callable[..., Sequence[Array]],
    mean: Array,
    variance: Array,
    *columns: Array,
    resolution: float,
    tolerance: float = TOLERANCE,
) -> Array:
    """Apply `summarise(scores, weights, *columns)` to scores ~ N(mean, variance), block by block.

    The scores have one row a node, and `summarise` reduces that axis. Its results are stacked on
    a new first axis, and have the shape that the arguments broadcast to.
    """
    deviation = np.sqrt(variance)
    rule = normal_rule(float(deviation.max()) / resolution, tolerance)
    nodes, weights = (part.astype(deviation.dtype, copy=False) for part in rule)

    def at_nodes(centre: Array, deviation: Array, *rest: Array) -> Sequence[Array]:
        scores = nodes[:, None] * deviation
        scores += centre
        return summarise(scores, weights, *rest)

    return in_blocks(at_nodes, mean, deviation, *columns, row_bytes=nodes.nbytes)


def in_blocks(function: Callable[..., Sequence[Array]], *columns: Array, row_bytes: int) -> Array:
    """The stacked results of an elementwise function, whose temporaries take `row_bytes` a row."""
    shaped = np.broadcast_arrays(*columns)
    flat, step = [array.ravel() for array in shaped], max(1, _BLOCK_BYTES // row_bytes)
    result = None
    for start in range(0, shaped[0].size, step):
        block = slice(start, start + step)
        parts = function(*(column[block] for column in flat))
        if result is None:
            result = np.empty((len(parts), shaped[0].size), parts[0].dtype)
        for row, part in zip(result, parts, strict=True):
            row[block] = part
    return np.reshape(np.asarray(result), (-1, *shaped[0].shape))


@lru_cache
def _hermite(count: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()


@lru_cache
def _trapezoid(half: int) -> tuple[Array, Array]:
    nodes = np.linspace(-REACH, REACH, 2 * half + 1)
    weights = np.exp(-(nodes**2) / 2)
    return nodes, weights / weights.sum()
