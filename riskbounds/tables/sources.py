"""Tell a source's format from its content, never from its name, and read it into a grid."""

import io
import os
import zipfile
from dataclasses import replace
from typing import Any

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, decode
from riskbounds.tables.archives import ZIP_MAGIC, read_unzipped
from riskbounds.tables.delimited import DELIMITERS, read_delimited
from riskbounds.tables.frames import read_matrix, read_npz, read_pair
from riskbounds.tables.grid import Grid
from riskbounds.tables.libsvm import is_libsvm, read_libsvm
from riskbounds.tables.workbook import read_workbook

FORMAT_OPTIONS = ("header", "delimiter", "decimal", "sheet")
_MARKS = {"point": ".", "comma": ","}
_FORMATS = "save it as CSV, xlsx, LIBSVM or npz"


def read_grid(
    source: Any,
    *,
    header: bool | str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Grid:
    """The cells of a file, a DataFrame, a matrix or a pair (X, y)."""
    if header is not None and not isinstance(header, bool):
        header = validation.choice("header", header, ("yes", "no")) == "yes"
    mark = _MARKS.get(_sign_name("decimal", decimal, _MARKS) or "")
    delimiter = _sign_name("delimiter", delimiter, DELIMITERS)
    if isinstance(source, tuple) and len(source) == 2:
        return read_pair(source[0], source[1], mark)
    if not isinstance(source, str | os.PathLike):
        return read_matrix(source, mark)
    content = read_unzipped(source)
    if content.startswith(ZIP_MAGIC):
        members = zipfile.ZipFile(io.BytesIO(content)).namelist()
        if "[Content_Types].xml" in members:
            return read_workbook(content, sheet=sheet, header=header, mark=mark)
        if all(member.endswith(".npy") for member in members):
            return read_npz(content)
        raise InputError(f"{source} is a zip file but not xlsx or npz: unzip it, or {_FORMATS}.")
    text, encoding = _text(source, content)
    del content
    if delimiter is None and is_libsvm(text):
        grid = read_libsvm(text)
    else:
        grid = read_delimited(text, delimiter=delimiter, header=header, mark=mark)
    return replace(grid, notes=(f"The file is {encoding} text.", *grid.notes))


def path_of(source: Any) -> str | None:
    """The source as a saved setting can name it, which only a file can be."""
    return str(source) if isinstance(source, str | os.PathLike) else None


def _text(path: PathLike, content: bytes) -> tuple[str, str]:
    text, encoding = decode(content)
    for order, high_bytes in (("le", content[1:200:2]), ("be", content[:200:2])):
        # UTF-16 without a byte-order mark shows in the zero half of each Latin letter.
        if "\0" in text[:200] and high_bytes.count(0) > 0.8 * len(high_bytes):
            text, encoding = content.decode(f"utf-16-{order}", errors="replace"), "UTF-16"
    text = text.rstrip("\0\x1a")
    if "\0" in text or text[:100].lstrip().startswith(("{", "[{", "[\n", "[[", "<?xml", "<!")):
        raise InputError(f"{path} is not a table in a format that is known here: {_FORMATS}.")
    return text, encoding


def _sign_name(option: str, value: Any, signs: dict[str, str]) -> str | None:
    """The name of a sign, which may be given by name or as itself."""
    for name, sign in signs.items():
        if value in (sign, repr(sign)[1:-1]):
            return name
    return None if value is None else validation.choice(option, value, signs)
