"""Tables that are already arrays: a DataFrame, a matrix, a pair (X, y), or an npz file."""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.cells import ColumnBuilder
from riskbounds.tables.grid import Column, Grid, check_size, listed, name_key, unnamed

_NPZ_PAIRS = (("x", "y"), ("x train", "y train"), ("data", "target"), ("arr 0", "arr 1"))


def read_matrix(matrix: Any, mark: str | None = None) -> Grid:
    """A DataFrame, or anything that NumPy can make a matrix of. A flat list is one column."""
    if hasattr(matrix, "iloc") and hasattr(matrix, "columns"):
        check_size(*matrix.shape)
        named = all(isinstance(name, str) for name in matrix.columns)
        names = [str(name) if named else "" for name in matrix.columns]
        parts = [_values(matrix.iloc[:, place]) for place in range(len(names))]
    else:
        values = _values(matrix)
        if values.ndim not in (1, 2):
            hint = " A column's name goes in `target`." if isinstance(matrix, str) else ""
            raise InputError(
                "The data must be a table of rows and columns, in a file or in memory, "
                f"got {type(matrix).__name__} of shape {values.shape}.{hint}"
            )
        parts = list(values.T) if values.ndim == 2 else [values]
        check_size(len(values), len(parts))
        named, names = False, [""] * len(parts)
    if not parts or not len(parts[0]):
        raise InputError("The data have no rows, or no columns.")
    columns = tuple(
        _column(name.strip() or unnamed(place), part, mark)
        for place, (name, part) in enumerate(zip(names, parts, strict=True))
    )
    return Grid(columns, np.arange(1, len(parts[0]) + 1), (), named=named)


def read_pair(inputs: Any, targets: Any, mark: str | None = None) -> Grid:
    """X's columns, and then y, which may be flat or a single column."""
    grid, last = read_matrix(inputs, mark), read_matrix(targets, mark)
    if len(last.columns) != 1 or len(last) != len(grid):
        raise InputError(
            f"y must have one value for each of X's {len(grid):,} rows, "
            f"got shape {(len(last), len(last.columns))}."
        )
    name = getattr(targets, "name", None)
    target = replace(last.columns[0], name=name if isinstance(name, str) else "y")
    return replace(grid, columns=(*grid.columns, target))


def read_npz(content: bytes) -> Grid:
    """Arrays X and y, or one matrix, or a flat array for each column."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            keys: dict[str, str] = {name_key(key): key for key in stored}
            pairs = [[keys.get(key, "") for key in pair] for pair in _NPZ_PAIRS]
            used = next((pair for pair in pairs if all(pair)), list(stored))
            arrays = [stored[key] for key in used]
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            "The npz file is damaged or holds pickled objects, which are never loaded: "
            "save arrays of numbers or of text."
        ) from error
    if len(arrays) == 1:
        grid = read_matrix(arrays[0])
    elif len(arrays) == 2 and (used in pairs or {array.ndim for array in arrays} == {1, 2}):
        grid = read_pair(*sorted(arrays, key=lambda array: -array.ndim))
    elif all(array.ndim == 1 and len(array) == len(arrays[0]) for array in arrays):
        grid = read_matrix(arrays[0])
        grid = replace(grid, columns=tuple(map(_column, used, arrays)), named=True)
    else:
        raise InputError(f"The npz file holds {listed(used)}: name the inputs X and the target y.")
    unused = [key for key in keys.values() if key not in used]
    aside = f", not {listed(unused)}" if unused else ""
    return replace(grid, notes=(f"The arrays read are {listed(used)}{aside}.",))


def _values(data: Any) -> Array:
    if hasattr(data, "toarray"):
        check_size(*data.shape)
        return np.asarray(data.toarray())
    if hasattr(data, "isna") and data.isna().to_numpy().any() and data.dtype != float:
        return np.asarray(data.to_numpy(dtype=object, na_value=None))
    if np.ma.is_masked(data):
        return np.where(data.mask, np.array(None), data.data)
    try:
        return np.asarray(data)
    except ValueError as error:
        raise InputError("The rows of the data must all have the same length.") from error


def _column(name: str, values: Array, mark: str | None = None) -> Column:
    if values.dtype.kind in "iuf" and not np.isinf(values).any():
        return Column(name, values.astype(float, copy=False))
    is_text = values.dtype.kind not in "iuf"
    if values.dtype.kind == "M":
        # At some resolutions, tolist would turn dates into whole numbers.
        values = np.where(np.isnat(values), "", values.astype(str))
    builder = ColumnBuilder(name)
    builder.add([_text(value) for value in values.tolist()], mark if mark and is_text else ".")
    return builder.finish()


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)
