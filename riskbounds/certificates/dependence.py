"""Stop at signs that the rows are not independent: subjects, near copies, or a time series."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from riskbounds.certificates.repeats import is_repeat, row_keys
from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.coding import Coding, is_named_like_id
from riskbounds.tables.dataset import Dataset
from riskbounds.tables.grid import Column, name_key
from riskbounds.tables.scaling import Scaling

IF_INDEPENDENT = "If every row is an independent draw, set `independent` to all."
_SUBJECT = re.compile(
    r"(subj(ect)?|patient|participant|person|individual|respondent|user|customer|client|student"
    r"|speaker|mouse|donor) ?(id|no\.?|nr\.?|number|code|name)?"
    r"|((household|animal) ?)?id|(household|animal) ?(no\.?|nr\.?|number|code)"
)
# Places and kinds, whose levels come again in new rows.
_RECURRING = re.compile(
    r"(.* )?(town|city|region|country|state|county|district|province"
    r"|type|kind|category|species|season|month|weekday)( .*)?"
)
_TIME = re.compile(r"(.* )?(date|time|datetime|timestamp|year|month|week|day|hour|period)|t")
_PAIRS, _COMPARED_INPUTS, _SURE = 2000, 30, 4.0
_FEW_SUBJECTS, _FEW_LEVELS, _MANY_LEVELS, _FEW_REPEATS = 3, 6, 20, 0.05
# Distances within a level, as shares of those between levels.
_ALIKE, _CLOSE, _VERY_CLOSE, _CONSTANT = 0.9, 0.7, 0.5, 0.1
# A row's near copies are this many times closer to it than any other row.
_GAP, _WIDE_GAP, _LONE_GAP = 2.5, 4, 20
# All rows are searched for the near copies of a few, and of fewer in a large table.
_PROBES, _FEWEST_PROBES, _SEARCHED_PAIRS = 200, 50, 10**7
# Shares of the rows that luck does not reach.
_MOST_CLUSTERED, _MOST_INTERPOLATED = 0.4, 0.1
# A sorted column may step back this often, as where two sorted files meet.
_FEW_REVERSALS = 0.01
_LEAST_INPUTS, _NEIGHBOURS, _STRAIGHT, _FLAT = 3, 10, 1e-8, 0.02


@dataclass(frozen=True, eq=False)
class _Variable:
    """A column's values, which are the places of its labels if it is not `ordered`."""

    values: Array
    ordered: bool

    @classmethod
    def of(cls, column: Column) -> "_Variable":
        if column.is_numeric:
            return cls(column.numbers, True)
        places = column.categories()[1]
        return cls(np.where(places < 0, np.nan, places), False)

    @cached_property
    def _quantiles(self) -> Array:
        return np.sort(self.values[_spread(len(self.values), _PAIRS)])

    def ranks(self, rows: Array) -> Array:
        return np.searchsorted(self._quantiles, self.values[rows]) / len(self._quantiles)

    def distances(self, rows: Array, others: Array) -> Array:
        """How far apart pairs of rows are: in rank, or by whether their labels differ."""
        if not self.ordered:
            return np.asarray(self.values[rows] != self.values[others], float)
        return np.asarray(abs(self.ranks(rows) - self.ranks(others)))

    def is_alike(
        self, rows: Array, partners: Array, strangers: Array, share: float, errors: float = _SURE
    ) -> bool:
        """Whether partners are within this share of strangers' distance, by standard `errors`."""
        near, far = self.distances(rows, partners), self.distances(rows, strangers)
        error = np.sqrt((near.var() + far.var()) / len(rows))
        return bool(near.mean() < min(share * far.mean(), far.mean() - errors * error))


def refuse_dependent_rows(dataset: Dataset, keys: Array) -> None:
    """Raise if a column names subjects or times that tie rows together. Equal rows share `keys`."""
    columns, target = dataset.inputs.columns, _Variable(dataset.target, not dataset.binary)
    used = [place for place, code in enumerate(dataset.coding.columns) if code.width]
    inputs = {
        used[at]: _Variable.of(columns[used[at]]) for at in _spread(len(used), _COMPARED_INPUTS)
    }
    suspects = [place for place in range(len(columns)) if place != dataset.group]
    for place in sorted(suspects, key=lambda place: _rank_as_subject(columns[place])):
        column, others = columns[place], [each for at, each in inputs.items() if at != place]
        if _names_subjects(column, target, others, keys):
            typed = column.name if column.name.isidentifier() else quoted(column.name)
            raise InputError(
                f"Rows with the same {quoted(column.name)} look like repeated measures of one "
                "subject, and a bound that counts each would not hold for new subjects: give "
                f"`group` {typed}. {IF_INDEPENDENT}"
            )
    for column in dataset.index:
        if _names_subjects(column, target, list(inputs.values()), keys):
            raise InputError(
                f"Rows with the same {quoted(column.name)} in the frame's index look like repeated "
                "measures of one subject: make it a column with reset_index(), and name that in "
                f"`group`. {IF_INDEPENDENT}"
            )
    if _has_near_copies(target, list(inputs.values()), keys):
        raise InputError(
            "Many rows are near copies of others, as in repeated measures or in augmented or "
            "oversampled data, and a bound that counts each would not hold for new rows: give the "
            "original rows, or add a column that says whose each row is and name it in `group`. "
            f"{IF_INDEPENDENT}"
        )
    for column in (*columns, *dataset.index) if dataset.group is None else ():
        if _is_in_time_order(column) and _follows_the_order(target):
            raise InputError(
                f"The rows are in the order of {quoted(column.name)}, and the target of each is "
                "like the last. No bound here holds for the future of a time series. If there are "
                f"independent periods or runs, set `group` to their column. {IF_INDEPENDENT}"
            )
    if _follows_the_order(target) and _comes_in_runs(dataset, target, [*inputs.values()], keys):
        raise InputError(
            "Each row is like the next, more than sorting by a column explains, as in a series or "
            "in the measures of one subject. A bound that counts each would not hold for new ones: "
            f"add a column that says whose each row is, and name it in `group`. {IF_INDEPENDENT}"
        )


def _rank_as_subject(column: Column) -> tuple[bool, bool, bool]:
    """A subject's age ties rows together too, but the subject's own column should be named."""
    is_named = _SUBJECT.fullmatch(name_key(column.name))
    return not is_named, not is_named_like_id(column.name), column.is_numeric


def _names_subjects(
    column: Column, target: _Variable, inputs: list[_Variable], keys: Array
) -> bool:
    """Whether rows of one level are one subject's. A town only shifts the target of its rows."""
    is_named = _SUBJECT.fullmatch(name_key(column.name))
    has_fractions = column.is_numeric and (column.numbers > np.floor(column.numbers)).any()
    if not is_named and (has_fractions or _RECURRING.fullmatch(name_key(column.name))):
        return False
    variable = _Variable.of(column)
    order = np.lexsort((np.random.PCG64(0).random_raw(len(keys)), variable.values))
    order = order[~np.isnan(variable.values[order])]
    _, starts, sizes = np.unique(variable.values[order], return_index=True, return_counts=True)
    fewest = _FEW_SUBJECTS if is_named else _FEW_LEVELS
    if np.sum(sizes > 1) < fewest or len(sizes) > (1 - _FEW_REPEATS) * len(order):
        return False
    if is_named:
        return True
    levels = np.repeat(np.arange(len(sizes)), sizes)
    pairs = np.flatnonzero((np.diff(levels) == 0) & (keys[order[1:]] != keys[order[:-1]]))
    if len(pairs) < _MANY_LEVELS:
        return False
    pairs = pairs[_spread(len(pairs), _PAIRS)]
    rows, partners = order[pairs], order[pairs + 1]
    strangers = order[_strangers(len(pairs), len(order))]
    following = np.where(levels[pairs] + 1 < len(sizes), levels[pairs] + 1, len(sizes) - 2)
    neighbours = order[starts[following] + strangers % sizes[following]]

    def is_set_by_level(other: _Variable, share: float, errors: float = _SURE) -> bool:
        # What goes smoothly with a number, as height does with age, is no mark of a subject.
        is_smooth = variable.ordered and (
            other.is_alike(rows, neighbours, strangers, _CLOSE)
            or not other.is_alike(rows, partners, neighbours, _ALIKE, 0)
        )
        return not is_smooth and other.is_alike(rows, partners, strangers, share, errors)

    if not target.is_alike(rows, partners, strangers, _ALIKE):
        return False
    if is_named_like_id(column.name):
        return True
    if len(sizes) >= _MANY_LEVELS and is_set_by_level(target, _CONSTANT):
        return True
    # The more a level says of the target, the less of a mark it must leave on the inputs.
    share, least = (_ALIKE, 0) if is_set_by_level(target, _VERY_CLOSE) else (_CLOSE, 1)
    marked = (is_set_by_level(other, share, _SURE / len(inputs) ** 0.5) for other in inputs)
    return sum(marked) > max(len(inputs) / 2, least)


def _has_near_copies(target: _Variable, inputs: list[_Variable], keys: Array) -> bool:
    """Whether many rows seem to be made from another, whose target is like theirs."""
    probes = _spread(len(keys), min(max(_SEARCHED_PAIRS // len(keys), _FEWEST_PROBES), _PROBES))
    columns = (np.nan_to_num(each.values) for each in inputs if each.ordered)
    fine = [values for values in columns if len(np.unique(values)) >= _MANY_LEVELS]
    if fine and _has_tight_clusters(target, fine, probes):
        return True
    clustered, interpolated = _close_rows(fine, probes)
    clustered |= _rows_sharing_cells(inputs, keys, probes)
    if interpolated > _MOST_INTERPOLATED * len(probes):
        return True
    if len(clustered) < _MOST_CLUSTERED * len(probes):
        return False
    found, nearest = np.array(list(clustered.items())).T
    return target.is_alike(found, nearest, _strangers(len(found), len(keys)), _ALIKE)


def _has_tight_clusters(target: _Variable, fine: list[Array], probes: Array) -> bool:
    """Whether many rows lie in clusters too tight for luck in any dimension, each with its target.

    Ranks would close the gaps between clusters in one or two inputs, so this takes the values.
    """
    # Equal rows are one point, lest they pass for a cluster.
    rows = np.flatnonzero(~is_repeat(row_keys(fine, len(target.values))))
    points = np.column_stack([Scaling.learn(values)(values) for values in fine])
    found = []
    for probe in probes:
        distances = cdist(points[[probe]], points)[0, rows]
        nearest = _nearest(distances)
        nearest = nearest[distances[nearest] > 0]
        gaps = distances[nearest[1:]] / distances[nearest[:-1]]
        # Even on a line, luck puts a gap of g after the kth neighbour with a chance of only g⁻ᵏ.
        is_wide = gaps >= np.maximum(_LONE_GAP ** (1 / np.arange(1, len(nearest))), _WIDE_GAP)
        if is_wide.any():
            found.append((probe, *rows[nearest[[0, np.flatnonzero(is_wide)[-1] + 1]]]))
    if len(found) < _MOST_CLUSTERED * len(probes):
        return False
    members, partners, outsiders = np.array(found).T
    return target.is_alike(members, partners, outsiders, _VERY_CLOSE)


def _rows_sharing_cells(inputs: list[_Variable], keys: Array, probes: Array) -> dict[int, int]:
    """A partner for each probe that differs from a few rows in far fewer cells than from others."""
    if len(inputs) <= _LEAST_INPUTS:
        return {}
    cells = np.nan_to_num(np.column_stack([each.values for each in inputs]), copy=False)
    partners = {}
    for probe in probes:
        changed = (cdist(cells[[probe]], cells, "hamming")[0] * len(inputs)).round()
        changed[keys == keys[probe]] = np.inf
        # Two dummies change together, so a step of two is no gap.
        if _has_gap(changed, least=_LEAST_INPUTS):
            partners[probe] = int(changed.argmin())
    return partners


def _close_rows(fine: list[Array], probes: Array) -> tuple[dict[int, int], int]:
    """A partner for each probe in a cluster, and how many lie on a line with other rows."""
    if len(fine) < _LEAST_INPUTS:
        return {}, 0
    ranks, own_values = np.empty((len(fine[0]), len(fine))), np.zeros(len(fine[0]), int)
    for place, values in enumerate(fine):
        # Ranks among the distinct values, since many equal ones would make a gap of their own.
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks[:, place] = places / places.max()
        # A made row has values of its own. On a grid of rounded ones, lines come by luck.
        own_values += counts[places] == 1
    units = [abs(values).max() for values in fine]
    partners, interpolated = {}, 0
    for probe in probes:
        distances = cdist(ranks[[probe]], ranks)[0]
        distances[distances == 0] = np.inf
        nearest = _nearest(distances)[:_PROBES]
        points = np.column_stack([values[np.append(probe, nearest)] for values in fine]) / units
        steps = points[1:] - points[0]
        if own_values[probe] >= _LEAST_INPUTS:
            interpolated += _is_interpolated(steps)
        # In fewer dimensions, gaps come by luck.
        if np.count_nonzero(steps[0]) >= _LEAST_INPUTS and _has_gap(distances):
            partners[probe] = int(nearest[0])
    return partners, interpolated


def _nearest(distances: Array) -> Array:
    """The places of as many of the nearest rows as a cluster may hold, and one more, in order."""
    most = len(distances) // _FEW_LEVELS + 1
    nearest = np.argpartition(distances, most)[:most]
    return nearest[np.argsort(distances[nearest])]


def _has_gap(distances: Array, least: float = 0) -> bool:
    """Whether a few rows are far closer than the rest, and by at least `least`."""
    nearest = distances[_nearest(distances)]
    nearest = nearest[np.isfinite(nearest)]
    return bool(((nearest[1:] >= _GAP * nearest[:-1]) & (np.diff(nearest) >= least)).any())


def _is_interpolated(steps: Array) -> bool:
    """Whether the steps from a row to its neighbours show it between two, as SMOTE's rows are."""
    steps = steps / np.maximum(abs(steps).max(axis=0), np.finfo(float).tiny)
    if not (cdist(steps[:_NEIGHBOURS], -steps, "cosine") < _STRAIGHT).any():
        return False
    # Where all rows lie on a curve or a surface, as x, x² and x³ do, that is no sign.
    spreads = np.linalg.svd(steps, compute_uv=False)
    return bool(np.sum(spreads > _FLAT * spreads[0]) >= _LEAST_INPUTS)


def _is_in_time_order(column: Column) -> bool:
    rows = _spread(len(column.numbers), _PAIRS)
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
    return len(set(times)) >= _FEW_LEVELS and sorted(times) in (times, times[::-1])


def _follows_the_order(target: _Variable) -> bool:
    count = len(target.values)
    rows = _spread(count - 1, _PAIRS)
    return target.is_alike(rows, rows + 1, _strangers(len(rows), count), _ALIKE)


def _comes_in_runs(
    dataset: Dataset, target: _Variable, inputs: list[_Variable], keys: Array
) -> bool:
    """Whether neighbours are more alike than sorting explains.

    Independent rows that tie in every sorted column stand in random order, so a row is no more
    like the next than like any other of its block.
    """
    if _has_runs_despite_sorting(dataset, inputs, keys):
        return True
    blocks = _sorted_blocks(dataset)
    if blocks[-1] >= _MANY_LEVELS:
        return False
    # A few long runs of one class may be sorted files, put end to end.
    has_many_runs = np.count_nonzero(np.diff(target.values)) >= _MANY_LEVELS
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
    candidates = [np.nan_to_num(_Variable.of(column).values, nan=np.inf) for column in columns]
    blocks, count = np.zeros(len(dataset.target), int), -1
    while count < blocks[-1] < _MANY_LEVELS:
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
            if not is_sorted and may_be_category and finer[-1] < len(blocks) / _FEW_LEVELS:
                is_sorted = len(np.unique(row_keys([blocks, values], len(blocks)))) > finer[-1]
            blocks = finer if is_sorted else blocks
    return blocks


def _most_follow(variables: list[_Variable], blocks: Array, keys: Array) -> bool:
    """Whether most of those that vary within blocks tie a row to the next of its block."""
    # Exact copies are allowed for in the bound, so a run of them is one row here.
    kept = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    blocks = blocks[kept]
    pairs = np.flatnonzero(np.diff(blocks) == 0)
    if len(pairs) < _MANY_LEVELS:
        return False
    pairs, sizes = pairs[_spread(len(pairs), _PAIRS)], np.bincount(blocks)
    places = (sizes.cumsum() - sizes)[blocks[pairs]] + _strangers(len(pairs), sizes[blocks[pairs]])
    rows, partners = kept[pairs], kept[pairs + 1]
    strangers = kept[np.argsort(blocks, kind="stable")[places]]
    varying = [each for each in variables if each.distances(rows, strangers).any()]
    tied = sum(each.is_alike(rows, partners, strangers, _CLOSE) for each in varying)
    return tied > len(varying) / 2


def _has_runs_despite_sorting(dataset: Dataset, inputs: list[_Variable], keys: Array) -> bool:
    """Whether more inputs than are ever sorted tie a row to the next, and not to one further on."""
    count = len(dataset.target)
    lag = count // _MANY_LEVELS + 1
    rows = _spread(count - lag, _PAIRS)
    # Exact copies are allowed for in the bound.
    rows = rows[keys[rows] != keys[rows + 1]]
    if dataset.binary:
        classes = dataset.target_column.categories()[1]
        rows = rows[classes[rows] == classes[rows + lag]]
    if len(rows) < _MANY_LEVELS:
        return False
    fine = [each for each in inputs if len(np.unique(each.values[rows])) >= _MANY_LEVELS]
    # In a table that is merely sorted, the rows further down are alike too.
    tied = sum(
        each.is_alike(rows, rows + 1, rows + lag, _CLOSE)
        and not each.is_alike(rows, rows + lag, _strangers(len(rows), count), _CLOSE)
        for each in fine
    )
    return tied > max(len(fine) / 2, _LEAST_INPUTS)


def _strangers(size: int, count: int | Array) -> Array:
    """Places below `count`, at random but the same in every run."""
    return (np.random.PCG64(1).random_raw(size) % np.asarray(count, np.uint64)).astype(int)


def _spread(count: int, most: int) -> Array:
    """At most so many of the places from 0 to count − 1, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
