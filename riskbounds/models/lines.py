"""Rows with parallel features share one score, so their losses add up to a function of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.score_risk import ScoreRisk

# Directions that agree to so many digits differ by the rounding of their lengths.
_DIGITS = 14


@dataclass(frozen=True, eq=False)
class Lines:
    """Each row's features are its `scale` times one of the `units`: that which `line` names.

    `units` has shape (replicates, M, lines). Scores and losses have the lines on their last axis.
    """

    risk: ScoreRisk
    units: Array
    line: Array
    scale: Array

    @classmethod
    def of(cls, risk: ScoreRisk) -> Self:
        norms = np.linalg.norm(risk.features, axis=1, keepdims=True)
        units = np.where(norms > 0, risk.features, np.eye(risk.dim, 1))
        units /= np.where(norms > 0, norms, 1)
        leading = np.argmax(np.abs(units) > 1e-6, axis=1, keepdims=True)
        signs = np.sign(np.take_along_axis(units, leading, axis=1))
        units *= signs
        columns = units.reshape(-1, units.shape[2]).round(_DIGITS) + 0.0
        _, first, line = np.unique(columns, axis=1, return_index=True, return_inverse=True)
        return cls(risk, units[:, :, first], line.ravel(), (signs * norms)[:, 0])

    def __len__(self) -> int:
        return int(self.units.shape[2])

    def summed(self, of_rows: Array | float) -> Array:
        """The weighted sum over each line's rows."""
        weighted = of_rows * self.risk.weights
        return np.asarray(np.add.reduceat(weighted[..., self._order], self._starts, axis=-1))

    def gram(self, factors: Array) -> Array:
        return np.asarray((self.units * factors[:, None]) @ self.units.mT)

    def scores(self, q: Gaussians) -> tuple[Array, Array]:
        """The mean and the deviation of each line's score."""
        spreads = q.variances[:, None] @ (q.axes.mT @ self.units) ** 2
        return (q.mean[:, None] @ self.units)[:, 0], np.sqrt(spreads[:, 0])

    def losses(self, mean: Array, deviation: Array) -> Array:
        moments = self._of_rows(mean, deviation)
        return self.summed(self.risk.row_derivatives(*moments, wanted=False)[0])

    def expanded(self, mean: Array, deviation: Array) -> tuple[Array, Array, Array]:
        """The losses, with their slopes in the score's mean and in its variance."""
        loss, slope, bend, *spread = self.risk.row_derivatives(*self._of_rows(mean, deviation))
        in_variance = (spread[0] if spread else bend / 2) * self.scale**2
        return self.summed(loss), self.summed(slope * self.scale), self.summed(in_variance)

    def _of_rows(self, mean: Array, deviation: Array) -> tuple[Array, Array]:
        means = mean[..., self.line] * self.scale
        if not deviation.any():
            return means, np.zeros(())
        return means, np.broadcast_to((deviation[..., self.line] * self.scale) ** 2, means.shape)

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.line, kind="stable")

    @cached_property
    def _starts(self) -> Array:
        return np.searchsorted(self.line[self._order], np.arange(len(self)))
