"""Excel workbooks (.xlsx), with formulas taken at the values that were saved with them."""

import io
import itertools
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.tables.cells import UNSAVED_FORMULA, folded
from riskbounds.tables.grid import listed
from riskbounds.tables.layout import SAMPLE_ROWS, find_table
from riskbounds.tables.raw import Dialect, RawTable, Row, cell_text

_DAMAGE = (KeyError, ValueError, TypeError, SyntaxError, OSError, zipfile.BadZipFile, zlib.error)
_COLUMN_RANGE = re.compile(r"[(,]\$?([A-Z]+)\$?(\d+):\$?\1\$?(\d+)[),]")
_TABLE_TOTAL = re.compile(r"=SUBTOTAL\(\d+,\w*\[")


def read_workbook(content: bytes, dialect: Dialect) -> RawTable:
    """The sheet that the dialect names, or else the first of those with the most rows."""
    import openpyxl

    with _reading():
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        chosen = _choose(book.worksheets, dialect.sheet)
        summaries, unsaved = _formulas(content, chosen)
    skipped: list[Row] = []

    def data_rows() -> Iterator[list[str]]:
        rows = enumerate(_rows(chosen, unsaved), 1)
        while True:
            with _reading():
                batch = list(itertools.islice(rows, SAMPLE_ROWS))
            if not batch:
                return
            for number, cells in batch:
                if number in summaries:
                    skipped.append(Row(number, cells))
                yield [] if number in summaries else cells

    table = find_table(data_rows(), dialect, skipped=skipped)
    others = [other.title for other in book.worksheets if other is not chosen]
    aside = f"; `sheet` chooses another of {listed(others)}" if others else ""
    return replace(table, notes=(f"The sheet is {quoted(chosen.title)}{aside}.", *table.notes))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it drops, which hold no data.
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The workbook is damaged ({error}): save it again.") from error


def _holds(content: bytes, part: str, pattern: bytes) -> bool:
    archive = zipfile.ZipFile(io.BytesIO(content))
    names = (name for name in archive.namelist() if part in name)
    return any(re.search(pattern, archive.read(name)) for name in names)


def _formulas(content: bytes, sheet: Any) -> tuple[set[int], set[tuple[int, int]]]:
    """The rows that are summaries, and in the others the formulas that were never computed."""
    import openpyxl

    if not _holds(content, "worksheets/", rb"[<:]f[ >]"):
        return set(), set()
    written = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[sheet.title]
    written.reset_dimensions()
    sheet.reset_dimensions()
    summaries: set[int] = set()
    saved: dict[tuple[int, int], Any] = {}
    for number, (cells, values) in enumerate(zip(written.rows, sheet.rows, strict=True), 1):
        has_number = any(isinstance(cell.value, int | float) for cell in cells)
        if any(map(_summarises, cells)) and not has_number:
            summaries.add(number)
        else:
            saved |= {(number, at): values[at] for at, c in enumerate(cells) if c.data_type == "f"}
    # Programs leave such formulas empty, or all 0 in a workbook that asks to be recalculated.
    is_stale = _holds(content, "workbook.xml", rb'fullCalcOnLoad="(1|true)"')
    if is_stale and not any(cell.value for cell in saved.values()):
        return summaries, set(saved)
    return summaries, {key for key, c in saved.items() if c.value is None and c.data_type == "n"}


def _summarises(cell: Any) -> bool:
    """Whether the cell is a formula over its own column."""
    formula = str(cell.value).upper() if cell.data_type == "f" else ""
    return bool(_TABLE_TOTAL.match(formula)) or any(
        letter == cell.column_letter and first != last
        for letter, first, last in _COLUMN_RANGE.findall(formula)
    )


def _choose(sheets: list[Any], name: str | None) -> Any:
    def extent(sheet: Any) -> tuple[bool, int]:
        rows = sum(map(any, itertools.islice(_rows(sheet), SAMPLE_ROWS)))
        return sheet.sheet_state == "visible", rows

    if name is None:
        return max(sheets, key=extent)
    for sheet in sheets:
        if folded(sheet.title) == folded(str(name)):
            return sheet
    titles = listed([sheet.title for sheet in sheets])
    raise InputError(f"`sheet` is {quoted(name)}, but the workbook's sheets are {titles}.")


def _rows(sheet: Any, unsaved: Collection[tuple[int, int]] = ()) -> Iterator[list[str]]:
    # Some writers declare too small a range, which would cut rows off unseen.
    sheet.reset_dimensions()
    width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [
            UNSAVED_FORMULA if (number, place) in unsaved else cell_text(value)
            for place, value in enumerate(values)
        ]
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        yield cells + [""] * (width - len(cells))
