"""A user's table as inputs and a target, with every doubtful cell accounted for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.cells import number_label
from riskbounds.tables.coding import Coding
from riskbounds.tables.faults import MISSING_RULES, settle
from riskbounds.tables.frames import read_index
from riskbounds.tables.grid import Column, Grid, find_column, listed
from riskbounds.tables.inference import infer_grid
from riskbounds.tables.notation import Notation
from riskbounds.tables.raw import FORMAT_OPTIONS, Dialect
from riskbounds.tables.sources import read_raw

READING_OPTIONS = (
    "target",
    "positive",
    "missing",
    "categorical",
    "numeric",
    "ignore",
    *FORMAT_OPTIONS,
)
_ONE_COLUMN = (
    "The table has one column, but needs inputs and a target; "
    "if it should have more, set `delimiter`."
)
_POSITIVE_WORDS = frozenset({"+", "yes", "y", "true", "positive", "pos"})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs, still uncoded, and a target. `classes` names the labels −1 and +1, if any.

    `group` is the place among the inputs of a column that says which rows belong together.
    `index` has the levels of a frame's index, which are never inputs.
    """

    inputs: Grid
    target: Array
    target_column: Column
    target_place: int
    classes: tuple[str, ...]
    categorical: tuple[int, ...]
    ignored: tuple[int, ...]
    group: int | None = None
    index: tuple[Column, ...] = ()

    @property
    def target_name(self) -> str:
        return self.target_column.name

    @property
    def binary(self) -> bool:
        return bool(self.classes)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the table was read, and how `design_matrix` codes it."""
        return (*self.inputs.notes, *self.coding.notes())

    @property
    def notations(self) -> tuple[Notation, ...]:
        """How each input is written, and then the target."""
        return tuple(column.notation for column in (*self.inputs.columns, self.target_column))

    @cached_property
    def coding(self) -> Coding:
        """The coding learned from these rows alone."""
        return Coding.learn(self.inputs, categorical=self.categorical, ignored=self.ignored)

    def design_matrix(self) -> Array:
        """All rows, unscaled: categories one-hot, and without ID or constant columns."""
        return self.coding.apply(self.inputs.columns)

    def targets_as(self, kind: str) -> Array:
        """The target for a model that predicts a "sign", a "number" or a "class"."""
        column = self.target_column
        if kind == "number" and self.binary:
            is_as_written = column.is_numeric and len(np.unique(column.numbers)) == 2
            return column.numbers if is_as_written else (self.target + 1) / 2
        if not self.binary and not (column.is_numeric and kind != "class"):
            _check_classes(column, most=math.inf if kind == "class" else 2)
        return self.target

    def take(self, rows: Array | slice) -> Self:
        return replace(
            self,
            inputs=self.inputs.take(rows),
            target=self.target[rows],
            target_column=self.target_column.take(rows),
            index=tuple(level.take(rows) for level in self.index),
        )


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
    source : path, data frame, matrix or pair (X, y)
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
    roles: dict[str, Any] = {"categorical": categorical, "ignore": ignore, "numeric": numeric}
    return dataset_of(
        source, target=target, positive=positive, missing=missing, **roles, **format_options
    )


def dataset_of(
    source: Any,
    *,
    target: Any = None,
    positive: Any = None,
    missing: str | None = None,
    group: Any = None,
    many_classes: bool = False,
    **options: Any,
) -> Dataset:
    """`read_dataset`, with a `group`. If `many_classes`, more than two are numbered from 0."""
    missing = validation.choice("missing", missing or "error", MISSING_RULES)
    roles = {name: options.pop(name, None) for name in ("categorical", "numeric", "ignore")}
    dialect = Dialect.of(**options)
    table = read_raw(source, dialect)
    if len(table.header) < 2:
        raise InputError(_ONE_COLUMN)
    as_labels, as_numbers, ignored = (_places(table.names, *role) for role in roles.items())
    if both := as_labels & as_numbers:
        name = quoted(table.names[min(both)])
        raise InputError(f"`categorical` and `numeric` both name {name}: choose one.")
    kinds = dict.fromkeys(as_labels, "labels") | dict.fromkeys(as_numbers, "numbers")
    groups = set() if group is None else {find_column(table.names, "group", group)}
    grid = infer_grid(table, dialect, dict.fromkeys(groups, "labels") | kinds)
    if len(grid.columns) < 2:
        raise InputError(_ONE_COLUMN)
    if len(grid) < 2:
        raise InputError("The table has a single row, which may be its header: give rows of data.")
    place = len(grid.columns) - 1 if target is None else find_column(grid.names, "target", target)
    if place in ignored | groups:
        option, name = "group" if place in groups else "ignore", quoted(grid.names[place])
        raise InputError(f"`{option}` names the target, {name}: set another `target`.")
    grid = settle(grid, {place, *groups}, ignored, missing)
    column = grid.columns[place]
    values, classes, note = _read_target(column, positive, many_classes)
    index = read_index(source)
    levels = infer_grid(index, Dialect(), {}).take(grid.row_numbers - 1).columns if index else ()
    inputs = grid.columns[:place] + grid.columns[place + 1 :]
    size = f"{len(grid):,} rows of {len(grid.columns):,} columns were read."

    def among_inputs(places: set[int]) -> tuple[int, ...]:
        return tuple(index - (index > place) for index in sorted(places - {place}))

    return Dataset(
        inputs=replace(grid, columns=inputs, notes=(*grid.notes, size, note)),
        target=values,
        target_column=column,
        target_place=place,
        classes=classes,
        categorical=among_inputs(as_labels),
        ignored=among_inputs(ignored | groups),
        group=min(among_inputs(groups), default=None),
        index=levels,
    )


def _read_target(
    column: Column, positive: Any, many_classes: bool
) -> tuple[Array, tuple[str, ...], str]:
    """The target's values, its two classes if it has any, and a sentence on it."""
    opening = f"The target is {quoted(column.name)}"
    if column.is_numeric and positive is None and len(np.unique(column.numbers)) > 2:
        return column.numbers, (), f"{opening}, a number."
    _check_classes(column, most=math.inf if many_classes or positive is not None else 2)
    labels, places = column.categories()
    spellings = list(map(column.spelling, labels))
    if positive is not None:
        chosen = _find_label(column, labels, str(positive))
    elif len(labels) == 2:
        chosen = 0 if labels[0] in _POSITIVE_WORDS else 1
    else:
        return places.astype(float), (), f"{opening}, with the classes {listed(spellings)}."
    name = spellings.pop(chosen)
    classes = (spellings[0] if len(spellings) == 1 else f"not {name}", name)
    note = f"{opening}: {quoted(name)} against {listed(spellings)}."
    return np.where(places == chosen, 1.0, -1.0), classes, note


def _check_classes(column: Column, most: float) -> None:
    opening = f"The target is {quoted(column.name)}"
    if column.doubtful:
        raise InputError(
            f"{opening}, where {listed(column.doubtful)} may or may not be one class: spell them "
            "alike, or name the column in `categorical` to keep them apart."
        )
    spellings = list(map(column.spelling, column.categories()[0]))
    if len(spellings) < 2:
        raise InputError(f"{opening}, but it is always {listed(spellings)}: set another `target`.")
    if len(spellings) > most:
        raise InputError(
            f"{opening}, with {len(spellings):,} classes ({listed(spellings)}): set `positive` to "
            "the label to tell from the rest, or set another `target`."
        )


def _find_label(column: Column, labels: list[str], text: str) -> int:
    """The place of the label that `positive` spells."""
    value = column.notation.label(text)
    if (label := value if isinstance(value, str) else number_label(value)) in labels:
        return labels.index(label)
    raise InputError(
        f"`positive` is {quoted(text)}, but the labels of {quoted(column.name)} are "
        f"{listed(list(map(column.spelling, labels)))}."
    )


def _places(names: list[str], option: str, wanted: Any) -> set[int]:
    """The columns that an option names, in a list or in text with commas."""
    if wanted is None:
        return set()
    if isinstance(wanted, str) and wanted not in names:
        wanted = wanted.split(",")
    return {find_column(names, option, item) for item in np.atleast_1d(np.array(wanted, object))}
