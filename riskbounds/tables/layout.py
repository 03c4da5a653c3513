"""Find the table in rows of text: the titles above it, its header, and the notes below it."""

import itertools
import math
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.tables.cells import (
    folded,
    has_digit,
    is_number,
    is_placeholder,
    is_word,
    parse_number,
)
from riskbounds.tables.footers import without_footer
from riskbounds.tables.grid import check_size, name_key
from riskbounds.tables.raw import Dialect, RawTable, Row, RowBlock

SAMPLE_ROWS = 200
_SHORT_HEADER = "The header is one name short, so the first column is taken to have none, as in R."
_BLOCK_CELLS, _FEW_ROWS = 200_000, 10


def find_table(
    rows: Iterable[list[str]],
    dialect: Dialect,
    *,
    padded: bool = True,
    skipped: list[Row] | None = None,
) -> RawTable:
    """The table in these rows. Those that are no data are added to `skipped`.

    A short row is `padded` with missing cells, or else refused.
    """
    remaining = (Row(*pair) for pair in enumerate(rows, 1) if any(map(str.strip, pair[1])))
    sample = list(itertools.islice(remaining, SAMPLE_ROWS))
    if not sample:
        raise InputError("The file has no rows.")
    known = next((row for row in sample if is_known_header(row.cells, dialect)), None)
    below = sample[sample.index(known) :] if known else sample
    width = Counter(len(row.cells) for row in reversed(below)).most_common(1)[0][0]
    check_size(0, width)
    heading: Row | None
    if known:
        width = max(width, len(known.cells) - (known.cells[0] == "#"))
        start, heading = sample.index(known) + 1 + _has_unit_row(below, dialect), known
    else:
        start, heading = _find_start(sample, width, dialect)
    above = [row for row in sample[:start] if row is not heading]
    skipped = [] if skipped is None else skipped
    skipped[:0] = above
    header = _names(heading, sample[start:], width) if heading else [""] * width
    has_units = heading and above and above[-1].number > heading.number
    body = without_footer(itertools.chain(sample[start:], remaining), len(header), dialect, skipped)
    is_short = heading is not None and len(heading.cells) == width - 1 and not header[0]
    notes = [f"Row {heading.number} is the header." if heading else "There is no header."]
    notes += [_SHORT_HEADER] * is_short
    return RawTable(
        header,
        in_blocks((_fitted(row, len(header), padded) for row in body), len(header)),
        named=heading is not None,
        notes=tuple(notes),
        has_short_header=is_short,
        skipped=skipped,
        subheader=above[-1].cells if has_units else (),
        thousands=",",
    )


def in_blocks(rows: Iterator[Row], width: int) -> Iterator[RowBlock]:
    """Rows of one width, a few thousand at a time."""
    count = 0
    while block := list(itertools.islice(rows, max(SAMPLE_ROWS, _BLOCK_CELLS // max(width, 1)))):
        count += len(block)
        check_size(count, width)
        columns = list(zip(*(row.cells for row in block), strict=True))
        yield RowBlock(np.array([row.number for row in block]), columns)
    if not count:
        raise InputError("The file has a header but no rows of data.")


def is_known_header(cells: Sequence[str], dialect: Dialect) -> bool:
    """Whether the cells hold every name that new rows must have."""
    if not dialect.known_names or dialect.header is False or len(cells) < len(dialect.known_names):
        return False
    return dialect.known_names <= {name_key(cell.strip().removeprefix("#")) for cell in cells}


def _has_known_label(row: Row, dialect: Dialect) -> bool:
    return any(folded(cell) in dialect.known_labels and not is_number(cell) for cell in row.cells)


def _has_unit_row(rows: list[Row], dialect: Dialect) -> bool:
    """Whether a known header, which is the first of these rows, has a row of units below it."""
    if len(rows) < 3 or _has_known_label(rows[1], dialect):
        return False
    cells = [
        folded(cell)
        for place, cell in enumerate(rows[1].cells)
        if any(has_digit(below[:2]) for below in _cells_at(rows[2:], place))
    ]
    is_value = (has_digit(cell[:2]) or is_number(cell) for cell in cells)
    return not any(is_value) and any(cell == "-" or not is_placeholder(cell) for cell in cells)


def _find_start(sample: list[Row], width: int, dialect: Dialect) -> tuple[int, Row | None]:
    """Where the data start in the sample, and the header if there is one."""
    later = sample[len(sample) // 2 :][:30]
    usual = statistics.median(len(row.filled) for row in later)
    numeric = [place for place in range(width) if _mostly_numbers(_cells_at(later, place))]

    def count(row: Row) -> tuple[int, int]:
        """How many words, and how many numbers, the row has where the data have numbers."""
        cells = [row.cells[place] for place in numeric if place < len(row.cells)]
        return sum(map(is_word, cells)), sum(map(is_number, cells))

    def is_title(row: Row) -> bool:
        # pandas leaves the headings of an index empty, and a title does not end at the right.
        is_indexed = len(row.cells) == width and row.cells[-len(row.filled) :] == row.filled
        if _has_known_label(row, dialect) or is_indexed:
            return False
        if len(row.cells) < width - 1 or len(row.filled) > width + 1:
            return not is_number(row.filled[0])
        return len(row.filled) <= usual / 2 and is_word(row.filled[0]) and count(row)[1] < 2

    start = next((place for place, row in enumerate(sample) if not is_title(row)), 0)
    is_data = dialect.header is None and _has_known_label(sample[start], dialect)
    if dialect.header is False or (is_data and not count(sample[start])[0]):
        return start, None
    wordy = list(
        itertools.takewhile(lambda row: count(row)[0] > 0 == count(row)[1], sample[start:])
    )
    # A faulty number does not make a row of units, if the row shares a label with the data.
    while len(wordy) > 1 and _shares_a_label(wordy[-1], later):
        wordy.pop()
    if wordy:
        # The others are a wide title above the names, or units below them.
        return start + len(wordy), max(wordy, key=lambda row: min(len(row.filled), width))
    first, rest = sample[start], sample[start + 1 :]
    if dialect.header or _is_header(first, rest, numeric, *count(first)):
        return start + 1, first
    return start, None


def _shares_a_label(row: Row, others: list[Row]) -> bool:
    others = [other for other in others if other.number > row.number]
    return any(
        any(map(str.isalnum, cell)) and is_word(cell) and cell in _cells_at(others, place)
        for place, cell in enumerate(row.cells)
    )


def _is_header(first: Row, rest: list[Row], numeric: list[int], words: int, numbers: int) -> bool:
    """Judge a first row that is not plainly a row of names above columns of numbers."""
    strangers = members = 0
    for place, cell in enumerate(first.cells):
        labels = Counter(map(folded, _cells_at(rest, place)))
        if place not in numeric and cell.strip() and 0 < len(labels) <= len(rest) / 2:
            members += folded(cell) in labels
            strangers += folded(cell) not in labels and min(labels.values()) > 1
    # Years, wavelengths and the numbers that pandas gives its columns go up in even steps.
    values = [parse_number(cell, ".") for cell in first.filled if is_number(cell)]
    steps = set(np.diff(values).round(9).tolist())
    are_years = steps in ({1}, {-1}) and 1900 < values[0] < 2100
    is_counted = are_years or (steps == {1} and values[0] == 0)
    is_series = is_counted or (numbers > 2 and len(steps) == 1 and min(steps) > 0)
    below = (_cells_at(rest, place) for place in range(len(first.cells)))
    apart = sum(map(_stands_apart, first.cells, below))
    is_apart = apart > max(numbers / 2, 1) and len(set(values)) == numbers
    is_long = is_counted and (numbers > 4 or not first.cells[0])
    if not members and (is_long or (is_series and is_apart)):
        return True
    is_doubtful = not members and (is_apart or (is_counted and numbers > 2))
    if not (words or is_doubtful) and (not strangers or members >= strangers):
        return False
    if not members and words + strangers > numbers:
        return True
    raise InputError(
        f"Row {first.number} could be a header or data, {quoted(' '.join(first.filled))}: "
        "set `header` to yes or no."
    )


def _stands_apart(cell: str, below: list[str]) -> bool:
    """Whether a number is whole above decimals, or lies far outside the range of those below."""
    numbers = [number for other in below if not math.isnan(number := parse_number(other, "."))]
    decimals = [bool(re.search(r"\d[.,]\d", other)) for other in below if is_number(other)]
    if len(decimals) > 1 and cell.strip().isdecimal() and all(decimals[:_FEW_ROWS]):
        return True
    if len(numbers) < _FEW_ROWS:
        return False
    spread = max(numbers) - min(numbers)
    return abs(parse_number(cell, ".") - statistics.median(numbers)) > 2 * spread > 0


def _names(heading: Row, body: list[Row], width: int) -> list[str]:
    names = [" ".join(cell.split()) for cell in heading.cells]
    if names[0] == "#" and len(names) > width:
        names.pop(0)
    names[0] = names[0].removeprefix("#").strip()
    if len(names) == width - 1 and any(cell.strip() for cell in _cells_at(body, width - 1)):
        # R writes no name above its row names.
        names.insert(0, "")
    return names + [""] * (width - len(names))


def _fitted(row: Row, width: int, padded: bool) -> Row:
    if len(row.cells) == width:
        return row
    if any(map(str.strip, row.cells[width:])) or (len(row.cells) < width and not padded):
        advice = "put quotes around a cell that holds the separator"
        advice = advice if len(row.cells) > width else "write ? in a cell that is missing"
        raise InputError(
            f"Row {row.number} has {len(row.cells)} cells, but the table has {width} columns: "
            f"{advice}, or set `delimiter`."
        )
    return Row(row.number, row.cells[:width] + [""] * (width - len(row.cells)))


def _cells_at(rows: Sequence[Row], place: int) -> list[str]:
    return [row.cells[place] for row in rows if place < len(row.cells)]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))
