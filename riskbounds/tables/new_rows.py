"""Read new rows as an earlier table was read, and by nothing else."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.tables.cells import Cells, is_number, marks_shown
from riskbounds.tables.coding import Coding, ColumnCode
from riskbounds.tables.collector import Collector
from riskbounds.tables.faults import check_is_computed
from riskbounds.tables.grid import Column, Grid, listed
from riskbounds.tables.matching import dialect_for, match_columns
from riskbounds.tables.notation import Notation
from riskbounds.tables.raw import Dialect, RawTable, RowBlock, as_texts, in_progress
from riskbounds.tables.respelling import relabelled, respelled
from riskbounds.tables.sources import read_raw


@dataclass(frozen=True, eq=False)
class NewRows:
    """A column for each of the coding's, the target if it is there, and what a user should know.

    `watched` has, by their places, those of the unused columns that were asked for and are there.
    """

    inputs: Grid
    target: Column | None
    target_by_position: bool
    warnings: tuple[str, ...]
    watched: dict[int, Column]


def read_new_rows(
    source: Any,
    coding: Coding,
    target: ColumnCode,
    target_place: int,
    notations: Sequence[Notation],
    watched: Sequence[int] = (),
    **format_options: Any,
) -> NewRows:
    """`notations` has one for each of the coding's columns, and then the target's."""
    dialect = Dialect.of(**format_options)
    table = read_raw(source, dialect_for(dialect, coding, notations))
    blocks = iter(table.blocks)
    first = next(blocks)
    match = match_columns(table, first, coding, target.name, target_place)
    parts = zip((*coding.columns, target), (*match.inputs, match.target), notations, strict=True)
    columns = [
        _NewColumn(code, at, _in_table(each, table, dialect), table) for code, at, each in parts
    ]
    # No prediction depends on the target, unless it is in truth an input that has slipped.
    columns[-1].is_needed = match.by_position
    unused = {
        place: (at, Collector(table.names[at], as_text=True))
        for place in watched
        if (at := match.inputs[place]) is not None
    }
    row_numbers = []
    for block in in_progress(itertools.chain([first], blocks)):
        row_numbers.append(block.row_numbers)
        shown = marks_shown([column.amounts(block) for column in columns]) or [""] * len(columns)
        for column, mark in zip(columns, shown, strict=True):
            column.add(block, mark, table.mark or dialect.mark)
        for at, cells in unused.values():
            cells.add(block.columns[at], ".")
    *inputs, last = (column.read(is_target=column is columns[-1]) for column in columns)
    warnings = [*match.warnings, *(row.skip_note() for row in table.skipped)]
    warnings += [note for column in columns for note in column.notes]
    grid = Grid(tuple(inputs), np.concatenate(row_numbers), table.notes, named=table.named)
    found = None if columns[-1].place is None else last
    others = {
        place: cells.read(columns[place].notation, as_labels=True)
        for place, (_, cells) in unused.items()
    }
    return NewRows(grid, found, match.by_position, tuple(warnings), others)


class _NewColumn:
    """One column of the new rows. Without a `place`, or without a use, it is all zeros."""

    def __init__(
        self, code: ColumnCode, place: int | None, notation: Notation, table: RawTable
    ) -> None:
        self.code, self.place, self.notation = code, place if code.width else None, notation
        self.name = code.name if place is None else table.names[place]
        self.subheading = "" if place is None else table.subheading(place)
        self.cells = Collector(self.name, as_text=code.role == "category")
        self.notes: dict[str, None] = {}
        self.is_needed = True

    def amounts(self, block: RowBlock) -> Cells:
        if self.place is None or self.code.role != "number":
            return ()
        return self.notation.amounts(block.columns[self.place])

    def add(self, block: RowBlock, shown: str, given: str | None) -> None:
        rows, notation = block.row_numbers, self.notation
        cells = np.zeros(len(rows)) if self.place is None else block.columns[self.place]
        if self.place is not None and self.code.role == "number":
            if notation.unit and any(map(is_number, as_texts(cells))):
                taken = f"were taken as {quoted(notation.unit)}"
                self.notes[f"Numbers without a unit in {quoted(self.name)} {taken}."] = None
            with self._unless_needed():
                if self.subheading and notation.subheading not in ("", self.subheading):
                    raise InputError(
                        f"The column {quoted(self.name)} is in {quoted(self.subheading)}, but the "
                        f"certified one was in {quoted(notation.subheading)}: convert it."
                    )
                cells = respelled(cells, rows, self.name, notation, shown, given)
        self.cells.add(cells, notation.decimal)

    def read(self, *, is_target: bool) -> Column:
        levels = self.code.levels
        column = self.cells.read(self.notation, as_labels=bool(levels))
        with self._unless_needed():
            check_is_computed(column)
            if levels and self.place is not None:
                column = relabelled(column, levels, check_dates=not is_target)
        if levels and not is_target and (unseen := [w for w in column.words if w not in levels]):
            total = column.where(lambda word: word not in levels).sum()
            note = (
                f"Rows with an unseen label in {quoted(self.name)}: {total:,} "
                f"({listed(unseen, 4)}). Such a label counts as none of the known ones."
            )
            self.notes[note] = None
        return column

    @contextmanager
    def _unless_needed(self) -> Iterator[None]:
        """Leave the column out if it cannot be read."""
        try:
            yield
        except InputError as error:
            if self.is_needed:
                raise
            self.place, self.notes = None, {f"The target is left out. {error}": None}


def _in_table(notation: Notation, table: RawTable, dialect: Dialect) -> Notation:
    """The saved notation, with what the options and the format say of these rows."""
    missing = (*notation.missing, *(dialect.missing_values or ()))
    # Between commas, 2.501 is what most programs write for two and a half.
    has_points = table.delimiter == "comma" and notation.decimal == ","
    signs = notation.signs.replace(".", "") if has_points else notation.signs
    decimal = table.mark or dialect.mark or notation.decimal
    return replace(notation, decimal=decimal, signs=signs, missing=missing)
