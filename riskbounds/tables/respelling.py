"""Bring a new column into a saved notation, so that no cell's value depends on another row.

The other rows of a file can only show that it is spelled differently. Then a cell that would have
been read otherwise on its own is refused.
"""

import math
from dataclasses import replace

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.cells import (
    CURRENCIES,
    Cells,
    ambiguous_cell,
    folded,
    has_digit,
    is_placeholder,
    number_label,
    parse_number,
    plain_numbers,
    split_unit,
    symbol_in,
)
from riskbounds.tables.grid import NO_WORD, Column, listed
from riskbounds.tables.inference import ambiguity
from riskbounds.tables.labels import TRUTH, date_form, date_forms, label_key
from riskbounds.tables.notation import Notation
from riskbounds.tables.raw import as_texts, cell_text

_OTHER_MARK = {".": ",", ",": "."}


def respelled(
    cells: Cells, row_numbers: Array, name: str, notation: Notation, shown: str, given: str | None
) -> Cells:
    """Numbers as the notation would write them.

    `shown` is the decimal mark that the file shows, if any, and `given` one that it must have.
    """
    has_units = bool(notation.unit) or notation.units == ("%",)
    if isinstance(cells, np.ndarray) and not has_units:
        return cells
    cells = as_texts(cells)
    mark = given or _mark(notation.amounts(cells), row_numbers, name, notation, shown)
    if not has_units and not np.isnan(numbers := plain_numbers(cells, mark)).any():
        return numbers
    written: dict[str, str] = {}
    for row, cell in zip(row_numbers, cells, strict=True):
        if cell not in written:
            try:
                written[cell] = _respelled(cell, notation, given or mark + _OTHER_MARK[mark])
            except InputError as cause:
                place = f"Row {row}, column {quoted(name)} holds {quoted(cell.strip())}"
                raise InputError(f"{place}, {cause}.") from None
    return [written[cell] for cell in cells]


def relabelled(column: Column, levels: tuple[str, ...], *, check_dates: bool) -> Column:
    """The column with each label as the level that it spells, if any, and all of them as words."""
    notation, (found, places) = column.notation, column.categories()
    is_truth = all(level in TRUTH for level in levels)
    keys = [label_key(level, truth=is_truth) for level in levels]
    level_of = {key: level for key, level in zip(keys, levels, strict=True) if keys.count(key) == 1}
    twin_of = {notation.value(text): text for text in notation.verbatim}
    forms = date_forms(levels) if check_dates else set()

    def level(label: str, is_text: bool) -> str:
        text = column.spelling(label)
        # Whether 1.1 was 1.10 shows only in text.
        if is_text if label in notation.verbatim else label in levels:
            return label
        numbers = [parse_number(notation.amount(text), mark) for mark in ".,"]
        numbers = [number for number in numbers if not math.isnan(number)]
        twins = (twin_of[value] for value in (label, *numbers) if value in twin_of)
        wanted = next(twins, None)
        if not (wanted or notation.has_synonyms):
            spellings = (label, *map(number_label, numbers))
            keys = (label_key(spelling, truth=is_truth) for spelling in spellings)
            if known := next(filter(None, map(level_of.get, keys)), None):
                return known
            wanted = (
                levels[0] if forms and has_digit(label) and date_form(label) not in forms else None
            )
        if wanted:
            raise InputError(
                f"The column {quoted(column.name)} holds {quoted(text)}, but its labels must be "
                f"written as when certified, such as {quoted(wanted)}."
            )
        return label

    first_word = len(np.unique(column.numbers[~np.isnan(column.numbers)]))
    matched = [level(label, place >= first_word) for place, label in enumerate(found)]
    words, codes = np.unique(np.array(matched, object), return_inverse=True)
    return replace(
        column,
        numbers=np.full(len(places), np.nan),
        codes=np.append(codes, NO_WORD)[places],
        words=tuple(words),
        spellings=tuple(map(column.spelling, words)),
    )


def _mark(amounts: Cells, row_numbers: Array, name: str, notation: Notation, shown: str) -> str:
    """The decimal mark for cells like 1,234.

    On its own, such a cell is read by the saved mark if the certified column had its sign. So it
    is refused if the file shows the other mark; and one with a new sign, if it shows none.
    """
    unfamiliar = [sign for sign in ".," if sign not in notation.signs]
    for sign in () if shown == notation.decimal else notation.signs if shown else unfamiliar:
        if (place := ambiguous_cell(amounts, sign)) is not None:
            raise ambiguity(row_numbers[place], name, amounts[place], sign)
    return shown or notation.decimal


def _respelled(cell: str, notation: Notation, marks: str) -> str:
    """A number under the first of the marks that fits it, or text that is no value."""
    word, amount = folded(cell), notation.amount(cell)
    if not word or word in notation.missing:
        return cell
    if word in ("true", "false") and not notation.had_text:
        return str(int(word == "true"))
    numbers = (parse_number(amount, mark) for mark in marks)
    number, units = next((n for n in numbers if not math.isnan(n)), None), notation.units
    if number is None:
        unit = split_unit(cell.strip())[1]
        # Where "<5" counted as missing, so does "4+", but never "200 lb".
        is_like_certified = notation.had_text and not (units and unit[:1].isalpha())
        if is_placeholder(word) or not has_digit(word) or is_like_certified:
            return cell if isinstance(notation.value(cell), str) else ""
    elif notation.had_text and isinstance(notation.value(cell), str):
        raise InputError("but the certified column had the other decimal mark: write it with that")
    else:
        unit = symbol_in(cell)
        # A bare 12 may be 12% or 1200%. A currency sign on plain numbers is only a cell's format.
        if amount != cell or not number or units is None or unit in units:
            return cell_text(number)
        if units != ("%",) if not unit else unit in CURRENCIES and not any(units):
            return cell_text(number)
    if not (saved := list(filter(None, units or ()))):
        raise InputError("but the certified column had plain numbers: give one, in the same unit")
    raise InputError(f"but the certified column was in {listed(saved)}: give it in that unit")
