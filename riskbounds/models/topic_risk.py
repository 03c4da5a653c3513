"""The correlated topic model's losses (30)–(32), averaged over fixed draws from q."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import SINGLE_TOLERANCE, Expansion, Risk, Sketch


def sobol_draws(dim: int, at_least: int, rng: np.random.Generator) -> Array:
    """Scrambled Sobol points with the mean, covariance and odd moments of N(0, I) exactly.

    They integrate cubics without error, so their error vanishes quickly as q narrows.
    """
    from scipy.special import ndtri
    from scipy.stats import qmc

    power = math.ceil(math.log2(max(at_least, 16 * dim) / 2))
    half = ndtri(qmc.Sobol(dim, rng=rng).random_base2(power) + 2.0**-31)
    values, axes = np.linalg.eigh(half.T @ half / len(half))
    half = half @ (axes / np.sqrt(values)) @ axes.T
    return np.concatenate([half, -half])


def proportions(weights: Array) -> Array:
    """h(w): the softmax of the rows of w, with a last logit of 0."""
    logits = np.zeros((len(weights), weights.shape[1] + 1), np.result_type(weights, 1.0))
    logits[:, :-1] = weights
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(logits, out=logits)
    return np.asarray(logits / logits.sum(axis=1, keepdims=True))


@dataclass(frozen=True, kw_only=True, eq=False)
class TopicRisk(Risk):
    """A row is a word, and its weight is its count. `topics` has shape (K, words).

    q is represented by the points m + V^½·z for the fixed `draws` z, so the loss is a smooth,
    deterministic function of q, and `expand` gives that function's exact gradient.
    """

    topics: Array
    draws: Array

    @property
    def dim(self) -> int:
        return len(self.topics) - 1

    def __getitem__(self, replicates: Array) -> Self:
        return self if len(self) == 1 else replace(self, weights=self.weights[replicates])

    @property
    def shares_rows(self) -> bool:
        return True

    def sketches(self) -> Sequence[Sketch]:
        if not self.criterion.pools_latent:
            # Its loss is cheap anyway, and has local optima among which a sketch would stray.
            return []
        single = replace(
            self,
            weights=self.weights.astype(np.float32),
            topics=self.topics.astype(np.float32),
            draws=self.draws.astype(np.float32),
            tolerance=10 * SINGLE_TOLERANCE,
        )
        # The draws come in opposite pairs, and the first few Sobol points are themselves even.
        few = single.draws[: len(self.draws) // 8]
        coarse = replace(single, draws=np.concatenate([few, -few]))
        if self.criterion.pools_weights:
            return [Sketch(coarse.under(self.criterion.gibbs), 1.0)]
        return [Sketch(coarse, 1.0), Sketch(single, 1e-7)]

    def row_losses(self, q: Gaussians) -> Array:
        def losses(shares: Array) -> Array:
            if not self.criterion.pools_latent:
                return np.asarray(-shares.mean(axis=0) @ np.log(self.topics))
            if self.criterion.pools_weights:
                return np.asarray(-np.log(shares.mean(axis=0) @ self.topics))
            return np.asarray(-np.log(shares @ self.topics).mean(axis=0))

        if q.are_points:
            at_points, pooled = proportions(q.mean), self.criterion.pools_latent
            return -np.log(at_points @ self.topics) if pooled else -at_points @ np.log(self.topics)
        return np.array([losses(proportions(points)) for points in self._points(q)])

    def gradients(
        self, points: Array, counts: Array, pooled: Array | None = None
    ) -> tuple[float, Array]:
        """The summed loss when q is uniform on `points`, and each point's pull on its gradient.

        Under 2D, `pooled` is a better estimate of E h(w) than these points' own mean.
        """
        shares = proportions(points)
        if not self.criterion.pools_latent:
            costs = -np.log(self.topics) @ counts
            value = shares.mean(axis=0) @ costs
        else:
            if pooled is None:
                pooled = (
                    shares.mean(axis=0, keepdims=True) if self.criterion.pools_weights else shares
                )
            chances = pooled @ self.topics
            value = -np.mean(np.log(chances) @ counts)
            costs = np.divide(-counts, chances, out=chances) @ self.topics.T
        pulls = shares * costs
        pulls -= shares * pulls.sum(axis=1, keepdims=True)
        return float(value), pulls[:, :-1]

    def expand(self, q: Gaussians) -> Expansion:
        counts = np.broadcast_to(self.weights, (len(q), self.weights.shape[1]))
        if q.are_points:
            return self._expand_points(proportions(q.mean), counts)
        value, gradient = np.empty(len(q)), np.empty(q.mean.shape)
        in_root, pooling = np.zeros(q.axes.shape), np.zeros(q.axes.shape)
        for index, points in enumerate(self._points(q)):
            value[index], pulls = self.gradients(points, counts[index])
            gradient[index] = pulls.mean(axis=0)
            in_root[index] = pulls.T @ self.draws / len(pulls)
            if self.criterion.pools_weights:
                pooling[index] = self._pooling_hessian(proportions(points), counts[index])
        # From the gradient in V^½ to that in V: a Lyapunov equation, diagonal on V's axes.
        roots = np.sqrt(q.variances)
        on_axes = q.axes.mT @ (in_root + in_root.mT) @ q.axes / 2
        in_covariance = q.axes @ (on_axes / (roots[:, :, None] + roots[:, None, :])) @ q.axes.mT
        return Expansion(value, gradient, 2 * in_covariance + pooling, in_covariance)

    def top_curvature(self, points: Array) -> float:
        def covariance(shares: Array) -> Array:
            kept = shares[..., :-1]
            return np.asarray(kept[..., None] * (np.eye(self.dim) - kept[..., None, :]))

        def hessians(shares: Array) -> Array:
            if not self.criterion.pools_latent:
                costs = -np.log(self.topics.T)
                offsets = np.eye(self.dim + 1, self.dim) - shares[:-1]
                loads = shares * (costs - (costs @ shares)[:, None])
                return np.asarray(offsets.T @ (loads[:, :, None] * offsets))
            posterior = self.topics.T * shares
            posterior /= posterior.sum(axis=1, keepdims=True)
            return np.asarray(covariance(shares) - covariance(posterior))

        return max(float(np.linalg.eigvalsh(hessians(h)).max()) for h in proportions(points))

    def _expand_points(self, shares: Array, counts: Array) -> Expansion:
        if self.criterion.pools_latent:
            chances = shares @ self.topics
            value, costs = -np.vecdot(np.log(chances), counts), -(counts / chances) @ self.topics.T
        else:
            costs = -counts @ np.log(self.topics.T)
            value = np.vecdot(shares, costs)
        pulls = (shares * (costs - np.vecdot(shares, costs)[:, None]))[:, :-1]
        cross = pulls[:, :, None] * shares[:, None, :-1]
        hessian = pulls[:, :, None] * np.eye(self.dim) - cross - cross.mT
        if self.criterion.pools_latent:
            slopes = shares[:, :-1, None] * (self.topics[:-1] / chances[:, None] - 1)
            hessian += (slopes * counts[:, None]) @ slopes.mT
        return Expansion(value, pulls, hessian, hessian / 2)

    def _points(self, q: Gaussians) -> list[Array]:
        kind = self.draws.dtype
        means, roots = q.mean.astype(kind), q.spectral(np.sqrt(q.variances)).astype(kind)
        return [mean + self.draws @ root for mean, root in zip(means, roots, strict=True)]

    def _pooling_hessian(self, shares: Array, counts: Array) -> Array:
        """The curvature that 2D gains from taking the logarithm after the average."""
        pooled = shares.mean(axis=0)
        jacobian = (np.diag(pooled) - shares.T @ shares / len(shares))[:-1]
        slopes = jacobian @ self.topics / (pooled @ self.topics)
        return np.asarray((slopes * counts) @ slopes.T)
