"""Match new rows to the columns that a certificate learned, and predict their targets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.display import Table
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record, Report
from riskbounds.core.validation import Array
from riskbounds.tables.cells import parse_number
from riskbounds.tables.coding import Coding
from riskbounds.tables.dataset import describe_faults, faulty_cells
from riskbounds.tables.grid import Column, Grid, listed, name_key
from riskbounds.tables.sources import read_grid


@dataclass(frozen=True)
class Target(Record):
    """The predicted column: its place from 0, and the classes that −1 and +1 stand for, if any."""

    name: str
    place: int
    classes: tuple[str, ...]

    def values(self, scores: Array) -> Array:
        """The targets that scores predict. Classes come as numbers, truth values or text."""
        if not self.classes:
            return scores
        labels = np.array(self.classes)
        numbers = np.array([parse_number(label, ".") for label in self.classes])
        if set(self.classes) == {"False", "True"}:
            labels = labels == "True"
        elif not any(map(math.isnan, numbers)):
            is_whole = all(number.is_integer() and abs(number) < 2**53 for number in numbers)
            labels = numbers.astype(int) if is_whole else numbers
        return np.asarray(labels[(scores > 0).astype(int)])


@dataclass(frozen=True, repr=False, eq=False)
class Predictions(Report):
    """For each row, the Bayes prediction, and the mean and deviation of the Gaussian score.

    For regression the score is in the target's units, and its deviation leaves out the noise.
    """

    command = "predict"
    rows: Array
    prediction: Array
    mean: Array
    deviation: Array

    def tables(self) -> Sequence[Table]:
        columns = (self.rows, self.prediction, self.mean, self.deviation)
        cells = [
            [f"{x:.10g}" if isinstance(x, float) else str(x) for x in c.tolist()] for c in columns
        ]
        heads = ("row", "prediction", "score mean", "score deviation")
        return [Table("Predictions", heads, list(zip(*cells, strict=True)))]


def read_inputs(
    source: Any, coding: Coding, target: Target, *, missing: str | None, **format_options: Any
) -> Grid:
    """New rows, with a column for each of the coding's. The target may be there or not."""
    missing = validation.choice("missing", missing or "error", ("error", "drop", "impute"))
    grid = read_grid(source, **format_options)
    names = {name_key(code.name) for code in coding.columns if code.width}
    if not grid.named and format_options.get("header") is None and names <= _first_words(grid):
        # Above a few rows of labels, a header cannot be told but by its names.
        format_options["header"] = True
        grid = read_grid(source, **format_options)
    grid = replace(grid, columns=_matched(grid, coding, target))
    faults = {
        place: faulty_cells(column, numeric=code.role == "number")
        for place, (code, column) in enumerate(zip(coding.columns, grid.columns, strict=True))
        if code.width
    }
    if missing != "impute" and (description := describe_faults(grid, faults)):
        raise InputError(f"{description}: set `missing` to impute to predict for such rows.")
    return grid


def _first_words(grid: Grid) -> set[str]:
    # Words are numbered in the order in which they were met.
    return {name_key(column.words[0]) for column in grid.columns if column.is_word[0]}


def _matched(grid: Grid, coding: Coding, target: Target) -> tuple[Column, ...]:
    """By name if both tables have names, and otherwise by position."""
    if grid.named and coding.named:
        names = [code.name for code in coding.columns]
        if grid.names == names:
            return grid.columns
        if grid.names[: target.place] + grid.names[target.place + 1 :] != names:
            return _by_name(grid, coding)
    wanted, found = len(coding.columns), len(grid.columns)
    if found not in (wanted, wanted + 1) or (grid.sparse and not coding.named):
        raise InputError(
            f"The new rows have {found} columns, but the certificate takes its {wanted} inputs in "
            "their order, with or without the target; give a single row as [[…]]."
        )
    skipped = target.place if found > wanted else found
    return grid.columns[:skipped] + grid.columns[skipped + 1 :]


def _by_name(grid: Grid, coding: Coding) -> tuple[Column, ...]:
    keys = set(map(name_key, grid.names))
    absent = [
        code.name for code in coding.columns if code.width and name_key(code.name) not in keys
    ]
    if absent and not (grid.sparse and all(name.startswith("feature ") for name in absent)):
        raise InputError(f"The new rows lack the columns {listed(absent)}.")
    return tuple(
        grid.columns[grid.find("column", code.name)]
        if code.width and name_key(code.name) in keys
        else Column(code.name, np.zeros(len(grid)))
        for code in coding.columns
    )
