"""Ridge-penalised logistic or least-squares regression: where the prior's centre starts."""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.likelihoods.logistic import Logistic

_ROUNDS = 30
_RIDGE_LIMITS = (1e-3, 1e4)
_LEAST_NOISE = 1e-3


@dataclass(frozen=True, eq=False)
class Pilot:
    """Weights, a typical weight's standard error, and the noise's deviation if it is regression."""

    weights: Array
    standard_error: float
    noise: float | None


def fit_pilot(features: Array, targets: Array, *, binary: bool) -> Pilot:
    """Newton steps, with MacKay's evidence updates of the ridge and the noise in between."""
    rows, dim = features.shape
    weights, ridge, noise = np.zeros(dim), 1.0, 1.0
    for _ in range(_ROUNDS):
        likelihood = Logistic() if binary else Gaussian(noise=noise)
        _, slope, curvature = likelihood.loss(features @ weights, targets)
        weighted = features * np.sqrt(curvature)[:, None]
        hessian = weighted.T @ weighted + ridge * np.eye(dim)
        inverse = np.linalg.inv(hessian)
        step = -inverse @ (slope @ features + ridge * weights)
        step = _damped(step, weights, ridge, likelihood, features, targets)
        weights, before = weights + step, (ridge, noise)
        determined = dim - ridge * np.trace(inverse)
        ridge = float(np.clip(determined / max(weights @ weights, 1e-12), *_RIDGE_LIMITS))
        if not binary:
            squares = float(np.sum((features @ weights - targets) ** 2))
            noise = max(math.sqrt(squares / max(rows - determined, 1)), _LEAST_NOISE)
        if step @ hessian @ step < 1e-2 and np.allclose(before, (ridge, noise), rtol=1e-2):
            break
    return Pilot(weights, math.sqrt(dim / np.trace(hessian)), None if binary else noise)


def _damped(
    step: Array,
    weights: Array,
    ridge: float,
    likelihood: Likelihood,
    features: Array,
    targets: Array,
) -> Array:
    def cost(point: Array) -> float:
        return float(
            likelihood.loss(features @ point, targets)[0].sum() + ridge * point @ point / 2
        )

    start = cost(weights)
    halved = (step / 2**count for count in range(30))
    return next((trial for trial in halved if cost(weights + trial) <= start), 0 * step)
