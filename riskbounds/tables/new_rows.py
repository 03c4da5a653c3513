"""Read new rows as an earlier table was read, and by nothing else."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbounds.tables.cells import (
    marks_shown,
)
from riskbounds.tables.coding import Coding, ColumnCode
from riskbounds.tables.column_reader import ColumnReader
from riskbounds.tables.grid import Column, Grid, Notation
from riskbounds.tables.matching import dialect_for, match_columns
from riskbounds.tables.raw import Dialect, in_progress
from riskbounds.tables.sources import read_raw


@dataclass(frozen=True, eq=False)
class NewRows:
    """A column for each of the coding's, the target if it is there, and what a user should know."""

    inputs: Grid
    target: Column | None
    target_by_position: bool
    warnings: tuple[str, ...]


def read_new_rows(
    source: Any,
    coding: Coding,
    target: ColumnCode,
    target_place: int,
    notations: Sequence[Notation],
    **format_options: Any,
) -> NewRows:
    """`notations` has one for each of the coding's columns, and then the target's."""
    dialect = Dialect.of(**format_options)
    table = read_raw(source, dialect_for(dialect, coding, notations))
    if table.mark:
        dialect = replace(dialect, mark=table.mark)
    elif table.delimiter == "comma":
        # Between commas, 2.501 is what most programs write for two and a half.
        notations = [
            replace(each, signs=each.signs.replace(".", "")) if each.decimal == "," else each
            for each in notations
        ]
    blocks = iter(table.blocks)
    first = next(blocks)
    match = match_columns(table, first, coding, target.name, target_place)
    codes, places = (*coding.columns, target), (*match.inputs, match.target)
    readers = [
        ColumnReader(code, notation, dialect, is_target=code is target)
        for code, notation in zip(codes, notations, strict=True)
    ]
    names = table.names
    for reader, place in zip(readers, places, strict=True):
        if place is not None:
            reader.read_heading(names[place], table.subheading(place))
    row_numbers = []
    for block in in_progress(itertools.chain([first], blocks)):
        row_numbers.append(block.row_numbers)
        zeros = np.zeros(len(block.row_numbers))
        columns = [zeros if place is None else block.columns[place] for place in places]
        numeric = [
            cells if reader.code.role == "number" else zeros
            for reader, cells in zip(readers, columns, strict=True)
        ]
        amounts = [reader.amounts(cells) for reader, cells in zip(readers, numeric, strict=True)]
        shown = marks_shown(amounts) or [""] * len(readers)
        for reader, cells, mark in zip(readers, columns, shown, strict=True):
            reader.add(cells, block.row_numbers, mark)
    *inputs, last = (reader.finish() for reader in readers)
    rows = np.concatenate(row_numbers)
    warnings = [*table.warnings, *match.warnings, *(row.skip_note() for row in table.skipped)]
    warnings += [note for reader in readers[:-1] for note in reader.warnings()]
    grid = Grid(tuple(inputs), rows, table.notes, named=table.named)
    found = None if match.target is None else last
    return NewRows(grid, found, match.by_position, tuple(warnings))
