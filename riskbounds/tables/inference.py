"""Work out how each column of a table is written, and read it so."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.builder import ColumnBuilder
from riskbounds.tables.cells import (
    ambiguous_cell,
    marks_shown,
    parse_number,
    same_unit,
    split_unit,
    suggests_thousands,
)
from riskbounds.tables.grid import NO_WORD, Column, Grid
from riskbounds.tables.raw import Block, Dialect, RawTable, in_progress

_LEAST_SHARE_WITH_UNIT = 0.9


def infer_grid(table: RawTable, dialect: Dialect) -> Grid:
    """The table's columns, each with the notation that its cells show."""
    builders = [ColumnBuilder(name, dialect.missing_values) for name in table.names]
    given = table.mark or dialect.mark or ("." if table.thousands is None else None)
    marks, row_numbers = [given] * len(builders) if given else [], []
    for block in in_progress(table.blocks):
        row_numbers.append(block.row_numbers)
        marks = marks or _decimal_marks(block, table.names, table.thousands or "")
        for place, (builder, cells) in enumerate(zip(builders, block.columns, strict=True)):
            builder.add(cells, marks[place] if marks else ".")
    rows, notes = np.concatenate(row_numbers), [*table.notes]
    notes += ["Numbers have decimal commas."] * ("," in marks)
    columns = []
    for place, builder in enumerate(builders):
        column = builder.finish().written(subheading=table.subheading(place))
        if place in table.labelled:
            column = replace(column, declared="labels")
        elif table.thousands is not None and (
            amounts := _without_unit(column, rows, dialect, table.thousands)
        ):
            column, unit = amounts
            notes.append(f"{quoted(column.name)} is a number of {quoted(unit)}.")
        if builder.trailing_minus:
            name, cell = quoted(column.name), quoted(builder.trailing_minus)
            notes.append(f"In {name}, a cell such as {cell} is read as a negative number.")
        if {"", "%"} <= set(column.notation.units or ()):
            notes.append(f"{quoted(column.name)} mixes plain numbers with ones like 5%, or 0.05.")
        columns.append(column)
    # Separators at the end of every line make columns with neither name nor values.
    while (
        table.thousands is not None
        and columns
        and not table.header[len(columns) - 1]
        and columns[-1].is_missing.all()
    ):
        columns.pop()
    notes += [row.skip_note() for row in table.skipped]
    return Grid(tuple(columns), rows, tuple(notes), named=table.named)


def ambiguity(row: int, name: str, cell: str, sign: str) -> InputError:
    """The refusal of a cell such as 1,234."""
    return InputError(
        f"Row {row}, column {quoted(name)} holds {quoted(cell.strip())}, where "
        f"'{sign}' may mark decimals or thousands: set `decimal` to point or comma."
    )


def _decimal_marks(block: Block, names: Sequence[str], thousands: str) -> list[str]:
    """Each column's decimal mark. Where nothing shows it, a cell like 1,234 is refused.

    The list is empty if no cell has either mark, which leaves the question to later rows.
    """
    shown = marks_shown(block.columns)
    if shown is None:
        return []
    for name, cells, mark in zip(names, block.columns, shown, strict=True):
        for sign in "" if mark else ",." if suggests_thousands(cells) else thousands:
            if (place := ambiguous_cell(cells, sign)) is not None:
                raise ambiguity(block.row_numbers[place], name, cells[place], sign)
    return [mark or "." for mark in shown]


def _without_unit(
    column: Column, row_numbers: Array, dialect: Dialect, thousands: str
) -> tuple[Column, str] | None:
    """The column as numbers, and its unit, if nearly all cells carry one, as "70.5 kg" does.

    The other cells stay words, which makes them faulty.
    """
    if column.codes is None or column.is_numeric:
        return None
    used, firsts, counts = np.unique(
        column.codes[column.is_word], return_index=True, return_counts=True
    )
    amounts, units = np.array([split_unit(column.spellings[code]) for code in used], object).T
    unit: str = Counter(units).most_common(1)[0][0]
    has_unit = np.array([same_unit(other, unit) for other in units])
    is_exact = (units == unit).all() and np.isnan(column.numbers).all()
    is_usual = counts[has_unit].sum() >= _LEAST_SHARE_WITH_UNIT * (~column.is_missing).sum()
    if not unit or has_unit.sum() < 3 or not (is_exact if dialect.first_release else is_usual):
        return None
    amounts = amounts[has_unit].tolist()
    block = Block(row_numbers[column.is_word][firsts[has_unit]], [amounts])
    mark = dialect.mark or "".join(_decimal_marks(block, [column.name], thousands)) or "."
    values = np.full(len(column.words), np.nan)
    values[used[has_unit]] = [parse_number(amount, mark) for amount in amounts]
    if np.isnan(values[used[has_unit]]).any():
        return None
    numbers = np.where(column.is_word, values[column.codes], column.numbers)
    codes = np.where(np.isnan(numbers), column.codes, NO_WORD)
    signs = "".join(sign for sign in ".," if sign in "".join(amounts))
    column = replace(column, numbers=numbers, codes=codes)
    return column.written(decimal=mark, signs=signs, units=(unit,)), unit
