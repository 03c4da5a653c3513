"""Find the table in rows of text: the titles above it, its header, and the notes below it."""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.tables.cells import ColumnBuilder, decimal_marks, is_number, is_word
from riskbounds.tables.grid import Grid, check_size, folded, unnamed
from riskbounds.tables.units import without_unit

SAMPLE_ROWS = 200
_BLOCK_CELLS = 200_000
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})


class Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


def grid_from_rows(
    rows: Iterable[list[str]], *, header: bool | None, mark: str | None, doubt: str = ","
) -> Grid:
    """The table in these rows. `header` and the decimal `mark` are worked out where None."""
    remaining = (Row(*pair) for pair in enumerate(rows, 1) if any(map(str.strip, pair[1])))
    sample = list(itertools.islice(remaining, SAMPLE_ROWS))
    if not sample:
        raise InputError("The file has no rows.")
    width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    check_size(0, width)
    start, heading = _find_start(sample, width, header)
    skipped = [row for row in sample[:start] if row is not heading]
    given = _names(heading, sample[start:], width) if heading else [""] * width
    names = [name or unnamed(place) for place, name in enumerate(given)]

    builders = list(map(ColumnBuilder, names))
    marks, row_numbers = [mark] * len(names) if mark else [], []
    body = _without_footer(itertools.chain(sample[start:], remaining), len(names), skipped)
    while block := list(itertools.islice(body, max(SAMPLE_ROWS, _BLOCK_CELLS // width))):
        row_numbers.append(np.array([row.number for row in block]))
        check_size(sum(map(len, row_numbers)), len(names))
        columns = list(zip(*(_fitted(row, len(names)) for row in block), strict=True))
        marks = marks or decimal_marks(columns, names, row_numbers[-1], doubt)
        for place, (builder, cells) in enumerate(zip(builders, columns, strict=True)):
            builder.add(cells, marks[place] if marks else ".")
    if not row_numbers:
        raise InputError("The file has a header but no rows of data.")

    numbers = np.concatenate(row_numbers)
    finished = [without_unit(builder.finish(), numbers, mark, doubt) for builder in builders]
    # Separators at the end of every line make columns with neither name nor values.
    while finished and not given[len(finished) - 1] and finished[-1][0].is_missing.all():
        finished.pop()
    notes = [f"Row {heading.number} is the header." if heading else "There is no header."]
    notes += ["Numbers have decimal commas."] * ("," in marks)
    notes += [
        f"{quoted(column.name)} is a number of {quoted(unit)}." for column, unit in finished if unit
    ]
    notes += [
        f"Row {row.number} is not data, and was skipped: {quoted(' '.join(row.filled))}."
        for row in skipped
    ]
    kept = tuple(column for column, _ in finished)
    return Grid(kept, numbers, tuple(notes), named=heading is not None)


def _find_start(sample: list[Row], width: int, header: bool | None) -> tuple[int, Row | None]:
    """Where the data start in the sample, and the header if there is one."""
    later = sample[len(sample) // 2 :][:30]
    usual = statistics.median(len(row.filled) for row in later)
    numeric = [place for place in range(width) if _mostly_numbers(_cells_at(later, place))]

    def count(row: Row) -> tuple[int, int]:
        """How many words, and how many numbers, the row has where the data have numbers."""
        cells = [row.cells[place] for place in numeric if place < len(row.cells)]
        return sum(map(is_word, cells)), sum(map(is_number, cells))

    def is_title(row: Row) -> bool:
        if len(row.cells) < width - 1 or len(row.filled) > width + 1:
            return not is_number(row.filled[0])
        return len(row.filled) <= usual / 2 and is_word(row.filled[0]) and count(row)[1] < 2

    start = next((place for place, row in enumerate(sample) if not is_title(row)), 0)
    if header is False:
        return start, None
    wordy = list(
        itertools.takewhile(lambda row: count(row)[0] > 0 == count(row)[1], sample[start:])
    )
    if wordy:
        # The others are a wide title above the names, or units below them.
        return start + len(wordy), max(wordy, key=lambda row: min(len(row.filled), width))
    first, rest = sample[start], sample[start + 1 :]
    if header or _is_header(first, rest, numeric, *count(first)):
        return start + 1, first
    return start, None


def _is_header(first: Row, rest: list[Row], numeric: list[int], words: int, numbers: int) -> bool:
    """Judge a first row that is not plainly a row of names above columns of numbers."""
    if len(first.filled) > 2 and first.filled == list(map(str, range(len(first.filled)))):
        return True
    strangers = members = 0
    for place, cell in enumerate(first.cells):
        labels = Counter(map(folded, _cells_at(rest, place)))
        if place not in numeric and cell.strip() and 0 < len(labels) <= len(rest) / 2:
            members += folded(cell) in labels
            strangers += folded(cell) not in labels and min(labels.values()) > 1
    if not words and (not strangers or members >= strangers):
        return False
    if not members and words + strangers > numbers:
        return True
    raise InputError(
        f"Row {first.number} could be a header or data, {quoted(' '.join(first.filled))}: "
        "set `header` to yes or no."
    )


def _names(heading: Row, body: list[Row], width: int) -> list[str]:
    names = [" ".join(cell.split()) for cell in heading.cells]
    if names[0] == "#" and len(names) > width:
        names.pop(0)
    names[0] = names[0].removeprefix("#").strip()
    if len(names) == width - 1 and any(cell.strip() for cell in _cells_at(body, width - 1)):
        # R writes no name above its row names.
        names.insert(0, "")
    return names + [""] * (width - len(names))


def _without_footer(rows: Iterable[Row], width: int, skipped: list[Row]) -> Iterator[Row]:
    """The rows, less the totals and lone remarks at the very end, which go to `skipped`."""
    held: list[Row] = []
    summaries = set(_SUMMARIES)

    def opening(row: Row) -> str:
        return row.cells[0].strip().lower().rstrip(":")

    for row in rows:
        first = opening(row)
        is_prose = " " in first or not first[:1].isalnum()
        is_remark = width > 2 and is_prose and not any(row.cells[1:]) and is_word(first)
        if is_remark or first in summaries:
            held.append(row)
        else:
            # A word like "average" in the midst of the data is a label, also in the last row.
            summaries.difference_update(map(opening, held))
            yield from held
            held.clear()
            yield row
    # A long run of them is no footer, but data that happen to start that way.
    if len(held) > 5:
        yield from held
    else:
        skipped += held


def _fitted(row: Row, width: int) -> list[str]:
    if len(row.cells) == width:
        return row.cells
    if any(map(str.strip, row.cells[width:])):
        raise InputError(
            f"Row {row.number} has {len(row.cells)} cells, but the table has {width} columns: "
            "put quotes around a cell that holds the separator, or set `delimiter`."
        )
    return row.cells[:width] + [""] * (width - len(row.cells))


def _cells_at(rows: Sequence[Row], place: int) -> list[str]:
    return [row.cells[place] for row in rows if place < len(row.cells)]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))
