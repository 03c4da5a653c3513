"""Tables that are already arrays: a DataFrame, a matrix, a pair (X, y), or an npz file."""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.grid import check_size, listed, name_key
from riskbounds.tables.raw import Block, Cells, RawTable, cell_text

_BY_POSITION = "Columns are matched by position, since not all of their labels are text."
_NPZ_PAIRS = (("x", "y"), ("x train", "y train"), ("data", "target"), ("arr 0", "arr 1"))


def read_matrix(matrix: Any, known_names: frozenset[str] = frozenset()) -> RawTable:
    """A DataFrame, or anything that NumPy can make a matrix of. A flat list is one column.

    A DataFrame's labels are names if all are text, or if the `known_names` are among them.
    """
    if hasattr(matrix, "iloc") and hasattr(matrix, "columns"):
        check_size(*matrix.shape)
        texts = [label for label in matrix.columns if isinstance(label, str)]
        has_known = bool(known_names) and known_names <= set(map(name_key, texts))
        named = has_known or len(texts) == len(matrix.columns)
        header = [str(label).strip() if named else "" for label in matrix.columns]
        series = [matrix.iloc[:, place] for place in range(len(header))]
        parts = list(map(_values, series))
        is_in_order = named or list(matrix.columns) == list(range(len(header)))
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
        named, header, series = False, [""] * len(parts), [matrix]
        is_in_order = True
    labelled = {
        place for place, part in enumerate(series) if str(getattr(part, "dtype", "")) == "category"
    }
    warnings = () if is_in_order else (_BY_POSITION,)
    return replace(_table(header, parts, named=named), labelled=labelled, warnings=warnings)


def read_pair(inputs: Any, targets: Any) -> RawTable:
    """X's columns, and then y, which may be flat or a single column."""
    table, last = read_matrix(inputs), read_matrix(targets)
    ((rows, columns),), ((target_rows, target),) = table.blocks, last.blocks
    if len(target) != 1 or len(target_rows) != len(rows):
        raise InputError(
            f"y must have one value for each of X's {len(rows):,} rows, "
            f"got shape {(len(target_rows), len(target))}."
        )
    name = getattr(targets, "name", None)
    return replace(
        table,
        header=[*table.header, name if isinstance(name, str) else "y"],
        blocks=[Block(rows, [*columns, *target])],
        labelled={*table.labelled, *[len(columns)] * len(last.labelled)},
    )


def read_npz(content: bytes) -> RawTable:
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
        table = read_matrix(arrays[0])
    elif len(arrays) == 2 and (used in pairs or {array.ndim for array in arrays} == {1, 2}):
        table = read_pair(*sorted(arrays, key=lambda array: -array.ndim))
    elif all(array.ndim == 1 and len(array) == len(arrays[0]) for array in arrays):
        table = _table(used, arrays, named=True)
    else:
        raise InputError(f"The npz file holds {listed(used)}: name the inputs X and the target y.")
    unused = [key for key in keys.values() if key not in used]
    aside = f", not {listed(unused)}" if unused else ""
    return replace(table, notes=(f"The arrays read are {listed(used)}{aside}.",))


def _values(data: Any) -> Array:
    if hasattr(data, "toarray"):
        check_size(*data.shape)
        return np.asarray(data.toarray())
    if hasattr(data, "isna") and data.isna().to_numpy().any() and data.dtype != float:
        return np.asarray(data.to_numpy(dtype=object, na_value=None))
    if np.ma.is_masked(data):
        return np.where(data.mask, np.array(None), data.data)
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise InputError("The rows of the data must all have the same length.") from error
    # Beside text, NumPy would turn numbers into text too, to be read by some decimal mark.
    return np.asarray(data, dtype=object) if values.dtype.kind == "U" else values


def _table(header: list[str], parts: list[Array], *, named: bool) -> RawTable:
    if not parts or not len(parts[0]):
        raise InputError("The data have no rows, or no columns.")
    block = Block(np.arange(1, len(parts[0]) + 1), list(map(_cells, parts)))
    return RawTable(header, [block], named=named)


def _cells(values: Array) -> Cells:
    if values.dtype.kind in "iuf" and not np.isinf(values).any():
        return values.astype(float, copy=False)
    if values.dtype.kind == "M":
        # At some resolutions, tolist would turn dates into whole numbers.
        values = np.where(np.isnat(values), "", values.astype(str))
    return list(map(cell_text, values.tolist()))
