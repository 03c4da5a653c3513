"""Reweight populations so that their best points have chosen norms.

The hardest populations have their best point just inside the ball. In terms of their weights that
is a narrow ridge beside a cliff, and in terms of this norm it is one coordinate.
"""

from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.best_point import local_minima
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Risk

_DIRECTION_STEPS, _NEWTON_STEPS = 3, 30
_LONGEST_STEP = 3.0
# Keeps the tilt finite where no weights can balance the rows.
_RIDGE = 1e-7


def balanced(rows: Risk, groups: Array, radius: float, norms: Array) -> tuple[Array, Array]:
    """For each replicate, the nearest weights in KL that make a point of its norm stationary.

    The weights of one of the `groups` of rows keep their ratios. The points are given too.
    """
    origins = np.zeros((len(rows), rows.dim))
    directions = local_minima(rows, origins, radius, steps=_DIRECTION_STEPS)
    lengths = np.linalg.norm(directions, axis=1)
    points = directions * (norms / np.where(lengths > 0, lengths, 1))[:, None]
    members = groups == np.unique(groups)[:, None]
    masses = rows.weights @ members.T
    within = rows.weights[:, None] * members / masses[:, :, None]
    owners = np.repeat(np.arange(len(rows)), len(members))
    parts = replace(rows[owners], weights=within.reshape(len(owners), -1))
    slopes = parts.expand(Gaussians.points(points[owners])).mean_gradient.reshape(*masses.shape, -1)
    usable = np.isfinite(slopes).all(axis=(1, 2)) & (lengths > 0)
    # Only the slopes' span matters, and it has no more dimensions than there are groups.
    slopes = np.asarray(np.linalg.qr(np.where(usable[:, None, None], slopes, 0).mT, mode="r")).mT
    tilted = _tilted(masses, slopes / (np.abs(slopes).max(axis=(1, 2), keepdims=True) + 1e-300))
    return (tilted[:, None] @ within)[:, 0], points


def _tilted(weights: Array, slopes: Array) -> Array:
    """weights·exp(−slopes·θ), normalised, at the θ that gives the slopes mean 0."""
    tilt, tilted = np.zeros((len(slopes), slopes.shape[2], 1)), weights[:, :, None]
    for _ in range(_NEWTON_STEPS):
        mean = slopes.mT @ tilted
        centred = slopes - mean.mT
        spread = centred.mT @ (tilted * centred) + _RIDGE * np.eye(slopes.shape[2])
        step = np.linalg.solve(spread, mean - _RIDGE * tilt)
        longest = np.ptp(slopes @ step, axis=1, keepdims=True)
        if longest.max() < 1e-4:
            break
        tilt += step * _LONGEST_STEP / np.maximum(longest, _LONGEST_STEP)
        exponents = -slopes @ tilt
        tilted = weights[:, :, None] * np.exp(exponents - exponents.max(axis=1, keepdims=True))
        tilted /= tilted.sum(axis=1, keepdims=True)
    return tilted[:, :, 0]
