"""Find a coding's columns among those of new rows: by name, by LIBSVM's index, or by position."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.tables.cells import Cells, folded
from riskbounds.tables.coding import ROW_NAMES, Coding
from riskbounds.tables.grid import listed, name_key, places_of
from riskbounds.tables.notation import Notation
from riskbounds.tables.raw import Dialect, RawTable, RowBlock


@dataclass(frozen=True)
class Match:
    """Where each input and the target stand. An input at None is all zeros, or is not used."""

    inputs: Sequence[int | None]
    target: int | None
    by_position: bool = False
    warnings: tuple[str, ...] = ()


def dialect_for(dialect: Dialect, coding: Coding, notations: Sequence[Notation]) -> Dialect:
    """The dialect, told what the certified table shows of the new one's layout."""
    used = [code for code in coding.columns if code.width]
    names = frozenset(name_key(code.name) for code in used) if coding.named else frozenset()
    labels = frozenset(folded(level) for code in used for level in code.levels)
    delimiters = dialect.delimiters
    if len(coding.columns) == 1 and "," in notations[0].signs:
        # A lone 1,5 is one number, and not an input with its target.
        delimiters = tuple(name for name in delimiters if name != "comma")
    return replace(
        dialect, for_new_rows=True, known_names=names, known_labels=labels, delimiters=delimiters
    )


def match_columns(
    table: RawTable, first: RowBlock, coding: Coding, target: str, target_place: int
) -> Match:
    """By name if both tables have names. `first` is the table's first block."""
    indices = _feature_indices([code.name for code in coding.columns])
    if table.sparse and (indices or not coding.named):
        return _by_index(table, coding, indices)
    if table.has_short_header:
        _check_row_names(first.columns[0], coding)
    if table.named and coding.named:
        return _by_name(table.names, coding, target, target_place)
    places, wanted = list(range(len(table.header))), len(coding.columns)
    numbers = [name.removeprefix("column_") for name in table.header]
    if sorted(numbers) == sorted(map(str, places)):
        # pandas and Polars number a matrix's columns so, and they may since have been reordered.
        places.sort(key=lambda place: int(numbers[place]))
    if table.named and len(places) > wanted and ROW_NAMES.fullmatch(name_key(table.names[0])):
        places.pop(0)
    # Separators at the end of every line make columns with neither name nor values.
    while len(places) > wanted + 1 and _is_padding(table, first, places[-1]):
        places.pop()
    if indices and len(places) != wanted:
        # A matrix also has the columns of zeros that the certified LIBSVM file left out.
        offsets = [index - min(indices[0], 1) for index in indices]
        if len(places) - offsets[-1] in (1, 2):
            label = places[-1] if len(places) - offsets[-1] == 2 else None
            return Match([places[offset] for offset in offsets], label, by_position=True)
    if len(places) not in (wanted, wanted + 1):
        raise InputError(
            f"The new rows have {len(places)} columns, but the certificate takes its {wanted} "
            "inputs in their order, with or without the target; give a single row as [[…]]."
        )
    if len(places) > wanted > target_place and _is_padding(table, first, places[-1]):
        raise InputError(
            "The new rows end in an empty column, which leaves open whether the target is among "
            "them: remove that column, or add a header."
        )
    label = places.pop(target_place) if len(places) > wanted else None
    return Match(places, label, by_position=True)


def _check_row_names(cells: Cells, coding: Coding) -> None:
    """A cell too many in each row shifts the columns, unless it is R's row name."""
    were_certified = coding.named and ROW_NAMES.fullmatch(name_key(coding.columns[0].name))
    are_counts = len(cells) > 1 and list(cells) == [str(row + 1) for row in range(len(cells))]
    if not (were_certified or are_counts):
        raise InputError(
            "The new rows have one cell more than their header has names: name every column, and "
            "put quotes around a cell that holds the separator."
        )


def _by_name(names: list[str], coding: Coding, target: str, target_place: int) -> Match:
    saved = [code.name for code in coding.columns]
    # In the certified order, even columns that share a name can be told apart.
    if names == saved:
        return Match(range(len(saved)), None)
    if names == [*saved[:target_place], target, *saved[target_place:]]:
        return Match([place for place in range(len(names)) if place != target_place], target_place)
    used = [code.name for code in coding.columns if code.width]
    found = {name: places_of(name, names) for name in [*saved, target]}
    if absent := [name for name in used if not found[name]]:
        raise InputError(f"The new rows lack the columns {listed(absent)}.")
    everything = [place for name in [*saved, target] for place in found[name]]
    for name in used:
        if len(found[name]) > 1 or everything.count(found[name][0]) > 1:
            raise InputError(
                f"More than one column is called {quoted(name)}: give the new rows the certified "
                "table's columns, in their order."
            )
    inputs = [found[name][0] if len(found[name]) == 1 else None for name in saved]
    return Match(inputs, found[target][0] if len(found[target]) == 1 else None)


def _by_index(table: RawTable, coding: Coding, saved: list[int]) -> Match:
    """LIBSVM rows, where an absent feature is 0. A matrix's columns count from 1."""
    found = _feature_indices(table.names[:-1])
    indices = saved or list(range(1, len(coding.columns) + 1))
    extra = sorted(set(found) - set(indices))
    if extra and (extra[0] == 0 or not saved):
        raise InputError(
            f"The new rows have feature {extra[0]}, but the certificate's features run from "
            f"{indices[0]} to {indices[-1]}: number them alike."
        )
    place_of = {index: place for place, index in enumerate(found)}
    unknown = f"Features that the certified table lacked were left out: {len(extra):,}."
    inputs = [place_of.get(index) for index in indices]
    return Match(inputs, len(found), warnings=(unknown,) * bool(extra))


def _feature_indices(names: Sequence[str]) -> list[int]:
    """The indices of columns that came from a LIBSVM file, or none if any did not."""
    matches = [re.fullmatch(r"feature (\d+)", name) for name in names]
    indices = [int(match[1]) for match in matches if match]
    return indices if len(indices) == len(names) and indices == sorted(indices) else []


def _is_padding(table: RawTable, first: RowBlock, place: int) -> bool:
    cells: Cells = first.columns[place]
    is_blank = not isinstance(cells, np.ndarray) and not "".join(cells).strip()
    return table.thousands is not None and not table.header[place] and is_blank
