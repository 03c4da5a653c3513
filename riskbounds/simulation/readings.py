"""What a claim may read of a fit besides its excess risks, each with its numerical error."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.risk import Risk
from riskbounds.simulation.algorithms import Fits
from riskbounds.simulation.excess import CAUTION, QUADRATURE_ERROR, ROUNDING
from riskbounds.theory.gaussian import Prior

VARIANCES = ("variance", "empirical_variance")
READINGS = ("KL", "best_risk", "empirical", "paired", *VARIANCES)
"""`empirical` is less the best point's risk, and `paired` less its loss on the same sample.

The two have one mean, which the second gives with far less noise.
"""
_RULES, _POINTS_A_RULE, _FEWEST_CARRYING = 8, 64, 10


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads Gaussian fits of these `samples`, which are of size n."""

    population: FinitePopulation
    samples: Risk
    n: int
    prior: Prior
    rules: int = _RULES
    """How many independent sets of Sobol points average a variance over q."""

    def __call__(self, fits: Fits, names: Collection[str]) -> dict[str, tuple[Array, Array]]:
        """Values and errors, of at least those `READINGS` that are among `names`."""
        with np.errstate(all="ignore"):
            found = self._of(fits.atoms, names)
            if fits.onward is None:
                return found
            onward = self._of(fits.onward, names)
            return {
                name: (value, error + CAUTION * np.abs(onward[name][0] - value))
                for name, (value, error) in found.items()
            }

    def _of(self, q: Gaussians, names: Collection[str]) -> dict[str, tuple[Array, Array]]:
        rows, point = self.population.rows, Gaussians.points(self.population.best[None])
        at_best, shares = rows.row_losses(point)[0], self.samples.weights / self.n
        best_errors = ROUNDING * np.abs(at_best) + rows.jitter(point)[0] + QUADRATURE_ERROR
        best = np.full(len(q), at_best @ rows.weights[0])
        best_error = np.full(len(q), best_errors @ rows.weights[0])
        kl = np.where(q.variances.all(axis=1), q.kl(self.prior), np.inf)
        # The KL's terms may be far larger than it is.
        sizes = kl + np.abs(np.log(q.variances)).sum(axis=1) + abs(self.prior.log_determinant)
        kl_error = np.where(np.isfinite(kl), ROUNDING * (sizes + self.prior.dim), 0)
        found = {"best_risk": (best, best_error), "KL": (kl, kl_error)}
        if "empirical" in names:
            losses = self.samples.row_losses(q)
            jitter = self.samples.jitter(Gaussians.points(q.mean))
            errors = ROUNDING * np.abs(losses) + jitter + QUADRATURE_ERROR
            error = np.vecdot(errors, shares)
            found["empirical"] = np.vecdot(losses, shares) - best, error + best_error
            points = point[np.zeros(len(q), dtype=int)]
            there = self.samples.row_losses(points)
            errors = ROUNDING * np.abs(there) + self.samples.jitter(points) + QUADRATURE_ERROR
            found["paired"] = np.vecdot(losses - there, shares), error + np.vecdot(errors, shares)
        for name in (name for name in VARIANCES if name in names):
            each = (
                rows if name == "variance" else self.samples[np.array([i])] for i in range(len(q))
            )
            values, errors = np.transpose(
                [self._variance(data, q[i : i + 1]) for i, data in enumerate(each)]
            )
            found[name] = values, errors
        return found

    def _variance(self, data: Risk, q: Gaussians) -> tuple[float, float]:
        """The mean under q of each w's variance of the loss, on these rows."""
        normals = _normals(self.prior.dim, self.rules)
        points = q.mean + (normals * np.sqrt(q.variances)) @ q.axes[0].T
        shares = data.weights[0] / data.weights[0].sum()
        each, largest = np.empty((self.rules, 2 * _POINTS_A_RULE)), 0.0
        for rule, its_points in enumerate(np.split(points, self.rules)):
            losses = data.row_losses(Gaussians.points(its_points))
            each[rule] = (losses - (losses @ shares)[:, None]) ** 2 @ shares
            largest = max(largest, np.abs(losses).max())
        value, blur = each.mean(), QUADRATURE_ERROR + ROUNDING * largest
        # If a few points carry the mean, most of it may lie in a tail that every rule misses.
        if value > blur**2 and each.sum() ** 2 < _FEWEST_CARRYING * np.sum(each**2):
            return value, np.inf
        rounding = 2 * blur * np.sqrt(value) + blur**2
        return value, CAUTION * np.abs(each.mean(axis=1) - value).mean() + rounding


@cache
def _normals(dim: int, rules: int) -> Array:
    from scipy.stats import qmc

    sets = (qmc.MultivariateNormalQMC(np.zeros(dim), seed=rule) for rule in range(rules))
    # With its mirror image, a set has no error in what is odd in w.
    halves = (each.random(_POINTS_A_RULE) for each in sets)
    return np.vstack([points for half in halves for points in (half, -half)])
