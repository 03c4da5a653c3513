"""One-dimensional searches in floats. They only choose parameters, so they need no rigour."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from riskbounds.core.floats import Floats

_GOLDEN = (math.sqrt(5) - 1) / 2


def argmin(
    function: Callable[[Floats], Floats], low: Floats, high: Floats, steps: int = 44
) -> Floats:
    """Where a unimodal function is least on [low, high], elementwise, by golden section.

    SciPy has such a search, but importing it would triple the start-up of `riskbounds bound`.
    """
    near, far = np.broadcast_arrays(low, high)
    best: Floats = near + _GOLDEN * (far - near)
    least = function(best)
    for _ in range(steps):
        probe = far + _GOLDEN * (near - far)
        value = function(probe)
        better = value < least
        near, far = np.where(better, near, far), np.where(better, best, probe)
        best, least = np.where(better, probe, best)[()], np.where(better, value, least)
    return best


def argmin_up_to(function: Callable[[Floats], Floats], top: Floats, log_span: float) -> Floats:
    """As `argmin`, on a log scale that ends at `top`, where the least may sit on a kink."""
    inside = top * np.exp(argmin(lambda x: function(top * np.exp(x)), -log_span, 0.0))
    return np.where(function(top) <= function(inside), top, inside)


def least_of(
    function: Callable[[dict[str, Floats]], Floats],
    candidates: Sequence[Mapping[str, Floats]],
    like: Floats,
) -> dict[str, Floats]:
    """The candidate at which a function of named numbers is least, for each entry of `like`."""
    stacked: dict[str, Floats] = {
        name: np.stack([np.broadcast_to(each[name], np.shape(like)) for each in candidates])
        for name in candidates[0]
    }
    best = np.argmin(np.nan_to_num(function(stacked), nan=np.inf), axis=0, keepdims=True)
    return {name: np.take_along_axis(column, best, axis=0)[0] for name, column in stacked.items()}


def first_true(holds: Callable[[int], bool], false_at: int, true_at: int) -> int:
    """An integer where `holds` turns true, by bisection on integers of any size."""
    while true_at - false_at > 1:
        middle = (false_at + true_at) // 2
        false_at, true_at = (false_at, middle) if holds(middle) else (middle, true_at)
    return true_at
