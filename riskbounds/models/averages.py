"""Gaussian averages of any loss: by one rule for the whole line, or else piece by piece.

One rule fails across a kink, and where exp(−ℓ) is narrow or lies far out in q's tail. The pieces'
ends and nodes are standard scores z, with a column for each row.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.quadrature import REACH, TOLERANCE, in_blocks, integrate

OfScores: TypeAlias = Callable[[Array, Array], Sequence[Array] | Array]

_NODES, _MOST_NODES = 56, 1000
_WINDOW = np.linspace(-REACH, REACH, 7)[:, None]
_HALVINGS = 60
# Under a narrower Gaussian even an exponential loss has its mass within reach.
_WIDE = 1.0
_CLEAR_MISS = 100
# A loss that varies by less gives exp(−ℓ) no one peak for pieces to close in on.
_LEVEL = 5


@dataclass(frozen=True)
class Averages:
    """A `loss` of scores and targets, and `switches` that change sign at its kinks, if any."""

    loss: OfScores
    switches: OfScores | None
    resolution: float
    refinements: int = 6
    """How often a rule is made finer where it proves too coarse, as it may at some targets."""

    def gibbs(
        self, mean: Array, variance: Array, target: Array, tolerance: float = TOLERANCE
    ) -> Array:
        """E ℓ for f ~ N(mean, variance), and its two derivatives in the mean."""

        def average(scores: Array, weights: Array, mean: Array, target: Array) -> Sequence[Array]:
            parts = self.loss(scores, target)
            return [*(weights @ part for part in parts), *_signs(parts, scores - mean, weights)]

        resolution, rows = self._clearance(variance), (mean, np.sqrt(variance), target)
        whole = integrate(
            average, mean, variance, mean, target, resolution=resolution, tolerance=tolerance
        )
        # Stein's lemma fails if the loss grows so fast that the tails beyond the nodes matter.
        value, slope, _, lean, *_ = whole
        with np.errstate(invalid="ignore"):
            allowed = 10 * tolerance * rows[1] * (1 + np.abs(value))
            cut = (np.abs(lean - variance * slope) > allowed) & (variance > _WIDE)
        kinked = self._meet_kink(*rows)
        coarse = self._is_coarse(whole[3:], rows, tolerance) & ~kinked
        far = partial(self._gibbs_in_pieces, reaches=range(-5, 6, 2))
        near = _amended(whole[:3], kinked & ~cut, self._gibbs_in_pieces, rows)
        finer = partial(self._finer.gibbs, tolerance=tolerance)
        return _amended(
            _amended(near, cut & ~coarse, far, rows), coarse, finer, (mean, variance, target)
        )

    def bayes(self, mean: Array, variance: Array, target: Array) -> Array:
        """−log E exp(−ℓ), and its two derivatives in the mean."""

        def average(scores: Array, weights: Array, mean: Array, target: Array) -> Sequence[Array]:
            value, slope, curvature = parts = self.loss(scores, target)
            least = value.min(axis=0)
            tilt = np.exp(least - value)
            mass = weights @ tilt
            mean_slope = weights @ (tilt * slope) / mass
            tilted = weights @ (tilt * (curvature - (slope - mean_slope) ** 2)) / mass
            shift = weights @ (tilt * (scores - mean)) / mass
            spread = weights @ (tilt * (scores - mean - shift) ** 2) / mass
            signs = shift, spread, np.ptp(value, axis=0), *_signs(parts, scores - mean, weights)
            return least - np.log(mass), mean_slope, tilted, *signs

        with np.errstate(all="ignore"):
            whole = integrate(
                average, mean, variance, mean, target, resolution=self._clearance(variance)
            )
            # By Stein's lemma the tilt shifts f by −variance·slope, and takes variance²·curvature
            # from its spread. A rule that is off breaks one or the other.
            _, slope, curvature, shift, spread, variation, *_ = whole
            miss = np.abs(shift + variance * slope) - 1e-15 * np.abs(mean)
            steepness = np.minimum(np.abs(slope) + np.sqrt(np.abs(curvature)), variance**-0.5)
            narrowing = np.abs(spread - variance + variance**2 * curvature)
            narrowing -= 1e-14 * np.abs(mean) * np.sqrt(variance)
            error = np.maximum(miss * steepness, narrowing * steepness**2 / 10)
            off = ~(error <= 10 * TOLERANCE) & (variance > 0)
            rows = mean, np.sqrt(variance), target
            kinked = self._meet_kink(*rows)
            gentle = kinked & (variance * (slope * slope + np.abs(curvature)) < 1 / 4)
            near = _amended(whole[:3], gentle, partial(self._bayes_in_pieces, peaked=False), rows)
            rippled = off & (variation < _LEVEL) & (self.refinements > 0)
            coarse = (self._is_coarse(whole[6:], rows, TOLERANCE) | rippled) & ~kinked
            near = _amended(near, (off | kinked) & ~gentle & ~coarse, self._bayes_in_pieces, rows)
            return _amended(near, coarse, self._finer.bayes, (mean, variance, target))

    @property
    def _finer(self) -> "Averages":
        return replace(self, resolution=self.resolution / 3, refinements=self.refinements - 1)

    def _is_coarse(self, signs: Array, rows: Sequence[Array], tolerance: float) -> Array:
        """Where Stein's lemma fails for ℓ or for ℓ′, by more than its tails or rounding explain."""
        (lean, slope, tilt, curvature, size, edges), (mean, deviation, target) = signs, rows
        with np.errstate(all="ignore"):
            variance, steepness = deviation**2, np.abs(slope) + deviation * np.abs(curvature)
            allowed = _CLEAR_MISS * (tolerance * (1 + size) + 100 * edges * (variance > _WIDE))
            rounding = 1e-14 * (np.abs(mean) + np.abs(target)) * (1 + size + steepness)
            odd = np.abs(lean - variance * slope) - allowed * (deviation + self.resolution)
            # Where the loss is even about the mean, that is 0 under any rule.
            even = np.abs(tilt - variance * curvature) - allowed
            return np.asarray((np.maximum(odd, even) > rounding) & (self.refinements > 0))

    def _clearance(self, variance: Array) -> float:
        """The resolution for Gaussians that may only just miss a kink."""
        reach = REACH * math.sqrt(np.max(variance)) if self.switches else 0
        return min(self.resolution, reach or math.inf)

    def _meet_kink(self, mean: Array, deviation: Array, target: Array) -> Array:
        """Whether a kink lies within reach of each Gaussian."""

        def crossed(mean: Array, deviation: Array, target: Array) -> Sequence[Array]:
            assert self.switches
            above = np.asarray(self.switches(mean + deviation * _WINDOW, target)) > 0
            return [np.any(above[:, 1:] != above[:, :-1], axis=(0, 1))]

        if self.switches is None:
            return np.zeros((), dtype=bool)
        return np.asarray(in_blocks(crossed, mean, deviation, target, row_bytes=_WINDOW.nbytes)[0])

    def _gibbs_in_pieces(
        self, mean: Array, deviation: Array, target: Array, reaches: Sequence[int] = (-1, 1)
    ) -> Array:
        """Stein's lemma gives E ℓ″ with the kinks' share."""

        def average(mean: Array, deviation: Array, target: Array) -> Sequence[Array]:
            ends = REACH * np.outer(reaches, np.ones_like(mean))
            places, widths = self._rule(ends, mean, deviation, target)
            weights = widths * np.exp(-places * places / 2)
            value, slope, _ = self.loss(mean + deviation * places, target)
            return _moments(weights / weights.sum(axis=0), value, slope, places / deviation)

        return in_blocks(average, mean, deviation, target, row_bytes=4 * _NODES)

    def _bayes_in_pieces(
        self, mean: Array, deviation: Array, target: Array, peaked: bool = True
    ) -> Array:
        """If the integrand may be `peaked`, the pieces close in on that."""

        def average(mean: Array, deviation: Array, target: Array) -> Sequence[Array]:
            ends = _WINDOW[[0, -1]] + 0 * mean
            if peaked:
                peak = self._peak(mean, deviation, target)
                feet = (self._foot(peak, side, mean, deviation, target) for side in (-1, 1))
                ends = np.array([*ends, peak, *feet])
            places, widths = self._rule(ends, mean, deviation, target)
            value, slope, _ = self.loss(mean + deviation * places, target)
            costs = value + places * places / 2
            tilt = widths * np.exp(costs.min(axis=0) - costs)
            mass, slope = tilt.sum(axis=0), np.where(tilt > 0, slope, 0)
            loss = costs.min(axis=0) - np.log(mass / math.sqrt(2 * math.pi))
            return loss, *_moments(tilt / mass, places, slope, places / deviation)[1:]

        return in_blocks(average, mean, deviation, target, row_bytes=8 * _NODES)

    def _peak(self, mean: Array, deviation: Array, target: Array) -> Array:
        """A minimum of the cost z²/2 + ℓ: the only one, if ℓ is convex."""

        def pull(place: Array) -> Array:
            return np.asarray(place + deviation * self.loss(mean + deviation * place, target)[1])

        near, far = 0 * mean, np.arcsinh(np.nan_to_num(-pull(0 * mean)))
        for _ in range(_HALVINGS):
            middle = (near + far) / 2
            short = pull(np.sinh(middle)) * far < 0
            near, far = np.where(short, middle, near), np.where(short, far, middle)
        return np.asarray(np.sinh(near))

    def _foot(self, peak: Array, side: int, mean: Array, deviation: Array, target: Array) -> Array:
        """About the nearest place on this side of the peak at which the integrand is negligible."""
        places = peak + side * REACH * np.append(0.5 ** np.arange(_HALVINGS // 2), 0)[:, None]
        costs = places * places / 2 + self.loss(mean + deviation * places, target)[0]
        high = np.sum(costs - costs[-1] > REACH**2 / 2, axis=0)
        return np.asarray(np.take_along_axis(places, np.maximum(high - 1, 0)[None], 0)[0])

    def _rule(
        self, ends: Array, mean: Array, deviation: Array, target: Array
    ) -> tuple[Array, Array]:
        """Nodes, and the lengths that they stand for, between these ends and the kinks."""
        grid, rows = np.concatenate([ends, _WINDOW + 0 * mean]), (mean, deviation, target)
        kinks = self._zeros(grid, *rows)
        if len(kinks) > 1:
            # Two kinks in one cell show only once the turn between them has joined the grid.
            kinks = self._zeros(np.concatenate([grid, kinks]), *rows)
        ends = np.sort(np.concatenate([ends, kinks]), axis=0)
        spread = math.ceil(2 * float(deviation.max()) / self.resolution)
        nodes, weights = _clustered(min(_NODES * max(spread, 1), _MOST_NODES))
        lengths = np.diff(ends, axis=0)[:, None]
        places, widths = ends[:-1, None] + lengths * nodes[:, None], lengths * weights[:, None]
        return places.reshape(-1, len(mean)), widths.reshape(-1, len(mean))

    def _zeros(self, grid: Array, mean: Array, deviation: Array, target: Array) -> Array:
        """Where a switch changes sign in a cell of the grid, whose first point fills any gaps."""
        from scipy.optimize.elementwise import find_root

        if (switches := self.switches) is None:
            return grid[:0]
        grid = np.sort(grid, axis=0)
        above = np.asarray(switches(mean + deviation * grid, target)) > 0
        rows, which, cells = np.nonzero(np.moveaxis(above[:, 1:] != above[:, :-1], -1, 0))

        def switch(place: Array, rows: Array, which: Array) -> Array:
            values = np.asarray(switches(mean[rows] + deviation[rows] * place, target[rows]))
            return np.asarray(np.take_along_axis(values, which[None], 0)[0])

        bracket = grid[cells, rows], grid[cells + 1, rows]
        found = find_root(switch, bracket, args=(rows, which), tolerances={"xatol": 1e-9})
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        zeros = np.tile(grid[0], (ranks.max(initial=-1) + 1, 1))
        zeros[ranks, rows] = np.where(np.isfinite(found.x), found.x, bracket[0])
        return zeros


def _signs(parts: Sequence[Array] | Array, steps: Array, weights: Array) -> Sequence[Array]:
    """What shows a rule's error: E ℓ·step, E ℓ′, E ℓ′·step, E ℓ″; E |ℓ|, and its outer nodes'."""
    sizes = np.abs(parts[0])
    outer = weights[0] * (sizes[0] + sizes[-1])
    terms = parts[0] * steps, parts[1], parts[1] * steps, parts[2], sizes
    return *(weights @ each for each in terms), outer


def _amended(
    whole: Array, wrong: Array, again: Callable[..., Array], rows: Sequence[Array]
) -> Array:
    if wrong.any():
        whole[:, wrong] = again(*(np.broadcast_to(each, wrong.shape)[wrong] for each in rows))
    return whole


def _moments(weights: Array, value: Array, slope: Array, score: Array) -> Sequence[Array]:
    """The means of `value` and `slope`, and the covariance of `slope` with `score`."""
    mean_slope = np.sum(weights * slope, axis=0)
    bend = np.sum(weights * (slope - mean_slope) * score, axis=0)
    return np.sum(weights * value, axis=0), mean_slope, bend


@lru_cache
def _clustered(count: int) -> tuple[Array, Array]:
    """Gauss–Legendre on [0, 1], drawn towards the ends, where a loss may go as a root."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (2 + 3 * nodes - nodes**3) / 4, 3 * (1 - nodes**2) * weights / 4
