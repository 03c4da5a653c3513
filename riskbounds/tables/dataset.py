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
from riskbounds.tables.grid import Column, Grid, folded, listed, number_label
from riskbounds.tables.sources import FORMAT_OPTIONS, read_grid

READING_OPTIONS = ("target", "positive", "missing", "categorical", "ignore", *FORMAT_OPTIONS)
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

    @property
    def binary(self) -> bool:
        return bool(self.classes)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the table was read, and how `design_matrix` codes it."""
        return (*self.inputs.notes, *self.coding.notes())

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
    **format_options: Any,
) -> Dataset:
    """Read a path, a DataFrame or a pair (X, y). The options are those of docs/tables.md."""
    missing = validation.choice("missing", missing or "error", ("error", "drop", "impute"))
    grid = read_grid(source, **format_options)
    if len(grid.columns) < 2:
        raise InputError(
            "The table has one column, but needs inputs and a target; "
            "if it should have more, set `delimiter`."
        )
    if len(grid) < 2:
        raise InputError("The table has a single row, which may be its header: give rows of data.")
    place = len(grid.columns) - 1 if target is None else grid.find("target", target)
    as_labels, ignored = _places(grid, "categorical", categorical), _places(grid, "ignore", ignore)
    if place in ignored:
        raise InputError(
            f"`ignore` names the target, {quoted(grid.names[place])}: set another `target`."
        )
    if positive is not None and not grid.columns[place].is_numeric:
        as_labels.add(place)
    faults = {
        index: faulty_cells(column, numeric=column.is_numeric and index not in as_labels)
        for index, column in enumerate(grid.columns)
        if index == place or (index not in ignored and not column.is_missing.all())
    }
    grid = _settle(grid, faults, place, missing)
    column = grid.columns[place]
    values, classes, note = _read_target(column, positive, place in as_labels)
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
    )


def faulty_cells(column: Column, *, numeric: bool) -> Array:
    """Where the column has no value of its kind."""
    return np.isnan(column.numbers) if numeric else column.is_missing


def describe_faults(grid: Grid, faults: dict[int, Array]) -> str:
    """The first faulty cell by row and column, and how many more there are; empty if none."""
    firsts = [(int(mask.argmax()), place) for place, mask in faults.items() if mask.any()]
    if not firsts:
        return ""
    row, place = min(firsts)
    column, others = grid.columns[place], sum(int(mask.sum()) for mask in faults.values()) - 1
    more = f" ({others:,} more cells are missing or not numbers)" if others else ""
    cell = f"Row {grid.row_numbers[row]}, column {quoted(column.name)}"
    return f"{cell} {column.describe_cell(row)}{more}"


def _settle(grid: Grid, faults: dict[int, Array], target: int, missing: str) -> Grid:
    """The grid once `missing` has had its way, with notes on what that did."""
    description = describe_faults(grid, faults)
    if not description:
        return grid
    if missing == "error":
        hint = ", or name the column in `categorical` or `ignore`" * (" holds " in description)
        raise InputError(f"{description}: set `missing` to drop or impute{hint}.")
    dropped = faults[target] if missing == "impute" else np.any(list(faults.values()), axis=0)
    if dropped.all():
        raise InputError(f"{description}, and no row is left once such rows are dropped.")
    notes = []
    if dropped.any():
        numbers = grid.row_numbers[dropped]
        shown = ", ".join(map(str, numbers[:10])) + ", …" * (len(numbers) > 10)
        cause = "the target" if missing == "impute" else "a value"
        notes.append(f"Rows dropped for lack of {cause}: {len(numbers):,} (row {shown}).")
    if left := describe_faults(grid, {place: mask & ~dropped for place, mask in faults.items()}):
        notes.append(f"{left}: such a number becomes the median, and such a label none.")
    return replace(grid.take(~dropped), notes=(*grid.notes, *notes))


def _read_target(
    column: Column, positive: Any, as_labels: bool
) -> tuple[Array, tuple[str, ...], str]:
    """The target's values, its two classes if it has any, and a sentence on it."""
    opening = f"The target is {quoted(column.name)}"
    numeric = column.is_numeric and not as_labels
    if numeric and positive is None and len(np.unique(column.numbers)) > 2:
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
