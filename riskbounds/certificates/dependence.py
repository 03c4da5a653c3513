"""Stop at signs that the rows are not independent: subjects, near copies, or a time series."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.coding import is_named_like_id
from riskbounds.tables.dataset import Dataset
from riskbounds.tables.grid import Column, name_key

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
_GAP, _SEARCHED_ROWS, _PROBES = 2.5, 20_000, 200
# Shares of the rows that luck does not reach.
_MOST_CLUSTERED, _MOST_INTERPOLATED = 0.4, 0.1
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
    if _has_near_copies(target, list(inputs.values()), keys):
        raise InputError(
            "Many rows are near copies of others, as in repeated measures or in augmented or "
            "oversampled data, and a bound that counts each would not hold for new rows: give the "
            "original rows, or add a column that says whose each row is and name it in `group`. "
            f"{IF_INDEPENDENT}"
        )
    for column in columns if dataset.group is None else ():
        if _is_in_time_order(column) and _follows_the_order(target):
            raise InputError(
                f"The rows are in the order of {quoted(column.name)}, and the target of each is "
                "like the last. No bound here holds for the future of a time series. If there are "
                f"independent periods or runs, set `group` to their column. {IF_INDEPENDENT}"
            )
    if _follows_the_order(target) and _comes_in_runs(dataset, list(inputs.values()), keys):
        raise InputError(
            "Each row is like the next in the target and in most inputs, as in a series or in the "
            "measures of one subject, and a bound that counts each would not hold for new ones: "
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
    rows = np.arange(min(len(keys), _SEARCHED_ROWS))
    probes = _spread(len(rows), _PROBES)
    clustered, interpolated = _close_rows(inputs, rows, probes)
    clustered |= _rows_sharing_cells(inputs, keys[rows], probes)
    if interpolated > _MOST_INTERPOLATED * len(probes):
        return True
    if len(clustered) < _MOST_CLUSTERED * len(probes):
        return False
    found, nearest = np.array(list(clustered.items())).T
    return target.is_alike(found, nearest, _strangers(len(found), len(rows)), _ALIKE)


def _rows_sharing_cells(inputs: list[_Variable], keys: Array, probes: Array) -> dict[int, int]:
    """A partner for each probe that differs from a few rows in far fewer cells than from others."""
    if len(inputs) <= _LEAST_INPUTS:
        return {}
    cells = np.nan_to_num(np.column_stack([each.values[: len(keys)] for each in inputs]))
    changed = (cdist(cells[probes], cells, "hamming") * len(inputs)).round()
    changed[keys[probes, None] == keys] = np.inf
    # Two dummies change together, so a step of two is no gap.
    return {
        probe: int(counts.argmin())
        for probe, counts in zip(probes, changed, strict=True)
        if _has_gap(counts, least=_LEAST_INPUTS)
    }


def _close_rows(inputs: list[_Variable], rows: Array, probes: Array) -> tuple[dict[int, int], int]:
    """A partner for each probe in a tight cluster, and how many lie on a line with other rows."""
    columns = (np.nan_to_num(each.values[rows]) for each in inputs if each.ordered)
    fine = [values for values in columns if len(np.unique(values)) >= _MANY_LEVELS]
    if len(fine) < _LEAST_INPUTS:
        return {}, 0
    # Ranks among the distinct values, since many equal ones would make a gap of their own.
    ranks = np.column_stack([np.unique(values, return_inverse=True)[1] for values in fine])
    # A made row has values of its own. On a grid of rounded ones, lines come by luck.
    own_values = sum(np.bincount(places)[places] == 1 for places in ranks.T)
    ranks, points = ranks / ranks.max(axis=0), np.column_stack(fine)
    points /= abs(points).max(axis=0)
    partners, interpolated = {}, 0
    for probe, distances in zip(probes, cdist(ranks[probes], ranks), strict=True):
        distances[distances == 0] = np.inf
        nearest = _nearest(distances)[:_PROBES]
        steps = points[nearest] - points[probe]
        if np.take(own_values, probe) >= _LEAST_INPUTS:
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


def _comes_in_runs(dataset: Dataset, inputs: list[_Variable], keys: Array) -> bool:
    """Whether most inputs tie a row to the next, and not to one of its class further down."""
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


def _strangers(size: int, count: int) -> Array:
    """Places below `count`, at random but the same in every run."""
    return (np.random.PCG64(1).random_raw(size) % count).astype(int)


def _spread(count: int, most: int) -> Array:
    """At most so many of the places from 0 to count − 1, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
