"""Batches of weighted atoms x = mean + scale·ε, where the noise ε has mean 0 and variance 1."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.boosting.kinds import AtomKind

_CHUNK_NUMBERS = 2**18


@dataclass(frozen=True)
class Evaluation:
    """A function's values at some points, and its gradients there if they are wanted."""

    values: Array
    gradients: Array | None = None

    def __sub__(self, other: Self) -> "Evaluation":
        if self.gradients is None or other.gradients is None:
            return Evaluation(self.values - other.values)
        return Evaluation(self.values - other.values, self.gradients - other.gradients)

    def __truediv__(self, divisor: float) -> "Evaluation":
        gradients = None if self.gradients is None else self.gradients / divisor
        return Evaluation(self.values / divisor, gradients)


@dataclass(frozen=True, eq=False)
class Atoms:
    """k atoms. `scales` is (k, dim, dim) if they are `correlated`, and otherwise (k, dim).

    Vectors that belong to the atoms have shape (k, n, dim), or (n, dim) if all share them.
    """

    kind: AtomKind
    means: Array
    scales: Array
    weights: Array

    @classmethod
    def spherical(cls, kind: AtomKind, means: Array, scale: Array | float) -> Self:
        """Equal weights, and the same standard deviations for all."""
        count, dim = means.shape
        deviations = np.broadcast_to(scale, means.shape)
        scales = deviations[:, None] * np.eye(dim) if kind.correlated else deviations.copy()
        return cls(kind, means, scales, np.full(count, 1 / count))

    def __len__(self) -> int:
        return len(self.means)

    def __getitem__(self, chosen: Array | slice | list[int]) -> Self:
        return type(self)(self.kind, self.means[chosen], self.scales[chosen], self.weights[chosen])

    def joined(self, other: Self) -> Self:
        pairs = (self.means, other.means), (self.scales, other.scales)
        weights = np.concatenate([self.weights, other.weights])
        means, scales = map(np.concatenate, pairs)
        return type(self)(self.kind, means, scales, weights)

    def weighted(self, weights: Array) -> Self:
        return replace(self, weights=weights / weights.sum())

    @property
    def dim(self) -> int:
        return int(self.means.shape[1])

    @property
    def correlated(self) -> bool:
        return self.kind.correlated

    @property
    def deviations(self) -> Array:
        """Each coordinate's standard deviation."""
        return np.linalg.norm(self.scales, axis=2) if self.correlated else self.scales

    def stretch(self, vectors: Array) -> Array:
        """Steps in the noise, as steps in x."""
        return self._times(vectors, self.scales.mT if self.correlated else self.scales)

    def shrink(self, vectors: Array) -> Array:
        """Steps in x, as steps in the noise."""
        return self._times(vectors, self._inverses.mT if self.correlated else self._inverses)

    def pull_back(self, gradients: Array) -> Array:
        """Gradients in x, as gradients in the noise."""
        return self._times(gradients, self.scales)

    def place(self, noise: Array) -> Array:
        return self.means[:, None] + self.stretch(noise)

    def noise(self, pairs: int, rng: np.random.Generator) -> Array:
        """An antithetic Latin hypercube: means over it are unbiased, and vary little."""
        cells = rng.permuted(np.broadcast_to(np.arange(pairs), (self.dim, pairs)), axis=1).T
        half = self.quantiles((cells + rng.random(cells.shape)) / pairs)
        return np.concatenate([half, -half])

    def quantiles(self, levels: Array) -> Array:
        return self.kind.noise.quantiles(np.clip(levels, 2.0**-53, 1 - 2.0**-53))

    def each(self, noise: Array, *, gradients: bool = False) -> Evaluation:
        """Each atom's own log density, at the points that `noise` stands for."""
        law = self.kind.noise
        slopes = self._times(-law.score(noise), self._inverses) if gradients else None
        return Evaluation(-law.energy(noise) - self._log_volumes[:, None], slopes)

    def table(self, points: Array) -> Array:
        """The log density of every atom at every point, of shape (k, n)."""
        return np.hstack([self._at(chunk, False).values for chunk in self._chunks(points)])

    def mixed(self, points: Array, *, gradients: bool = False) -> Evaluation:
        """The exact log density of the mixture, at points of any leading shape."""
        with np.errstate(divide="ignore"):
            log_weights = np.log(self.weights)[:, None]
        parts = [blend(self._at(chunk, gradients), log_weights) for chunk in self._chunks(points)]
        values = np.concatenate([part.values for part in parts]).reshape(points.shape[:-1])
        slopes = [part.gradients for part in parts if part.gradients is not None]
        return Evaluation(values, np.concatenate(slopes).reshape(points.shape) if slopes else None)

    def _at(self, points: Array, gradients: bool) -> Evaluation:
        return self.each(self.shrink(points - self.means[:, None]), gradients=gradients)

    def _chunks(self, points: Array) -> list[Array]:
        """Few points at a time, so that memory stays linear in dimension × atoms."""
        rows, size = points.reshape(-1, self.dim), max(1, _CHUNK_NUMBERS // self.means.size)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _times(self, vectors: Array, factors: Array) -> Array:
        if self.correlated:
            return np.asarray(vectors @ factors)
        return np.asarray(vectors * factors[:, None])

    @cached_property
    def _inverses(self) -> Array:
        return np.linalg.inv(self.scales) if self.correlated else 1 / self.scales

    @cached_property
    def _log_volumes(self) -> Array:
        volumes = (
            np.linalg.slogdet(self.scales)[1] if self.correlated else np.log(self.scales).sum(1)
        )
        return np.asarray(volumes)


def blend(parts: Evaluation, log_weights: Array) -> Evaluation:
    """log Σ weight·exp(part), along the first axis."""
    terms = parts.values + log_weights
    peak = terms.max(axis=0)
    shares = np.exp(terms - peak)
    total = shares.sum(axis=0)
    if parts.gradients is None:
        return Evaluation(peak + np.log(total))
    gradients = np.einsum("k...,k...i->...i", shares / total, parts.gradients)
    return Evaluation(peak + np.log(total), gradients)
