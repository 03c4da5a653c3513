"""What every format is read into: named columns whose cells are numbers, words or missing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array, within_limit
from riskbounds.tables.cells import folded, number_label
from riskbounds.tables.notation import Notation

MAX_CELLS = 2 * 10**8
MAX_COLUMNS = 20_000
NO_WORD = -1


def name_key(name: str) -> str:
    """A column's name as it is compared, where `_` and `-` also count as spaces."""
    return folded(re.sub(r"[_-]", " ", name))


def listed(names: Sequence[str], most: int = 8) -> str:
    """Users' names or labels, for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def check_size(rows: int, columns: int) -> None:
    within_limit("The number of columns", columns, MAX_COLUMNS)
    within_limit("Rows × columns", rows * columns, MAX_CELLS)


def find_column(names: Sequence[str], option: str, wanted: Any) -> int:
    """The place of the column that an option gives by name, or by number from 1."""
    text = str(wanted)
    found = places_of(text, names)
    if len(found) == 1:
        return found[0]
    if text.strip().isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    raise InputError(
        f"`{option}` is {quoted(wanted)}, but {len(found) or 'no'} columns have that "
        f"name: give one of {listed(names, 20)}, or a number from 1 to {len(names)}."
    )


def places_of(name: str, names: Sequence[str]) -> list[int]:
    """The columns of exactly this name, or else those of much the same."""
    exact = [place for place, other in enumerate(names) if other == name]
    key = name_key(name)
    return exact or [place for place, other in enumerate(names) if name_key(other) == key]


@dataclass(frozen=True, eq=False)
class Column:
    """`numbers` is NaN where a cell is no number; `codes` then points into `words`, if anywhere.

    The words are as the notation reads them, and `spellings` has each as it was first written.
    Those that the notation lists as missing do not count as words. `kind` is "numbers" or "labels"
    once that is settled. `doubtful` has spellings that were read as one value, but may be two.
    """

    name: str
    numbers: Array
    codes: Array | None = None
    words: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    notation: Notation = field(default_factory=Notation)
    kind: str | None = None
    doubtful: tuple[str, ...] = ()

    def written(self, **changes: Any) -> Self:
        """The column with these changes to its notation."""
        return replace(self, notation=replace(self.notation, **changes))

    def take(self, rows: Array | slice) -> Self:
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, numbers=self.numbers[rows], codes=codes)

    def where(self, test: Callable[[str], bool]) -> Array:
        """Which cells hold text that passes the test."""
        if self.codes is None:
            return np.zeros(len(self.numbers), bool)
        # NO_WORD picks the last entry.
        return np.asarray(np.array([*map(test, self.words), False])[self.codes])

    @cached_property
    def is_word(self) -> Array:
        return self.where(lambda word: word not in self.notation.missing)

    @property
    def is_missing(self) -> Array:
        return np.asarray(np.isnan(self.numbers) & ~self.is_word)

    @property
    def is_numeric(self) -> bool:
        """Whether numbers outweigh words, in the count of cells or of distinct values."""
        if self.kind or self.codes is None:
            return self.kind != "labels"
        numbers, words = self.numbers[~np.isnan(self.numbers)], self.codes[self.is_word]
        return len(numbers) >= len(words) or len(np.unique(numbers)) > len(np.unique(words))

    def categories(self) -> tuple[list[str], Array]:
        """The sorted labels that occur, and each cell's place among them (NO_WORD if missing)."""
        places = np.full(len(self.numbers), NO_WORD)
        is_number = ~np.isnan(self.numbers)
        numbers, places[is_number] = np.unique(self.numbers[is_number], return_inverse=True)
        labels = [number_label(number) for number in numbers]
        if self.codes is not None:
            used = sorted(np.unique(self.codes[self.is_word]), key=self.words.__getitem__)
            place_of = np.zeros(len(self.words), int)
            place_of[used] = len(labels) + np.arange(len(used))
            places[self.is_word] = place_of[self.codes[self.is_word]]
            labels += [self.words[code] for code in used]
        return labels, places

    def spelling(self, label: str) -> str:
        return self._spelling_of.get(label, label)

    @cached_property
    def _spelling_of(self) -> dict[str, str]:
        return dict(zip(self.words, self.spellings, strict=True))

    def describe_cell(self, row: int) -> str:
        if self.codes is None or self.codes[row] == NO_WORD:
            return "is missing"
        cause = "is not a finite number" if self.is_word[row] else "counts as missing"
        return f"holds {quoted(self.spellings[self.codes[row]])}, which {cause}"


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of equal length. `row_numbers` count from 1, as a spreadsheet would show the file."""

    columns: tuple[Column, ...]
    row_numbers: Array
    notes: tuple[str, ...]
    named: bool

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def take(self, rows: Array | slice) -> Self:
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])


def unnamed(place: int) -> str:
    """What a column without a name is called."""
    return f"column {place + 1}"
