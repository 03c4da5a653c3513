"""Tables that are already arrays: a data frame, a matrix, a pair (X, y), or an npz file."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.tables.cells import LONG, Cells
from riskbounds.tables.grid import check_size, listed, name_key
from riskbounds.tables.raw import RawTable, RowBlock, cell_text

_NPZ_PAIRS = (("x", "y"), ("x train", "y train"), ("data", "target"), ("arr 0", "arr 1"))


def read_matrix(matrix: Any, known_names: frozenset[str] = frozenset()) -> RawTable:
    """Any library's data frame or series, or what NumPy can make a matrix of."""
    if columns := _named_columns(matrix):
        rows = np.arange(1, len(np.atleast_1d(next(iter(columns.values())))) + 1)
        return _with_columns(RawTable([], [RowBlock(rows, [])], named=True), columns)
    if not isinstance(matrix, np.ndarray | list) and (table := _read_frame(matrix, known_names)):
        return table
    values = _values(matrix)
    if values.ndim not in (1, 2):
        hint = " A column's name goes in `target`." if isinstance(matrix, str) else ""
        raise InputError(
            "The data must be a table of rows and columns, in a file or in memory, "
            f"got {type(matrix).__name__} of shape {values.shape}.{hint}"
        )
    parts = list(values.T) if values.ndim == 2 else [values]
    check_size(len(values), len(parts))
    return _table([""] * len(parts), parts, named=False)


def read_pair(inputs: Any, targets: Any) -> RawTable:
    """X's columns, and then y, which may be flat or a single column."""
    name = getattr(targets, "name", None)
    return _with_columns(read_matrix(inputs), {name if isinstance(name, str) else "y": targets})


def read_index(source: Any) -> RawTable | None:
    """The levels of a pandas index that does more than count the rows. Of (X, y), the first."""
    for part in source if isinstance(source, tuple) else (source,):
        index: Any = getattr(part, "index", None)
        if hasattr(index, "get_level_values") and type(index).__name__ != "RangeIndex":
            names = ["row label" if name is None else str(name) for name in index.names]
            levels = {at: index.get_level_values(at) for at in range(len(names))}
            return replace(read_matrix(levels), header=names, named=True)
    return None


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
        table = read_matrix(dict(zip(used, arrays, strict=True)))
    else:
        raise InputError(f"The npz file holds {listed(used)}: name the inputs X and the target y.")
    unused = [key for key in keys.values() if key not in used]
    aside = f", not {listed(unused)}" if unused else ""
    return replace(table, notes=(f"The arrays read are {listed(used)}{aside}.",))


def _named_columns(data: Any) -> Mapping[Any, Any]:
    """The columns of a dictionary, a record array, or a list of rows whose cells have names."""
    if isinstance(data, np.ndarray):
        return {name: data[name] for name in data.dtype.names or ()}
    if not isinstance(data, list):
        return data if isinstance(data, Mapping) else {}
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in data]
    if not all(hasattr(row, "keys") for row in rows):
        return {}
    names = dict.fromkeys(name for row in rows for name in dict(row))
    return {name: [row.get(name) for row in rows] for name in names}


def _with_columns(table: RawTable, added: Mapping[Any, Any]) -> RawTable:
    ((rows, columns),), labelled = table.blocks, set(table.labelled)
    for name, values in added.items():
        last = read_matrix([values] if np.isscalar(values) and len(rows) == 1 else values)
        ((its_rows, cells),) = last.blocks
        if len(cells) != 1 or len(its_rows) != len(rows):
            raise InputError(
                f"{name} must have one value for each of the {len(rows):,} rows, "
                f"got shape {(len(its_rows), len(cells))}."
            )
        if last.labelled:
            labelled.add(len(columns))
        columns = [*columns, *cells]
    check_size(len(rows), len(columns))
    header = [*table.header, *map(str, added)]
    return replace(table, header=header, blocks=[RowBlock(rows, columns)], labelled=labelled)


def _read_frame(data: Any, known_names: frozenset[str]) -> RawTable | None:
    """A frame's columns by name. Labels that only count from 0 are none, unless known."""
    import narwhals.stable.v2 as nw

    labels = None
    if nw.dependencies.is_pandas_like_dataframe(data):
        # Narwhals takes no name twice.
        labels, data = list(data.columns), data.set_axis(range(data.shape[1]), axis=1)
    elif (pandas := nw.dependencies.get_pandas()) and isinstance(
        data, pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        data = pandas.Series(data)
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if frame is data and hasattr(data, "schema") and hasattr(data, "__arrow_c_stream__"):
        frame = nw.from_arrow(data, backend="pyarrow")
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if isinstance(frame, nw.Series):
        labels, columns = [0], [frame]
    elif isinstance(frame, nw.DataFrame):
        check_size(*frame.shape)
        labels, columns = labels or frame.columns, [frame[:, at] for at in range(frame.shape[1])]
    else:
        return None

    def values(column: Any) -> Array:
        is_typed = column.dtype.is_float() or column.dtype in (nw.Duration, nw.Datetime)
        is_typed = is_typed and not getattr(column.dtype, "time_zone", None)
        if is_typed or (column.dtype.is_integer() and not column.null_count()):
            return np.asarray(column.to_numpy())
        cells = np.fromiter(column.to_list(), object, len(column))
        return np.where(column.is_null().to_numpy(), np.array(None), cells)

    are_known = bool(known_names) and known_names <= set(map(str, labels))
    named = are_known or labels != list(range(len(labels)))
    header = [str(label).strip() if named else "" for label in labels]
    labelled = {at for at, each in enumerate(columns) if each.dtype in (nw.Categorical, nw.Enum)}
    return replace(_table(header, list(map(values, columns)), named=named), labelled=labelled)


def _values(data: Any) -> Array:
    if hasattr(data, "toarray"):
        check_size(*data.shape)
        return np.asarray(data.toarray())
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
    block = RowBlock(np.arange(1, len(parts[0]) + 1), list(map(_cells, parts)))
    return RawTable(header, [block], named=named)


def _cells(values: Array) -> Cells:
    if values.dtype == object and isinstance(values[0], timedelta):
        with suppress(ValueError):
            values = values.astype("timedelta64[us]")
    if values.dtype.kind == "m":
        return values
    limit = {"i": LONG, "u": LONG, "f": np.inf}.get(values.dtype.kind)
    if limit and not (abs(numbers := values.astype(float, copy=False)) >= limit).any():
        return numbers
    if values.dtype.kind == "M":
        # At some resolutions, tolist would turn dates into whole numbers.
        values = np.where(np.isnat(values), "", values.astype(str))
    return list(map(cell_text, values.tolist()))
