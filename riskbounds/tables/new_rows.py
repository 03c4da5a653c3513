"""Read new rows as an earlier table was read, and by nothing else."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.tables.cells import Cells, is_number, marks_shown
from riskbounds.tables.coding import Coding, ColumnCode
from riskbounds.tables.collector import Collector
from riskbounds.tables.faults import check_is_computed
from riskbounds.tables.grid import Column, Grid, listed
from riskbounds.tables.matching import dialect_for, match_columns
from riskbounds.tables.notation import Notation
from riskbounds.tables.raw import Dialect, RawTable, in_progress
from riskbounds.tables.respelling import relabelled, respelled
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
    notations = [_in_table(each, table, dialect) for each in notations]
    blocks = iter(table.blocks)
    first = next(blocks)
    match = match_columns(table, first, coding, target.name, target_place)
    codes, places, names = (*coding.columns, target), (*match.inputs, match.target), table.names
    collectors = [
        Collector(code.name if place is None else names[place], as_text=code.role == "category")
        for code, place in zip(codes, places, strict=True)
    ]
    numeric = [at for at, code in enumerate(codes) if code.role == "number"]
    warnings = [*match.warnings]

    @contextmanager
    def reading(at: int) -> Iterator[None]:
        """No prediction depends on the target, so one that cannot be read is only left out."""
        try:
            yield
        except InputError as error:
            if at < len(coding.columns) or match.by_position:
                raise
            unread.append(f"The target is left out. {error}")

    unread: list[str] = []
    for at in numeric:
        if (place := places[at]) is not None:
            with reading(at):
                _check_unit(names[place], table.subheading(place), notations[at].subheading)
    row_numbers = []
    bare: set[int] = set()
    for block in in_progress(itertools.chain([first], blocks)):
        row_numbers.append(rows := block.row_numbers)
        columns = [
            block.columns[place] if code.width and place is not None else np.zeros(len(rows))
            for code, place in zip(codes, places, strict=True)
        ]
        amounts = [_amounts(columns[at], notations[at]) for at in numeric]
        bare.update(at for at in numeric if _lacks_unit(columns[at], notations[at]))
        for at, shown in zip(numeric, marks_shown(amounts) or [""] * len(numeric), strict=True):
            if places[at] is not None:
                name, given = collectors[at].name, table.mark or dialect.mark
                with reading(at):
                    columns[at] = respelled(columns[at], rows, name, notations[at], shown, given)
        for collector, cells, notation in zip(collectors, columns, notations, strict=True):
            collector.add(cells, notation.decimal)
    warnings += [
        f"Numbers without a unit in {quoted(collectors[at].name)} were taken as "
        f"{quoted(notations[at].unit)}."
        for at in sorted(bare - {len(coding.columns)})
    ]
    read = []
    for at, (code, collector, notation) in enumerate(
        zip(codes, collectors, notations, strict=True)
    ):
        column = collector.read(notation, as_labels=code.role == "category")
        with reading(at):
            check_is_computed(column)
            if code.role == "category":
                column = relabelled(column, code.levels, check_dates=code is not target)
                warnings += _on_unseen(column, code) if code is not target else []
        read.append(column)
    warnings += [*unread[:1], *(row.skip_note() for row in table.skipped)]
    grid = Grid(tuple(read[:-1]), np.concatenate(row_numbers), table.notes, named=table.named)
    found = None if match.target is None or unread else read[-1]
    return NewRows(grid, found, match.by_position, tuple(warnings))


def _in_table(notation: Notation, table: RawTable, dialect: Dialect) -> Notation:
    """The saved notation, with what the options and the format say of these rows."""
    missing = (*notation.missing, *(dialect.missing_values or ()))
    # Between commas, 2.501 is what most programs write for two and a half.
    has_points = table.delimiter == "comma" and notation.decimal == ","
    signs = notation.signs.replace(".", "") if has_points else notation.signs
    decimal = table.mark or dialect.mark or notation.decimal
    return replace(notation, decimal=decimal, signs=signs, missing=missing)


def _amounts(cells: Cells, notation: Notation) -> Cells:
    has_unit = notation.unit and not isinstance(cells, np.ndarray)
    return list(map(notation.amount, cells)) if has_unit else cells


def _lacks_unit(cells: Cells, notation: Notation) -> bool:
    return bool(notation.unit) and (isinstance(cells, np.ndarray) or any(map(is_number, cells)))


def _check_unit(name: str, found: str, saved: str) -> None:
    if found and saved and found != saved:
        raise InputError(
            f"The column {quoted(name)} is in {quoted(found)}, but the certified "
            f"one was in {quoted(saved)}: convert it to that unit."
        )


def _on_unseen(column: Column, code: ColumnCode) -> list[str]:
    unseen = [word for word in column.words if word not in code.levels]
    total = column.where(lambda word: word not in code.levels).sum()
    return [
        f"Rows with an unseen label in {quoted(column.name)}: {total:,} ({listed(unseen, 4)}). "
        "Such a label counts as none of the known ones."
    ] * bool(unseen)
