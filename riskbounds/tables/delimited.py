"""Text with a row on each line, separated by commas, semicolons, tabs, bars or spaces."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from riskbounds.core.errors import InputError
from riskbounds.tables.cells import is_number
from riskbounds.tables.grid import Grid
from riskbounds.tables.layout import SAMPLE_ROWS, grid_from_rows

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


def lines(text: str) -> Iterator[str]:
    """The lines, whatever ends them, without a second copy of the text."""
    return (match[1] + "\n" for match in re.finditer(r"(?!\Z)([^\r\n]*)(\r*\n|\r|\Z)", text))


def read_delimited(
    text: str, *, delimiter: str | None, header: bool | None, mark: str | None
) -> Grid:
    """`delimiter` is a key of DELIMITERS, or None to take the one that fits best."""
    name = delimiter or max(DELIMITERS, key=lambda name: _fit(text, DELIMITERS[name]))
    # Semicolons suggest a country where 1.234 can be a thousand and more.
    doubt = ",." if name == "semicolon" else ","
    grid = grid_from_rows(_rows(text, DELIMITERS[name]), header=header, mark=mark, doubt=doubt)
    return replace(grid, notes=(f"Cells are separated by {name}s.", *grid.notes))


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


def _fit(text: str, delimiter: str) -> float:
    """The share of rows with the usual width, plus the share of their cells that are numbers."""
    rows: list[list[str]] = []
    try:
        for cells in itertools.islice(filter(None, _rows(text, delimiter)), SAMPLE_ROWS):
            rows.append(cells)
    except InputError:
        pass  # The rows so far are evidence enough; reading in earnest will report it.
    width, count = (Counter(map(len, reversed(rows))).most_common(1) or [(0, 0)])[0]
    if width < 2:
        return 0.0
    cells = [cell for row in rows[-20:] for cell in row[:50] if cell.strip()]
    # Spaces occur inside cells too, so they must fit clearly better than a real separator.
    handicap = 0.25 * (delimiter == " ")
    return count / len(rows) + sum(map(is_number, cells)) / max(len(cells), 1) - handicap
