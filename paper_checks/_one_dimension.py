"""VI for one weight and labels ±1 at x = 1, with the average over samples summed exactly.

Small problems come much nearer to a bound than realistic ones do. The optimiser is an exhaustive
search of a grid in Q, which shares no code with the library's.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit
from scipy.stats import binom

from riskbounds.guarantees.setup import Setup
from riskbounds.theory.evaluation import evaluate
from riskbounds.verify import Integer, Real, at_most, numeric

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(32)
_WEIGHTS /= _WEIGHTS.sum()

PROBLEM = {
    "n": Integer(1, 200),
    "eta": Real(0.02, 4),
    "mean_norm": Real(0.1, 3),
    "max_variance": Real(0.02, 1),
    "prior_variance": Real(0.02, 3),
}


@dataclass(frozen=True, kw_only=True)
class Line:
    """One problem, and the library's bound `name` on it. The label is +1 with this `chance`."""

    name: str
    model: str
    smoothing: float
    chance: float
    n: int
    eta: float
    mean_norm: float
    max_variance: float
    prior_variance: float
    floor: float = 0.0

    @cached_property
    def bound(self):
        options = {key: getattr(self, key) for key in (*PROBLEM, "smoothing")}
        options["min_variance"] = self.floor if self.floor > 1e-9 else None
        sizes = [int(options.pop("n"))]
        setup = Setup.of(self.model, options | {"dim": 1})
        (bound,) = (each for each in setup.bounds if each.name == self.name)
        return evaluate(bound, setup.problem, sizes)[0]

    def fitted_excess(self):
        """The excess risk of the minimiser over Q."""
        losses, kl = self._score(*self._members)
        return self._excess(losses, self._objectives(losses, kl).argmin(axis=1))

    def worst_excess(self):
        """The excess risk of the worst member of Q that does as well as N(ŵ, εI)."""
        return self._worst(*self._score(*self._members))

    def worst_mixture_excess(self):
        """The same among the even mixtures of two members, with their true KL."""
        members = np.stack(self._members)
        members = members[:, np.r_[0 : members.shape[1] - 1 : 37, -1]]
        means, variances = members[:, np.stack(np.triu_indices(members.shape[1]))]
        losses, _ = self._score(means, variances)
        points = means[..., None] + np.sqrt(variances)[..., None] * _NODES
        density = _density(points, means[:, None, :, None], variances[:, None, :, None])
        log_ratio = np.log(density.mean(axis=0)) - _log_density(points, 0, self.prior_variance)
        return self._worst(losses.mean(axis=1), (log_ratio @ _WEIGHTS).mean(axis=0))

    def _loss(self, margin):
        if self.model == "square":
            return expit(-margin) ** 2 / 2
        return -np.log((1 - self.smoothing) * expit(margin) + self.smoothing)

    def _risk(self, losses):
        return self.chance * losses[0] + (1 - self.chance) * losses[1]

    @cached_property
    def _best_point(self):
        points = np.linspace(-self.mean_norm, self.mean_norm, 2001)
        return points[self._risk([self._loss(points), self._loss(-points)]).argmin()]

    @cached_property
    def _members(self):
        """The means and variances of a grid in Q, with the comparator N(ŵ, εI) last."""
        floor = self.bound.constants["min_variance"]
        # A bound on the exact minimiser has no ε, and takes one near the variance of that fit.
        near = min(self.max_variance, 1 / (self.eta * self.n / 4 + 1 / self.prior_variance))
        epsilon = self.bound.constants.get("epsilon", max(near, floor))
        means, variances = np.meshgrid(
            np.linspace(-self.mean_norm, self.mean_norm, 61),
            np.geomspace(floor or epsilon / 10, self.max_variance, 12),
        )
        return np.append(means, self._best_point), np.append(variances, epsilon)

    def _score(self, means, variances):
        """Each member's Gibbs loss on the two labels, and its KL from the prior."""
        scores = means[..., None] + np.sqrt(variances)[..., None] * _NODES
        ratio = variances / self.prior_variance
        kl = (means**2 / self.prior_variance + ratio - 1 - np.log(ratio)) / 2
        return np.stack([self._loss(scores), self._loss(-scores)]) @ _WEIGHTS, kl

    def _objectives(self, losses, kl):
        ones = np.arange(self.n + 1)[:, None]
        return ones * losses[0] + (self.n - ones) * losses[1] + kl / self.eta

    def _worst(self, losses, kl):
        objectives = self._objectives(losses, kl)
        allowed = objectives <= objectives[:, -1:]
        return self._excess(losses, np.where(allowed, self._risk(losses), -np.inf).argmax(axis=1))

    def _excess(self, losses, chosen):
        chances = binom.pmf(np.arange(self.n + 1), self.n, self.chance)
        best = self._risk([self._loss(self._best_point), self._loss(-self._best_point)])
        return chances @ self._risk(losses)[chosen] - best


def _log_density(x, mean, variance):
    return -((x - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2


def _density(x, mean, variance):
    return np.exp(_log_density(x, mean, variance))


def holds(excess, name, model, **variables):
    """The relation "this method of Line gives no more than the bound `name`"."""

    @lru_cache(maxsize=1)
    def line(*values):
        return Line(name=name, model=model, **dict(zip(variables, values, strict=True)))

    return at_most(
        numeric(lambda *values: excess(line(*values)), *variables.values()),
        numeric(lambda *values: line(*values).bound.value, *variables.values()),
    )
