"""Collect a column from its cells, and note how they are written."""

import math
from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.tables.cells import SCIENTIFIC, has_digit, parse_number, plain_numbers, symbol_in
from riskbounds.tables.grid import MISSING_MARKS, NO_WORD, Column, Notation, folded
from riskbounds.tables.raw import Cells

_FEW_TEXTS = 200


class ColumnBuilder:
    """Collects a column block by block, and with it the notation that its cells show."""

    def __init__(self, name: str, missing: tuple[str, ...] | None = None) -> None:
        self._name, self._mark = name, "."
        self._missing = MISSING_MARKS if missing is None else missing
        self._numbers: list[Array] = []
        self._codes: dict[int, Array] = {}
        self._words: dict[str, int] = {}
        self._spellings: list[str] = []
        self._signs: set[str] = set()
        self._units: set[str] = set()
        self._texts: set[str] = set()
        self.trailing_minus = ""

    def add(self, cells: Cells, mark: str) -> None:
        if isinstance(cells, np.ndarray):
            self._numbers.append(cells)
            self._signs.update("." if (cells > np.floor(cells)).any() else "")
            return
        if len(self._texts) <= _FEW_TEXTS:
            self._texts.update(cells)
        self._mark, numbers = mark, plain_numbers(cells, mark)
        if numbers is None:
            parsed = {cell: self._parse(cell) for cell in dict.fromkeys(cells)}
            numbers, codes = np.array([parsed[cell] for cell in cells]).T
            self._codes[len(self._numbers)] = codes.astype(np.int32)
        else:
            self._units.add("")
            self._signs.update(mark if any(mark in cell for cell in cells) else "")
        self._numbers.append(numbers.copy())

    def finish(self) -> Column:
        blocks, self._numbers = self._numbers, []
        numbers = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
        # A number such as -999 may stand for a missing cell.
        stand_ins = [parse_number(word, self._mark) for word in self._missing if has_digit(word)]
        if stand_ins:
            numbers = np.where(np.isin(numbers, stand_ins), np.nan, numbers)
        signs = "".join(sign for sign in ".," if sign in self._signs)
        units = tuple(sorted(self._units or {""}))
        notation = Notation(self._mark, signs, units, missing=self._missing)
        column = Column(self._name, numbers, notation=notation, merged=self._merged())
        if not self._words:
            return column
        codes = [
            self._codes.get(place, np.full(len(block), NO_WORD, np.int32))
            for place, block in enumerate(blocks)
        ]
        words, spellings = tuple(self._words), tuple(self._spellings)
        return replace(column, codes=np.concatenate(codes), words=words, spellings=spellings)

    def _merged(self) -> tuple[str, ...]:
        """In a column of few texts, the first that were read as one value, such as 1.1 and 1.10."""
        spellings: dict[float | str, list[str]] = {}
        texts = sorted(set(map(str.strip, self._texts))) if len(self._texts) <= _FEW_TEXTS else ()
        for text in texts:
            number = parse_number(text, self._mark)
            spellings.setdefault(folded(text) if math.isnan(number) else number, []).append(text)
        groups = (group for value, group in spellings.items() if value not in self._missing)
        return tuple(next((group for group in groups if len(group) > 1), ()))

    def _parse(self, cell: str) -> tuple[float, int]:
        if self._mark == "." and "_" not in cell:
            try:
                if math.isfinite(number := float(cell)):
                    self._units.add("")
                    self._signs.update("." if "." in cell else "")
                    return number, NO_WORD
            except ValueError:
                pass
        number, word = parse_number(cell, self._mark), folded(cell)
        if not math.isnan(number):
            self._units.add(symbol_in(cell))
            self.trailing_minus = word if word.endswith("-") else self.trailing_minus
            self._signs.update(() if SCIENTIFIC.fullmatch(word) else word)
        if not math.isnan(number) or not word:
            return number, NO_WORD
        if word not in self._words:
            self._words[word] = len(self._words)
            self._spellings.append(cell.strip())
        return number, self._words[word]
