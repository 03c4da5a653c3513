"""Find the rows that repeat another, and tell whether chance explains them."""

import math
from collections.abc import Sequence

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.tables.dataset import Dataset

_LEAST_AGREEMENT, _FEW_VALUES, _UNLIKELY, _STEPPED_INPUTS = 0.75, 20, 1e-3, 20


def input_values(dataset: Dataset) -> list[Array]:
    """A number for each cell of each input. Identifiers are no inputs, and so hide no copy."""
    pairs = zip(dataset.coding.columns, dataset.inputs.columns, strict=True)
    return [code.values(column) for code, column in pairs if code.width]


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
    """Whether the inputs take so few values that independent rows would repeat as these do."""
    rows, inputs = len(target), _without_dummies(inputs)
    counts = np.unique(row_keys([*inputs, target], rows), return_counts=True)[1]
    if (len(counts) - 1) * math.log(np.gcd.reduce(counts)) > -math.log(_UNLIKELY):
        return False
    keys = row_keys(inputs, rows)
    found = len(np.unique(keys))
    if any(_is_continuous(values, found) for values in inputs):
        return False
    # Shuffling each input on its own undoes copies, but leaves about as many chance repeats.
    source = np.random.PCG64(0)
    shuffled = [values[np.argsort(source.random_raw(rows))] for values in inputs]
    expected = len(np.unique(row_keys(shuffled, rows)))
    if min(found / expected, (rows - expected) / max(rows - found, 1)) >= _LEAST_AGREEMENT:
        return True
    # It also undoes correlations, which a step in one input does not.
    twins, differing = _meetings(keys, keys, target, itself=1)
    for place, values in enumerate(inputs[:_STEPPED_INPUTS]):
        moved = row_keys([*inputs[:place], _stepped(values), *inputs[place + 1 :]], rows)
        met, unlike = _meetings(moved, keys, target, itself=0)
        if met >= _LEAST_AGREEMENT * twins and differing > _LEAST_AGREEMENT * unlike > 0:
            return True
    return False


def _stepped(values: Array) -> Array:
    """Each value moved to the next that occurs, towards the median. The median itself moves too."""
    levels, places = np.unique(values, return_inverse=True)
    middle = max(int(np.median(places)), 1)
    return np.asarray(np.append(levels, np.inf)[np.where(places < middle, places + 1, places - 1)])


def _meetings(moved: Array, keys: Array, target: Array, itself: int) -> tuple[int, float]:
    """How many rows, at their `moved` keys, meet another row; and how far off its target is.

    A copy has the very target of its twin. A chance twin's differs as a neighbour's does.
    """
    order = np.lexsort((np.random.PCG64(0).random_raw(len(keys)), keys))
    start, end = (np.searchsorted(keys[order], moved[order], side) for side in ("left", "right"))
    rows = np.flatnonzero(end - start > itself)
    partners = start[rows] + (rows + 1 - start[rows]) % (end - start)[rows]
    ranks = np.searchsorted(np.sort(target), target[order])
    return len(rows), float(abs(ranks[rows] - ranks[partners]).sum() / max(len(rows), 1))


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
