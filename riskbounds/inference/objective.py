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
# Beyond this ratio of curvatures, rounding leaves the least of them few correct digits.
_ILL_CONDITIONED = 1e11
_SMALL_SHARE = 1e-8
RELATIVE_ROUNDING = 1e-12


@dataclass(frozen=True)
class NewtonStep:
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

    def error(self, value: Array) -> Array:
        """About how far off these values of the objective may be."""
        quadrature = 10 * self.risk.tolerance * self.risk.weights.sum(axis=1)
        return np.asarray(quadrature + RELATIVE_ROUNDING * np.abs(value))

    def least_gap(self, q: Gaussians, at_q: Expansion) -> Array:
        """The gap that rounding the mean and the gradient can leave, even at the optimum."""
        stiffness = np.vecdot(np.abs(np.einsum("rii->ri", at_q.mean_hessian)), q.mean**2)
        pressure = np.abs(np.vecdot(at_q.mean_gradient, q.mean))
        rounding = 8 * float(np.finfo(self.risk.weights.dtype).eps)
        return np.asarray(rounding**2 * (stiffness + pressure + np.abs(at_q.value)))

    def expand(self, q: Gaussians) -> Expansion:
        """The objective's value and derivatives; that in V leaves out the entropy's −V⁻¹/(2η)."""
        loss, precision = self.risk.expand(q), self.prior.precision / self.eta
        return Expansion(
            loss.value + q.kl(self.prior) / self.eta,
            loss.mean_gradient + (q.mean - self.prior.full_mean) @ precision,
            loss.mean_hessian + precision,
            loss.covariance_gradient + precision / 2,
        )

    def step(self, q: Gaussians, at_q: Expansion) -> NewtonStep:
        """A Newton step in m and a natural-gradient step in V, each solved exactly within Q."""
        if self.family.is_full:
            halves, axes = self._spectrum(q, at_q, in_mean=False)
        else:
            # Among covariances of one structure, only that part of the gradient tells them apart.
            halves, axes = np.linalg.eigh(self.family.restrict(at_q.covariance_gradient.copy()))
        # A Gibbs loss's Hessian in m is twice its gradient in V (Price's theorem).
        same = self.family.is_full and not self.risk.criterion.pools_weights
        spectrum = (2 * halves, axes) if same else self._spectrum(q, at_q, in_mean=True)
        mean, gap = self._newton(q.mean, at_q.mean_gradient, *spectrum)
        precisions = 2 * self.eta * halves

        # With the loss linear in V, the best V shares the precision's axes (von Neumann).
        widest = np.maximum(q.variances.max(axis=1, keepdims=True), 1 / self.prior_curvature)
        variances = 1 / np.maximum(precisions, 1 / (_MOST_WIDENING * widest))
        variances = np.clip(variances, self.family.min_variance, self.family.max_variance)
        if not q.are_points:
            current = q.variances_on(axes)
            saved = precisions * (current - variances) - np.log(q.variances) + np.log(variances)
            gap = gap + saved.sum(axis=1) / (2 * self.eta)
        return NewtonStep(Gaussians(mean, variances, axes), np.maximum(gap, 0))

    @property
    def prior_curvature(self) -> float:
        """1/s_max: the least curvature of the KL in m."""
        return 1 / self.prior.largest_variance

    def _newton(
        self, mean: Array, gradient: Array, curvatures: Array, axes: Array
    ) -> tuple[Array, Array]:
        # Made positive, so that the step descends where the loss is not convex.
        curvatures = np.maximum(np.abs(curvatures), self.prior_curvature / (10 * self.eta))
        radius = self.family.mean_norm
        there, gap = newton_in_ball(mean, on_axes(gradient, axes), curvatures, axes, radius)
        return within_ball(there, radius), gap

    def _spectrum(self, q: Gaussians, at_q: Expansion, *, in_mean: bool) -> tuple[Array, Array]:
        """The eigenvalues and axes of the Hessian in m, or else of the gradient in V.

        Rounding loses the small eigenvalues of an ill-conditioned matrix, but not the space that
        their axes span. So the matrix is formed again on that space alone.
        """
        values, axes = np.linalg.eigh(at_q.mean_hessian if in_mean else at_q.covariance_gradient)
        sizes = np.maximum(np.abs(values), self.prior_curvature / self.eta)
        if sizes.max() <= _ILL_CONDITIONED * sizes.min():
            return values, axes
        shares = sizes / sizes.max(axis=1, keepdims=True)
        if len(stiff := np.flatnonzero(shares.min(axis=1) < 1 / _ILL_CONDITIONED)):
            basis, small = axes[stiff], shares[stiff] < _SMALL_SHARE
            loss = self.risk[stiff].expand_on(basis, q[stiff]).finite()
            prior = basis.mT @ self.prior.precision @ basis / self.eta
            again = loss.mean_hessian + prior if in_mean else loss.covariance_gradient + prior / 2
            kept = (small[:, :, None] & small[:, None]) | np.eye(small.shape[1], dtype=bool)
            values[stiff], turn = np.linalg.eigh(again * kept)
            axes[stiff] = basis @ turn
        return values, axes
