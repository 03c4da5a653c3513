"""A user's table as inputs and a target, with every doubtful cell accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.cells import is_number, parse_number
from riskbounds.tables.coding import Coding
from riskbounds.tables.faults import MISSING_RULES, declared, settle
from riskbounds.tables.grid import Column, Grid, Notation, folded, listed, number_label
from riskbounds.tables.raw import FORMAT_OPTIONS
from riskbounds.tables.sources import read_grid

READING_OPTIONS = (
    "target",
    "positive",
    "missing",
    "categorical",
    "numeric",
    "ignore",
    *FORMAT_OPTIONS,
)
_POSITIVE_WORDS = frozenset({"+", "yes", "y", "true", "positive", "pos"})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs, still uncoded, and a target. `classes` names the labels −1 and +1, if any."""

    inputs: Grid
    target: Array
    target_name: str
    target_place: int
    classes: tuple[str, ...]
    categorical: tuple[int, ...]
    ignored: tuple[int, ...]
    target_notation: Notation

    @property
    def binary(self) -> bool:
        return bool(self.classes)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the table was read, and how `design_matrix` codes it."""
        merged = [
            f"Taken as one value in {quoted(column.name)}: {listed(column.merged, 4)}."
            for code, column in zip(self.coding.columns, self.inputs.columns, strict=True)
            if column.merged and code.role in ("category", "constant")
        ]
        return (*self.inputs.notes, *merged, *self.coding.notes())

    @property
    def notations(self) -> tuple[Notation, ...]:
        """How each input is written, and then the target."""
        return (*(column.notation for column in self.inputs.columns), self.target_notation)

    @cached_property
    def coding(self) -> Coding:
        """The coding learned from these rows alone."""
        return Coding.learn(self.inputs, categorical=self.categorical, ignored=self.ignored)

    def design_matrix(self) -> Array:
        """All rows, unscaled: categories one-hot, and without ID or constant columns."""
        return self.coding.apply(self.inputs.columns)

    def take(self, rows: Array | slice) -> Self:
        return replace(self, inputs=self.inputs.take(rows), target=self.target[rows])


def read_dataset(
    source: Any,
    target: str | int | None = None,
    positive: Any = None,
    missing: str | None = None,
    *,
    categorical: str | Sequence[str | int] | None = None,
    ignore: str | Sequence[str | int] | None = None,
    numeric: str | Sequence[str | int] | None = None,
    **format_options: Any,
) -> Dataset:
    """Read a table as inputs and a target.

    Parameters
    ----------
    source : path, DataFrame, matrix or pair (X, y)
        The table. A file's format is told from its content: see docs/tables.md.
    target : str or int, optional
        The column to predict, by name or by number from 1. By default the last.
    positive : optional
        The target's label to tell from all the others.
    missing : {"error", "drop", "impute"}, optional
        What to do about missing cells. By default, stop at the first.
    categorical, ignore, numeric : str or list, optional
        Columns to read as labels, to leave out, and to use as numbers whatever they look like.
    **format_options
        `header`, `delimiter`, `decimal`, `sheet` and `missing_values`, for what cannot be detected.

    Returns
    -------
    Dataset
        With `design_matrix()`, the `target` (±1 if it has two `classes`), and `notes` on how the
        table was read.

    Examples
    --------
    >>> from riskbounds.tables import read_dataset
    >>> rows = [[1.5, "red", "yes"], [0.5, "blue", "no"], [2.5, "red", "yes"]]
    >>> dataset = read_dataset(rows)
    >>> dataset.design_matrix()[0].tolist(), dataset.target.tolist()
    ([1.5, 0.0, 1.0], [1.0, -1.0, 1.0])
    """
    grid = read_grid(source, **format_options)
    return dataset_of(
        grid,
        target=target,
        positive=positive,
        missing=missing,
        categorical=categorical,
        ignore=ignore,
        numeric=numeric,
        missing_values=format_options.get("missing_values"),
    )


def dataset_of(grid: Grid, **options: Any) -> Dataset:
    """The grid as inputs and a target, under the options of `read_dataset`."""
    target, positive = options.get("target"), options.get("positive")
    missing = validation.choice("missing", options.get("missing") or "error", MISSING_RULES)
    if len(grid.columns) < 2:
        raise InputError(
            "The table has one column, but needs inputs and a target; "
            "if it should have more, set `delimiter`."
        )
    if len(grid) < 2:
        raise InputError("The table has a single row, which may be its header: give rows of data.")
    place = len(grid.columns) - 1 if target is None else grid.find("target", target)
    as_labels, as_numbers, ignored = (
        _places(grid, name, options.get(name)) for name in ("categorical", "numeric", "ignore")
    )
    if both := as_labels & as_numbers:
        name = quoted(grid.names[min(both)])
        raise InputError(f"`categorical` and `numeric` both name {name}: choose one.")
    if place in ignored:
        raise InputError(
            f"`ignore` names the target, {quoted(grid.names[place])}: set another `target`."
        )
    kinds = dict.fromkeys(as_labels, "labels") | dict.fromkeys(as_numbers, "numbers")
    # NA is North America in a column of labels, unless the user has said what is missing.
    keep_words = options.get("missing_values") is None
    columns = tuple(
        declared(column, kinds.get(index), keep_words=keep_words)
        for index, column in enumerate(grid.columns)
    )
    grid = settle(replace(grid, columns=columns), place, ignored, missing)
    column = grid.columns[place]
    values, classes, note = _read_target(column, positive)
    inputs = grid.columns[:place] + grid.columns[place + 1 :]
    size = f"{len(grid):,} rows of {len(grid.columns):,} columns were read."

    def among_inputs(places: set[int]) -> tuple[int, ...]:
        return tuple(index - (index > place) for index in sorted(places - {place}))

    return Dataset(
        inputs=replace(grid, columns=inputs, notes=(*grid.notes, size, note)),
        target=values,
        target_name=column.name,
        target_place=place,
        classes=classes,
        categorical=among_inputs(as_labels),
        ignored=among_inputs(ignored),
        target_notation=column.notation,
    )


def _read_target(column: Column, positive: Any) -> tuple[Array, tuple[str, ...], str]:
    """The target's values, its two classes if it has any, and a sentence on it."""
    opening = f"The target is {quoted(column.name)}"
    if column.is_numeric and positive is None and len(np.unique(column.numbers)) > 2:
        return column.numbers, (), f"{opening}, a number."
    labels, places = column.categories()
    if len(labels) < 2:
        raise InputError(f"{opening}, but it is always {quoted(labels[0])}: set another `target`.")
    if positive is not None:
        text = str(positive)
        spellings = [folded(text)]
        spellings += [number_label(parse_number(text, mark)) for mark in ".," if is_number(text)]
        chosen = next((spelling for spelling in spellings if spelling in labels), None)
        if chosen is None:
            raise InputError(
                f"`positive` is {quoted(positive)}, but the labels of "
                f"{quoted(column.name)} are {listed(labels)}."
            )
    elif len(labels) == 2:
        chosen = labels[0] if labels[0] in _POSITIVE_WORDS else labels[1]
    else:
        raise InputError(
            f"{opening}, with {len(labels):,} classes ({listed(labels)}): set `positive` to the "
            "label to tell from the rest, or set another `target`."
        )
    values = np.where(places == labels.index(chosen), 1.0, -1.0)
    rest = [column.spelling(label) for label in labels if label != chosen]
    chosen = column.spelling(chosen)
    classes = (rest[0] if len(rest) == 1 else f"not {chosen}", chosen)
    return values, classes, f"{opening}: {quoted(chosen)} against {listed(rest)}."


def _places(grid: Grid, option: str, wanted: Any) -> set[int]:
    """The columns that an option names, in a list or in text with commas."""
    if wanted is None:
        return set()
    if isinstance(wanted, str) and wanted not in grid.names:
        wanted = wanted.split(",")
    return {grid.find(option, item) for item in np.atleast_1d(np.array(wanted, dtype=object))}
