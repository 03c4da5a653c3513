"""What every format gives before any cell is interpreted, and the options that guide it."""

import math
import numbers
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.progress import working
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.cells import Cells, folded
from riskbounds.tables.grid import unnamed

FORMAT_OPTIONS = ("header", "delimiter", "decimal", "sheet", "missing_values")
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
_MARKS = {"point": ".", "comma": ","}


class Row(NamedTuple):
    """A row of text, with its number as a spreadsheet would show it."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def skip_note(self) -> str:
        return f"Row {self.number} is not data, and was skipped: {quoted(' '.join(self.filled))}."


class RowBlock(NamedTuple):
    """Consecutive rows, column by column."""

    row_numbers: Array
    columns: Sequence[Cells]


@dataclass(frozen=True, eq=False)
class RawTable:
    """Cells in blocks, so that a large file never exists as Python strings.

    A column without a name has "" in `header`. `skipped` is complete once the blocks are read.
    `subheader` is a row of units, and `labelled` has the columns that the format declares to hold
    labels. `thousands` has the signs that may mark thousands; it is None for data in memory.
    `mark` is a decimal mark that the format prescribes. A short header has no cell for row names.
    """

    header: Sequence[str]
    blocks: Iterable[RowBlock]
    named: bool
    notes: tuple[str, ...] = ()
    skipped: Sequence[Row] = ()
    subheader: Sequence[str] = ()
    labelled: Collection[int] = ()
    sparse: bool = False
    thousands: str | None = None
    mark: str | None = None
    delimiter: str | None = None
    has_short_header: bool = False

    @property
    def names(self) -> list[str]:
        return [name or unnamed(place) for place, name in enumerate(self.header)]

    def subheading(self, place: int) -> str:
        return folded(self.subheader[place]) if place < len(self.subheader) else ""


@dataclass(frozen=True)
class Dialect:
    """The format options, checked. What is None is worked out from the file.

    For new rows, `known_names` identify the header and `known_labels` a row of data, so that
    neither is guessed from the other rows.
    """

    header: bool | None = None
    delimiter: str | None = None
    mark: str | None = None
    sheet: str | None = None
    missing_values: tuple[str, ...] | None = None
    for_new_rows: bool = False
    known_names: frozenset[str] = frozenset()
    known_labels: frozenset[str] = frozenset()
    delimiters: tuple[str, ...] = tuple(DELIMITERS)

    @classmethod
    def of(cls, **options: Any) -> Self:
        if unknown := [name for name in options if name not in FORMAT_OPTIONS]:
            raise InputError(f"There is no option `{unknown[0]}` for reading a table.")
        header, spellings = options.get("header"), options.get("missing_values")
        if header is not None and not isinstance(header, bool):
            header = validation.choice("header", header, ("yes", "no")) == "yes"
        if spellings is not None:
            items = spellings.split(",") if isinstance(spellings, str) else np.ravel(spellings)
            spellings = tuple(sorted({folded(str(item)) for item in items} - {""}))
        return cls(
            header=header,
            delimiter=_sign_name("delimiter", options.get("delimiter"), DELIMITERS),
            mark=_MARKS.get(_sign_name("decimal", options.get("decimal"), _MARKS) or ""),
            sheet=options.get("sheet"),
            missing_values=spellings,
        )


def in_progress(blocks: Iterable[RowBlock]) -> Iterator[RowBlock]:
    """The blocks, with a running count of rows on display."""
    with working("Reading the table") as step:
        for block in blocks:
            step.description = f"Reading the table, at row {block.row_numbers[-1]:,}"
            yield block


def cell_text(value: Any) -> str:
    """A typed value as text. A number is spelled so that it reads alike under any decimal mark."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, numbers.Integral):
        number = float(value)
        if math.isnan(number):
            return ""
        return f"{number:.0f}" if number.is_integer() else f"{number:.16e}"
    return "" if value is None else str(value)


def as_texts(cells: Cells) -> Sequence[str]:
    return list(map(cell_text, cells.tolist())) if isinstance(cells, np.ndarray) else cells


def _sign_name(option: str, value: Any, signs: dict[str, str]) -> str | None:
    """The name of a sign, which may be given by name or as itself."""
    for name, sign in signs.items():
        if value in (sign, repr(sign)[1:-1]):
            return name
    return None if value is None else validation.choice(option, value, signs)
