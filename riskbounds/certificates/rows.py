"""The certified rows, turned into features block by block so that memory stays bounded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.certificates.posterior import Sample, Weights
from riskbounds.certificates.prior import Prior
from riskbounds.tables.dataset import Dataset

# Covers the sum over rows, Φ, the rescaling, and quadrature (whose own tolerance is 10⁻¹¹).
FIXED_ALLOWANCE = 1e-8


@dataclass(frozen=True, eq=False)
class CertifiedRows:
    """The rows that the bound is about, as the prior's features and loss see them."""

    prior: Prior
    part: Dataset

    def __len__(self) -> int:
        return len(self.part.target)

    @cached_property
    def first_block(self) -> Sample:
        """Where the search for a posterior runs. Only in a very large table are there others."""
        return self._sample(self.prior.blocks(len(self))[0])

    def total(self, summed: Callable[[Sample], Any]) -> Any:
        """The sum of a function of each block."""
        return sum(map(summed, self._samples()))

    def risks(self, *posteriors: Weights) -> list[float]:
        """Empirical Gibbs risks in the loss's units, raised to cover floating-point error."""
        totals = self.total(lambda block: np.array([block.losses(q).sum() for q in posteriors]))
        means = totals / len(self) + FIXED_ALLOWANCE
        return [self.prior.loss.restored(mean) for mean in means.tolist()]

    def _samples(self) -> Iterator[Sample]:
        yield self.first_block
        yield from map(self._sample, self.prior.blocks(len(self))[1:])

    def _sample(self, rows: slice) -> Sample:
        features = self.prior.features_of(self.part.inputs.take(rows))
        return Sample(features, self.prior.target_scaling(self.part.target[rows]), self.prior.loss)
