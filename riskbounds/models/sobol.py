"""Quasi-random draws from N(0, I), for expectations that have no quadrature rule."""

import math
from functools import lru_cache

import numpy as np

from riskbounds.core.validation import Array

_BITS = 30


def sobol_draws(dim: int, at_least: int, rng: "np.random.Generator") -> Array:
    """Scrambled Sobol points with the mean, covariance and odd moments of N(0, I) exactly.

    They integrate cubics without error, so their error vanishes quickly as q narrows.
    """
    return _normal(_scrambled(dim, at_least, rng))


@lru_cache(maxsize=4)
def sobol_net(dim: int, at_least: int) -> Array:
    """The binary digits of one fixed set of Sobol points, for `shifted_draws`."""
    return _scrambled(dim, at_least, np.random.default_rng(0))


def shifted_draws(net: Array, rng: "np.random.Generator") -> Array:
    """Like `sobol_draws`, by a random digital shift of a net, which costs far less."""
    return _normal(net ^ rng.integers(2**_BITS, size=net.shape[1]))


def quartered(draws: Array) -> list[Array]:
    """These draws as four smaller sets. Each quarter of a Sobol net is itself even."""
    return [_balanced(part) for part in np.split(draws[: len(draws) // 2], 4)]


def _scrambled(dim: int, at_least: int, rng: "np.random.Generator") -> Array:
    from scipy.stats import qmc

    power = math.ceil(math.log2(max(at_least, 16 * dim) / 2))
    return np.asarray(qmc.Sobol(dim, bits=_BITS, rng=rng).random_base2(power) * 2**_BITS, int)


def _normal(net: Array) -> Array:
    from scipy.special import ndtri

    return _balanced(ndtri((net + 0.5) / 2**_BITS))


def _balanced(half: Array) -> Array:
    values, axes = np.linalg.eigh(half.T @ half / len(half))
    half = half @ (axes / np.sqrt(values)) @ axes.T
    return np.concatenate([half, -half])
