"""Find by trial how finely quadrature must sample a loss whose singularities are not known."""

from collections.abc import Callable, Sequence
from itertools import product, takewhile
from typing import NamedTuple, TypeAlias

import numpy as np

from riskbounds.core.validation import Array

Average: TypeAlias = Callable[[Array, Array, float], Array]
"""A loss's Gaussian averages, from a column of means, a variance and a resolution."""

_CANDIDATES = 3 * 0.7 ** np.arange(24)
_SPREADS = (0.05, 0.2, 1.0)
_WIDER = 8.0 ** np.arange(1, 20)
_AGREEMENT = 1e-9
# A scan looks for sharp places only where the loss is modest enough for a fit to go.
_FARTHEST, _SCANNED, _MODEST = 1500, 40_001, 100


class Scan(NamedTuple):
    """Where the curvature itself bends most, or 0 if that is near 0; and its largest value."""

    sharpest: float
    curvature: float


def measured_resolution(average: Average, place: float) -> float:
    """The coarsest that `serves`."""
    confirmed = (each for each in _CANDIDATES if serves(average, each, place))
    return float(next(confirmed, _CANDIDATES[-1]))


def serves(average: Average, resolution: float, place: float) -> bool:
    """Whether a rule three times as fine confirms the averages, near 0 and near `place`."""
    steps, trials = np.arange(-20, 21) * 0.3, product({0.0, place}, _SPREADS)
    return all(_is_confirmed(average, steps, resolution, spread, at) for at, spread in trials)


def scanned(loss: Callable[[Array], Sequence[Array] | Array], reach: float = _FARTHEST) -> Scan:
    """`loss` gives a value and two derivatives for a column of scores, which go up to `reach`."""
    scores = np.sinh(np.arcsinh(reach) * np.linspace(-1, 1, _SCANNED))[:, None]
    with np.errstate(all="ignore"):
        value, _, curvature = loss(scores)
        bends = np.diff(np.diff(curvature, axis=0) / np.diff(scores, axis=0), axis=0)
        bends = np.abs(bends) / (scores[2:] - scores[:-2])
    sharpness = np.nan_to_num(np.where(np.abs(value[1:-1]) < _MODEST, bends, 0)).max(axis=1)
    near = sharpness[np.abs(scores[1:-1, 0]) < 6].max()
    place = float(scores[1 + sharpness.argmax(), 0]) if sharpness.max() > 2 * near + 1 else 0.0
    return Scan(place, float(np.max(curvature)))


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
