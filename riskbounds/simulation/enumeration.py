"""Every sample of n draws from a few points, as a vector of counts with its probability."""

import itertools
import math

import numpy as np

from riskbounds.core.validation import Array

_MOST_LISTED, _MOST_FITTED, _MOST_ENTRIES = 200_000, 20_000, 2 * 10**6
# All the samples that are less likely than this weigh under 10⁻¹⁹ together.
_NEGLIGIBLE = 1e-25


def all_samples(n: int, weights: Array) -> tuple[Array, Array] | None:
    """The count vectors and their probabilities; None if they are too many to fit."""
    from scipy.special import gammaln, xlogy

    points = len(weights)
    if min(n, points - 1) > 20:
        return None
    total = math.comb(n + points - 1, points - 1)
    if total > _MOST_LISTED or total * points > _MOST_ENTRIES:
        return None
    if points == 1:
        return np.array([[n]]), np.ones(1)
    # Stars and bars: the counts are the gaps between the places of points − 1 bars.
    bars = np.array(list(itertools.combinations(range(n + points - 1), points - 1)))
    counts = np.diff(bars, prepend=-1, append=n + points - 1) - 1
    chances = np.exp(gammaln(n + 1) + np.sum(xlogy(counts, weights) - gammaln(counts + 1), axis=1))
    kept = chances > _NEGLIGIBLE
    return (counts[kept], chances[kept] / chances.sum()) if kept.sum() <= _MOST_FITTED else None
