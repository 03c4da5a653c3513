"""Columns of numbers that all carry the same unit, such as "70.5 kg"."""

import re

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.tables.cells import decimal_marks, parse_number
from riskbounds.tables.grid import Column

_QUANTITY = re.compile(r"([-+−]?[\d.,' ]*\d) ?([^\d\s.,:/-]\D{0,12}[23²³]?)")


def without_unit(
    column: Column, row_numbers: Array, mark: str | None, doubt: str
) -> tuple[Column, str | None]:
    """The column as numbers, and its unit; or else the column as it is, and None."""
    if column.codes is None or len(column.words) < 3 or not np.isnan(column.numbers).all():
        return column, None
    amounts, units = [], set()
    for spelling in column.spellings:
        if not (match := _QUANTITY.fullmatch(spelling)):
            return column, None
        amounts.append(match[1])
        units.add(match[2])
    if len(units) > 1:
        return column, None
    if mark is None:
        _, firsts = np.unique(column.codes[column.is_word], return_index=True)
        rows = row_numbers[column.is_word][firsts]
        (mark,) = decimal_marks([amounts], [column.name], rows, doubt) or ["."]
    numbers = np.array([parse_number(amount, mark) for amount in amounts])
    if np.isnan(numbers).any():
        return column, None
    return Column(column.name, np.where(column.is_word, numbers[column.codes], np.nan)), units.pop()
