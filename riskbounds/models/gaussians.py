"""A batch of Gaussians, held by the eigenvalues and eigenvectors of their covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior


@dataclass(frozen=True, eq=False)
class Gaussians:
    """N(mean, axes·diag(variances)·axesᵀ) for each replicate, along the first axis.

    In this form Q's constraints are clips, and tiny variances keep their relative accuracy.
    """

    mean: Array
    variances: Array
    axes: Array

    @classmethod
    def of(cls, mean: Array, covariance: Array) -> Self:
        variances, axes = np.linalg.eigh(covariance)
        return cls(mean, np.maximum(variances, 0), axes)

    @classmethod
    def isotropic(cls, mean: Array, variance: float) -> Self:
        axes = np.broadcast_to(np.eye(mean.shape[1]), (*mean.shape, mean.shape[1]))
        return cls(mean, np.full(mean.shape, float(variance)), axes)

    @classmethod
    def points(cls, mean: Array) -> Self:
        """Point masses, for which a loss of q is the loss of a weight vector."""
        return cls.isotropic(mean, 0.0)

    @classmethod
    def like_prior(cls, prior: Prior, count: int) -> Self:
        return cls.of(prior.full_mean[None], prior.covariance[None])[np.zeros(count, dtype=int)]

    @classmethod
    def joined(cls, batches: "Sequence[Gaussians]") -> Self:
        parts = zip(*((q.mean, q.variances, q.axes) for q in batches), strict=True)
        return cls(*map(np.concatenate, parts))

    def __len__(self) -> int:
        return len(self.mean)

    def __getitem__(self, replicates: Array | slice) -> Self:
        return type(self)(self.mean[replicates], self.variances[replicates], self.axes[replicates])

    def replaced(self, replicates: Array, others: "Gaussians") -> Self:
        """These, but with `others` at these indices. Neither is changed."""
        if not len(replicates):
            return self
        if len(replicates) == len(self) and np.all(replicates == np.arange(len(self))):
            return type(self)(others.mean, others.variances, others.axes)
        copy = type(self)(self.mean.copy(), self.variances.copy(), self.axes.copy())
        copy.mean[replicates], copy.axes[replicates] = others.mean, others.axes
        copy.variances[replicates] = others.variances
        return copy

    @cached_property
    def are_points(self) -> bool:
        return not self.variances.any()

    @cached_property
    def covariance(self) -> Array:
        return self.spectral(self.variances)

    def spectral(self, eigenvalues: Array) -> Array:
        """The matrices with these eigenvalues on the covariances' axes."""
        return np.asarray((self.axes * eigenvalues[:, None, :]) @ self.axes.mT)

    def variances_on(self, axes: Array) -> Array:
        """Each one's variances along the columns of its own matrix."""
        return np.asarray(((axes.mT @ self.axes) ** 2 @ self.variances[:, :, None])[:, :, 0])

    def projected(self, family: Family) -> Self:
        """The nearest members of Q."""
        q = self if family.is_full else self.of(self.mean, family.restrict(self.covariance.copy()))
        # A function of the eigenvalues is a polynomial in V, so it keeps V's structure.
        variances = np.clip(q.variances, family.min_variance, family.max_variance)
        return type(self)(within_ball(q.mean, family.mean_norm), variances, q.axes)

    def reflected(self, normals: Array) -> Self:
        """Each one's mirror image in the plane through 0 with its own unit normal."""
        mean = self.mean - 2 * np.vecdot(self.mean, normals)[:, None] * normals
        if self.are_points:
            return type(self)(mean, self.variances, self.axes)
        axes = self.axes - 2 * normals[:, :, None] * (normals[:, None] @ self.axes)
        return type(self)(mean, self.variances, axes)

    def separation(self, others: "Gaussians") -> Array:
        """Twice the KL from each to its counterpart among `others`."""
        shift = np.einsum("ri,rij->rj", self.mean - others.mean, others.axes)
        spread = self.variances_on(others.axes)
        logs = np.log(others.variances / self.variances)
        return np.asarray(np.sum((shift**2 + spread) / others.variances - 1 + logs, axis=1))

    def kl(self, prior: Prior) -> Array:
        """KL(q ‖ prior) of each. For points it is infinite, and only the mean's part is given."""
        shift = self.mean - prior.full_mean
        distance = np.einsum("ri,ri->r", shift @ prior.precision, shift)
        if self.are_points:
            return np.asarray(distance / 2)
        if prior.variance.ndim == 2:
            along_axes = np.sum(prior.precision @ self.axes * self.axes, axis=1)
        else:
            along_axes = np.diag(prior.precision) @ self.axes**2
        spread = np.sum(along_axes * self.variances - 1 - np.log(self.variances), axis=1)
        return np.asarray((distance + spread + prior.log_determinant) / 2)


def within_ball(vectors: Array, radius: float) -> Array:
    """Each row, shortened if need be to the radius."""
    norms = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    factor = np.divide(radius, norms, out=np.ones_like(norms), where=norms > radius)
    return np.asarray(vectors * factor)


def on_sphere(count: int, dim: int, rng: "np.random.Generator") -> Array:
    """Uniform unit vectors, one a row."""
    vectors = rng.standard_normal((count, dim))
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors
