"""Find dependence in the order of the rows: a series in time, or runs of one subject."""

import re
from typing import Any

import numpy as np

from riskbounds.certificates.likeness import (
    ALIKE,
    CLOSE,
    FEW_LEVELS,
    MANY_LEVELS,
    PAIRS,
    Variable,
    evenly,
    strangers_below,
)
from riskbounds.certificates.repeats import is_repeat, row_keys
from riskbounds.core.validation import Array
from riskbounds.tables.coding import Coding
from riskbounds.tables.dataset import Dataset
from riskbounds.tables.grid import Column, name_key

_TIME = re.compile(r"(.* )?(date|time|datetime|timestamp|year|month|week|day|hour|period)|t")
# A sorted column may step back this often, as where two sorted files meet.
_FEW_REVERSALS = 0.01
_MOST_SORTED_INPUTS = 3


def is_in_time_order(column: Column) -> bool:
    rows = evenly(len(column.numbers), PAIRS)
    if column.is_numeric:
        times = column.numbers[rows]
        is_named = _TIME.fullmatch(name_key(column.name))
        return bool(is_named) and _is_monotone(times[~np.isnan(times)].tolist())
    labels, places = column.take(rows).categories()
    dates = [
        re.match(r"(\d+)[-/.](\d+)(?:[-/.](\d+))?(.*)", labels[at]) for at in places if at >= 0
    ]
    orders = ((1, 2, 3), (3, 2, 1), (3, 1, 2))
    return all(dates) and any(
        _is_monotone([(*(int(date[at] or 0) for at in order), date[4]) for date in dates if date])
        for order in orders
    )


def _is_monotone(times: list[Any]) -> bool:
    return len(set(times)) >= FEW_LEVELS and sorted(times) in (times, times[::-1])


def follows_the_order(target: Variable) -> bool:
    count = len(target.values)
    rows = evenly(count - 1, PAIRS)
    return target.is_alike(rows, rows + 1, strangers_below(len(rows), count), ALIKE)


def comes_in_runs(dataset: Dataset, target: Variable, inputs: list[Variable], keys: Array) -> bool:
    """Whether neighbours are more alike than sorting explains.

    Independent rows that tie in every sorted column stand in random order, so a row is no more
    like the next than like any other of its block.
    """
    if _has_runs_despite_sorting(dataset, inputs, keys):
        return True
    blocks = _sorted_blocks(dataset)
    if blocks[-1] >= MANY_LEVELS:
        return False
    # A few long runs of one class may be sorted files, put end to end.
    has_many_runs = np.count_nonzero(np.diff(target.values)) >= MANY_LEVELS
    if has_many_runs and _most_follow([target], blocks, keys):
        return True
    return _most_follow(inputs, 2 * blocks + (dataset.binary & (target.values > 0)), keys)


def _sorted_blocks(dataset: Dataset) -> Array:
    """The number of each row's run of ties in the columns that the table is sorted by."""
    # A count of the rows rises in any order, and so explains none.
    codes = Coding.learn(dataset.inputs, categorical=dataset.categorical).columns
    pairs = zip(codes, dataset.inputs.columns, strict=True)
    columns = [dataset.target_column, *(column for code, column in pairs if code.width)]
    columns += [level for level in dataset.index if is_repeat(level.categories()[1]).any()]
    candidates = [np.nan_to_num(Variable.of(column).values, nan=np.inf) for column in columns]
    blocks, count = np.zeros(len(dataset.target), int), -1
    while count < blocks[-1] < MANY_LEVELS:
        count = blocks[-1]
        for column, values in zip(columns, candidates, strict=True):
            is_end = np.diff(blocks) > 0
            rises, falls = (
                (values[1:] > values[:-1]) & ~is_end,
                (values[1:] < values[:-1]) & ~is_end,
            )
            finer = np.append(0, np.cumsum(rises | falls | is_end))
            is_sorted = min(rises.sum(), falls.sum()) <= _FEW_REVERSALS * np.sum(rises | falls)
            # Categories may come in any order, but a number to predict is no category.
            may_be_category = not (column is dataset.target_column and column.is_numeric)
            if not is_sorted and may_be_category and finer[-1] < len(blocks) / FEW_LEVELS:
                is_sorted = len(np.unique(row_keys([blocks, values], len(blocks)))) > finer[-1]
            blocks = finer if is_sorted else blocks
    return blocks


def _most_follow(variables: list[Variable], blocks: Array, keys: Array) -> bool:
    """Whether most of those that vary within blocks tie a row to the next of its block."""
    # Exact copies are allowed for in the bound, so a run of them is one row here.
    kept = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    blocks = blocks[kept]
    pairs = np.flatnonzero(np.diff(blocks) == 0)
    if len(pairs) < MANY_LEVELS:
        return False
    pairs, sizes = pairs[evenly(len(pairs), PAIRS)], np.bincount(blocks)
    places = (sizes.cumsum() - sizes)[blocks[pairs]] + strangers_below(
        len(pairs), sizes[blocks[pairs]]
    )
    rows, partners = kept[pairs], kept[pairs + 1]
    strangers = kept[np.argsort(blocks, kind="stable")[places]]
    varying = [each for each in variables if each.distances(rows, strangers).any()]
    tied = sum(each.is_alike(rows, partners, strangers, CLOSE) for each in varying)
    return tied > len(varying) / 2


def _has_runs_despite_sorting(dataset: Dataset, inputs: list[Variable], keys: Array) -> bool:
    """Whether more inputs than are ever sorted tie a row to the next, and not to one further on."""
    count = len(dataset.target)
    lag = count // MANY_LEVELS + 1
    rows = evenly(count - lag, PAIRS)
    # Exact copies are allowed for in the bound.
    rows = rows[keys[rows] != keys[rows + 1]]
    if dataset.binary:
        classes = dataset.target_column.categories()[1]
        rows = rows[classes[rows] == classes[rows + lag]]
    if len(rows) < MANY_LEVELS:
        return False
    fine = [each for each in inputs if len(np.unique(each.values[rows])) >= MANY_LEVELS]
    # In a table that is merely sorted, the rows further down are alike too.
    tied = sum(
        each.is_alike(rows, rows + 1, rows + lag, CLOSE)
        and not each.is_alike(rows, rows + lag, strangers_below(len(rows), count), CLOSE)
        for each in fine
    )
    return tied > max(len(fine) / 2, _MOST_SORTED_INPUTS)
