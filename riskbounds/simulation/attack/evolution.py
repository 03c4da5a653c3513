"""CMA-ES with the rank-μ update alone, which suits short runs. Its whole state is one array."""

from collections.abc import Callable

import numpy as np

from riskbounds.core.validation import Array

GENERATION = 16


def started(mean: Array, step: float) -> Array:
    """A state: the mean, and under it the covariance."""
    return np.vstack([mean, step**2 * np.eye(len(mean))])


def shortened(state: Array) -> Array:
    """With steps a third as long."""
    return np.vstack([state[0], state[1:] / 9])


def evolved(state: Array, values: Callable[[Array], Array], rng: np.random.Generator) -> Array:
    """The state after one generation, which seeks high `values` of its rows."""
    mean, covariance = state[0], state[1:]
    root = np.linalg.cholesky(covariance + 1e-12 * np.eye(len(mean)))
    half = rng.standard_normal((GENERATION // 2, len(mean))) @ root.T
    steps = np.vstack([half, -half])
    best = steps[np.argsort(-values(mean + steps), kind="stable")[: GENERATION // 2]]
    weights = np.log((len(best) + 0.5) / np.arange(1, len(best) + 1))
    weights /= weights.sum()
    rate = min(0.3, 2 / len(mean))
    spread = (1 - rate) * covariance + rate * (best.T * weights) @ best
    return np.vstack([mean + weights @ best, spread])
