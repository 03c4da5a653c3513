"""Find by trial how finely quadrature must sample a loss whose singularities are not known."""

from collections.abc import Callable, Sequence
from itertools import product, takewhile
from typing import TypeAlias

import numpy as np

from riskbounds.core.validation import Array

Average: TypeAlias = Callable[[Array, Array, float], Array]
"""A loss's Gaussian averages, from a column of means, a variance and a resolution."""
Loss: TypeAlias = Callable[[Array], Sequence[Array] | Array]
"""A loss and its two derivatives, from a column of scores, with a column for each target."""

_CANDIDATES = 3 * 0.7 ** np.arange(24)
_SPREADS = (0.05, 0.2, 1.0)
_WIDER = 8.0 ** np.arange(1, 20)
_AGREEMENT = 1e-9
# A scan looks for sharp places only where the loss is modest enough for a fit to go.
_FARTHEST, _SCANNED, _MODEST = 1500, 40_001, 100
_FORETOLD, _SHALLOW = 0.02, 1e-3


def measured_resolution(
    average: Average, place: float, otherwise: float = _CANDIDATES[-1]
) -> float:
    """The coarsest that serves, near 0 and near `place`."""
    confirmed = (each for each in _CANDIDATES if _serves(average, each, place))
    return float(next(confirmed, otherwise))


def _serves(average: Average, resolution: float, place: float) -> bool:
    """Whether a rule three times as fine confirms the averages, near 0 and near `place`."""
    steps, trials = np.arange(-20, 21) * 0.3, product({0.0, place}, _SPREADS)
    return all(_is_confirmed(average, steps, resolution, spread, at) for at, spread in trials)


def sharpest_place(loss: Loss) -> float:
    """The score at which the curvature itself bends most."""
    scores = np.sinh(np.arcsinh(_FARTHEST) * np.linspace(-1, 1, _SCANNED))[:, None]
    with np.errstate(all="ignore"):
        value, _, curvature = loss(scores)
        bends = np.diff(np.diff(curvature, axis=0) / np.diff(scores, axis=0), axis=0)
        bends = np.abs(bends) / (scores[2:] - scores[:-2])
    sharpness = np.nan_to_num(np.where(np.abs(value[1:-1]) < _MODEST, bends, 0)).max(axis=1)
    return float(scores[1 + sharpness.argmax(), 0]) if sharpness.max() > 1 else 0.0


def curvature_shown(loss: Loss, reach: float, step: float) -> float | None:
    """The most that a proved bound on ℓ″ may be, for |f| ≤ `reach`, if no dip is to be hidden.

    None if a dense scan finds a curvature that nodes `step` apart do not foretell.
    """
    from scipy.interpolate import CubicSpline

    scores, spacing = np.linspace(-reach, reach, _SCANNED, retstep=True)
    nodes = step * np.arange(-np.ceil(reach / step) - 2, np.ceil(reach / step) + 3)
    with np.errstate(all="ignore"):
        dense, sparse = loss(scores[:, None])[2], loss(nodes[:, None])[2]
    if len(nodes) > _SCANNED / 4 or not (np.isfinite(dense).all() and np.isfinite(sparse).all()):
        return None
    near = np.abs(np.lib.stride_tricks.sliding_window_view(sparse, 4, axis=0)).max(axis=-1)
    scale = near[np.clip(np.searchsorted(nodes, scores) - 2, 0, len(near) - 1)]
    misses = np.abs(CubicSpline(nodes, sparse)(scores) - dense)
    if np.any(misses > _FORETOLD * scale + _AGREEMENT * np.median(near) + _AGREEMENT):
        return None
    # A dip that the scan itself steps over is this curvature times spacing²/8 deep at most.
    return min(4 * max(float(dense.max()), _AGREEMENT), 8 * _SHALLOW / float(spacing) ** 2)


def coarsest_resolution(average: Average, finest: float, place: float) -> float:
    """The coarsest that serves a Gaussian as wide as itself. A polynomial has no limit."""
    steps = np.array([-1.9, 0.1, 0.7])

    def is_confirmed(each: float) -> bool:
        return all(_is_confirmed(average, steps, each, 1, at) for at in {0.0, place})

    confirmed = takewhile(is_confirmed, finest * _WIDER)
    return float(max(confirmed, default=finest))


def _is_confirmed(
    average: Average, steps: Array, resolution: float, spread: float, at: float
) -> bool:
    means = at + np.concatenate([steps, steps * resolution])[:, None]
    variance = np.array((spread * resolution) ** 2)
    with np.errstate(all="ignore"):
        coarse, fine = (average(means, variance, resolution / k).reshape(3, -1) for k in (1, 3))
        size = np.abs(fine).max(axis=1, keepdims=True)
        return bool(np.all(np.abs(coarse - fine) <= _AGREEMENT * size))
