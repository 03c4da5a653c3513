"""What a reader should see beside a certificate: simpler predictors, and signs of bad data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.certificates.prior import LearnedPrior
from riskbounds.certificates.rows import CertifiedRows
from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.tables.dataset import Dataset

_SCREENED_ROWS = 2000
_DECIDING_RATIO = 0.1


@dataclass(frozen=True)
class Diagnostics(Record):
    """Two predictors learned on the prior's part and scored on the rest, and how rows were counted.

    One is the best constant. The other is the prior's centre, for which the certified rows are a
    hold-out set. Those rows make up `draws` rows or groups, and the `repeated_rows` among them
    count only against the model. In the whole table, `duplicate_rows` equal an earlier row. Each
    of the `deciding_inputs` all but decides the target alone, and `ordered_inputs` rise or fall
    from row to row. `spans` gives the two ends of each of the latter. Any of these
    three is None if it was not recorded.
    """

    constant_risk: float
    holdout_risk: float
    holdout_bound: float
    duplicate_rows: int
    deciding_inputs: tuple[str, ...] | None
    ordered_inputs: tuple[str, ...] | None
    certified_rows: int
    draws: int
    repeated_rows: int
    spans: tuple[tuple[float, ...], ...] | None = None

    @classmethod
    def of(cls, rows: CertifiedRows, delta: float) -> Self:
        prior, split = rows.prior, rows.split
        screened = split.certified.take(slice(_SCREENED_ROWS))
        targets = (prior.target_scaling(part.target) for part in (split.prior, split.certified))
        ordered, codes = _ordered_inputs(screened, prior), prior.coding.columns
        return cls(
            float(np.average(prior.loss.of_best_constant(*targets), weights=split.shares)),
            rows.centre_risk.risk,
            rows.holdout_bound(rows.centre_risk, delta),
            split.duplicate_rows,
            _deciding_inputs(screened, prior),
            tuple(codes[place].name for place in ordered),
            len(split.shares),
            split.draws,
            int(split.repeated.sum()),
            tuple(_span(place, split.prior, split.certified) for place in ordered),
        )


def _deciding_inputs(part: Dataset, prior: LearnedPrior) -> tuple[str, ...]:
    """The inputs that, if the rows are sorted by them, leave neighbours with like targets."""
    ranks = np.searchsorted(np.sort(part.target), part.target)

    def roughness(order: Array | slice) -> float:
        return float(abs(np.diff(ranks[order])).sum())

    # The rows come shuffled, and a stable sort leaves them so among equal inputs.
    limit = _DECIDING_RATIO * roughness(slice(None))
    return tuple(
        code.name
        for code, column in zip(prior.coding.columns, part.inputs.columns, strict=True)
        if code.width and roughness(np.argsort(code.values(column), kind="stable")) < limit
    )


def _ordered_inputs(part: Dataset, prior: LearnedPrior) -> list[int]:
    order = np.argsort(part.inputs.row_numbers)
    pairs = zip(prior.coding.columns, part.inputs.columns, strict=True)
    return [
        place
        for place, (code, column) in enumerate(pairs)
        if code.role == "number" and _is_monotone(column.numbers[order])
    ]


def _is_monotone(numbers: Array) -> bool:
    steps = np.diff(numbers[~np.isnan(numbers)])
    return len(steps) > len(numbers) / 2 and bool((steps > 0).all() or (steps < 0).all())


def _span(place: int, *parts: Dataset) -> tuple[float, float]:
    numbers = np.concatenate([part.inputs.columns[place].numbers for part in parts])
    return float(np.nanmin(numbers)), float(np.nanmax(numbers))
