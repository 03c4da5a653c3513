"""LIBSVM's sparse text: a label, then index:value for each input that is not zero."""

import itertools
import math
import re
from array import array

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.tables.delimited import lines
from riskbounds.tables.grid import check_size
from riskbounds.tables.raw import RawTable, RowBlock

_ROW = re.compile(r"\s*([^\s,;:|]+|\d+(,\d+)+)(\s+qid:\d+)?(\s+(0|[1-9]\d*):[^\s,;|:]+)+\s*")


def is_libsvm(text: str) -> bool:
    """Whether most of the first lines that hold more than a label are in this format."""
    rows = (line.partition("#")[0] for line in itertools.islice(lines(text), 50))
    matches = [bool(_ROW.fullmatch(row)) for row in rows if len(row.split()) > 1]
    return sum(matches) > len(matches) / 2


def read_libsvm(text: str) -> RawTable:
    """A column for each index that occurs, named by it, and then the label."""
    labels: list[str] = []
    row_numbers = []
    rows, indices, values = array("q"), array("q"), array("d")
    for number, line in enumerate(lines(text), 1):
        label, *entries = line.partition("#")[0].split() or [""]
        if not label:
            continue
        if "," in label:
            raise InputError(
                f"Row {number} has several labels, {quoted(label)}, but a target has one value for "
                "each row: make a table for each label."
            )
        pairs = [_pair(entry, number) for entry in entries if not entry.startswith("qid:")]
        if len(dict(pairs)) < len(pairs) or ":" in label:
            raise InputError(f"Row {number} must have a label, and then each index at most once.")
        rows.extend([len(labels)] * len(pairs))
        indices.extend(index for index, _ in pairs)
        values.extend(value for _, value in pairs)
        labels.append(label)
        row_numbers.append(number)
    used, places = np.unique(indices, return_inverse=True)
    check_size(len(labels), len(used) + 1)
    dense = np.zeros((len(used), len(labels)))
    dense[places, rows] = values
    return RawTable(
        [*(f"feature {index}" for index in used), "label"],
        [RowBlock(np.array(row_numbers), [*dense, labels])],
        named=True,
        notes=("The format is LIBSVM.",),
        sparse=True,
    )


def _pair(entry: str, row: int) -> tuple[int, float]:
    index, _, value = entry.partition(":")
    try:
        if 0 <= int(index) < 2**63 and not math.isinf(float(value)):
            return int(index), float(value)
    except ValueError:
        pass
    raise InputError(f"Row {row} holds {quoted(entry)}, where LIBSVM has index:number.")
