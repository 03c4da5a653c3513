"""Turn cells of text into numbers and words, however the numbers were spelled."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import TypeAlias

import numpy as np

from riskbounds.core.validation import Array

Cells: TypeAlias = Sequence[str] | Array
"""A run of one column's cells: text, or floats or durations that are NaN where missing."""

MISSING_MARKS = ("#n/a", "<na>", "?", "n/a", "na", "nan", "null")
UNSAVED_FORMULA = "#UNSAVED!"
# From here on, floats cannot tell all whole numbers apart.
LONG = 2**53
CURRENCIES = "$€£¥₹"

_LETTER = re.compile("[a-cf-zA-CF-Z]")
_SYMBOL = re.compile(f"[{CURRENCIES}%]")
_QUANTITY = re.compile(r"([-+−]?[\d.,' ]*\d)\s?([^\d\s.,:/-]\D{0,12}[23²³]?)")
SCIENTIFIC = re.compile(r"-?\d\.\d+e[-+]\d+")
_PLACEHOLDER = re.compile(r"\W*|#.*|[-+]?inf(inity)?|n\.?[ad]\.?|nat|none|missing|unknown|error")
_DECORATION = re.compile(rf"[{CURRENCIES}]|^'|^=\"|\"$")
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
_TWO_GROUPS = {".": re.compile(r",\d{3},"), ",": re.compile(r"\.\d{3}\.")}
_DECISIVE = {
    mark: re.compile(
        rf"{_LEAD}(?![1-9]\d{{0,2}}[{mark}]\d{{3}}{_TAIL})"
        rf"((\d+([{group} '\xa0\u202f]\d{{3}})*)?[{mark}]\d+([eE][-+]?\d+)?"
        rf"|[1-9]\d{{0,2}}([{group}]\d{{3}}){{2,}}){_TAIL}",
        re.MULTILINE,
    )
    for mark, group in (".,", ",.")
}


def trimmed(text: str) -> str:
    """Text without spare spaces, and with each accent in one form."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str) -> str:
    """Text in the form in which it is compared: without letter case or spare spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def number_label(number: float) -> str:
    """One spelling for a number used as a label, so that 1, 1.0 and +1 are the same class."""
    return repr(float(number) + 0.0).removesuffix(".0")


def long_integer(text: str) -> str:
    """The digits of a whole number that a float might take for its neighbour, or else ""."""
    is_long = len(text) > 15 and re.fullmatch(r"[-+]?[0-9]{,99}", text) and abs(int(text)) >= LONG
    return str(int(text)) if is_long else ""


def parse_number(cell: str, mark: str) -> float:
    """The finite number that a cell spells with this decimal mark, or else NaN."""
    if _LETTER.search(cell):
        return math.nan
    if not math.isnan(number := _plain_number(cell, mark)):
        return number
    text = _DECORATION.sub("", folded(cell).translate(_SIGNS)).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1]
    digits = text.removesuffix("%").rstrip()
    if SCIENTIFIC.fullmatch(digits):
        mark = "."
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
    return folded(cell) not in ("", *MISSING_MARKS) and not is_number(cell)


def is_placeholder(word: str) -> bool:
    """Whether a folded word in a column of numbers says only that there is none, as "-" does."""
    return word in MISSING_MARKS or bool(_PLACEHOLDER.fullmatch(word))


def has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def symbol_in(cell: str) -> str:
    """The cell's currency or percent sign, or ""."""
    return match[0] if (match := _SYMBOL.search(folded(cell))) else ""


def split_unit(cell: str) -> tuple[str, str]:
    """The amount and the unit of a cell like "70.5 kg"; or else the cell, and ""."""
    return (match[1], match[2]) if (match := _QUANTITY.fullmatch(cell)) else (cell, "")


def same_unit(first: str, second: str) -> bool:
    """KG is kg, but MW is not mW."""
    is_other_prefix = {first[:1], second[:1]} in ({"m", "M"}, {"p", "P"})
    return folded(first) == folded(second) and not is_other_prefix


def marks_shown(columns: Sequence[Cells]) -> list[str] | None:
    """Each column's decimal mark: what its own cells show, or else what all the others do, or "".

    The result is None if no cell has either mark.
    """
    texts = list(map(_joined, columns))
    if not any(re.search(r"[.,]\d", text) for text in texts):
        return None
    shown = [_mark_shown(text) for text in texts]
    overall = set(filter(None, shown))
    return [mark or "".join(overall) for mark in shown] if len(overall) == 1 else shown


def ambiguous_cell(cells: Cells, sign: str) -> int | None:
    """The place of the first cell like 1,234, whose `sign` may mark decimals or thousands."""
    text = _joined(cells)
    if sign not in text or not (found := _EITHER[sign].search(text)):
        return None
    return next(place for place, cell in enumerate(cells) if found[0] in cell)


def suggests_thousands(cells: Cells) -> bool:
    """Whether the cells are like 980 and 1.250: whole hundreds beside three "decimals"."""
    return bool(re.search(r"^ *[1-9]\d\d *$", _joined(cells), re.MULTILINE))


def _joined(cells: Cells) -> str:
    return "" if isinstance(cells, np.ndarray) else "\n".join(cells)


def _mark_shown(text: str) -> str:
    # The first two tests only spare the slow search.
    shown = [
        mark
        for mark in ".,"
        if (mark in text or _TWO_GROUPS[mark].search(text)) and _DECISIVE[mark].search(text)
    ]
    if len(shown) < 2:
        return "".join(shown)
    return max(shown, key=lambda mark: len(_DECISIVE[mark].findall(text)))


def plain_numbers(cells: Sequence[str], mark: str) -> Array:
    """The quick way: each number that `float` reads and holds well, and NaN for the other cells."""
    text = "\0".join(cells)
    try:
        if "_" in text or (mark == "," and "." in text):
            raise ValueError
        spelled = text.replace(",", ".").split("\0") if mark == "," else cells
        numbers = np.fromiter(map(float, spelled), float, len(cells))
    except ValueError:
        numbers = np.array([_plain_number(cell, mark) for cell in cells])
    return np.where(abs(numbers) < LONG, numbers, np.nan)


def _plain_number(cell: str, mark: str) -> float:
    if "_" in cell or (mark == "," and "." in cell):
        return math.nan
    try:
        number = float(cell.replace(mark, "."))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan
