"""Find by trial how finely quadrature must sample a loss whose singularities are not known."""

from collections.abc import Callable, Sequence

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.likelihood import Derivatives
from riskbounds.models.quadrature import integrate

_CANDIDATES = 3 * 0.7 ** np.arange(24)
_SPREADS = (0.05, 0.2, 1.0)
_AGREEMENT = 1e-9


def measured_resolution(loss: Callable[[Array, Array], Derivatives], targets: Array) -> float:
    """The coarsest resolution whose Gaussian averages a rule three times as fine confirms."""

    def average(scores: Array, weights: Array, target: Array) -> Sequence[Array]:
        return [weights @ part for part in loss(scores, target)]

    def is_confirmed(resolution: float, spread: float) -> bool:
        steps = np.arange(-20, 21) * 0.3
        means = np.concatenate([steps, steps * resolution])[:, None]
        variance = np.array((spread * resolution) ** 2)
        coarse, fine = (
            integrate(average, means, variance, targets, resolution=each).reshape(3, -1)
            for each in (resolution, resolution / 3)
        )
        size = np.abs(fine).max(axis=1, keepdims=True)
        return bool(np.all(np.abs(coarse - fine) <= _AGREEMENT * size))

    confirmed = (each for each in _CANDIDATES if all(is_confirmed(each, s) for s in _SPREADS))
    return float(next(confirmed, _CANDIDATES[-1]))
