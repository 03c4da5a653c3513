"""Cells that have no value of their column's kind: refuse them, drop their rows, or impute."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.cells import CURRENCIES, UNSAVED_FORMULA, has_digit, is_placeholder
from riskbounds.tables.grid import Column, Grid, listed

MISSING_RULES = ("error", "drop", "impute")
_DROPPED = "Rows dropped for lack of"
# Past these shares of a column's cells, text with digits, or any text, is more than a slip.
_MOST_WITH_DIGITS, _MOST_TEXT, _FEW_CELLS = 0.01, 0.05, 2


def settle(grid: Grid, needed: Collection[int], ignored: Collection[int], missing: str) -> Grid:
    """The grid once `missing` has had its way, with notes. The `needed` are never imputed."""
    checked = {
        place: column
        for place, column in enumerate(grid.columns)
        if place in needed or (place not in ignored and not column.is_missing.all())
    }
    for column in checked.values():
        check_is_computed(column)
        if not column.kind:
            _check_is_numeric(column)
    faults = {
        place: faulty_cells(column, numeric=column.is_numeric) for place, column in checked.items()
    }
    description = describe_faults(grid, faults)
    if not description:
        return grid
    if missing == "error":
        hint = ", or name the column in `categorical` or `ignore`" * (" holds " in description)
        raise InputError(f"{description}: set `missing` to drop or impute{hint}.")
    dropped = np.any([faults[at] for at in (needed if missing == "impute" else faults)], axis=0)
    if dropped.all():
        raise InputError(f"{description}, and no row is left once such rows are dropped.")
    notes = []
    if dropped.any():
        numbers = grid.row_numbers[dropped]
        shown = ", ".join(map(str, numbers[:10])) + ", …" * (len(numbers) > 10)
        cause = "the target" + " or the group" * (len(needed) > 1)
        lacking = cause if missing == "impute" else "a value"
        notes.append(f"{_DROPPED} {lacking}: {len(numbers):,} (row {shown}).")
        if missing != "impute" and (count := np.any([faults[at] for at in needed], axis=0).sum()):
            notes.append(f"{_DROPPED} {cause}, among those: {count:,}.")
    if left := describe_faults(grid, {place: mask & ~dropped for place, mask in faults.items()}):
        notes.append(f"{left}: such a number becomes the median, and such a label none.")
    notes += _notes_on_text(grid, faults)
    columns = tuple(map(_with_gaps_noted, grid.columns))
    return replace(replace(grid, columns=columns).take(~dropped), notes=(*grid.notes, *notes))


def has_dropped(notes: Collection[str], lacking: str = "") -> bool:
    """Whether the notes on a table tell of dropped rows; if given, of some `lacking` that."""
    return any(note.startswith(_DROPPED) and lacking in note for note in notes)


def check_is_computed(column: Column) -> None:
    if UNSAVED_FORMULA in column.spellings:
        raise InputError(
            f"The column {quoted(column.name)} has formulas whose values were never saved: open "
            "the workbook in a spreadsheet program, recalculate it, and save it."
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


def _check_is_numeric(column: Column) -> None:
    """Refuse to take text such as "4+" for missing, dollars for euros, or 71 for 71%."""
    name, rows = quoted(column.name), len(column.numbers)
    units = column.notation.units or ()
    currencies = [unit for unit in units if unit and unit in CURRENCIES]
    if len(currencies) > 1 or ("%" in units and len(units) > 1):
        mixed = listed(currencies) if len(currencies) > 1 else "percentages with other numbers"
        raise InputError(
            f"The column {name} mixes {mixed}: write all in one unit, "
            "or name it in `ignore` or `numeric`."
        )
    text = column.is_word & ~column.where(is_placeholder)
    too_many = (
        text.sum() > _MOST_TEXT * rows or _quantities(column).sum() > _MOST_WITH_DIGITS * rows
    )
    if too_many and text.sum() > _FEW_CELLS:
        raise InputError(
            f"The column {name} holds numbers, but also {listed(_spellings(column, text), 3)} in "
            f"{text.sum():,} cells: name it in `categorical` if these are labels, in `ignore`, or "
            "in `numeric` with `missing` set to drop or impute."
        )


def _with_gaps_noted(column: Column) -> Column:
    """Text that counted as missing among these numbers must not be a number in new rows."""
    if not column.is_numeric:
        return column
    truths = tuple(word for word in ("false", "true") if word in column.words)
    missing = column.notation.missing + truths
    return column.written(had_text=bool(_quantities(column).any()), missing=missing)


def _quantities(column: Column) -> Array:
    """Where text that is no number holds a digit, as "<5" does."""
    is_quantity = column.where(lambda word: has_digit(word) and not is_placeholder(word))
    return np.asarray(column.is_word & is_quantity)


def _notes_on_text(grid: Grid, faults: dict[int, Array]) -> list[str]:
    """Name the text that counted as missing and may have meant something: NA among labels, too."""
    notes = []
    for place, mask in faults.items():
        column = grid.columns[place]
        text = mask & (column.is_word if column.is_numeric else column.where(str.isalpha))
        if text.any():
            notes.append(
                f"Counted as missing in {quoted(column.name)}: "
                f"{listed(_spellings(column, text), 3)} ({text.sum():,} of its cells). "
                "To keep that as a label, name the column in `categorical`."
            )
    return notes


def _spellings(column: Column, cells: Array) -> list[str]:
    codes = () if column.codes is None else np.unique(column.codes[cells])
    return [column.spellings[code] for code in codes]
