"""Gather a column's cells in little memory, and then read them through a notation."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.tables.cells import Cells, plain_numbers, trimmed
from riskbounds.tables.grid import NO_WORD, Column
from riskbounds.tables.notation import Notation
from riskbounds.tables.raw import as_texts

_FEW_TEXTS = 100


class Collector:
    """Keeps each distinct text once. In a column of many values, plain numbers become floats.

    `plain` has one of those numbers for each way that they were written: with a mark, or without.
    """

    def __init__(self, name: str, *, as_text: bool = False) -> None:
        self.name, self._as_text, self._has_few = name, as_text, as_text
        self.texts: dict[str, int] = {}
        self.plain: set[str] = set()
        self._numbers: list[Array] = []
        self._codes: list[Array] = []

    def add(self, cells: Cells, mark: str) -> None:
        """Take the next run of cells, whose decimal mark is `mark`."""
        if isinstance(cells, np.ndarray) and not self._as_text:
            # Whatever a duration's resolution, it is the same number: its nanoseconds.
            numbers = cells / np.timedelta64(1, "ns") if cells.dtype.kind == "m" else cells
            self.plain.add("0.5" if (numbers > np.floor(numbers)).any() else "0")
            self._numbers.append(numbers)
            self._codes.append(np.broadcast_to(np.int32(NO_WORD), len(cells)))
            return
        cells = as_texts(cells)
        self._has_few |= not self._numbers and len(set(cells)) <= _FEW_TEXTS
        numbers = np.full(len(cells), np.nan) if self._has_few else plain_numbers(cells, mark)
        is_text, codes = np.isnan(numbers), np.broadcast_to(np.int32(NO_WORD), len(cells))
        if is_text.any():
            codes, texts = codes.copy(), itertools.compress(cells, is_text.tolist())
            codes[is_text] = [self.texts.setdefault(text, len(self.texts)) for text in texts]
        if not is_text.all():
            has_mark = any(mark in cell for cell in itertools.compress(cells, ~is_text))
            self.plain.add(f"0{mark}5" if has_mark else "0")
        self._numbers.append(numbers)
        self._codes.append(codes)

    def counts(self) -> Counter[str]:
        """How many cells hold each text, spare spaces aside."""
        codes, counts = np.concatenate(self._codes), Counter[str]()
        for text, count in zip(self.texts, np.bincount(codes[codes != NO_WORD]), strict=True):
            counts[trimmed(text)] += int(count)
        return counts

    def read(self, notation: Notation, *, as_labels: bool = False) -> Column:
        """The column's numbers and words."""
        if len(self._numbers) > 1:
            self._numbers = [np.concatenate(self._numbers)]
        column = Column(self.name, self._numbers[0], notation=notation)
        if self.texts:
            values = list(map(notation.label if as_labels else notation.value, self.texts))
            spellings: dict[str, str] = {}
            verbatim = set(notation.verbatim)
            for value, text in zip(values, self.texts, strict=True):
                if isinstance(value, str) and value:
                    spellings.setdefault(value, value if value in verbatim else text.strip())
            code_of: dict[float | str, int] = {word: code for code, word in enumerate(spellings)}
            # NO_WORD picks the last entry.
            codes = np.array([*(code_of.get(value, NO_WORD) for value in values), NO_WORD], "i4")
            numbers = np.array([*(np.nan if isinstance(v, str) else v for v in values), np.nan])
            places = np.concatenate(self._codes)
            column = replace(
                column,
                numbers=np.where(places == NO_WORD, column.numbers, numbers[places]),
                codes=codes[places] if spellings else None,
                words=tuple(spellings),
                spellings=tuple(spellings.values()),
            )
        if not notation.missing_numbers:
            return column
        is_missing = np.isin(column.numbers, notation.missing_numbers)
        return replace(column, numbers=np.where(is_missing, np.nan, column.numbers))
