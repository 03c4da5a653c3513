"""Which rows are independent draws, and their split into the prior's part and the certified one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.certificates.dependence import IF_INDEPENDENT, refuse_dependent_rows
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.repeats import are_by_chance, input_values, is_repeat, row_keys
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.cells import folded
from riskbounds.tables.dataset import Dataset
from riskbounds.tables.grid import Column

_LEAST_NEW_SHARE, _FEW_DRAWS, _MOST_DROWNED = 0.25, 8, 0.01
_IF_COPIES = (
    "If they are copies, set `independent` to distinct; if they share a subject, set `group` to "
    f"its column. {IF_INDEPENDENT}"
)


@dataclass(frozen=True, eq=False)
class Split:
    """The table's two parts. A draw is a row, or all the rows of a group.

    The certified rows make up `draws` draws, and `shares` has each row's share in its own. Those
    that are `repeated` may be copies of an earlier draw. `duplicate_rows` is for the whole table.
    """

    prior: Dataset
    certified: Dataset
    draws: int
    shares: Array
    repeated: Array
    duplicate_rows: int

    @classmethod
    def of(cls, dataset: Dataset, method: FitOptions) -> Self:
        inputs = input_values(dataset)
        input_keys = row_keys(inputs, len(dataset.target))
        keys = input_keys + row_keys([dataset.target], len(input_keys))
        duplicates = is_repeat(keys)
        kept = (
            np.flatnonzero(~duplicates)
            if method.independent == "distinct"
            else np.arange(len(keys))
        )
        draw_of = _draw_of(dataset, kept)
        _, leaders, sizes = np.unique(draw_of, return_index=True, return_counts=True)
        leaders = kept[leaders]
        if method.independent != "all":
            whole = len(leaders) == len(keys)
            refuse_dependent_rows(dataset if whole else dataset.take(leaders), keys[leaders])
        first, second = split_draws(len(sizes), method, grouped=dataset.group is not None)
        order, repeated = np.concatenate([first, second]), np.zeros(len(sizes), bool)
        if method.independent is None:
            draw_keys = np.zeros(len(sizes), np.uint64)
            np.add.at(draw_keys, draw_of, input_keys[kept])
            repeated[order] = is_repeat(draw_keys[order])
            targets = dataset.target[leaders]
            if repeated.any() and are_by_chance([values[leaders] for values in inputs], targets):
                repeated[:] = False
            if repeated.any():
                _refuse_if_mostly(repeated[second], targets[second], dataset.binary)
                _refuse_if_drowned(draw_keys, len(second) / len(sizes))
        shuffled = np.argsort(np.argsort(order)[draw_of], kind="stable")
        seen, held_out = np.split(shuffled, [sizes[first].sum()])
        return cls(
            dataset.take(kept[seen]),
            dataset.take(kept[held_out]),
            len(second),
            1 / sizes[draw_of[held_out]],
            repeated[draw_of[held_out]],
            int(duplicates.sum()),
        )


def split_draws(count: int, method: FitOptions, *, grouped: bool = False) -> tuple[Array, Array]:
    """The places of the prior's draws and of the certified ones, shuffled by the seed alone."""
    # NumPy may change how it shuffles, but promises to keep the raw stream.
    order = np.argsort(np.random.PCG64(method.seed).random_raw(count), kind="stable")
    first, second = np.split(order, [method.prior_draws(count, "groups" if grouped else "rows")])
    return first, second


def group_numbers(column: Column) -> Array:
    """The number of each row's group. To take two groups for one is safe, so case never counts."""
    labels, places = column.categories()
    return np.unique(list(map(folded, labels)), return_inverse=True)[1][places]


def _draw_of(dataset: Dataset, rows: Array) -> Array:
    if dataset.group is None:
        return np.arange(len(rows))
    return group_numbers(dataset.inputs.columns[dataset.group].take(rows))


def _refuse_if_mostly(repeated: Array, targets: Array, binary: bool) -> None:
    """Stop if repeats leave little of the table, or of a kind of target that was oversampled."""
    kinds = targets if binary else np.searchsorted(np.quantile(targets, [0.25, 0.5, 0.75]), targets)
    parts = [repeated, *(repeated[kinds == kind] for kind in np.unique(kinds))]
    for part in parts:
        if len(part) >= _FEW_DRAWS and np.mean(~part) < _LEAST_NEW_SHARE:
            which = "" if part is repeated else " with a like target"
            raise InputError(
                f"Of {len(part):,} rows to certify{which}, {part.sum():,} repeat the inputs of "
                f"another, which leaves too few for a bound. {_IF_COPIES}"
            )


def _refuse_if_drowned(keys: Array, certified_share: float) -> None:
    """Stop if the prior's part is all but sure to see the rows that come most often.

    If it sees none of a row's k copies, an error on that row counts k times. Where that does not
    make up for the chance that it sees one, such rows weigh too little in the bound.
    """
    copies = np.unique(keys, return_counts=True)[1]
    lost = np.maximum(1 - copies * certified_share ** (copies - 1), 0)
    if lost.sum() > max(_MOST_DROWNED * len(copies), _FEW_DRAWS / 2):
        raise InputError(
            f"{np.sum(lost > 0):,} rows come {copies[lost > 0].min():,} times or more, as in "
            f"oversampled data, so that the bound would leave out rows like them. {_IF_COPIES}"
        )
