"""Weka's ARFF: attributes that are declared by name and type, and then rows, dense or sparse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.tables.cells import parse_number
from riskbounds.tables.delimited import lines
from riskbounds.tables.layout import in_blocks
from riskbounds.tables.raw import RawTable, Row

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^%])*")
_VALUE = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED}) *|[^,\t]*)(?:\s*,|\t)")
_SPACED = rf"{_QUOTED}|\S+"
_WEIGHTED = re.compile(r"(.*[^,\s])[,\s]+\{\s*([-+.\deE]+)\s*\}")


class _Attribute(NamedTuple):
    name: str
    labels: list[str] | None


def is_arff(text: str) -> bool:
    return next(_statements(text), (0, ""))[1].lower().startswith("@relation")


def read_arff(text: str) -> RawTable:
    """A column for each attribute. Nominal ones hold labels, even if those look like numbers."""
    statements, attributes = _statements(text), []
    for number, line in statements:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.fullmatch(line):
            labels = _values(match[2].strip("{}")) if match[2].startswith("{") else None
            attributes.append(_Attribute(_unquoted(match[1]), labels))
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise InputError(f"Row {number} holds {quoted(line)}, where ARFF has an @attribute.")
    rows = (_row(number, line, attributes) for number, line in statements)
    return RawTable(
        [attribute.name for attribute in attributes],
        in_blocks(rows, len(attributes)),
        named=True,
        mark=".",
        notes=("The format is ARFF.",),
        labelled={place for place, attribute in enumerate(attributes) if attribute.labels},
    )


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each line's number and content, without blank lines and comments."""
    for number, line in enumerate(lines(text), 1):
        if "%" in line and (match := _UNCOMMENTED.match(line)):
            line = match[0]
        if line := line.strip():
            yield number, line


def _row(number: int, line: str, attributes: list[_Attribute]) -> Row:
    if weighted := _WEIGHTED.fullmatch(line):
        if parse_number(weighted[2], ".") != 1:
            raise InputError(
                f"Row {number} has the weight {weighted[2]}, but every row must count once: "
                "remove the weights."
            )
        line = weighted[1]
    if not line.startswith("{"):
        cells = _values(line.removesuffix(","))
        if len(cells) != len(attributes):
            raise InputError(
                f"Row {number} has {len(cells)} values, but there are {len(attributes)} attributes."
            )
        return Row(number, cells)
    # A sparse row leaves out zeros, and the first label of a nominal attribute.
    cells = [attribute.labels[0] if attribute.labels else "0" for attribute in attributes]
    for entry in filter(None, _VALUE.findall(line.strip("{} ") + ",")):
        match = re.fullmatch(r"(\d{1,9})\s+(.+)", entry)
        if not match or int(match[1]) >= len(cells):
            raise InputError(f"Row {number} holds {quoted(entry)}, where ARFF has index and value.")
        cells[int(match[1])] = _unquoted(match[2])
    return Row(number, cells)


def _values(text: str) -> list[str]:
    """Commas and tabs separate values, and so do spaces in a line that has neither."""
    values = _VALUE.findall(text + ",")
    return list(map(_unquoted, values if len(values) > 1 else re.findall(_SPACED, text)))


def _unquoted(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch(_QUOTED, value) else value
