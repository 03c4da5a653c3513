"""The certified rows, turned into features block by block so that memory stays bounded."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riskbounds.certificates.binomial import binomial_bound
from riskbounds.certificates.calculators import estimated_risk_bound
from riskbounds.certificates.posterior import Sample, Weights
from riskbounds.certificates.prior import LearnedPrior
from riskbounds.certificates.splitting import Split
from riskbounds.core.progress import tracked
from riskbounds.core.validation import Array

# Covers the sum over rows, Φ, the rescaling, and quadrature (whose own tolerance is 10⁻¹¹).
FIXED_ALLOWANCE = 1e-8


class MeanLoss(NamedTuple):
    """An empirical risk in the loss's units, and the number of draws that it counts."""

    risk: float
    n: int


@dataclass(frozen=True, eq=False)
class CertifiedRows:
    """The rows that the bound is about, as the prior's features and loss see them.

    Of a repeated draw with the loss ℓ in [0, 1], ℓ counts and 1 − ℓ does not. The bounds rise with
    the sum of ℓ and fall with that of 1 − ℓ, so they hold whichever of the repeats are copies.
    """

    prior: LearnedPrior
    split: Split

    @cached_property
    def first_block(self) -> Sample:
        """Where the search for a posterior runs. Only in a very large table are there others."""
        return self._sample(self._blocks[0])

    def gibbs_risks(self, *posteriors: Weights) -> list[MeanLoss]:
        """Empirical Gibbs risks, raised to cover floating-point error."""
        return self._means(lambda block: [block.losses(q) for q in posteriors], FIXED_ALLOWANCE)

    @cached_property
    def centre_risk(self) -> MeanLoss:
        """The empirical risk of the prior's centre, for which these rows are a hold-out set."""
        allowance = 0.0 if self.is_binomial else FIXED_ALLOWANCE
        return self._means(lambda block: [block.point_losses(self.prior.centre)], allowance)[0]

    @property
    def is_binomial(self) -> bool:
        """Whether a fixed predictor's loss on each draw is 0 or 1."""
        return self.prior.loss.counts_errors and self.split.certified.group is None

    def holdout_bound(self, found: MeanLoss, delta: float) -> float:
        """A fixed predictor's bound: Clopper–Pearson for a count of errors, and otherwise kl⁻¹."""
        if self.is_binomial:
            return binomial_bound(round(found.risk * found.n), found.n, delta)
        return estimated_risk_bound(*found, delta=delta, loss_range=self.prior.loss.range)

    def _means(
        self, losses_of: Callable[[Sample], Sequence[Array]], allowance: float
    ) -> list[MeanLoss]:
        totals = np.zeros((2, 1))
        for rows, block in zip(self._blocks, self._samples(), strict=True):
            losses, shares = np.array(losses_of(block)), self.split.shares[rows]
            uncounted = (1 - losses) @ (shares * self.split.repeated[rows])
            totals = totals + np.array([(losses * shares).sum(axis=1), uncounted])
        means = []
        for total, uncounted in totals.T.tolist():
            n = self.split.draws - math.ceil(uncounted)
            means.append(MeanLoss(self.prior.loss.restored(total / n + allowance), n))
        return means

    @property
    def _blocks(self) -> list[slice]:
        return self.prior.blocks(len(self.split.shares))

    def _samples(self) -> Iterator[Sample]:
        yield self.first_block
        others = self._blocks[1:]
        yield from map(self._sample, tracked(others, "Scoring the rows", total=len(others)))

    def _sample(self, rows: slice) -> Sample:
        prior, part = self.prior, self.split.certified.take(rows)
        scaling, shares = prior.target_scaling, self.split.shares[rows]
        features, offset = prior.features_of(part.inputs), float(scaling.centre / scaling.unit)
        return Sample(features, scaling(part.target), prior.loss, shares, offset)
