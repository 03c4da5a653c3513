"""Read a column by its saved notation, so that no cell's value depends on another row.

The other rows of a file can only show that it is spelled differently. Then a cell that would have
been read otherwise on its own is refused.
"""

import math
from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.cells import (
    CURRENCIES,
    ambiguous_cell,
    has_digit,
    is_placeholder,
    parse_number,
    plain_numbers,
    same_unit,
    split_unit,
    symbol_in,
)
from riskbounds.tables.coding import ColumnCode
from riskbounds.tables.grid import NO_WORD, Column, Notation, folded, listed, number_label
from riskbounds.tables.inference import ambiguity
from riskbounds.tables.labels import TRUTH, date_form, date_forms, label_key
from riskbounds.tables.raw import Cells, Dialect, cell_text

_OTHER_MARK = {".": ",", ",": "."}


class ColumnReader:
    """Reads one column by its saved role and notation, block by block.

    A target's cell that cannot be read is kept as a word, since no prediction depends on it.
    """

    def __init__(
        self, code: ColumnCode, notation: Notation, dialect: Dialect, *, is_target: bool
    ) -> None:
        self.code, self._given_mark, self._is_target = code, dialect.mark, is_target
        self._notation = replace(notation, decimal=dialect.mark or notation.decimal)
        self._missing = {"", *notation.missing, *(dialect.missing_values or ())}
        stand_ins = (parse_number(word, notation.decimal) for word in self._missing)
        self._missing_numbers = [number for number in stand_ins if not math.isnan(number)]
        self._numbers: list[Array] = []
        self._codes: list[Array] = []
        self._words: dict[str, int] = {}
        self._name, self._lacks_unit = code.name, False

    def read_heading(self, name: str, found: str) -> None:
        """Take the name that the new rows have for the column, and the unit `found` below it."""
        self._name, saved = name, self._notation.subheading
        if found and saved and found != saved and self.code.role == "number":
            raise InputError(
                f"The column {quoted(self._name)} is in {quoted(found)}, but the certified "
                f"one was in {quoted(saved)}: convert it to that unit."
            )

    def amounts(self, cells: Cells) -> Cells:
        """The cells without the unit that the column is known to have."""
        if isinstance(cells, np.ndarray) or not self._unit:
            return cells
        return [self._amount(cell) for cell in cells]

    def add(self, cells: Cells, row_numbers: Array, shown: str) -> None:
        """`shown` is the decimal mark that the file shows here, if any."""
        numbers, codes = np.full(len(cells), np.nan), np.full(len(cells), NO_WORD, np.int32)
        if self.code.role == "number":
            numbers, codes = self._read_numbers(cells, row_numbers, shown)
            numbers = np.where(np.isin(numbers, self._missing_numbers), np.nan, numbers)
        elif self.code.role == "category":
            texts = list(map(cell_text, cells.tolist())) if isinstance(cells, np.ndarray) else cells
            code_of = {cell: self._code(self._label(cell)) for cell in dict.fromkeys(texts)}
            codes = np.array([code_of[cell] for cell in texts], np.int32)
        self._numbers.append(numbers)
        self._codes.append(codes)

    def finish(self) -> Column:
        numbers, words = np.concatenate(self._numbers), tuple(self._words)
        codes = np.concatenate(self._codes) if words else None
        return Column(self._name, numbers, codes, words, words, Notation(missing=()))

    def warnings(self) -> list[str]:
        name = quoted(self._name)
        if self._lacks_unit:
            return [f"Numbers without a unit in {name} were taken as {quoted(self._unit)}."]
        if self.code.role != "category":
            return []
        counts = Counter(np.concatenate(self._codes).tolist())
        unseen = [word for word in self._words if word not in self.code.levels]
        total = sum(counts[self._words[word]] for word in unseen)
        return [
            f"Rows with an unseen label in {name}: {total:,} ({listed(unseen, 4)}). "
            "Such a label counts as none of the known ones."
        ] * bool(unseen)

    @cached_property
    def _unit(self) -> str:
        """The unit in words, such as kg, if the column has one."""
        return next((unit for unit in self._notation.units or () if not symbol_in(unit)), "")

    def _amount(self, cell: str) -> str:
        amount, unit = split_unit(cell.strip())
        return amount if unit and same_unit(unit, self._unit) else cell

    def _code(self, word: str | None) -> int:
        return NO_WORD if word is None else self._words.setdefault(word, len(self._words))

    def _read_numbers(self, cells: Cells, row_numbers: Array, shown: str) -> tuple[Array, Array]:
        no_words = np.full(len(cells), NO_WORD, np.int32)
        has_units = bool(self._unit) or self._notation.units == ("%",)
        if isinstance(cells, np.ndarray):
            if not has_units:
                return cells, no_words
            cells = list(map(cell_text, cells.tolist()))
        mark = self._given_mark or self._mark(self.amounts(cells), row_numbers, shown)
        if not has_units and mark and (numbers := plain_numbers(cells, mark)) is not None:
            return numbers, no_words
        read: dict[str, tuple[float, int]] = {}
        for row, cell in zip(row_numbers, cells, strict=True):
            if cell not in read:
                number, complaint = self._number(cell, mark) if mark else (math.nan, "")
                if complaint and not self._is_target:
                    place = f"Row {row}, column {quoted(self._name)}"
                    raise InputError(f"{place} holds {quoted(cell.strip())}, {complaint}.")
                is_word = math.isnan(number) and folded(cell) not in self._missing
                read[cell] = number, self._code(cell.strip() if is_word else None)
        numbers, codes = np.array([read[cell] for cell in cells]).T
        return numbers, codes.astype(np.int32)

    def _mark(self, amounts: Cells, row_numbers: Array, shown: str) -> str:
        """The decimal mark for cells like 1,234, or "" for a target that leaves it open.

        On its own, such a cell is read by the saved mark if the certified column had its sign. So
        it is refused if the file shows the other mark; and one with a new sign, if it shows none.
        """
        saved, familiar = self._notation.decimal, self._notation.signs
        unfamiliar = [sign for sign in ".," if sign not in familiar]
        for sign in () if shown == saved else familiar if shown else unfamiliar:
            if (place := ambiguous_cell(amounts, sign)) is not None:
                if self._is_target:
                    return ""
                raise ambiguity(row_numbers[place], self._name, amounts[place], sign)
        return shown or saved

    def _number(self, cell: str, mark: str) -> tuple[float, str]:
        """The cell's number or NaN, and why it is refused if it is."""
        word, notation, amount = folded(cell), self._notation, self._amount(cell)
        if word in self._missing:
            return math.nan, ""
        if word in ("true", "false") and not notation.had_text:
            return float(word == "true"), ""
        number = parse_number(amount, mark)
        if math.isnan(number) and not self._given_mark:
            number = parse_number(amount, _OTHER_MARK[mark])
        if math.isnan(number):
            unit = split_unit(cell.strip())[1]
            # Where "<5" counted as missing, so does "4+", but never "200 lb".
            is_like_certified = notation.had_text and not (notation.units and unit[:1].isalpha())
            if is_placeholder(word) or not has_digit(word) or is_like_certified:
                return number, ""
            return number, self._other_unit(unit)
        if notation.had_text and math.isnan(parse_number(amount, notation.decimal)):
            return math.nan, "but the certified column had the other decimal mark: set `decimal`"
        if amount != cell or self._allows(symbol_in(cell)):
            self._lacks_unit |= bool(self._unit) and amount == cell
            return number, ""
        return math.nan, self._other_unit(symbol_in(cell) or "none")

    def _allows(self, symbol: str) -> bool:
        units = self._notation.units
        if units is None or symbol in units:
            return True
        # A bare 12 may be 12% or 1200%. A currency sign on plain numbers is only a cell's format.
        return units != ("%",) if not symbol else symbol in CURRENCIES and not any(units)

    def _other_unit(self, unit: str) -> str:
        if saved := [item for item in self._notation.units or () if item]:
            if unit:
                return f"but the certified column was in {listed(saved)}: give it in that unit"
            return f"which is not a number of {listed(saved)}"
        return "but the certified column had plain numbers: give one, in the same unit"

    def _label(self, cell: str) -> str | None:
        """The level that a cell spells; or else its own word, or None if it is missing."""
        word, mark = folded(cell), self._notation.decimal
        numbers = [parse_number(self._amount(cell), sign) for sign in (mark, _OTHER_MARK[mark])]
        if word in self._missing or numbers[0] in self._missing_numbers:
            return None
        spellings = [word if math.isnan(number) else number_label(number) for number in numbers]
        if spellings[0] in self.code.levels or self._notation.has_synonyms:
            return spellings[0]
        keys = (label_key(spelling, truth=self._is_truth) for spelling in (*spellings, word))
        if level := next(filter(None, map(self._level_of.get, keys)), None):
            return level
        if self._date_forms and has_digit(word) and date_form(word) not in self._date_forms:
            raise InputError(
                f"The column {quoted(self._name)} holds {quoted(cell.strip())}, but its dates are "
                f"labels, which must be written as when certified: {quoted(self.code.levels[0])}."
            )
        return spellings[0]

    @cached_property
    def _date_forms(self) -> set[str]:
        """How an input's levels are written, if they are dates."""
        return set() if self._is_target else date_forms(self.code.levels)

    @cached_property
    def _is_truth(self) -> bool:
        return all(level in TRUTH for level in self.code.levels)

    @cached_property
    def _level_of(self) -> dict[str, str]:
        keys = [label_key(level, truth=self._is_truth) for level in self.code.levels]
        pairs = zip(keys, self.code.levels, strict=True)
        return {key: level for key, level in pairs if keys.count(key) == 1}
