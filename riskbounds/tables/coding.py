"""How columns become a matrix. A coding is learned from some rows and applies to any."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, within_limit
from riskbounds.tables.grid import MAX_CELLS, Column, Grid, listed, name_key

MAX_LEVELS = 100
# What an empty heading is called here, by pandas and by R.
ROW_NAMES = re.compile(r"column [1-3]|unnamed: [0-2](\.\d+)?|\.\.\.1|row[ .]?names?")
_ID_NAME = re.compile(r"(.* )?(id|key|index|no\.?|nr\.?)|id .*|row( number)?")
_LEFT_OUT = {"id": "identifiers", "constant": "constant", "ignored": "asked"}


@dataclass(frozen=True)
class ColumnCode(Record):
    """A column's `role`: number, category, or left out as id, constant or ignored.

    A missing number becomes `fill`. A label outside `levels`, or none, becomes all zeros.
    """

    name: str
    role: str
    fill: float = 0.0
    levels: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return 1 if self.role == "number" else len(self.levels)

    def values(self, column: Column) -> Array:
        """A number for each cell: its own, or the place of its label."""
        return column.numbers if self.role == "number" else column.categories()[1]

    def apply(self, column: Column) -> Array:
        if self.role == "number":
            return np.where(np.isnan(column.numbers), self.fill, column.numbers)[:, None]
        labels, places = column.categories()
        place_of = {label: place for place, label in enumerate(labels)}
        wanted = [place_of.get(level, len(labels)) for level in self.levels]
        return np.asarray(places[:, None] == wanted)


@dataclass(frozen=True)
class Coding(Record):
    """A code for each input column, in order. `named` says if the table gave them their names."""

    columns: tuple[ColumnCode, ...]
    named: bool

    @classmethod
    def learn(
        cls, grid: Grid, *, categorical: Collection[int] = (), ignored: Collection[int] = ()
    ) -> Self:
        """The coding that these rows suggest. It depends on no other row."""
        return cls(
            tuple(
                ColumnCode(column.name, "ignored")
                if place in ignored
                else _learn(column, grid, place in categorical)
                for place, column in enumerate(grid.columns)
            ),
            grid.named,
        )

    @property
    def width(self) -> int:
        return sum(code.width for code in self.columns)

    def apply(self, columns: Sequence[Column]) -> Array:
        """A float matrix with a row for each row: numbers as they are, categories one-hot."""
        if not self.width:
            raise InputError(" ".join(["No input column is left to learn from.", *self.notes()]))
        rows = len(columns[0].numbers)
        within_limit("Rows × coded columns", rows * self.width, MAX_CELLS)
        matrix, start = np.empty((rows, self.width)), 0
        for code, column in zip(self.columns, columns, strict=True):
            if code.width:
                matrix[:, start : start + code.width] = code.apply(column)
                start += code.width
        return matrix

    def notes(self) -> list[str]:
        """Sentences on the inputs, and on every column that is not simply a number."""
        headings = {"category": "Coded as categories"}
        headings |= {role: f"Left out as {reason}" for role, reason in _LEFT_OUT.items()}
        used = [code.name for code in self.columns if code.width]
        notes = [f"The inputs are {listed(used, 20)}."] * bool(used)
        notes += [
            f"{heading}: {listed(names, 20)}."
            for role, heading in headings.items()
            if (names := [code.name for code in self.columns if code.role == role])
        ]
        if full := [code.name for code in self.columns if len(code.levels) == MAX_LEVELS]:
            notes.append(
                f"Only the {MAX_LEVELS} commonest labels are told apart in {listed(full)}."
            )
        return notes


def is_named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name_key(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name))))


def _learn(column: Column, grid: Grid, categorical: bool) -> ColumnCode:
    if column.is_numeric and not categorical:
        present = ~np.isnan(column.numbers)
        numbers = column.numbers[present]
        if len(numbers) == 0 or numbers.min() == numbers.max():
            return ColumnCode(column.name, "constant")
        if not column.kind:
            if _is_rounding(numbers):
                return ColumnCode(column.name, "constant")
            if (grid.named and _is_row_names(column.name, numbers)) or _is_numeric_id(
                column.name, numbers, grid.row_numbers[present]
            ):
                return ColumnCode(column.name, "id")
        return ColumnCode(
            column.name, "number", fill=float(np.quantile(numbers, 0.5, method="lower"))
        )
    labels, places = column.categories()
    counts = np.bincount(places[places >= 0])
    if len(labels) < 2 and (len(labels) == 0 or counts[0] == len(places)):
        return ColumnCode(column.name, "constant")
    if len(labels) > 0.9 * counts.sum() and not categorical:
        return ColumnCode(column.name, "id")
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
    return ColumnCode(column.name, "category", levels=tuple(labels[place] for place in commonest))


def _is_rounding(numbers: Array) -> bool:
    """Whether the numbers differ only as one computed constant does from another."""
    size = abs(numbers).max()
    if size < 1e-12 and not (np.frexp(numbers)[0] * 2**12 % 1).any():
        # What is left where equal terms cancel is tiny, and has only a few bits.
        return True
    spread = np.ptp(numbers / size)
    if (numbers == np.floor(numbers)).all():
        return bool(size > 2**53 and spread < 1e-15)
    is_single = size < 1e38 and (numbers.astype(np.float32) == numbers).all()
    return bool(spread < (5e-7 if is_single else 1e-12))


def _is_row_names(name: str, numbers: Array) -> bool:
    """Whole numbers under an empty heading. After a subset they have gaps, and may repeat."""
    return bool(ROW_NAMES.fullmatch(name_key(name)) and np.mean(numbers % 1 == 0) >= 0.5)


def _is_numeric_id(name: str, numbers: Array, row_numbers: Array) -> bool:
    """Distinct whole numbers that are named like an identifier, or that count the rows."""
    if (numbers != np.round(numbers)).any() or len(np.unique(numbers)) < len(numbers):
        return False
    if is_named_like_id(name):
        return True
    order = np.argsort(row_numbers)
    steps = np.diff(numbers[order])
    # Blank rows make the file's own count run ahead, never behind.
    return len(steps) > 3 and bool(((steps > 0) & (steps <= np.diff(row_numbers[order]))).all())
