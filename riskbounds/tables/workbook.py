"""Excel workbooks (.xlsx), with formulas taken at the values that were saved with them."""

import io
import itertools
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.tables.grid import folded, listed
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
        chosen, summaries = _choose(book.worksheets, dialect.sheet), set()
        if not dialect.first_release and _has_formulas(content):
            formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
            summaries = _summary_rows(formulas[chosen.title])
    skipped: list[Row] = []

    def data_rows() -> Iterator[list[str]]:
        rows = enumerate(_rows(chosen), 1)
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


def _has_formulas(content: bytes) -> bool:
    archive = zipfile.ZipFile(io.BytesIO(content))
    sheets = (name for name in archive.namelist() if "worksheets/" in name)
    return any(re.search(rb"[<:]f[ >]", archive.read(name)) for name in sheets)


def _summary_rows(sheet: Any) -> set[int]:
    """The rows that have no number of their own, but a formula over other rows of its column."""

    def summarises(cell: Any) -> bool:
        formula = str(cell.value).upper() if cell.data_type == "f" else ""
        return bool(_TABLE_TOTAL.match(formula)) or any(
            letter == cell.column_letter and first != last
            for letter, first, last in _COLUMN_RANGE.findall(formula)
        )

    sheet.reset_dimensions()
    return {
        number
        for number, cells in enumerate(sheet.iter_rows(), 1)
        if any(map(summarises, cells))
        and not any(isinstance(cell.value, int | float) for cell in cells)
    }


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


def _rows(sheet: Any) -> Iterator[list[str]]:
    # Some writers declare too small a range, which would cut rows off unseen.
    sheet.reset_dimensions()
    width = 0
    for values in sheet.iter_rows(values_only=True):
        cells = list(map(cell_text, values))
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        yield cells + [""] * (width - len(cells))
