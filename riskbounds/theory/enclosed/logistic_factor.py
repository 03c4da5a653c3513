"""The factor c(β) of `central` for the logistic loss, when the labels come from the model.

At the true score a* and a score f, let K be the mean excess loss E L, and A = E[1 − exp(−βL)]/β.
The factor is a c with K ≤ c·A, for every |a*| ≤ B. By symmetry it is enough to treat f ≤ a*. Both
K/A and A are monotone there, so the bounds on each cell of a grid in (a*, f) need no margin.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from flint import arb

from riskbounds.core.balls import BALLS, precision
from riskbounds.core.search import first_true
from riskbounds.core.validation import Array
from riskbounds.theory.enclosed.arrays import (
    BITS,
    Balls,
    balls,
    cell_count,
    greatest,
    least,
    lowers,
    midpoints,
    normal_density,
    normal_tail,
    spaced,
)

# A box that is too small is widened, which is valid and keeps its cells clear of rounding.
_NARROWEST, _WIDEST = 0.25, 16.0
_CELLS_OUTSIDE = 18
_FACTOR_STEP = 1 / 512


@dataclass(frozen=True)
class _Label:
    """A label's probability p at some scores, with log p and p^β."""

    chance: Balls
    log: Balls
    power: Balls

    @classmethod
    def of(cls, unsmoothed: Balls, smoothing: arb, beta: arb) -> Self:
        chance = (unsmoothed * (1 - smoothing) + smoothing) / (1 + smoothing)
        log = np.log(chance)
        return cls(chance, log, np.exp(log * beta))

    def __getitem__(self, nodes: Array) -> Self:
        return type(self)(self.chance[nodes], self.log[nodes], self.power[nodes])


class _Grid:
    """Pairs of a cell of a*, `truth`, and a cell of f that is not above it, `score`.

    Cell k lies between the nodes k and k + 1, where the logistic function is `sigmoids`. The first
    `outside` cells lie below −B, and hold no a*.
    """

    def __init__(self, sigmoids: Balls, outside: int, smoothing: float, beta: float) -> None:
        self._beta, cells = BALLS.number(beta), len(sigmoids) - 1
        self._plus = _Label.of(sigmoids, BALLS.number(smoothing), self._beta)
        self._minus = _Label.of(1 - sigmoids, BALLS.number(smoothing), self._beta)
        truth, self.score = np.nonzero(np.tri(cells - outside, cells, outside))
        self.truth = truth + outside

    def ratios(self) -> Balls:
        """The greatest K/A on each pair."""
        truth, score = self.truth, self.score
        top, bottom = self._shares(self._plus[truth + 1], self._plus[score])
        # The other label only lowers the ratio, and counts where the two cells do not touch.
        apart = truth > score + 1
        other = self._shares(self._minus[truth[apart]], self._minus[score[apart] + 1])
        top[apart] -= other[0]
        bottom[apart] -= other[1]
        return top / bottom

    def least_annealed(self) -> Balls:
        return self._annealed(self.truth, np.minimum(self.score + 1, self.truth))

    def greatest_annealed(self) -> Balls:
        return self._annealed(self.truth + 1, self.score)

    def _annealed(self, truth: Array, score: Array) -> Balls:
        labels = self._plus, self._minus
        moment = sum((label.chance / label.power)[truth] * label.power[score] for label in labels)
        return (1 - moment) / self._beta

    def _shares(self, true: _Label, fitted: _Label) -> tuple[Balls, Balls]:
        """L and (1 − exp(−βL))/β, each over 1 − exp(−L), and less 1."""
        scale = 1 - fitted.chance / true.chance
        annealed = (1 - fitted.power / true.power) / self._beta
        return (true.log - fitted.log) / scale - 1, annealed / scale - 1


@lru_cache(maxsize=64)
def factor_at_every_score(reach: float, smoothing: float, beta: float) -> float:
    """A c with K ≤ c·A at every real f. It is infinite for the plain loss."""
    reach = max(reach, _NARROWEST)
    if not smoothing or reach > _WIDEST:
        return math.inf
    with precision(BITS):
        sigmoids = _sigmoids(reach, spaced(6, 0, _CELLS_OUTSIDE))
        sigmoids[0] = arb(0)
        return greatest(_Grid(sigmoids, _CELLS_OUTSIDE, smoothing, beta).ratios())


@lru_cache(maxsize=64)
def factor_on_box(reach: float, deviation: float, smoothing: float, beta: float) -> float:
    """A c with E K ≤ c·E A whenever f ~ N(a, σ²), with |a| ≤ `reach` and σ ≤ `deviation`.

    It is enough that c·A − K is not negative on [−B, a*], and that under N(−B, S²) it has no
    negative integral over an interval centred at −B.
    """
    reach, deviation = max(reach, _NARROWEST), max(deviation, _NARROWEST)
    if max(reach, deviation) > _WIDEST:
        return math.inf
    with precision(BITS):
        shares = spaced(1, 0, _CELLS_OUTSIDE)
        depths = (shares + shares * shares * shares) * (math.sqrt(2 * reach + 24) * deviation / 2)
        sigmoids = _sigmoids(reach, depths)
        grid = _Grid(sigmoids, _CELLS_OUTSIDE, smoothing, beta)
        inside = spaced(0, 2 * reach, len(sigmoids) - 1 - _CELLS_OUTSIDE)
        offsets = np.concatenate([-depths[:-1], inside]) / deviation
        masses = -np.diff([normal_tail(offset) for offset in offsets])[grid.score]
        # Below the grid, K is at most a* − f.
        beyond = 2 * reach * normal_tail(-offsets[0]) + deviation * normal_density(offsets[0])
        ratios = grid.ratios()
        credits = balls(np.maximum(lowers(grid.least_annealed() * masses), 0))
        debts = grid.greatest_annealed() * masses
        windows = _windows(offsets)

        def slack(factor: float, ratios: Balls, credits: Balls, debts: Balls) -> Balls:
            gaps = factor - ratios
            table = np.zeros((len(inside) - 1, len(offsets) - 1), dtype=ratios.dtype)
            gains = np.where(gaps > 0, gaps * credits, -abs(gaps) * debts)
            table[grid.truth - _CELLS_OUTSIDE, grid.score] = gains
            return table

        floats = [midpoints(part) for part in (ratios, credits, debts)]
        floor = greatest(ratios[grid.score >= _CELLS_OUTSIDE])
        if not math.isfinite(ceiling := greatest(ratios)):
            return math.inf

        def enough(steps: int) -> bool:
            sums = slack(floor + steps * _FACTOR_STEP, *floats) @ windows
            return bool(sums.min() >= 0 and sums[:, 0].min() >= float(beyond))

        steps = first_true(enough, -1, math.ceil((ceiling - floor) / _FACTOR_STEP))
        factor = floor + (steps + 1) * _FACTOR_STEP
        table = slack(factor, ratios, credits, debts)
        sums = np.array([table[:, cells].sum(axis=1) for cells in windows.T])
        sums[0] -= beyond
        return factor if least(sums) >= 0 else math.inf


def _sigmoids(reach: float, depths: Balls) -> Balls:
    """The logistic function at these depths below −B, the last of them 0, and then up to B."""
    inside = spaced(-reach, reach, cell_count(2 * reach, 0.2, 40))
    return 1 / (np.exp(-np.concatenate([-depths[:-1] - reach, inside])) + 1)


def _windows(offsets: Balls) -> Array:
    """For each cell below −B, a column that marks the cells from it to the mirror of its top."""
    cells = np.arange(len(offsets) - 1)
    mirrored = np.less_equal.outer(offsets[1:], -offsets[1 : _CELLS_OUTSIDE + 1])
    upwards = np.greater_equal.outer(cells, cells[:_CELLS_OUTSIDE])
    return np.asarray(upwards & (mirrored | (cells < _CELLS_OUTSIDE)[:, None]))
