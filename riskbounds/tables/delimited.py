"""Text with a row on each line, separated by commas, semicolons, tabs, bars or spaces."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from riskbounds.core.errors import InputError
from riskbounds.tables.cells import is_number
from riskbounds.tables.layout import SAMPLE_ROWS, find_table, is_known_header
from riskbounds.tables.raw import DELIMITERS, Dialect, RawTable


def lines(text: str) -> Iterator[str]:
    """The lines, whatever ends them, without a second copy of the text."""
    return (match[1] + "\n" for match in re.finditer(r"(?!\Z)([^\r\n]*)(\r*\n|\r|\Z)", text))


def read_delimited(text: str, dialect: Dialect) -> RawTable:
    """The cells between the dialect's delimiter, or else the one that fits best."""
    name = dialect.delimiter or _delimiter(text, dialect)
    # Between spaces, nothing shows which cell a short row lacks, so the others could shift.
    table = find_table(_rows(text, DELIMITERS[name]), dialect, padded=name != "space")
    # Semicolons suggest a country where 1.234 can be a thousand and more.
    thousands = ",." if name == "semicolon" else ","
    notes = (f"Cells are separated by {name}s.", *table.notes)
    return replace(table, notes=notes, thousands=thousands, delimiter=name)


def _delimiter(text: str, dialect: Dialect) -> str:
    """The one that sets known names apart, or else the one that fits the first rows best."""
    samples = {name: _sample(text, sign) for name, sign in DELIMITERS.items()}
    headers = {
        name: cells
        for name, rows in samples.items()
        if (cells := next((row for row in rows if is_known_header(row, dialect)), None))
    }
    # Below a lone name, 1,5 is one cell. So the first delimiter stands, which is the tab.
    if headers and max(map(len, headers.values())) == 1:
        return next(iter(headers))
    return max(headers or dialect.delimiters, key=lambda name: _fit(samples[name], name))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    source = lines(text)
    if delimiter == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in source)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    line = width = 0
    try:
        for cells in reader:
            spans_lines = reader.line_num > line + 1
            if spans_lines and any(_swallows_rows(cell, delimiter, width) for cell in cells):
                raise csv.Error
            line, width = reader.line_num, len(cells) or width
            yield cells
    except csv.Error:
        raise InputError(
            f"Line {line + 1} opens a quote that is not closed, or has an overlong cell."
        ) from None


def _swallows_rows(cell: str, delimiter: str, width: int) -> bool:
    return width > 1 and "\n" in cell and cell.count(delimiter) >= max(width - 1, 2)


def _sample(text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        for cells in itertools.islice(filter(None, _rows(text, delimiter)), SAMPLE_ROWS):
            rows.append(cells)
    except InputError:
        pass  # The rows so far are evidence enough; reading in earnest will report it.
    return rows


def _fit(rows: list[list[str]], delimiter: str) -> float:
    """The share of rows with the usual width, plus the share of their cells that are numbers."""
    width, count = (Counter(map(len, reversed(rows))).most_common(1) or [(0, 0)])[0]
    if width < 2:
        return 0.0
    cells = [cell for row in rows[-20:] for cell in row[:50] if cell.strip()]
    # Spaces occur inside cells too, so they must fit clearly better than a real separator.
    handicap = 0.25 * (delimiter == "space")
    if delimiter == "space":
        # Text such as "kg,hi" shows that the spaces are inside the cells.
        is_glued = (bool(re.search(r"\S[,;|]\S", cell)) and not is_number(cell) for cell in cells)
        handicap += sum(is_glued) / max(len(cells), 1)
    return count / len(rows) + sum(map(is_number, cells)) / max(len(cells), 1) - handicap
