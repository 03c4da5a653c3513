"""The VI objective Σℓ + KL/η over Q, and the step that its local model proposes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.ball import newton_in_ball, on_axes
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.risk import Expansion, Risk
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior

# Where the loss curves downwards, one step may widen q by no more than this factor.
_MOST_WIDENING = 4.0


@dataclass(frozen=True)
class Step:
    """The minimiser over Q of the local model, and the decrease that the model predicts.

    `gap`, in nats, is zero just where the first-order (KKT) optimality conditions hold, and near
    a minimum it estimates the distance from it.
    """

    target: Gaussians
    gap: Array


@dataclass(frozen=True)
class Objective:
    """The objective of every replicate in `risk`. At points it is the penalised loss instead."""

    risk: Risk
    prior: Prior
    family: Family
    eta: float

    def __getitem__(self, replicates: Array) -> Self:
        return type(self)(self.risk[replicates], self.prior, self.family, self.eta)

    def value(self, q: Gaussians) -> Array:
        return self.risk.value(q) + q.kl(self.prior) / self.eta

    def expand(self, q: Gaussians) -> Expansion:
        """The objective's value and derivatives; that in V leaves out the entropy's −V⁻¹/(2η)."""
        loss, precision = self.risk.expand(q), self.prior.precision / self.eta
        return Expansion(
            loss.value + q.kl(self.prior) / self.eta,
            loss.mean_gradient + (q.mean - self.prior.full_mean) @ precision,
            loss.mean_hessian + precision,
            loss.covariance_gradient + precision / 2,
        )

    def step(self, q: Gaussians, at_q: Expansion) -> Step:
        """A Newton step in m and a natural-gradient step in V, each solved exactly within Q."""
        # Among covariances of one structure, only that part of the gradient tells them apart.
        precisions, axes = np.linalg.eigh(
            self.family.restrict(2 * self.eta * at_q.covariance_gradient)
        )
        if self.risk.criterion.pools_weights or not self.family.is_full:
            curvatures, directions = np.linalg.eigh(at_q.mean_hessian)
        else:
            curvatures, directions = precisions / self.eta, axes
        slope, radius = on_axes(at_q.mean_gradient, directions), self.family.mean_norm
        mean, gap = newton_in_ball(q.mean, slope, self.positive(curvatures), directions, radius)

        # With the loss linear in V, the best V shares the precision's axes (von Neumann).
        widest = np.maximum(q.variances.max(axis=1, keepdims=True), 1 / self.prior_curvature)
        variances = 1 / np.maximum(precisions, 1 / (_MOST_WIDENING * widest))
        variances = np.clip(variances, self.family.min_variance, self.family.max_variance)
        if not q.are_points:
            current = ((axes.mT @ q.axes) ** 2 @ q.variances[:, :, None])[:, :, 0]
            saved = precisions * (current - variances) - np.log(q.variances) + np.log(variances)
            gap = gap + saved.sum(axis=1) / (2 * self.eta)
        return Step(Gaussians(within_ball(mean, radius), variances, axes), np.maximum(gap, 0))

    @property
    def prior_curvature(self) -> float:
        """1/s_max: the least curvature of the KL in m."""
        return 1 / self.prior.largest_variance

    def positive(self, curvatures: Array) -> Array:
        """Curvatures made positive, so that a Newton step descends where the loss is not convex."""
        return np.asarray(np.maximum(np.abs(curvatures), self.prior_curvature / (10 * self.eta)))
