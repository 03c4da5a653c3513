"""Samples of many populations from common random numbers, so that they compare without noise."""

import numpy as np

from riskbounds.core.validation import Array

_NEARLY_NORMAL = 4.0


def common_counts(n: int, weights: Array, replicates: int, seed: int) -> Array:
    """Multinomial counts for each row of `weights`, of shape (populations, replicates, points).

    The points are halved again and again, and each split inverts a binomial law at stratified
    uniforms. Those depend only on `seed` and the split's place, and not on any later point.
    """
    points = weights.shape[1]
    masses = [weights]
    while masses[-1].shape[1] > 1:
        masses[-1] = np.pad(masses[-1], ((0, 0), (0, masses[-1].shape[1] % 2)))
        masses.append(masses[-1][:, ::2] + masses[-1][:, 1::2])
    counts = np.full((len(weights), 1, replicates), float(n))
    for level in reversed(range(len(masses) - 1)):
        first, second = masses[level][:, ::2, None], masses[level][:, 1::2, None]
        counts = counts[:, : first.shape[1]]
        noise = np.random.default_rng([seed, level]).random((first.shape[1], 2, replicates))
        uniforms = (noise[:, 0].argsort(axis=1) + noise[:, 1]) / replicates
        # Counting the rarer side keeps the digits of a tiny chance.
        swapped, chances = second < first, np.minimum(first, second) / (first + second + 1e-300)
        rarer = _binomial_quantiles(np.where(swapped, 1 - uniforms, uniforms), counts, chances)
        left = np.where(swapped, counts - rarer, rarer)
        counts = np.stack([left, counts - left], axis=2).reshape(len(weights), -1, replicates)
    return np.ascontiguousarray(counts[:, :points].mT)


def _binomial_quantiles(levels: Array, trials: Array, chances: Array) -> Array:
    """For chances of at most ½."""
    from scipy.special import ndtri

    variances, normal = trials * chances * (1 - chances), ndtri(levels)
    # The Cornish–Fisher expansion is far quicker than a sum, and as good a guide.
    counts = trials * chances + np.sqrt(variances) * normal
    counts = np.round(counts + (1 - 2 * chances) * (normal**2 - 1) / 6)
    if (few := variances < _NEARLY_NORMAL).any():
        size, chance = trials[few], np.broadcast_to(chances, few.shape)[few]
        mass = np.exp(size * np.log1p(-chance))
        left, found, count = levels[few] - mass, np.zeros(len(size)), 0
        while (short := (left > 0) & (mass > 1e-17)).any():
            mass *= (size - count) / (count + 1) * chance / (1 - chance)
            found, left, count = found + short, left - mass, count + 1
        counts[few] = found
    return np.asarray(np.clip(counts, 0, trials))
