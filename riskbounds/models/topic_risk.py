"""The correlated topic model's losses (30)–(32), averaged over fixed draws from q."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import SINGLE_TOLERANCE, Expansion, Risk, Sketch
from riskbounds.models.rows import Rows
from riskbounds.models.sobol import quartered, shifted_draws
from riskbounds.theory.criteria import Criterion

# Temporaries of this many numbers stay in the processor's cache.
_BLOCK_ENTRIES = 2**17
_FACTORS = 8
_EM_STEPS, _EM_PRODUCTS = 300, 10**7


def proportions(weights: Array) -> Array:
    """h(w): the softmax of the rows of w, with a last logit of 0."""
    return _softmax(weights.T).T


def _softmax(points: Array) -> Array:
    """h of each column. With the topics on the slower axis, every pass runs along memory."""
    shape = (*points.shape[:-2], points.shape[-2] + 1, points.shape[-1])
    logits = np.zeros(shape, np.result_type(points, 1.0))
    logits[..., :-1, :] = points
    logits -= logits.max(axis=-2, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=-2, keepdims=True)
    return logits


@dataclass(frozen=True, kw_only=True, eq=False)
class TopicRisk(Risk):
    """A row is a word, and its weight is its count. `topics` has shape (K, words).

    q is represented by the points m + V^½·z for the fixed `draws` z, so the loss is a smooth,
    deterministic function of q, and `expand` gives that function's exact gradient.
    """

    topics: Array
    draws: Array
    scoring_net: Array | None = None
    """A population's Sobol net, from which `redrawn` makes fresh draws."""

    @property
    def dim(self) -> int:
        return len(self.topics) - 1

    def __getitem__(self, replicates: Array) -> Self:
        return self if len(self) == 1 else replace(self, weights=self.weights[replicates])

    @property
    def shares_rows(self) -> bool:
        return True

    def observed(self, replicate: int) -> Rows:
        return Rows(self.topics.T, np.arange(self.topics.shape[1]), self.weights[replicate])

    @property
    def is_sampled(self) -> bool:
        return True

    @property
    def has_one_hump(self) -> bool:
        # The loss is convex in the proportions h(w).
        return not self.criterion.pools_weights

    def coarsened(self) -> Self:
        """The points ±√M·eᵢ, which still integrate cubics without error."""
        return replace(
            self, draws=math.sqrt(self.dim) * np.vstack([np.eye(self.dim), -np.eye(self.dim)])
        )

    def quarters(self) -> Sequence[Self]:
        return [replace(self, draws=part) for part in quartered(self.draws)]

    def least_value(self) -> float:
        """Under 2A, the best topic's. Otherwise a bound on that of the best mixture of topics.

        By Jensen's inequality, any chances r of the words give −Σ p·log r − log max Σ p·topic/r.
        The words' own law serves data from the model, and EM proposes the best mixture's.
        """
        weights = self.weights[0]
        if not self.criterion.pools_latent:
            return float(np.min(-np.log(self.topics) @ weights))
        topics, weights = self.topics[:, weights > 0], weights[weights > 0]
        shares = np.full(len(topics), 1 / len(topics))
        for _ in range(min(_EM_STEPS, _EM_PRODUCTS // topics.size)):
            shares *= topics @ (weights / (shares @ topics))
        return max(
            float(-weights @ np.log(chances) - np.log(np.max(topics @ (weights / chances))))
            for chances in (weights, shares @ topics)
        )

    def redrawn(self, rng: "np.random.Generator") -> Self:
        assert self.scoring_net is not None
        return replace(self, draws=shifted_draws(self.scoring_net, rng))

    def pilot(self) -> Self | None:
        return self.under(self.criterion.gibbs) if self.criterion.pools_latent else None

    def sketches(self) -> Sequence[Sketch]:
        if not self.criterion.pools_latent or len(self.draws) <= 2 * self.dim:
            # These are cheap anyway, and 2A has local optima among which a sketch would stray.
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
        losses = np.empty((len(q), self.weights.shape[1]))
        for block, shares in self._shares(q):
            if not self.criterion.pools_latent:
                losses[block] = -shares.mean(axis=2) @ np.log(self.topics)
            elif self.criterion.pools_weights or q.are_points:
                losses[block] = -np.log(shares.mean(axis=2) @ self.topics)
            else:
                losses[block] = -self._mean_log(shares.mT @ self.topics)
        return losses

    def gradients(
        self, points: Array, counts: Array, pooled: Array | None = None
    ) -> tuple[float, Array]:
        """The summed loss when q is uniform on `points`, and each point's pull on its gradient.

        Under 2D, `pooled` is a better estimate of E h(w) than these points' own mean.
        """
        shares, estimate = (
            _softmax(points.T[None]),
            None if pooled is None else pooled.reshape(1, -1, 1),
        )
        value, pulls = self._pulls(shares, counts[None], estimate)
        return float(value[0]), pulls[0].T

    def expand(self, q: Gaussians) -> Expansion:
        counts = np.broadcast_to(self.weights, (len(q), self.weights.shape[1]))
        value, gradient = np.empty(len(q)), np.empty(q.mean.shape)
        in_root, pooling = np.zeros(q.axes.shape), np.zeros(q.axes.shape)
        for block, shares in self._shares(q):
            value[block], pulls = self._pulls(shares, counts[block])
            gradient[block] = pulls.mean(axis=2)
            if not q.are_points:
                in_root[block] = pulls @ self.draws / len(self.draws)
            if self.criterion.pools_weights or (q.are_points and self.criterion.pools_latent):
                pooling[block] = self._pooling_hessian(shares, counts[block])
        if q.are_points:
            cross = gradient[:, :, None] * proportions(q.mean)[:, None, :-1]
            hessian = gradient[:, :, None] * np.eye(self.dim) - cross - cross.mT + pooling
            return Expansion(value, gradient, hessian, hessian / 2)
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

    def _shares(self, q: Gaussians) -> Iterator[tuple[slice, Array]]:
        """Blocks of replicates, and h at their draws, of shape (replicates, K, draws)."""
        draws = 1 if q.are_points else len(self.draws)
        by_word = q.are_points or self.criterion is Criterion.COLLAPSED
        rows = max(self.topics.shape) if by_word else len(self.topics)
        size, kind = max(1, _BLOCK_ENTRIES // (draws * rows)), self.draws.dtype
        means = q.mean[:, :, None].astype(kind)
        roots = None if q.are_points else q.spectral(np.sqrt(q.variances)).astype(kind)
        for first in range(0, len(q), size):
            block = slice(first, first + size)
            spread = 0 if roots is None else roots[block] @ self.draws.T
            yield block, _softmax(means[block] + spread)

    def _pulls(
        self, shares: Array, counts: Array, pooled: Array | None = None
    ) -> tuple[Array, Array]:
        """Each replicate's summed loss, and each draw's pull on its gradient."""
        if not self.criterion.pools_latent:
            costs = (-counts @ np.log(self.topics.T))[:, :, None]
            value = np.vecdot(shares.mean(axis=2), costs[:, :, 0])
        else:
            if pooled is None:
                pools = self.criterion.pools_weights
                pooled = shares.mean(axis=2, keepdims=True) if pools else shares
            chances = pooled.mT @ self.topics
            value = -np.vecdot(counts, self._mean_log(chances))
            costs = (self.topics * -counts[:, None]) @ np.reciprocal(chances, out=chances).mT
        pulls = shares * costs
        pulls -= shares * pulls.sum(axis=1, keepdims=True)
        return value, pulls[:, :-1]

    def _mean_log(self, chances: Array) -> Array:
        """The mean over the draws, on the middle axis. Products of a few save most logarithms."""
        replicates, draws, words = chances.shape
        could_underflow = self.topics.min(initial=1) <= np.finfo(chances.dtype).tiny ** (
            1 / _FACTORS
        )
        factors = 1 if could_underflow else math.gcd(draws, _FACTORS)
        products = chances.reshape(replicates, factors, draws // factors, words).prod(axis=1)
        return np.asarray(np.log(products, out=products).sum(axis=1) / draws)

    def _pooling_hessian(self, shares: Array, counts: Array) -> Array:
        """The curvature that comes from taking the logarithm after the average."""
        pooled = shares.mean(axis=2)
        jacobian = pooled[:, None] * np.eye(self.dim + 1) - shares @ shares.mT / shares.shape[2]
        slopes = jacobian[:, :-1] @ self.topics / (pooled @ self.topics)[:, None]
        return np.asarray((slopes * counts[:, None]) @ slopes.mT)
