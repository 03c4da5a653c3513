"""Every sample of n draws from a few points, as a vector of counts with its probability.

Where those are too many, some samples that random draws would miss.
"""

import itertools
import math

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.rows import Rows

_MOST_LISTED, _MOST_FITTED, _MOST_ENTRIES = 200_000, 20_000, 2 * 10**6
# All the samples that are less likely than this weigh under 10⁻¹⁹ together.
_NEGLIGIBLE = 1e-25
_MOST_RARE = 200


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


def rare_samples(n: int, rows: Rows, rarer_than: float) -> tuple[Array, Array]:
    """A sample for each rare event, and the event's chance, the likeliest first.

    The events are that a row is drawn, that an input is not, and that only the commonest are.
    """
    weights, rng = rows.weights, np.random.default_rng(0)
    places = np.unique(rows.inputs, axis=0, return_inverse=True)[1].ravel()
    masses = np.bincount(places, weights)
    ranks = np.argsort(np.argsort(masses))[places]
    events = []
    for row in np.argsort(weights)[:_MOST_RARE]:
        counts = rng.multinomial(n - 1, weights) + (np.arange(len(weights)) == row)
        events.append((min(n * weights[row], 1), counts))
    for rank in range(min(len(masses), _MOST_RARE)):
        for kept in (weights * (ranks != rank), weights * (ranks > rank))[: 1 + bool(rank)]:
            if kept.any():
                events.append((kept.sum() ** n, rng.multinomial(n, kept / kept.sum())))
    rare = [event for event in events if _NEGLIGIBLE < event[0] < rarer_than]
    rare = sorted(rare, key=lambda event: -event[0])[:_MOST_RARE]
    return np.array([counts for _, counts in rare]), np.array([chance for chance, _ in rare])
