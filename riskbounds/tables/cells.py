"""Turn cells of text into numbers and words, however the numbers were spelled."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.grid import NO_WORD, Column, folded

MISSING_MARKS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})

_DECORATION = re.compile(r"[$€£¥₹]|^'|^=\"|\"$")
_SIGNS = str.maketrans("−–’", "--'")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group} ']\d{{2,3}})*[{group} ']\d{{3}})"
        rf"([{mark}]\d*)?([ed][-+]?\d{{1,4}})?"
    )
    for mark, group in (".,", ",.")
}
# These search a whole column at once, with a cell on each line.
_LEAD, _TAIL = r"^[^\w\n.,]*", r"[^\w\n.,]*$"
_EITHER = {
    mark: re.compile(rf"{_LEAD}[1-9]\d{{0,2}}[{mark}]\d{{3}}{_TAIL}", re.MULTILINE) for mark in ".,"
}
_DECISIVE = {
    mark: re.compile(
        rf"{_LEAD}(?![1-9]\d{{0,2}}[{mark}]\d{{3}}{_TAIL})"
        rf"((\d+([{group} '\xa0\u202f]\d{{3}})*)?[{mark}]\d+([eE][-+]?\d+)?"
        rf"|[1-9]\d{{0,2}}([{group}]\d{{3}}){{2,}}){_TAIL}",
        re.MULTILINE,
    )
    for mark, group in (".,", ",.")
}


def parse_number(cell: str, mark: str) -> float:
    """The finite number that a cell spells with this decimal mark, or else NaN."""
    text = _DECORATION.sub("", folded(cell).translate(_SIGNS)).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1]
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER[mark].fullmatch(digits):
        return math.nan
    spelled = re.sub(rf"[^-+\de{mark}]", "", digits.replace("d", "e")).replace(",", ".")
    try:
        number = float(Decimal(spelled).scaleb(-2) if text.endswith("%") else spelled)
    except (ValueError, ArithmeticError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return not (math.isnan(parse_number(cell, ".")) and math.isnan(parse_number(cell, ",")))


def is_word(cell: str) -> bool:
    return folded(cell) not in MISSING_MARKS and not is_number(cell)


def decimal_marks(
    columns: Sequence[Sequence[str]], names: Sequence[str], row_numbers: Array, doubt: str
) -> list[str]:
    """Each column's decimal mark: what its own cells show, or else what the others do.

    Where nothing shows it, a cell like 1,234 is refused if its mark is among those in `doubt`.
    The list is empty if no cell has either mark, which leaves the question to later rows.
    """
    texts = ["\n".join(column) for column in columns]
    if not any(re.search(r"[.,]\d", text) for text in texts):
        return []
    shown = [_mark_shown(text) for text in texts]
    overall = set(filter(None, shown))
    if len(overall) == 1:
        return [mark or next(iter(overall)) for mark in shown]
    for name, column, text, own in zip(names, columns, texts, shown, strict=True):
        for mark in "" if own else doubt:
            if found := _EITHER[mark].search(text):
                row = next(
                    row for row, cell in zip(row_numbers, column, strict=True) if found[0] in cell
                )
                raise InputError(
                    f"Row {row}, column {quoted(name)} holds {quoted(found[0].strip())}, where "
                    f"'{mark}' may mark decimals or thousands: set `decimal` to point or comma."
                )
    return [mark or "." for mark in shown]


def _mark_shown(text: str) -> str:
    shown = [mark for mark in ".," if _DECISIVE[mark].search(text)]
    if len(shown) < 2:
        return "".join(shown)
    return max(shown, key=lambda mark: len(_DECISIVE[mark].findall(text)))


class ColumnBuilder:
    """Collects a column block by block, so that a large file never exists as Python strings."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._numbers: list[Array] = []
        self._codes: dict[int, Array] = {}
        self._words: dict[str, int] = {}
        self._spellings: list[str] = []

    def add(self, cells: Sequence[str], mark: str = ".") -> None:
        numbers = _plain_numbers(cells, mark)
        if numbers is None:
            parsed = {cell: self._parse(cell, mark) for cell in dict.fromkeys(cells)}
            numbers, codes = np.array([parsed[cell] for cell in cells]).T
            self._codes[len(self._numbers)] = codes.astype(np.int32)
        self._numbers.append(numbers.copy())

    def finish(self) -> Column:
        blocks, self._numbers = self._numbers, []
        if not self._words:
            return Column(self._name, np.concatenate(blocks))
        codes = [
            self._codes.get(place, np.full(len(block), NO_WORD, np.int32))
            for place, block in enumerate(blocks)
        ]
        words, spellings = tuple(self._words), tuple(self._spellings)
        return Column(self._name, np.concatenate(blocks), np.concatenate(codes), words, spellings)

    def _parse(self, cell: str, mark: str) -> tuple[float, int]:
        if mark == "." and "_" not in cell:
            try:
                if math.isfinite(number := float(cell)):
                    return number, NO_WORD
            except ValueError:
                pass
        number, word = parse_number(cell, mark), folded(cell)
        if not math.isnan(number) or word in MISSING_MARKS:
            return number, NO_WORD
        if word not in self._words:
            self._words[word] = len(self._words)
            self._spellings.append(cell.strip())
        return number, self._words[word]


def _plain_numbers(cells: Sequence[str], mark: str) -> Array | None:
    """The quick way, for a block with nothing in it but numbers that `float` reads."""
    text = "\0".join(cells)
    if "_" in text or (mark == "," and "." in text):
        return None
    try:
        spelled = text.replace(",", ".").split("\0") if mark == "," else cells
        numbers = np.fromiter(map(float, spelled), float, len(cells))
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None
