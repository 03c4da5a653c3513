"""Find by trial how finely quadrature must sample a loss whose singularities are not known."""

from collections.abc import Callable
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from riskbounds.core.validation import Array

Average: TypeAlias = Callable[[Array, Array, float], Array]
"""A loss's Gaussian averages, from a column of means, a variance and a resolution."""

_CANDIDATES = 3 * 0.7 ** np.arange(24)
_SPREADS = (0.05, 0.2, 1.0)
_WIDER = 8.0 ** np.arange(1, 20)
_AGREEMENT = 1e-9


def measured_resolution(average: Average) -> float:
    """The coarsest resolution whose Gaussian averages a rule three times as fine confirms."""
    steps = np.arange(-20, 21) * 0.3
    confirmed = (
        each
        for each in _CANDIDATES
        if all(_is_confirmed(average, steps, each, spread) for spread in _SPREADS)
    )
    return float(next(confirmed, _CANDIDATES[-1]))


def coarsest_resolution(average: Average, finest: float) -> float:
    """The coarsest that serves a Gaussian as wide as itself. A polynomial has no limit."""
    steps = np.array([-1.9, 0.1, 0.7])
    confirmed = takewhile(lambda each: _is_confirmed(average, steps, each, 1), finest * _WIDER)
    return float(max(confirmed, default=finest))


def _is_confirmed(average: Average, steps: Array, resolution: float, spread: float) -> bool:
    means = np.concatenate([steps, steps * resolution])[:, None]
    variance = np.array((spread * resolution) ** 2)
    with np.errstate(all="ignore"):
        coarse, fine = (average(means, variance, resolution / k).reshape(3, -1) for k in (1, 3))
        size = np.abs(fine).max(axis=1, keepdims=True)
        return bool(np.all(np.abs(coarse - fine) <= _AGREEMENT * size))
