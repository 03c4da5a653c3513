"""What a reader should see beside a certificate: simpler predictors, and signs of bad data."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.certificates.integrity import Extended
from riskbounds.certificates.prior import Prior, Split
from riskbounds.certificates.rows import CertifiedRows
from riskbounds.core.records import added
from riskbounds.core.validation import Array
from riskbounds.tables.dataset import Dataset

_SCREENED_ROWS = 2000
_DECIDING_RATIO = 0.1


@dataclass(frozen=True)
class Context(Extended):
    """Two predictors learned on the prior's part and scored on the rest. Neither affects the bound.

    One is the best constant. The other is the prior's centre, for which the certified rows are a
    hold-out set. `duplicate_rows` counts the rows that equal an earlier one. Each of the
    `deciding_inputs` all but decides the target alone, and `ordered_inputs` rise from row to row.
    """

    constant_risk: float
    holdout_risk: float
    holdout_bound: float
    duplicate_rows: int
    deciding_inputs: tuple[str, ...] | None = added()
    ordered_inputs: tuple[str, ...] | None = added()

    @classmethod
    def of(cls, split: Split, rows: CertifiedRows, delta: float) -> Self:
        prior, screened = rows.prior, split.certified.take(slice(_SCREENED_ROWS))
        return cls(
            _constant_risk(split, prior),
            rows.centre_risk,
            rows.holdout_bound(rows.centre_risk, delta),
            _duplicates(split, prior),
            _deciding_inputs(screened, prior),
            _ordered_inputs(screened, prior),
        )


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


def _deciding_inputs(part: Dataset, prior: Prior) -> tuple[str, ...]:
    """The inputs that, if the rows are sorted by them, leave neighbours with like targets."""
    ranks = np.searchsorted(np.sort(part.target), part.target)

    def roughness(order: Array | slice) -> float:
        return float(abs(np.diff(ranks[order])).sum())

    # The rows come shuffled, and a stable sort leaves them so among equal inputs.
    limit = _DECIDING_RATIO * roughness(slice(None))
    return tuple(
        code.name
        for code, column in zip(prior.coding.columns, part.inputs.columns, strict=True)
        if code.width
        for values in [column.numbers if code.role == "number" else column.categories()[1]]
        if roughness(np.argsort(values, kind="stable")) < limit
    )


def _ordered_inputs(part: Dataset, prior: Prior) -> tuple[str, ...]:
    order = np.argsort(part.inputs.row_numbers)
    return tuple(
        code.name
        for code, column in zip(prior.coding.columns, part.inputs.columns, strict=True)
        if code.role == "number" and (column.numbers[order[1:]] > column.numbers[order[:-1]]).all()
    )


def _duplicates(split: Split, prior: Prior) -> int:
    """Rows are compared as they are coded, so a column of identifiers hides no copy."""
    hashes: list[int] = []
    for part in (split.prior, split.certified):
        for rows in prior.blocks(len(part.target)):
            block = part.take(rows)
            coded = map(np.ndarray.tobytes, prior.coding.apply(block.inputs.columns))
            hashes += map(hash, zip(coded, block.target, strict=True))
    return len(hashes) - len(np.unique(hashes))
