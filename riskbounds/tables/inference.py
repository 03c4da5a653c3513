"""Work out how each column of a table is written, and read it so."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables import labels
from riskbounds.tables.cells import (
    MISSING_MARKS,
    SCIENTIFIC,
    ambiguous_cell,
    folded,
    is_number,
    long_integer,
    marks_shown,
    parse_number,
    same_unit,
    split_unit,
    suggests_thousands,
    symbol_in,
)
from riskbounds.tables.collector import Collector
from riskbounds.tables.grid import Column, Grid
from riskbounds.tables.notation import Notation
from riskbounds.tables.raw import Dialect, RawTable, RowBlock, in_progress

_MOST_LABELS = 10_000
_LEAST_SHARE_WITH_UNIT = 0.9


def infer_grid(table: RawTable, dialect: Dialect, kinds: Mapping[int, str]) -> Grid:
    """The table's columns. `kinds` has those that are declared to hold "numbers" or "labels"."""
    kinds = dict.fromkeys(table.labelled, "labels") | dict(kinds)
    collectors = [
        Collector(name, as_text=kinds.get(place) == "labels")
        for place, name in enumerate(table.names)
    ]
    given = table.mark or dialect.mark or ("." if table.thousands is None else None)
    marks, row_numbers = [given] * len(collectors) if given else [], []
    for block in in_progress(table.blocks):
        row_numbers.append(block.row_numbers)
        marks = marks or _decimal_marks(block, table.names, table.thousands or "")
        for place, cells in enumerate(collectors):
            cells.add(block.columns[place], marks[place] if marks else ".")
    rows, notes = np.concatenate(row_numbers), [*table.notes]
    notes += ["Numbers have decimal commas."] * ("," in marks)
    missing = MISSING_MARKS if dialect.missing_values is None else dialect.missing_values
    columns = []
    for place, cells in enumerate(collectors):
        kind, mark = kinds.get(place), marks[place] if marks else "."
        notation = Notation(mark, subheading=table.subheading(place), missing=missing)
        column = cells.read(notation)
        if kind != "labels" and table.thousands is not None and not column.is_numeric:
            column = _with_unit(cells, column, rows, dialect.mark, table.thousands)
        column = _with_signs(cells, column)
        if kind == "labels" or not (kind or _are_quantities(cells, column)):
            keep_na = kind == "labels" and dialect.missing_values is None
            column = _as_labels(cells, column, declared=kind == "labels", keep_na=keep_na)
        else:
            column = replace(column, kind=kind, doubtful=_padded_twins(cells, column.notation))
            notes += _notes_on_numbers(cells, column)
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


def _decimal_marks(block: RowBlock, names: Sequence[str], thousands: str) -> list[str]:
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


def _with_unit(
    cells: Collector, column: Column, row_numbers: Array, mark: str | None, thousands: str
) -> Column:
    """The column as numbers, if nearly all its cells carry one unit, as "70.5 kg" does."""
    assert column.codes is not None
    used, firsts, counts = np.unique(
        column.codes[column.is_word], return_index=True, return_counts=True
    )
    amounts, units = np.array([split_unit(column.spellings[code]) for code in used], object).T
    unit: str = Counter(units).most_common(1)[0][0]
    has_unit = np.array([same_unit(other, unit) for other in units])
    is_usual = counts[has_unit].sum() >= _LEAST_SHARE_WITH_UNIT * (~column.is_missing).sum()
    if not unit or has_unit.sum() < 3 or not is_usual:
        return column
    amounts = amounts[has_unit].tolist()
    block = RowBlock(row_numbers[column.is_word][firsts[has_unit]], [amounts])
    mark = mark or "".join(_decimal_marks(block, [column.name], thousands)) or "."
    if any(math.isnan(parse_number(amount, mark)) for amount in amounts):
        return column
    return cells.read(replace(column.notation, decimal=mark, units=(unit,)))


def _with_signs(cells: Collector, column: Column) -> Column:
    """The column, noting the marks and the symbols that its numbers carry."""
    notation = column.notation
    texts = [*cells.plain, *(t for t in cells.texts if not isinstance(notation.value(t), str))]
    spelled = "".join(notation.amount(text) for text in texts if not SCIENTIFIC.fullmatch(text))
    # Zero is zero in any unit.
    symbols = {symbol_in(text) for text in texts if text in cells.plain or notation.value(text)}
    units = notation.units if notation.unit else tuple(sorted(symbols or {""}))
    return column.written(signs="".join(sign for sign in ".," if sign in spelled), units=units)


def _are_quantities(cells: Collector, column: Column) -> bool:
    """Whether the cells are mostly numbers, and not whole ones that differ only in last digits."""
    long = {digits for text in cells.texts if (digits := long_integer(text.strip()))}
    floats = set(map(float, long))
    are_blurred = len(long) > 1 and (
        len(floats) < len(long) or math.isclose(min(floats), max(floats), rel_tol=1e-14)
    )
    return column.is_numeric and not are_blurred


def _as_labels(cells: Collector, column: Column, *, declared: bool, keep_na: bool) -> Column:
    """The column as labels, whose spellings merge only if none is declared and all plainly do."""
    notation = column.notation
    if keep_na and column.is_word.any():
        # NA is North America among words, unless the user has said what is missing.
        notation = replace(notation, missing=tuple(m for m in notation.missing if not m.isalpha()))
    absent = {"", *notation.missing, *notation.missing_numbers}
    spellings = labels.spellings_by_value(cells.texts, notation.label)
    spellings = {value: texts for value, texts in spellings.items() if value not in absent}
    twins = {value: texts for value, texts in spellings.items() if len(texts) > 1}
    answers = labels.has_answers(spellings)
    merge = not declared and all(labels.are_one(t, among_answers=answers) for t in twins.values())
    texts = set().union(*spellings.values())
    verbatim = set() if merge else set().union(*twins.values())
    verbatim.update(filter(labels.has_last_zero, texts if declared else ()))
    if any(map(is_number, verbatim)):
        # Beside the release 1.10, the release 2.0 is no number either.
        verbatim.update(filter(is_number, texts))
    column = cells.read(replace(notation, verbatim=tuple(sorted(verbatim))), as_labels=True)
    found = column.categories()[0]
    # With many labels, most are unseen anyway, and spelling is not what sets them apart.
    column = column.written(has_synonyms=len(found) <= _MOST_LABELS and labels.has_synonyms(found))
    groups = [sorted(texts) for texts in twins.values()]
    if not groups or (merge and answers) or labels.is_clear(groups, cells.counts(), merged=merge):
        groups = [[word, word + "."] for word in column.words if word + "." in spellings]
    doubtful = tuple(groups[0]) if groups and not declared else ()
    return replace(column, kind="labels", doubtful=doubtful)


def _padded_twins(cells: Collector, notation: Notation) -> tuple[str, ...]:
    """Spellings such as 1.1 and 1.10, which are one number but may be two labels."""
    texts = cells.texts if len(cells.texts) <= _MOST_LABELS else ()
    for value, twins in labels.spellings_by_value(texts, notation.value).items():
        is_number = not isinstance(value, str)
        if is_number and len(twins) > 1 and not labels.are_one(twins, among_answers=False):
            return tuple(sorted(twins))
    return ()


def _notes_on_numbers(cells: Collector, column: Column) -> list[str]:
    name, notation = quoted(column.name), column.notation
    notes = [f"{name} is a number of {quoted(notation.unit)}."] * bool(notation.unit)
    signed = (text for text in map(folded, cells.texts) if text.endswith("-"))
    if cell := next((text for text in signed if not isinstance(notation.value(text), str)), ""):
        notes.append(f"In {name}, a cell such as {quoted(cell)} is read as a negative number.")
    return notes
