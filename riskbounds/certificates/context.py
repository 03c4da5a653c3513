"""What a reader should see beside a certificate: simpler predictors, and repeated rows."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.certificates.binomial import binomial_bound
from riskbounds.certificates.calculators import estimated_risk_bound
from riskbounds.certificates.posterior import Sample
from riskbounds.certificates.prior import Prior, Split
from riskbounds.certificates.rows import FIXED_ALLOWANCE, CertifiedRows
from riskbounds.core.records import Record
from riskbounds.core.validation import Array


@dataclass(frozen=True)
class Context(Record):
    """Two predictors learned on the prior's part and scored on the rest. Neither affects the bound.

    One is the best constant. The other is the prior's centre, for which the certified rows are a
    hold-out set. `duplicate_rows` counts the rows that equal an earlier one.
    """

    constant_risk: float
    holdout_risk: float
    holdout_bound: float
    duplicate_rows: int

    @classmethod
    def of(cls, split: Split, rows: CertifiedRows, delta: float) -> Self:
        prior, loss, n = rows.prior, rows.prior.loss, len(rows)

        def summed_loss(block: Sample) -> float:
            return float(loss.point(block.features @ prior.centre, block.targets).sum())

        total = rows.total(summed_loss)
        if loss.name == "log":
            padded = loss.restored(total / n + FIXED_ALLOWANCE)
            bound = estimated_risk_bound(padded, n, delta=delta, loss_range=loss.range)
        else:
            bound = binomial_bound(int(total), n, delta)
        constant_risk, duplicates = _constant_risk(split, prior), _duplicates(split, prior)
        return cls(constant_risk, loss.restored(total / n), bound, duplicates)


def _constant_risk(split: Split, prior: Prior) -> float:
    loss, seen = prior.loss, prior.target_scaling(split.prior.target)
    if split.prior.binary:
        # The half keeps the odds finite if a class is absent, and the nudge breaks a tie.
        score = math.log((np.sum(seen > 0) + 0.5) / (np.sum(seen < 0) + 0.5)) or 1e-12
    elif loss.name == "miss":
        score = _fullest_window(np.sort(seen), 2 * loss.tolerance)
    else:
        score, loss = 0.0, replace(loss, noise=1.0)
    targets = prior.target_scaling(split.certified.target)
    return loss.restored(float(loss.point(np.full(len(targets), score), targets).mean()))


def _fullest_window(ordered: Array, width: float) -> float:
    """The middle of the largest group of values that lie within `width` of each other."""
    ends = np.searchsorted(ordered, ordered + width, side="right") - 1
    start = np.argmax(ends - np.arange(len(ordered)))
    return float(ordered[start] + ordered[ends[start]]) / 2


def _duplicates(split: Split, prior: Prior) -> int:
    """Rows are compared as they are coded, so a column of identifiers hides no copy."""
    hashes: list[int] = []
    for part in (split.prior, split.certified):
        for rows in prior.blocks(len(part.target)):
            block = part.take(rows)
            coded = map(np.ndarray.tobytes, prior.coding.apply(block.inputs.columns))
            hashes += map(hash, zip(coded, block.target, strict=True))
    return len(hashes) - len(np.unique(hashes))
