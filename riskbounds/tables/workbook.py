"""Excel workbooks (.xlsx), with formulas taken at the values that were saved with them."""

import io
import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.tables.grid import Grid, folded, listed
from riskbounds.tables.layout import SAMPLE_ROWS, grid_from_rows

_DAMAGE = (KeyError, ValueError, TypeError, SyntaxError, OSError, zipfile.BadZipFile, zlib.error)


def read_workbook(
    content: bytes, *, sheet: str | None, header: bool | None, mark: str | None
) -> Grid:
    """The sheet of this name, or else the first of those with the most rows."""
    import openpyxl

    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it drops, which hold no data.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            chosen = _choose(book.worksheets, sheet)
            grid = grid_from_rows(_rows(chosen), header=header, mark=mark)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The workbook is damaged ({error}): save it again.") from error
    others = [other.title for other in book.worksheets if other is not chosen]
    aside = f"; `sheet` chooses another of {listed(others)}" if others else ""
    return replace(grid, notes=(f"The sheet is {quoted(chosen.title)}{aside}.", *grid.notes))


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
        cells = [_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        yield cells + [""] * (width - len(cells))


def _text(value: Any) -> str:
    if isinstance(value, float):
        # With an exponent, the point cannot be taken for a mark of thousands.
        return f"{value:.16e}"
    return "" if value is None else str(value)
