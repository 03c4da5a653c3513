"""Risks on different rows as one batch, so that an optimiser takes their steps together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Expansion, Risk
from riskbounds.models.rows import Rows
from riskbounds.models.score_risk import ScoreRisk


def stacked(risks: Sequence[Risk]) -> Risk:
    """A replicate for each of one model's risks, which have one replicate and as many rows."""
    first = risks[0]
    if len(risks) == 1:
        return first

    def joined(name: str) -> Array:
        return np.concatenate([getattr(risk, name) for risk in risks])

    if isinstance(first, ScoreRisk):
        return replace(
            first,
            weights=joined("weights"),
            features=joined("features"),
            targets=joined("targets"),
            latent_variance=None if first.latent_variance is None else joined("latent_variance"),
        )
    return _Stack(
        weights=joined("weights"),
        criterion=first.criterion,
        tolerance=first.tolerance,
        parts=tuple(risks),
        owners=np.arange(len(risks)),
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class _Stack(Risk):
    """Replicate r has the rows of `parts[owners[r]]`, for risks that cannot hold several sets."""

    parts: tuple[Risk, ...]
    owners: Array

    @property
    def dim(self) -> int:
        return self.parts[0].dim

    def __getitem__(self, replicates: Array) -> Self:
        return replace(self, weights=self.weights[replicates], owners=self.owners[replicates])

    def row_losses(self, q: Gaussians) -> Array:
        losses = np.empty(self.weights.shape)
        for replicates, part in self._split():
            losses[replicates] = part.row_losses(q[replicates])
        return losses

    def expand(self, q: Gaussians) -> Expansion:
        whole = [np.empty(shape) for shape in (len(q), q.mean.shape, q.axes.shape, q.axes.shape)]
        for replicates, part in self._split():
            for array, own in zip(whole, vars(part.expand(q[replicates])).values(), strict=True):
                array[replicates] = own
        return Expansion(*whole)

    def top_curvature(self, points: Array) -> float:
        return max(part.top_curvature(points) for _, part in self._split())

    def observed(self, replicate: int) -> Rows:
        return self._part(np.array([replicate])).observed(0)

    def least_value(self) -> float:
        return self._part(np.array([0])).least_value()

    def _split(self) -> Iterator[tuple[Array, Risk]]:
        for owner in np.unique(self.owners):
            replicates = np.flatnonzero(self.owners == owner)
            yield replicates, self._part(replicates)

    def _part(self, replicates: Array) -> Risk:
        part = self.parts[int(self.owners[replicates[0]])]
        return replace(part, weights=self.weights[replicates], criterion=self.criterion)
