"""Reweight a population so that its best point has a chosen norm.

The hardest populations have their best point just inside the ball. In terms of their weights that
is a narrow ridge beside a cliff, and in terms of this norm it is one coordinate.
"""

from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.best_point import local_minimum
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Risk

_NEWTON_STEPS = 30
_LONGEST_STEP = 3.0
# Keeps the tilt finite where no weights can balance the rows.
_RIDGE = 1e-5


def balanced_weights(rows: Risk, radius: float, share: float) -> Array:
    """The nearest weights, in KL, whose risk is stationary at `share` of the ball's radius."""
    weights = np.asarray(rows.weights[0])
    direction = local_minimum(rows, np.zeros(rows.dim), radius)
    if not direction.any():
        return weights
    point = share * radius * direction / np.linalg.norm(direction)
    alone = replace(rows, weights=np.eye(len(weights)))
    slopes = alone.expand(Gaussians.points(np.tile(point, (len(weights), 1)))).mean_gradient
    if not (np.isfinite(slopes).all() and slopes.any()):
        return weights
    return _tilted(weights, slopes / np.abs(slopes).max())


def _tilted(weights: Array, slopes: Array) -> Array:
    """weights·exp(−slopes·θ), normalised, at the θ that gives the slopes mean 0."""
    tilt, tilted = np.zeros(slopes.shape[1]), weights
    for _ in range(_NEWTON_STEPS):
        mean = tilted @ slopes
        spread = ((slopes - mean).T * tilted) @ (slopes - mean) + _RIDGE * np.eye(len(tilt))
        step = np.linalg.solve(spread, mean - _RIDGE * tilt)
        longest = np.ptp(slopes @ step)
        if longest < 1e-6:
            break
        tilt += step * min(1, _LONGEST_STEP / longest)
        exponents = -slopes @ tilt
        tilted = weights * np.exp(exponents - exponents.max())
        tilted /= tilted.sum()
    return tilted
