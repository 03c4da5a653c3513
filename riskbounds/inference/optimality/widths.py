"""Minimise the covariance out of the objective, one line at a time.

The KL and Q's limits resist a change of V. That resistance is shared out among the lines, and then
each score may take whichever deviation suits it, as if no other score had a say.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.objective import Objective
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.lines import Lines

RESERVE = 1e-3
"""The share of the resistance that is kept back, to pay for what a fit has left of its gap."""
_BALANCING_STEPS = 6


@dataclass(frozen=True, eq=False)
class Widths:
    """The deviations of the lines' scores under each fit, and cells that cover all others in Q.

    To move a deviation from σ by y costs a line its share of the `resistance` times y². If the
    cost is `logarithmic`, it has the entropy's 2σ²(y/σ − log(1 + y/σ)) as well.
    """

    lines: Lines
    deviation: Array
    edges: Array
    resistance: Array
    logarithmic: bool
    objective: Objective

    @classmethod
    def of(
        cls, objective: Objective, lines: Lines, q: Gaussians, edges: Array, *, logarithmic: bool
    ) -> Self:
        """Without the logarithm, the pressure on an active limit of Q can be shared out too."""
        resistance = q.spectral(0.5 / q.variances)
        if not logarithmic:
            gradient = objective.eta * objective.expand(q).covariance_gradient - resistance
            pressures, axes = np.linalg.eigh(objective.family.restrict(gradient))
            low, high = edges[0], edges[-1]
            leverage = (high + low) / max(high - low, 1e-6 * high)
            resistance += leverage * (axes * np.abs(pressures)[:, None]) @ axes.mT
            resistance += np.eye(q.mean.shape[1]) / (2 * high**2)
        deviation = lines.scores(q)[1]
        return cls(lines, deviation, edges, (1 - RESERVE) * resistance, logarithmic, objective)

    def shares(self, bends: Array) -> Array:
        """Each line's share; or NaN, if the lines need more than there is.

        By cell, no loss falls below its tangent in the variance by more than −`bends`·y².
        """
        moves = self.edges[:, None, None] - self.deviation
        # Relative to y², the logarithm's part falls as y grows.
        ratios = np.where(
            np.abs(moves[1:]) > 1e-4 * self.deviation, moves[1:] / self.deviation, 1e-4
        )
        gains = 1 + 2 * self.logarithmic * (ratios - np.log1p(ratios)) / ratios**2
        needs = np.maximum(-bends / gains, 0).max(axis=0)
        sizes, axes = np.linalg.eigh(np.nan_to_num(self.resistance - self._gram(needs)))
        whiten = axes / np.sqrt(np.abs(sizes) + 1e-100)[:, None]
        units, extra = whiten.mT @ self.lines.units, self.lines.summed(1.0)
        for _ in range(_BALANCING_STEPS):
            used = whiten.mT @ self._gram(extra) @ whiten
            extra = (
                extra * np.sum(units**2, axis=1) / (np.sum(used @ units * units, axis=1) + 1e-100)
            )
        most = np.linalg.eigvalsh(np.nan_to_num(whiten.mT @ self._gram(extra) @ whiten))[:, -1:]
        return np.where(sizes[:, :1] > 0, needs + extra / most, math.nan)

    def least(self, slope: Array, bends: Array, shares: Array) -> Array:
        """The least, over every move y, of slope·Δ(variance) + bend·y² + the cost of the move."""
        own, least = self.deviation, np.full(slope.shape, math.inf)
        pull = 2 * shares * own * self.logarithmic
        for low, high, bend in zip(self.edges[:-1], self.edges[1:], bends, strict=True):
            square = slope + bend + shares
            # In the deviation t, the sum is square·t² + linear·t − pull·σ·log t, and a constant.
            linear = 2 * own * (slope - square) + pull
            root = np.sqrt(np.maximum(linear**2 + 8 * square * pull * own, 0))
            turn = np.where(
                linear > 0,
                2 * pull * own / (linear + root + 1e-300),
                (root - linear) / np.maximum(4 * square, 1e-300),
            )
            for deviation in (np.clip(turn, low, high), high):
                move = deviation - own
                logarithm = np.log(np.maximum(deviation / own, 1e-300))
                value = (2 * own * slope + square * move + pull) * move - pull * own * logarithm
                least = np.minimum(least, value)
        return least

    def _gram(self, factors: Array) -> Array:
        return self.objective.family.restrict(self.lines.gram(factors))
