"""The certified rows, turned into features block by block so that memory stays bounded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.certificates.binomial import binomial_bound
from riskbounds.certificates.calculators import estimated_risk_bound
from riskbounds.certificates.posterior import Sample, Weights
from riskbounds.certificates.prior import Prior
from riskbounds.core.progress import tracked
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

    @cached_property
    def centre_risk(self) -> float:
        """The empirical risk of the prior's centre, for which these rows are a hold-out set."""
        prior, scaling = self.prior, self.prior.target_scaling
        is_log = prior.loss.name == "log"
        # A miss is judged in the target's units, and a density in standard ones.
        offset = 0.0 if is_log else float(scaling.centre / scaling.unit)
        total = self.total(lambda block: float(block.point_losses(prior.centre, offset).sum()))
        return prior.loss.restored(total / len(self) + FIXED_ALLOWANCE * is_log)

    def holdout_bound(self, risk: float, delta: float) -> float:
        """A fixed predictor's bound: Clopper–Pearson for a count of errors, and otherwise kl⁻¹."""
        loss, n = self.prior.loss, len(self)
        if loss.name == "log":
            return estimated_risk_bound(risk, n, delta=delta, loss_range=loss.range)
        return binomial_bound(round(risk * n), n, delta)

    def _samples(self) -> Iterator[Sample]:
        yield self.first_block
        others = self.prior.blocks(len(self))[1:]
        yield from map(self._sample, tracked(others, "Scoring the rows", total=len(others)))

    def _sample(self, rows: slice) -> Sample:
        features = self.prior.features_of(self.part.inputs.take(rows))
        return Sample(features, self.prior.target_scaling(self.part.target[rows]), self.prior.loss)
