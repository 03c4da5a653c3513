"""How a column is written. Every cell, certified or new, is read through its column's notation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.tables.cells import (
    MISSING_MARKS,
    Cells,
    folded,
    long_integer,
    parse_number,
    same_unit,
    split_unit,
    symbol_in,
    trimmed,
)


@dataclass(frozen=True)
class Notation(Record):
    """The rules by which a column's cells become numbers and labels.

    `signs` has those of "." and "," that its numbers hold, and `units` what they carry: "kg", "%",
    "$", or "" for nothing; None if that is not known. `subheading` stands in a row of units.
    `missing` has the folded spellings of a missing cell, besides the empty one. `had_text` says
    that text with digits in it, such as "<5", counted as missing too, and `has_synonyms` that
    labels such as "yes" and "true" were told apart. `verbatim` has the labels whose letter case or
    zeros count, as those of AA and Aa do.
    """

    decimal: str = "."
    signs: str = ""
    units: tuple[str, ...] | None = ("",)
    subheading: str = ""
    missing: tuple[str, ...] = MISSING_MARKS
    had_text: bool = False
    has_synonyms: bool = False
    verbatim: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (".", ",") or not set(self.signs) <= {".", ","}:
            raise InputError("A column's saved decimal mark is damaged.")

    @cached_property
    def unit(self) -> str:
        """The unit in words, such as kg, if the column has one."""
        return next((unit for unit in self.units or () if not symbol_in(unit)), "")

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The numbers, such as -999, that stand for a missing cell."""
        numbers = (parse_number(word, self.decimal) for word in self.missing)
        return [number for number in numbers if not math.isnan(number)]

    def amount(self, cell: str) -> str:
        """The cell without the column's unit."""
        amount, unit = split_unit(cell.strip()) if self.unit else (cell, "")
        return amount if unit and same_unit(unit, self.unit) else cell

    def amounts(self, cells: Cells) -> Cells:
        return list(map(self.amount, cells)) if self.unit and isinstance(cells, Sequence) else cells

    def value(self, cell: str) -> float | str:
        """The number that the cell spells, or else its folded text."""
        number = parse_number(self.amount(cell), self.decimal)
        return folded(cell) if math.isnan(number) else number

    def label(self, cell: str) -> float | str:
        """`value`, but with every difference kept that tells two labels apart."""
        text = trimmed(cell)
        return text if text in self._verbatim else long_integer(text) or self.value(cell)

    @cached_property
    def _verbatim(self) -> frozenset[str]:
        return frozenset(self.verbatim)
