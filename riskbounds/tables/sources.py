"""Tell a source's format from its content, never from its name, and read it."""

import io
import os
import re
import zipfile
from dataclasses import replace
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.core.files import decode
from riskbounds.tables.archives import ZIP_MAGIC, read_unzipped
from riskbounds.tables.arff import is_arff, read_arff
from riskbounds.tables.delimited import read_delimited
from riskbounds.tables.frames import read_matrix, read_npz, read_pair
from riskbounds.tables.libsvm import is_libsvm, read_libsvm
from riskbounds.tables.raw import Dialect, RawTable
from riskbounds.tables.workbook import read_workbook

_FORMATS = "save it as CSV, xlsx, ARFF, LIBSVM or npz"
_OTHER_FORMATS = {"an old Excel file": rb"\xd0\xcf\x11\xe0", "Parquet": rb"PAR1[\0-\x1f]"}
_MARKUP = re.compile(r"""\s*(\{|\[\s*[\[{"\n]|\[[^\]\n]*,[^\n]*\],?\s*\n|<\?xml|<!|<html|<table)""")


def read_raw(source: Any, dialect: Dialect) -> RawTable:
    """The source's cells, not yet interpreted."""
    if isinstance(source, tuple) and len(source) == 2:
        return read_pair(*source)
    if not isinstance(source, str | os.PathLike):
        return read_matrix(source, dialect.known_names)
    content = read_unzipped(source)
    if content.startswith(ZIP_MAGIC):
        members = zipfile.ZipFile(io.BytesIO(content)).namelist()
        if "[Content_Types].xml" in members:
            return read_workbook(content, dialect)
        if all(member.endswith(".npy") for member in members):
            return read_npz(content)
        raise InputError(f"{source} is a zip file but not xlsx or npz: unzip it, or {_FORMATS}.")
    for name, opening in _OTHER_FORMATS.items():
        if re.match(opening, content):
            raise InputError(f"{source} is {name}, not a table that is read here: {_FORMATS}.")
    text, encoding = decode(content)
    del content
    text = text.rstrip("\0\x1a")
    if "\0" in text:
        raise InputError(
            f"{source} has NUL bytes, so it is binary, or UTF-16 without a byte-order mark: "
            f"{_FORMATS}, with text in UTF-8."
        )
    if _MARKUP.match(text):
        kind = "HTML or XML" if text.lstrip()[0] == "<" else "JSON"
        raise InputError(f"{source} is {kind}, not a table that is read here: {_FORMATS}.")
    if dialect.delimiter is None and is_arff(text):
        table = read_arff(text)
    elif dialect.delimiter is None and is_libsvm(text):
        table = read_libsvm(text)
    else:
        table = read_delimited(text, dialect)
    return replace(table, notes=(f"The file is {encoding} text.", *table.notes))


def path_of(source: Any) -> str | None:
    """The source as a saved setting can name it, which only a file can be."""
    return str(source) if isinstance(source, str | os.PathLike) else None
