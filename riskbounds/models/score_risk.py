"""The risk of a model whose loss depends on w only through a score aᵀw: linear or sparse GP."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.ball import on_axes
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.likelihood import Derivatives, Likelihood
from riskbounds.models.risk import SINGLE_TOLERANCE, Expansion, Risk, Sketch
from riskbounds.models.rows import Rows
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.first_order import Moments

# Rows at a time: few enough to stay in cache, and enough to hide Python's overhead.
_BLOCK_ROWS = 50_000
_BLOCK_ENTRIES = 2**21
# Up to this many, dot products beat BLAS's matrix product, which first repacks its operands.
_FEW_FEATURES = 8
_BAND = 40
# A sample with so many times fewer draws than there are rows lists its draws.
_SPARSE = 20
_AFFORDABLE_SPREAD = 4000
# Past this, a Hessian's rounding in float32 can outweigh the prior.
_LARGEST_SINGLE_FEATURE = 30
_TRIAL_SCORES = np.outer([-1, 1], np.geomspace(1e-9, 1e8, 130)).reshape(-1, 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoreRisk(Risk):
    """Time is O(rows·M²) and working memory is a block's, whatever the number of rows.

    `features` has shape (replicates, M, rows); `targets` and `latent_variance`, the variance of f
    given w, have shape (replicates, rows). Replicates that share their rows give one of each.
    """

    likelihood: Likelihood
    features: Array
    targets: Array
    latent_variance: Array | None = None

    @property
    def dim(self) -> int:
        return int(self.features.shape[1])

    def __getitem__(self, replicates: Array) -> Self:
        return self._part(replicates, slice(None))

    @property
    def shares_rows(self) -> bool:
        return len(self.features) == len(self.targets) == 1

    @property
    def looks_convex(self) -> bool:
        if self.criterion.pools_weights:
            return False
        # Averaging exp(−ℓ) over the latent level keeps ℓ convex (Prékopa), so ℓ itself decides.
        ends = np.array([self.targets.min(), self.targets.max()], dtype=float)
        scores = np.sort(np.concatenate([_TRIAL_SCORES + ends, np.tile(_TRIAL_SCORES, 2)]), axis=0)
        with np.errstate(all="ignore"):
            _, slope, curvature = self.likelihood.loss(scores, ends)
            # A concave kink shows only in the slopes, and so does a very wide loss.
            falls = np.diff(slope, axis=0) < -1e-6 * np.abs(slope[1:]) - 1e-14
        return not (np.any(curvature < -1e-14) or falls.any())

    @property
    def has_kinks(self) -> bool:
        return self.likelihood.switches is not None

    def affordable(self, q: Gaussians) -> Array:
        # Quadrature's nodes grow with a score's deviation, in units of the loss's resolution.
        widest = max(1.5, _AFFORDABLE_SPREAD / self.weights.shape[1]) * self.likelihood.resolution
        return np.asarray(self.score_moments(q)[1].max(axis=1) <= widest**2)

    def interpolants(self, count: int, rng: "np.random.Generator") -> Array:
        if self.likelihood.binary:
            return super().interpolants(count, rng)
        rows = self.weights.shape[1]
        count = min(count, _BLOCK_ENTRIES // self.dim**2)
        subsets = _subsets(rows, min(self.dim, rows), count, rng)
        inputs = self.features[0].T[subsets]
        gram = inputs @ inputs.mT
        ridge = 1e-12 * np.trace(gram, axis1=1, axis2=2) + 1e-100
        gram += ridge[:, None, None] * np.eye(subsets.shape[1])
        loads = np.linalg.solve(gram, self.targets[0][subsets, None])
        return np.asarray((inputs.mT @ loads)[:, :, 0])

    def observed(self, replicate: int) -> Rows:
        one = self[np.array([replicate])]
        return Rows(one.features[0].T, one.targets[0], one.weights[0])

    def least_value(self) -> float:
        return float(self.likelihood.least_loss(self.targets[0]) @ self.weights[0])

    def onto_rows(self, means: Array, most: int) -> Array:
        if self.likelihood.binary:
            return super().onto_rows(means, most)
        heaviest = np.argsort(-self.weights.sum(axis=0))[:most]
        features, targets = self.features[:, :, heaviest], self.targets[:, heaviest]
        misses = (targets - (means[:, None] @ features)[:, 0]) / (_squared_norms(features) + 1e-100)
        return np.asarray(np.moveaxis(means[:, :, None] + features * misses[:, None], -1, 0))

    def principal_axes(self) -> tuple[Array, Array]:
        return np.linalg.eigh(self._gram(np.ones(1)))

    def pilot(self) -> Self:
        rows = self._single or self
        return replace(rows, likelihood=self.likelihood.pilot(), criterion=self.criterion.gibbs)

    def sketches(self) -> Sequence[Sketch]:
        # One more step, which is taken unchecked, typically gains three digits on this gap.
        return [Sketch(self._single, 3e-5)] if self._single else []

    def mixed(self, losses: Array, weights: Array) -> Array:
        return self.likelihood.mixed(losses, weights)

    def resampled(self, n: int, generators: "Sequence[np.random.Generator]") -> Self:
        few = n < self.weights.shape[1]
        return self.picked(n, generators) if few else super().resampled(n, generators)

    def picked(self, n: int, generators: "Sequence[np.random.Generator]") -> Self:
        """Like `resampled`, with a row for each draw."""
        rows = self.weights.shape[1]
        return self._at(np.array([rng.choice(rows, n, p=self.weights[0]) for rng in generators]))

    def counted(self, counts: Array) -> Self:
        if _SPARSE * counts[0].sum() >= counts.shape[1]:
            return super().counted(counts)
        return self._at(np.array([np.repeat(np.arange(len(each)), each) for each in counts]))

    def _at(self, picks: Array) -> Self:
        return replace(
            self,
            weights=np.ones(picks.shape),
            features=np.ascontiguousarray(self.features[0][:, picks].transpose(1, 0, 2)),
            targets=self.targets[0][picks],
            latent_variance=None
            if self.latent_variance is None
            else self.latent_variance[0][picks],
        )

    def row_losses(self, q: Gaussians) -> Array:
        losses = np.empty((len(q), self.weights.shape[1]))
        for replicates, rows, part in self._blocks(len(q)):
            moments = part.score_moments(q[replicates])
            losses[replicates, rows] = part.row_derivatives(*moments, wanted=False)[0]
        return losses

    def gibbs_and_bayes(self, q: Gaussians) -> Array:
        values = np.zeros((2, len(q)))
        for replicates, _, part in self._blocks(len(q)):
            # In many dimensions the moments are most of the cost, so the two share them.
            moments = part.score_moments(q[replicates])
            for value, rows in zip(values, (part, part.under(Criterion.DIRECT)), strict=True):
                losses = rows.row_derivatives(*moments, wanted=False)[0]
                value[replicates] += np.vecdot(losses, part.weights)
        return values

    def expand(self, q: Gaussians) -> Expansion:
        value, gradient = np.zeros(len(q)), np.zeros(q.mean.shape)
        hessian, spread_gradient = np.zeros(q.axes.shape), np.zeros(q.axes.shape)
        for replicates, _, part in self._blocks(len(q)):
            moments = part.score_moments(q[replicates])
            loss, slope, curvature, *in_variance = part.row_derivatives(*moments)
            value[replicates] += np.vecdot(loss, part.weights)
            gradient[replicates] += (part.features @ (slope * part.weights)[:, :, None])[:, :, 0]
            gram = part._gram(curvature)
            hessian[replicates] += gram
            # Price's theorem: a Gibbs loss's slope in the variance is half its curvature.
            spread_gradient[replicates] += part._gram(*in_variance) if in_variance else gram / 2
        return Expansion(value, gradient, hessian, spread_gradient)

    def expand_on(self, axes: Array, q: Gaussians) -> Expansion:
        turned = Gaussians(on_axes(q.mean, axes), q.variances, axes.mT @ q.axes)
        return replace(self, features=axes.mT @ self.features).expand(turned)

    def top_curvature(self, points: Array) -> float:
        q, largest = Gaussians.points(points), -np.inf
        for replicates, _, part in self._blocks(len(q)):
            curvature = part.row_derivatives(*part.score_moments(q[replicates]))[2]
            largest = max(largest, np.max(curvature * np.sum(part.features**2, axis=1)))
        return float(largest)

    def moments(self, point: Array) -> Moments:
        scores = self.score_moments(Gaussians.points(point[None]))
        _, slope, curvature, *_ = self.row_derivatives(*scores)
        gradient = self.features[0] @ (slope * self.weights)[0]
        grams = (self._gram(factor)[0] for factor in (curvature, slope * slope, np.ones(1)))
        return Moments(point, gradient, *grams)

    def score_moments(self, q: Gaussians) -> tuple[Array, Array]:
        """The mean and variance of each row's score under q. At points the variance is a lone 0."""
        kind = self.features.dtype
        mean = (q.mean[:, None, :].astype(kind) @ self.features)[:, 0]
        if q.are_points:
            return mean, np.zeros(())
        if np.all(q.variances == q.variances[:, :1]):
            return mean, q.variances[:, :1].astype(kind) * _squared_norms(self.features)
        root = q.axes.mT * np.sqrt(q.variances)[:, :, None]
        if self.dim <= 2 * _BAND or self.features.shape[2] < 10 * self.dim:
            return mean, _squared_norms(root.astype(kind) @ self.features)
        # On so many rows a triangular root repays its cost, as each band of it skips its zeros.
        root = np.asarray(np.linalg.qr(root, mode="r"), kind)
        bands = (
            root[:, first : first + _BAND, first:] @ self.features[:, first:]
            for first in range(0, self.dim, _BAND)
        )
        return mean, np.asarray(sum(map(_squared_norms, bands)))

    def row_derivatives(self, mean: Array, variance: Array, *, wanted: bool = True) -> Derivatives:
        """Loss, slope and curvature in the mean; then the slope in the variance, unless Gibbs.

        If the derivatives are not `wanted`, the loss may come alone.
        """
        latent, likelihood, at_points = self.latent_variance, self.likelihood, variance.ndim == 0
        total = variance if latent is None else variance + latent
        if latent is None and at_points:
            return likelihood.loss(mean, self.targets)
        if self.criterion.pools_weights:
            loss, slope, curvature = likelihood.bayes(mean, total, self.targets)
            if not wanted:
                return (loss,)
            return loss, slope, curvature, likelihood.bayes_spread(loss, slope, curvature)
        if not self.criterion.pools_latent:
            variance, latent = total, None
        elif latent is not None and at_points:
            return likelihood.bayes(mean, latent, self.targets)
        arguments = (mean, variance, latent, self.targets, self.tolerance)
        return likelihood.collapsed(*arguments, derivatives=wanted)

    @cached_property
    def _single(self) -> Self | None:
        """These rows in float32, whose exp and log are several times quicker."""
        plain = self.latent_variance is None and not self.criterion.pools_weights
        if not (plain and self.likelihood.single_precision):
            return None
        with np.errstate(over="ignore"):
            features = self.features.astype(np.float32)
        if max(features.max(), -features.min()) > _LARGEST_SINGLE_FEATURE:
            return None
        weights, targets = self.weights.astype(np.float32), self.targets.astype(np.float32)
        return replace(
            self, weights=weights, features=features, targets=targets, tolerance=SINGLE_TOLERANCE
        )

    def _gram(self, factors: Array) -> Array:
        loads = (factors * self.weights)[:, None, :]
        if self.dim > _BAND and loads.min() >= 0:
            # BLAS multiplies a matrix by its own transpose in half the operations.
            halves = self.features * np.sqrt(loads)
            return np.asarray(halves @ halves.mT)
        scaled = self.features * loads
        if self.dim <= _FEW_FEATURES:
            return np.asarray(np.vecdot(scaled[:, :, None], self.features[:, None]))
        return np.asarray(scaled @ self.features.mT)

    def _blocks(self, count: int) -> Iterator[tuple[slice, slice, Self]]:
        size = min(_BLOCK_ROWS, _BLOCK_ENTRIES // self.dim)
        total = self.weights.shape[1]
        if count * total <= size:
            yield slice(None), slice(None), self
            return
        together = max(1, size // total)
        for first in range(0, count, together):
            for start in range(0, total, size):
                replicates, rows = slice(first, first + together), slice(start, start + size)
                yield replicates, rows, self._part(replicates, rows)

    def _part(self, replicates: Array | slice, rows: slice) -> Self:
        def cut(array: Array) -> Array:
            return (array if len(array) == 1 else array[replicates])[..., rows]

        return replace(
            self,
            weights=cut(self.weights),
            features=cut(self.features),
            targets=cut(self.targets),
            latent_variance=None if self.latent_variance is None else cut(self.latent_variance),
        )


def _squared_norms(columns: Array) -> Array:
    return np.asarray(np.einsum("rmn,rmn->rn", columns, columns))


def _subsets(rows: int, size: int, count: int, rng: "np.random.Generator") -> Array:
    """Up to `count` different sets of at most `size` rows. A smaller set repeats a row."""
    if math.comb(rows + size - 1, size) <= count:
        subsets = np.array(list(itertools.combinations_with_replacement(range(rows), size)))
    else:
        subsets = rng.integers(rows, size=(count, size))
        if rows < size**2:
            # Draws this few would nearly always repeat a row.
            subsets[::2] = rng.random((len(subsets[::2]), rows)).argsort(axis=1)[:, :size]
    keys = np.sort(subsets, axis=1) @ rng.random(size)
    return subsets[np.unique(keys, return_index=True)[1]]


@dataclass(frozen=True, kw_only=True, eq=False)
class SurrogateRisk(ScoreRisk):
    """Theorem 14's convex loss: (25), with its logarithm replaced by the tangent at σ_Y²."""

    noise: float

    @classmethod
    def of(cls, risk: ScoreRisk, noise: float) -> Self:
        return cls(**{field.name: getattr(risk, field.name) for field in fields(risk)}, noise=noise)

    def row_derivatives(self, mean: Array, variance: Array, *, wanted: bool = True) -> Derivatives:
        if self.latent_variance is not None:
            variance = variance + self.latent_variance
        floor, residual = self.noise**2, mean - self.targets
        slope = residual / (floor + variance)
        loss = (np.log(2 * np.pi * floor) + variance / floor + residual * slope) / 2
        return loss, slope, 1 / (floor + variance), (1 / floor - slope * slope) / 2
