"""The excess risk of VI to first order in 1/n. It is a prediction, and never a bound."""

from dataclasses import dataclass

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior

# The best point comes from a search, and the derivatives perhaps from differences.
_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Moments:
    """The means of ∇ℓ, of ∇²ℓ and of ∇ℓ∇ℓᵀ at a point; and for a loss of a score, of xxᵀ."""

    point: Array
    gradient: Array
    hessian: Array
    noise: Array
    features: Array | None = None

    @property
    def is_flat(self) -> bool:
        """Whether the risk has no slope here."""
        return bool(self.gradient @ self.gradient <= _TOLERANCE**2 * np.trace(self.noise))

    @property
    def is_convex(self) -> bool:
        curvatures = np.linalg.eigvalsh(self.hessian)
        return bool(curvatures[-1] > 0 and curvatures[0] >= -_TOLERANCE * curvatures[-1])


def mean_excess(best: Moments, prior: Prior, eta: float, n: int) -> float:
    """What the error in the fit's mean adds to the risk of the best point."""
    hessian, axes = best.hessian, np.eye(prior.dim)
    if not best.is_flat:
        # The mean is held on the sphere, whose bend adds to the curvature.
        if not (squared_radius := best.point @ best.point):
            return 0.0
        hessian = hessian - (best.gradient @ best.point) / squared_radius * axes
        axes = np.linalg.eigh(np.outer(best.point, best.point))[1][:, :-1]
    pull = prior.precision @ (best.point - prior.full_mean) / eta
    response = axes @ np.linalg.solve(axes.T @ (n * hessian + prior.precision / eta) @ axes, axes.T)
    error = response @ (n * best.noise + np.outer(pull, pull)) @ response
    return float(np.vdot(hessian, error) / 2)


def covariance(best: Moments, prior: Prior, family: Family, eta: float, n: int) -> Array:
    """The fit's covariance, if its sample had the population's Hessian."""
    precision = family.restrict((eta * n * best.hessian + prior.precision)[None])[0]
    precisions, axes = np.linalg.eigh(precision)
    variances = 1 / np.maximum(precisions, 1 / family.max_variance)
    return np.asarray((axes * np.maximum(variances, family.min_variance)) @ axes.T)
