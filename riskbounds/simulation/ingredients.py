"""Estimates of what the bounds' constants bound: the loss's curvature, and Ψ."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.simulation.populations import Population
from riskbounds.theory.gaussian import Prior

_PRIOR_DRAWS = 256
_CURVATURE_DRAWS = 32
_FEWEST_EFFECTIVE_DRAWS = 30


@dataclass(frozen=True)
class PsiEstimate(Estimate):
    """Ψ(λ, n). It is not `reliable` if few draws carry it, and is then likely too low."""

    effective_draws: float
    reliable: bool


@dataclass(frozen=True, eq=False)
class PriorLosses:
    """The population's losses at draws from the prior, as r(w) − ℓ(w, z).

    They are `flat` if the risk is the same at every draw.
    """

    deviations: Array
    chances: Array
    largest_hessian: float
    flat: bool

    @classmethod
    def of(cls, population: Population, prior: Prior, rng: np.random.Generator) -> Self:
        rows = population.probe(rng)
        points = rng.multivariate_normal(prior.full_mean, prior.covariance, _PRIOR_DRAWS)
        with np.errstate(all="ignore"):
            losses = np.vstack([rows.row_losses(Gaussians.points(w[None])) for w in points])
            hessian = rows.top_curvature(np.vstack([population.best, points[:_CURVATURE_DRAWS]]))
            risks = losses @ rows.weights[0]
            flat = bool(np.ptp(risks) < 10 * TOLERANCE)
            return cls(risks[:, None] - losses, rows.weights[0], hessian, flat)

    def psi(self, lambda_: float, n: int) -> PsiEstimate:
        """Given w the rows are independent, so only the average over the prior is sampled."""
        with np.errstate(all="ignore"):
            peaks = self.deviations.max(axis=1)
            tilts = (np.exp(lambda_ / n * (row - row.max())) for row in self.deviations)
            exponents = lambda_ * peaks + n * np.log([tilt @ self.chances for tilt in tilts])
            shares = np.exp(exponents - exponents.max())
            mean, effective = Estimate.of_mean(shares), shares.sum() ** 2 / np.sum(shares**2)
        return PsiEstimate(
            float(exponents.max() + math.log(mean.value)),
            mean.stderr / mean.value,
            float(effective),
            bool(effective >= _FEWEST_EFFECTIVE_DRAWS),
        )
