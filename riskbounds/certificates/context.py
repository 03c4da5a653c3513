"""What a reader should see beside a certificate: simpler predictors, and repeated rows."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.certificates.binomial import binomial_bound
from riskbounds.certificates.calculators import estimated_risk_bound
from riskbounds.certificates.posterior import FIXED_ALLOWANCE, Sample
from riskbounds.certificates.prior import Prior, Split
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
    def of(cls, split: Split, prior: Prior, sample: Sample, delta: float) -> Self:
        loss, n = prior.loss, len(sample)
        losses = loss.point(sample.features @ prior.centre, sample.targets)
        risk = loss.restored(float(losses.mean()))
        if loss.name == "log":
            padded = loss.restored(float(losses.mean()) + FIXED_ALLOWANCE)
            bound = estimated_risk_bound(padded, n, delta=delta, loss_range=loss.range)
        else:
            bound = binomial_bound(int(losses.sum()), n, delta)
        return cls(_constant_risk(split, prior, sample), risk, bound, _duplicates(split, prior))


def _constant_risk(split: Split, prior: Prior, sample: Sample) -> float:
    loss, seen = prior.loss, prior.target_scaling(split.prior.target)
    if split.prior.binary:
        # The half keeps the odds finite if a class is absent, and the nudge breaks a tie.
        score = math.log((np.sum(seen > 0) + 0.5) / (np.sum(seen < 0) + 0.5)) or 1e-12
    elif loss.name == "miss":
        score = _fullest_window(np.sort(seen), 2 * loss.tolerance)
    else:
        score, loss = 0.0, replace(loss, noise=1.0)
    return loss.restored(float(loss.point(np.full(len(sample), score), sample.targets).mean()))


def _fullest_window(ordered: Array, width: float) -> float:
    """The middle of the largest group of values that lie within `width` of each other."""
    ends = np.searchsorted(ordered, ordered + width, side="right") - 1
    start = np.argmax(ends - np.arange(len(ordered)))
    return float(ordered[start] + ordered[ends[start]]) / 2


def _duplicates(split: Split, prior: Prior) -> int:
    """Rows are compared as they are coded, so a column of identifiers hides no copy."""
    hashes = [
        hash((row.tobytes(), target))
        for part in (split.prior, split.certified)
        for row, target in zip(prior.coding.apply(part.inputs.columns), part.target, strict=True)
    ]
    return len(hashes) - len(np.unique(hashes))
