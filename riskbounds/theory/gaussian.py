"""Gaussians given by numbers: the prior, and the KL between two of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS
from riskbounds.core.validation import Array
from riskbounds.theory.divergence import Spectrum, kl_divergence

MAX_SPECTRUM = 10**5
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Prior:
    """N(μ, Σ), stored no larger than it was given, so that an isotropic prior has any dimension."""

    dim: int
    mean: Array
    variance: Array

    @classmethod
    def of(cls, dim: int, *, mean: Any = 0.0, variance: Any = 1.0) -> Self:
        """The mean is a number or a vector; the variance a number, a diagonal or a matrix."""
        prior = cls(
            validation.integer("dim", dim),
            _sized("prior_mean", mean, dim, ndim=(0, 1)),
            _sized("prior_variance", variance, dim, ndim=(0, 1, 2)),
        )
        _require_symmetric("prior_variance", prior.variance)
        eigenvalues, _, error = prior._eigenvalues
        if eigenvalues[0] <= 2 * error:
            wanted = "positive definite" if prior.variance.ndim == 2 else "positive"
            raise InputError(
                f"`prior_variance` must be {wanted}, but its least eigenvalue is "
                f"{eigenvalues[0]:.3g}{' to within rounding' if eigenvalues[0] > 0 else ''}."
            )
        return prior

    @cached_property
    def full_mean(self) -> Array:
        return np.broadcast_to(self.mean, self.dim).copy()

    @cached_property
    def covariance(self) -> Array:
        return self.variance if self.variance.ndim == 2 else self.variance * np.eye(self.dim)

    @cached_property
    def precision(self) -> Array:
        return np.linalg.inv(self.covariance)

    @cached_property
    def log_determinant(self) -> float:
        eigenvalues, counts, _ = self._eigenvalues
        return float(counts @ np.log(eigenvalues))

    @property
    def largest_variance(self) -> float:
        return float(self._eigenvalues[0][-1])

    def mean_norm(self, ops: Arithmetic[Value]) -> Value:
        """‖μ‖."""
        values, counts = _distinct(self.mean, self.dim)
        pairs = zip(values.tolist(), counts.tolist(), strict=True)
        return ops.sqrt(ops.sum(count * ops.square(ops.number(value)) for value, count in pairs))

    def spectrum(self, ops: Arithmetic[Value]) -> Spectrum[Value]:
        """Σ's eigenvalues and their multiplicities. Balls include the eigensolver's error."""
        values, counts, error = self._eigenvalues
        validation.within_limit("The number of distinct prior variances", len(values), MAX_SPECTRUM)
        return [
            (ops.between(value - error, value + error), ops.number(count))
            for value, count in zip(values.tolist(), counts.tolist(), strict=True)
        ]

    @cached_property
    def _eigenvalues(self) -> tuple[Array, Array, float]:
        """Ascending values, multiplicities, and a bound on the values' error."""
        if self.variance.ndim < 2:
            return (*_distinct(self.variance, self.dim), 0.0)
        diagonal = np.diag(self.variance)
        if np.array_equal(self.variance, np.diag(diagonal)):
            return (*_distinct(diagonal, self.dim), 0.0)
        values, axes = np.linalg.eigh(self.variance)
        # Weyl's and Ostrowski's inequalities, with room for the rounding of the residuals.
        residual = np.linalg.norm(self.variance - (axes * values) @ axes.T)
        skew = np.linalg.norm(axes.T @ axes - np.eye(self.dim))
        rounding = 2 * self.dim * (self.dim + 2) * _EPSILON
        error = 2 * (residual + (skew + rounding) * np.abs(values).max())
        return values, np.ones(self.dim, dtype=int), float(error)


def gaussian_kl(mean: Any, cov: Any, prior_mean: Any, prior_cov: Any) -> float:
    """KL(N(mean, cov) ‖ N(prior_mean, prior_cov)), by equation (17).

    Parameters
    ----------
    mean, prior_mean : float or array_like
        The means: vectors, or one number for all coordinates.
    cov, prior_cov : float or array_like
        The covariances: matrices, diagonals, or one variance for all coordinates. `prior_cov` must
        be positive definite.

    Returns
    -------
    float
        The KL, in nats. It is infinite if `cov` is singular.

    Examples
    --------
    >>> import riskbounds
    >>> riskbounds.gaussian_kl([1, 1], 1, 0, 1)
    1.0
    """
    given = {"mean": mean, "cov": cov, "prior_mean": prior_mean, "prior_cov": prior_cov}
    axes = {name: (0, 1) if name.endswith("mean") else (0, 1, 2) for name in given}
    arrays = {name: validation.array(name, given[name], ndim=axes[name]) for name in given}
    dim = next((len(value) for value in arrays.values() if value.ndim), 1)
    mean, cov, prior_mean, prior_cov = (
        _sized(name, value, dim, ndim=axes[name]) for name, value in arrays.items()
    )
    shift = np.broadcast_to(mean - prior_mean, dim)
    prior_root = _root("prior_cov", prior_cov, dim)
    if prior_root is None:
        raise InputError("`prior_cov` must be positive definite, but it is singular.")
    root = _root("cov", cov, dim)
    if root is None:
        return math.inf
    if root.ndim == prior_root.ndim == 1:
        whitened, ratios, off_diagonal = shift / prior_root, (root / prior_root) ** 2, 0.0
    else:
        root, prior_root = (r if r.ndim == 2 else np.diag(r) for r in (root, prior_root))
        # The triangular factor gives the trace and determinant of Σ⁻¹V without small eigenvalues.
        factor, whitened = np.linalg.solve(prior_root, root), np.linalg.solve(prior_root, shift)
        ratios = (np.diag(root) / np.diag(prior_root)) ** 2
        off_diagonal = float(np.sum(np.tril(factor, -1) ** 2))
    spectrum = np.transpose(_distinct(ratios, dim)).tolist()
    return float(kl_divergence(FLOATS, whitened @ whitened + off_diagonal, spectrum))


def _root(name: str, covariance: Array, dim: int) -> Array | None:
    """The Cholesky factor, or only its diagonal if that is all of it; None if it is singular."""
    _require_symmetric(name, covariance)
    if covariance.ndim == 2:
        try:
            return np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            least = np.linalg.eigvalsh(covariance)[0]
            rounding = dim * _EPSILON * np.abs(covariance).max()
    else:
        least, rounding = covariance.min(), 0.0
        if least > 0:
            return np.broadcast_to(np.sqrt(covariance), dim)
    if least < -rounding:
        raise InputError(f"`{name}` is not positive definite: it has the eigenvalue {least:.3g}.")
    return None


def _sized(name: str, value: Any, dim: int, *, ndim: tuple[int, ...]) -> Array:
    result = validation.array(name, value, ndim=ndim)
    if any(length != dim for length in result.shape):
        raise InputError(f"`{name}` has shape {result.shape}, but the dimension is {dim}.")
    return result


def _require_symmetric(name: str, matrix: Array) -> None:
    if matrix.ndim == 2 and np.abs(matrix - matrix.T).max() > 1e-10 * np.abs(matrix).max():
        raise InputError(f"`{name}` must be a symmetric matrix, but it differs from its transpose.")


def _distinct(values: Array, dim: int) -> tuple[Array, Array]:
    """Sorted distinct values and their counts; a lone number stands for all `dim` of them."""
    if values.ndim == 0:
        return values[None], np.array([dim])
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, counts
