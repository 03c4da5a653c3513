"""Find the rows that repeat another, and tell whether chance explains them."""

import math
from collections.abc import Sequence

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.tables.dataset import Dataset

_LEAST_AGREEMENT, _FEW_VALUES, _UNLIKELY = 0.75, 20, 1e-3


def input_values(dataset: Dataset) -> list[Array]:
    """A number for each cell of each input. Identifiers are no inputs, and so hide no copy."""
    pairs = zip(dataset.coding.columns, dataset.inputs.columns, strict=True)
    return [
        column.numbers if code.role == "number" else column.categories()[1]
        for code, column in pairs
        if code.width
    ]


def row_keys(columns: Sequence[Array], rows: int) -> Array:
    """A hash of each row, which equal rows share."""
    keys = np.zeros(rows, np.uint64)
    for values in columns:
        # Adding 0 gives −0 the bits of 0. The rest is the mixing step of SplitMix64.
        keys += (values + 0.0).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys


def is_repeat(keys: Array) -> Array:
    """Which keys equal an earlier one."""
    repeats = np.ones(len(keys), bool)
    repeats[np.unique(keys, return_index=True)[1]] = False
    return repeats


def are_by_chance(inputs: Sequence[Array], target: Array) -> bool:
    """Whether the inputs take so few values that independent rows would repeat as these do.

    Shuffling each input on its own undoes copies, but leaves about as many chance repeats.
    """
    rows, inputs = len(target), _without_dummies(inputs)
    counts = np.unique(row_keys([*inputs, target], rows), return_counts=True)[1]
    if (len(counts) - 1) * math.log(np.gcd.reduce(counts)) > -math.log(_UNLIKELY):
        return False
    source = np.random.PCG64(0)
    shuffled = [values[np.argsort(source.random_raw(rows))] for values in inputs]
    found, expected = (len(np.unique(row_keys(each, rows))) for each in (inputs, shuffled))
    return (
        found >= _LEAST_AGREEMENT * expected
        and rows - expected >= _LEAST_AGREEMENT * (rows - found)
        and not any(_is_continuous(values, found) for values in inputs)
    )


def _without_dummies(inputs: Sequence[Array]) -> list[Array]:
    """The inputs, with each run of 0/1 columns that exclude each other as one column."""
    merged: list[Array] = []
    is_open = False
    for place, values in enumerate(inputs, 1):
        is_dummy = bool(np.isin(values, (0, 1)).all())
        if is_dummy and is_open and not (merged[-1] * values).any():
            merged[-1] = merged[-1] + place * values
        else:
            merged.append(values)
        is_open = is_dummy
    return merged


def _is_continuous(values: Array, distinct_rows: int) -> bool:
    """Whether one input tells most rows apart, by values far sparser than its rounding allows."""
    gaps = np.diff(np.unique(values[~np.isnan(values)]))
    is_telling = len(gaps) > max(_FEW_VALUES, _LEAST_AGREEMENT * distinct_rows)
    return bool(is_telling and np.median(gaps) > 2.5 * gaps.min())
